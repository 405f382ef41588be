/* Durations in fixed memory: every sample counts, however long the run. */
#pragma once

#include <stdint.h>

typedef struct kt_histogram kt_histogram;

/* In nanoseconds, and all 0 without samples. A percentile is at most 0.1% high, and never low. */
typedef struct {
    int64_t count;
    double mean;
    int64_t max;
    int64_t p50, p95, p99, p999;
} kt_latencies;

/* NULL when out of memory. */
kt_histogram *kt_histogram_new(void);
void kt_histogram_free(kt_histogram *histogram);

/* A negative duration counts as 0. */
void kt_histogram_add(kt_histogram *histogram, int64_t ns);
void kt_histogram_merge(kt_histogram *histogram, const kt_histogram *from);
void kt_histogram_clear(kt_histogram *histogram);

/* As in Kafka's tools, percentile p is element floor(p * count) of the sorted samples. */
kt_latencies kt_histogram_summary(const kt_histogram *histogram);
