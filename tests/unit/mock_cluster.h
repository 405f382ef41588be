/* librdkafka's mock cluster, on a silent handle of its own. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

static inline rd_kafka_mock_cluster_t *mock_cluster_start(int brokers)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    return rd_kafka_mock_cluster_new(rd_kafka_new(RD_KAFKA_PRODUCER, conf, NULL, 0), brokers);
}

static inline void mock_cluster_stop(rd_kafka_mock_cluster_t *mock)
{
    rd_kafka_t *handle = rd_kafka_mock_cluster_handle(mock);
    rd_kafka_mock_cluster_destroy(mock);
    rd_kafka_destroy(handle);
}
