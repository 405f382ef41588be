/* What a component counts, named after Flume's counters. Any thread; add once a batch. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef enum {
    /* Sources */
    KT_EVENT_RECEIVED,
    KT_EVENT_ACCEPTED,
    KT_APPEND_RECEIVED,
    KT_APPEND_ACCEPTED,
    KT_APPEND_BATCH_RECEIVED,
    KT_APPEND_BATCH_ACCEPTED,
    KT_OPEN_CONNECTIONS,
    KT_EVENT_READ_FAIL,
    KT_CHANNEL_WRITE_FAIL,
    KT_GENERIC_PROCESSING_FAIL,
    KT_EVENT_FILTERED,      /* dropped by an interceptor */
    KT_EVENT_UNROUTED,      /* dropped, as the selector has no channel for them */
    KT_EVENT_OPTIONAL_MISS, /* copies that an optional channel went without */
    /* Channels */
    KT_EVENT_PUT_ATTEMPT,
    KT_EVENT_PUT_SUCCESS,
    KT_EVENT_TAKE_ATTEMPT,
    KT_EVENT_TAKE_SUCCESS,
    KT_EVENT_PUT_ERROR, /* a failure other than being full */
    KT_EVENT_TAKE_ERROR,
    KT_CHECKPOINT_ERROR,
    /* Sinks */
    KT_CONNECTION_CREATED,
    KT_CONNECTION_CLOSED,
    KT_CONNECTION_FAILED,
    KT_BATCH_EMPTY,
    KT_BATCH_UNDERFLOW,
    KT_BATCH_COMPLETE,
    KT_EVENT_DRAIN_ATTEMPT,
    KT_EVENT_DRAIN_SUCCESS,
    KT_EVENT_WRITE_FAIL,
    KT_CHANNEL_READ_FAIL,
    KT_ROLLBACK,
    KT_DEAD_LETTER,
    KT_DEAD_LETTER_DISCARDED,
    /* Kafka components. The timers add up milliseconds. */
    KT_KAFKA_EVENT_GET_TIMER,
    KT_KAFKA_EVENT_SEND_TIMER,
    KT_KAFKA_COMMIT_TIMER,
    KT_KAFKA_EMPTY,
    KT_COUNTER_KINDS
} kt_counter;

typedef struct {
    _Atomic int64_t values[KT_COUNTER_KINDS];
} kt_counters;

static inline void kt_count(kt_counters *counters, kt_counter which, int64_t amount)
{
    atomic_fetch_add_explicit(&counters->values[which], amount, memory_order_relaxed);
}

static inline int64_t kt_counted(const kt_counters *counters, kt_counter which)
{
    return atomic_load_explicit(&counters->values[which], memory_order_relaxed);
}
