/* What the three tests have in common. */
#pragma once

#include "tools/common/json.h"
#include "tools/measure/histogram.h"
#include "tools/measure/run.h"

/* Kafka's tools mean this by MB. */
#define KT_PERF_MB (1024.0 * 1024.0)

/* The version of every --json summary. */
#define KT_PERF_JSON_VERSION 1

static inline double kt_perf_ms(int64_t ns)
{
    return (double)ns / (double)KT_NS_PER_MS;
}

/* Checks the flags that every test has. `warm_up` and `records` may be KT_UNSET. */
kt_status kt_perf_check(const char *topic, int64_t records, int64_t warm_up, kt_error *err);

/* 0 for KT_UNSET, which is how a kt_extent leaves a member out. */
int64_t kt_perf_or_zero(int64_t flag);

json_t *kt_perf_flow_json(kt_traffic flow);
json_t *kt_perf_latency_json(kt_latencies latency);

/* Prints and releases `summary`, and returns `status` unless that fails. */
int kt_perf_print_json(json_t *summary, int status);

/* Says why a run fell short, if it did, and returns the exit status. */
int kt_perf_conclude(kt_status rc, const kt_error *err, bool interrupted);
