/*
 * What becomes of one partition's batches: which goes next, its sequence, and whether an answer
 * means done, again, split or failed. Order and exactly-once live here. No I/O; I/O thread only.
 */
#pragma once

#include "producer/direct/accumulator.h"
#include "protocol/messages/data.h"

/* What a producer's outboxes share. The sender fills in the first part and serves the wishes. */
typedef struct {
    const kt_settings *settings;
    kt_engine_host host;
    kt_pool *pool;
    /* Words the likely cause of a timeout, without blocking; false if it knows none. */
    bool (*explain)(void *context, const kt_route *route, int32_t partition, kt_error *cause);
    void *context;

    int64_t producer_id; /* KT_NO_PRODUCER_ID is a wish for one, under idempotence */
    int16_t producer_epoch;
    uint64_t jitter; /* the state of the backoffs' random numbers */
} kt_outbox_rules;

typedef struct kt_outbox kt_outbox;

/* NULL without memory. */
kt_outbox *kt_outbox_new(kt_outbox_rules *rules, kt_lane *lane);
void kt_outbox_free(kt_outbox *outbox);

/* Nothing waits and nothing is in flight. */
bool kt_outbox_is_idle(kt_outbox *outbox);

/*
 * When a batch may next be sent to that broker, given linger (unless `hurry`), backoff, order and
 * the producer id. KT_NEVER if none waits, or one waits for something other than time.
 */
int64_t kt_outbox_ready_at(kt_outbox *outbox, int32_t leader, bool hurry);

/*
 * The next batch, sealed and now in flight; linger does not hold it back, as in Java, since a
 * request is leaving anyway. NULL if none may go, or it has more than `room` bytes. Each comes back
 * once, through one of the next two calls, and its bytes stay valid until then.
 */
kt_direct_batch *kt_outbox_next(kt_outbox *outbox, int32_t leader, size_t room, int64_t now);

/* `answer` is NULL for a request written under acks=0. True if metadata should be refreshed. */
bool kt_outbox_answer(kt_outbox *outbox, kt_direct_batch *batch,
                      const kt_produce_response_partition *answer, int64_t now);

/* The connection failed or timed out. `sent` if the broker may have had the whole request. */
void kt_outbox_lost(kt_outbox *outbox, kt_direct_batch *batch, bool sent, const kt_error *cause,
                    int64_t now);

/* Fails what is past delivery.timeout.ms, in flight or not. Returns the next such time. */
int64_t kt_outbox_expire(kt_outbox *outbox, int64_t now);

/* Fails everything unreported, in flight or not: a close gave up, or access is denied. */
void kt_outbox_fail(kt_outbox *outbox, const kt_error *cause);
