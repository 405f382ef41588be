/* What the files that implement kt_client share. Nothing outside cluster/ includes this. */
#pragma once

#include "cluster/client.h"
#include "cluster/watch.h"

/* Only the watch's health changes after kt_client_open. */
struct kt_client {
    const kt_settings *settings;
    rd_kafka_t *handle;
    kt_watch watch;
};

/* Drops the errors that librdkafka queues for an admin client, whose queue nobody else serves. */
void kt_client_drain(kt_client *client);

/* The brokers alone, waiting as kt_client_connect does. */
kt_status kt_client_brokers(kt_client *client, int timeout_ms, kt_topology *out, kt_error *err);
