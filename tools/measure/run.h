/*
 * What measuring runs share. A run opens its own client, works on the calling thread, and ends
 * early once kt_stop_requested(): then it returns KT_OK with `interrupted` set. Runs on different
 * threads are independent.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define KT_NS_PER_MS INT64_C(1000000)

/* Reached as soon as any one member is. A member that is 0 does not count. */
typedef struct {
    int64_t records;
    int64_t bytes;
    int64_t ms;
} kt_extent;

/* What was moved in a stretch of time. Bytes are those of keys and values, uncompressed. */
typedef struct {
    int64_t records;
    int64_t bytes;
    int64_t ns;
} kt_traffic;

static inline bool kt_extent_is_set(kt_extent extent)
{
    return extent.records > 0 || extent.bytes > 0 || extent.ms > 0;
}

static inline bool kt_extent_reached(kt_extent extent, kt_traffic flow)
{
    return (extent.records > 0 && flow.records >= extent.records) ||
           (extent.bytes > 0 && flow.bytes >= extent.bytes) ||
           (extent.ms > 0 && flow.ns / KT_NS_PER_MS >= extent.ms);
}

static inline double kt_traffic_records_per_s(kt_traffic flow)
{
    return flow.ns > 0 ? (double)flow.records * 1e9 / (double)flow.ns : 0;
}

static inline double kt_traffic_bytes_per_s(kt_traffic flow)
{
    return flow.ns > 0 ? (double)flow.bytes * 1e9 / (double)flow.ns : 0;
}

/* What happened between two readings of a running total. */
static inline kt_traffic kt_traffic_since(kt_traffic now, kt_traffic before)
{
    return (kt_traffic){now.records - before.records, now.bytes - before.bytes, now.ns - before.ns};
}

/* Of all this process's threads. */
static inline int64_t kt_process_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1000 * KT_NS_PER_MS + used.tv_nsec;
}
