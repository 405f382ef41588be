/* Clients that are ready for a topic before any clock starts. Close `*out` whatever the status. */
#pragma once

#include <kt/producer.h>

#include "cluster/consumer.h"

kt_status kt_measure_open_producer(const kt_config *config, const char *topic, kt_producer **out,
                                   int32_t *partitions, kt_error *err);

kt_status kt_measure_open_consumer(const kt_config *config, const char *topic,
                                   const kt_consumer_options *options, kt_consumer **out,
                                   int32_t *partitions, kt_error *err);

/* Fails with whatever keeps the topic from being read. */
kt_status kt_measure_check_topic(kt_consumer *consumer, const char *topic, kt_error *err);
