/* What the files that implement kt_client share. Nothing outside cluster/ includes this. */
#pragma once

#include "cluster/client.h"
#include "cluster/health.h"

/* How often a wait looks for failures. An answer ends the wait at once. */
#define KT_WATCH_INTERVAL_MS 25

/* Only `health` changes after kt_client_open. */
struct kt_client {
    const kt_settings *settings;
    rd_kafka_t *handle;
    kt_address *bootstrap;
    size_t bootstrap_count;
    bool discovered; /* the bootstrap addresses are from ZooKeeper */
    kt_health health;
};

/* Drops the errors that librdkafka queues for an admin client, whose queue nobody else serves. */
void kt_client_drain(kt_client *client);

bool kt_client_is_bootstrap(const kt_client *client, const kt_address *address);

/* Words a failure. With `probe_ms` above 0 it may take that long to see what hung up. */
kt_status kt_client_explain(kt_client *client, const kt_failure *failure, int probe_ms,
                            kt_error *err);

/* The most telling failure that may be keeping the client from its work. */
bool kt_client_worst_failure(kt_client *client, kt_failure *out);

/* The brokers alone, waiting as kt_client_connect does. */
kt_status kt_client_brokers(kt_client *client, int timeout_ms, kt_topology *out, kt_error *err);
