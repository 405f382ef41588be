/* Each power of two is cut into 1024 equal buckets, so the error is relative to the value. */
#include "tools/measure/histogram.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEP_BITS = 10,
    BUCKETS = (64 - STEP_BITS) << STEP_BITS,
};

struct kt_histogram {
    int64_t count;
    int64_t max;
    double sum;
    int64_t buckets[BUCKETS];
};

static size_t bucket_of(int64_t ns)
{
    int shift = 63 - __builtin_clzll((uint64_t)ns | 1U << STEP_BITS) - STEP_BITS;
    return ((size_t)shift << STEP_BITS) + (size_t)(ns >> shift);
}

static int64_t highest_in(size_t bucket)
{
    size_t shift = bucket >> STEP_BITS ? (bucket >> STEP_BITS) - 1 : 0;
    uint64_t step = bucket - (shift << STEP_BITS);
    return (int64_t)(((step + 1) << shift) - 1);
}

kt_histogram *kt_histogram_new(void)
{
    return calloc(1, sizeof(kt_histogram));
}

void kt_histogram_free(kt_histogram *histogram)
{
    free(histogram);
}

void kt_histogram_add(kt_histogram *histogram, int64_t ns)
{
    if (ns < 0)
        ns = 0;
    histogram->buckets[bucket_of(ns)]++;
    histogram->count++;
    histogram->sum += (double)ns;
    if (ns > histogram->max)
        histogram->max = ns;
}

void kt_histogram_merge(kt_histogram *histogram, const kt_histogram *from)
{
    for (size_t i = 0, last = bucket_of(from->max); i <= last; i++)
        histogram->buckets[i] += from->buckets[i];
    histogram->count += from->count;
    histogram->sum += from->sum;
    if (from->max > histogram->max)
        histogram->max = from->max;
}

void kt_histogram_clear(kt_histogram *histogram)
{
    memset(histogram->buckets, 0, (bucket_of(histogram->max) + 1) * sizeof(int64_t));
    histogram->count = 0;
    histogram->max = 0;
    histogram->sum = 0;
}

static int64_t percentile(const kt_histogram *histogram, int64_t thousandths)
{
    int64_t rank = histogram->count * thousandths / 1000;
    size_t bucket = 0;
    while ((rank -= histogram->buckets[bucket]) >= 0)
        bucket++;
    int64_t ns = highest_in(bucket);
    return ns < histogram->max ? ns : histogram->max;
}

kt_latencies kt_histogram_summary(const kt_histogram *histogram)
{
    if (histogram->count == 0)
        return (kt_latencies){0};
    return (kt_latencies){
        .count = histogram->count,
        .mean = histogram->sum / (double)histogram->count,
        .max = histogram->max,
        .p50 = percentile(histogram, 500),
        .p95 = percentile(histogram, 950),
        .p99 = percentile(histogram, 990),
        .p999 = percentile(histogram, 999),
    };
}
