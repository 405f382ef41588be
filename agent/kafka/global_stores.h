/* Flume's key and trust stores for the whole agent, as a Kafka client's properties. */
#pragma once

#include "agent/definitions.h"
#include "base/prop_table.h"

/* Adds those that `properties` lacks, if it asks for TLS. */
kt_status kt_kafka_add_global_stores(kt_prop_family *properties, kt_definitions definitions,
                                     kt_error *err);
