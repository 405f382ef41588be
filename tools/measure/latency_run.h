/*
 * Measuring the way from a producer to a waiting consumer, one record at a time. See run.h for what
 * all runs share.
 */
#pragma once

#include <kt/config.h>

#include "tools/measure/histogram.h"
#include "tools/measure/payloads.h"
#include "tools/measure/run.h"

typedef struct {
    const kt_config *producer_config; /* acks=0 is refused */
    const kt_config *consumer_config; /* without a group */
    const char *topic;
    kt_payloads *payloads;
    int64_t records; /* the warm-up included */
    int64_t warm_up_records;
    int64_t timeout_ms; /* for one record */
    /* Optional. Called after each measured record, the first being number 0. */
    void (*on_record)(void *context, int64_t number, int64_t ns);
    void *context;
} kt_latency_plan;

typedef struct {
    kt_latencies latency; /* from a send until the record is both acknowledged and consumed */
    bool interrupted;
} kt_latency_result;

/* Other producers' records are passed over. `result` is filled in whatever the status. */
kt_status kt_measure_latency(const kt_latency_plan *plan, kt_latency_result *result, kt_error *err);
