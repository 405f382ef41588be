/* Measuring a producer. Only acknowledged records count. See run.h for what all runs share. */
#pragma once

#include <kt/config.h>

#include "tools/measure/histogram.h"
#include "tools/measure/payloads.h"
#include "tools/measure/run.h"

typedef struct {
    kt_traffic flow; /* from the first send to the last acknowledgement */
    kt_latencies latency;
} kt_produced;

typedef struct {
    const kt_config *config; /* Java's producer properties */
    const char *topic;
    kt_payloads *payloads;
    kt_extent limit; /* of what is sent, the warm-up included; unset runs until a stop */
    /* All of it is acknowledged before the steady part. It uses at most its `ms` of the limit's. */
    kt_extent warm_up;
    /*
     * Records a second; 0 for no limit. With a limit, latency runs from when a record was due, so
     * a stall is charged to every record that it held back.
     */
    double rate;
    /* Optional. Called on another thread, with what was acknowledged since the last call. */
    void (*on_interval)(void *context, const kt_produced *interval);
    int64_t interval_ms;
    void *context;
} kt_produce_plan;

typedef struct {
    kt_produced total;
    kt_produced steady;  /* without the warm-up; empty if the limit came first */
    int64_t failed;      /* sent, and not acknowledged */
    int64_t cpu_ns;      /* used by this whole process during the steady part */
    int32_t partitions;  /* of the topic */
    bool unacknowledged; /* acks=0: a record counts once it is written to the socket */
    bool interrupted;
} kt_produce_result;

/* The first record that fails ends the run, with its error. `result` is filled in regardless. */
kt_status kt_measure_produce(const kt_produce_plan *plan, kt_produce_result *result, kt_error *err);
