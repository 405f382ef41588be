/* The hosts that avro-client sends to, chosen as Flume's RPC clients choose them. */
#pragma once

#include "agent/definitions.h"
#include "agent/event.h"

#include <kt/config.h>

typedef struct kt_avro_hosts kt_avro_hosts;

/* From Flume's client properties. Connects to nothing yet. */
kt_status kt_avro_hosts_open(const kt_config *properties, kt_definitions definitions,
                             kt_avro_hosts **out, kt_error *err);
void kt_avro_hosts_close(kt_avro_hosts *hosts); /* accepts NULL */

/* Sends the events in batches, and adds those that were acknowledged to `sent`. */
kt_status kt_avro_hosts_send(kt_avro_hosts *hosts, const kt_event *events, size_t count,
                             size_t *sent, kt_error *err);
