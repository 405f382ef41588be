/* libkt: a Kafka producer that keeps the Java client's contract. Includes every public header. */
#ifndef KT_KT_H
#define KT_KT_H

#include <kt/agent_interceptor.h>
#include <kt/assignor.h>
#include <kt/common.h>
#include <kt/config.h>
#include <kt/interceptor.h>
#include <kt/partitioner.h>
#include <kt/plugin.h>
#include <kt/producer.h>
#include <kt/record.h>
#include <kt/sink_selector.h>

#endif
