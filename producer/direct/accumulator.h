/*
 * Where sending threads meet the I/O thread. Each partition is a lane of batches with a latch of
 * its own, so threads meet only when they write to the same partition at the same moment.
 */
#pragma once

#include "producer/direct/batch.h"

typedef struct kt_accumulator kt_accumulator;

/* Lives as long as the accumulator. */
typedef struct kt_lane {
    const kt_route *route;
    int32_t partition;
    void *outbox; /* the I/O thread's, and NULL at first */
} kt_lane;

/* It writes to `wake_fd`, an eventfd, when the I/O thread sleeps and should not. */
kt_status kt_accumulator_open(const kt_settings *settings, int wake_fd, kt_accumulator **out,
                              kt_error *err);
void kt_accumulator_close(kt_accumulator *accumulator);
kt_pool *kt_accumulator_pool(kt_accumulator *accumulator);

/* Sending threads. As an engine's submit. */
size_t kt_accumulator_append(kt_accumulator *accumulator, const kt_route *route,
                             const kt_parcel *parcels, size_t count);

/* The rest is for the I/O thread. */

/*
 * Each lane that was empty and has got a record, or whose oldest batch has become full, since it
 * was last returned; or NULL. What lies behind a batch is not announced: peek after taking.
 */
kt_lane *kt_accumulator_next_stirred(kt_accumulator *accumulator);

/*
 * Call just before sleeping; false means that a lane has stirred, so do not. A first record wakes
 * the thread only if it would otherwise sleep past that record's linger.
 */
bool kt_accumulator_doze(kt_accumulator *accumulator, int64_t until);
void kt_accumulator_awake(kt_accumulator *accumulator);

typedef struct {
    int64_t created_at;
    size_t size; /* uncompressed, so far */
    bool full;   /* no record will join it */
} kt_lane_head;

/* The oldest batch, if there is one. */
bool kt_lane_peek(kt_lane *lane, kt_lane_head *head);

/* Closes the oldest batch and hands it over; NULL if there is none. */
kt_direct_batch *kt_lane_take(kt_lane *lane);
