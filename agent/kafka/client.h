/* From the properties of a Kafka source, channel or sink to those of a Kafka client. */
#pragma once

#include "agent/component.h"
#include "cluster/settings.h"

#include <kt/producer.h>

#define KT_PRODUCER_PREFIX "kafka.producer."
#define KT_CONSUMER_PREFIX "kafka.consumer."
#define KT_DEFAULT_GROUP "flume"

/* The producer's own max.block.ms: sends wait in steps of this, to notice a stop. */
#define KT_SEND_STEP_MS 200

/* A component's table fills in the members for the roles that it has. */
typedef struct {
    char *servers;
    char *zookeeper; /* asked for the brokers if `servers` is NULL */

    char *acks;
    kt_prop_family producer;

    char *group;
    char *offset_reset; /* optional */
    bool migrate_offsets;
    kt_prop_family consumer;
} kt_kafka_client_conf;

/* For a component's `check`. Warns of unknown properties, and takes them out of `conf`. */
void kt_kafka_client_check(kt_review *review, kt_kafka_client_conf *conf, kt_role role);

kt_status kt_kafka_client_configure(const kt_kafka_client_conf *conf, kt_role role,
                                    kt_config *config, kt_error *err);

/* `max_block_ms` gets the user's value, which the caller has to apply. */
kt_status kt_kafka_open_producer(const kt_kafka_client_conf *conf, const kt_logger *logger,
                                 kt_producer **out, int64_t *max_block_ms, kt_error *err);
