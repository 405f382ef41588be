/*
 * Where a client looks for its cluster, how its connections fare, and what follows from that.
 * librdkafka's clients and the direct engine share it, so they give up alike and in the same words.
 * Any thread may use it.
 */
#pragma once

#include "base/topology.h"
#include "cluster/health.h"

/* How often a wait looks for failures. An answer ends the wait at once. */
#define KT_WATCH_INTERVAL_MS 25

/* Only `health` changes after kt_watch_find_brokers. */
typedef struct {
    const kt_settings *settings;
    kt_address *bootstrap;
    size_t bootstrap_count;
    bool discovered; /* the bootstrap addresses are from ZooKeeper */
    kt_health health;
} kt_watch;

void kt_watch_init(kt_watch *watch, const kt_settings *settings);
void kt_watch_destroy(kt_watch *watch);

/* Reads bootstrap.servers, or else asks ZooKeeper. On success there is at least one address. */
kt_status kt_watch_find_brokers(kt_watch *watch, kt_error *err);

/* The most telling failure that may be keeping the client from its work. */
bool kt_watch_worst_failure(kt_watch *watch, kt_failure *out);

/* Words a failure. With `probe_ms` above 0 it may take that long to see what hung up. */
kt_status kt_watch_explain(kt_watch *watch, const kt_failure *failure, int probe_ms, kt_error *err);

/* Someone's wait for metadata. */
typedef struct {
    int64_t start_ms;
    int timeout_ms; /* or KT_FOREVER */
    bool patient;   /* an address that refuses may yet come up */
} kt_metadata_wait;

/* KT_OK while it should go on. `connected` says that some broker has, or can take, the request. */
kt_status kt_watch_judge_wait(kt_watch *watch, const kt_metadata_wait *wait, bool connected,
                              kt_error *err);

/* KT_OK while there is hope of connecting to that broker. */
kt_status kt_watch_judge_broker(kt_watch *watch, int32_t id, const kt_address *address,
                                int64_t start_ms, int64_t deadline, kt_error *err);

/* KT_EUNREACHABLE if what the broker advertises is not an address. */
kt_status kt_broker_address(const kt_broker_info *broker, kt_address *address, kt_error *err);
