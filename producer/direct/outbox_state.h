/*
 * Inside an outbox. Batches taken from the lane stay in one list, in send order. Each is waiting
 * or in flight until it is decided; it is reported once all before it are; and it leaves once it is
 * reported and not in flight.
 *
 * Exactly-once and order rest on five rules:
 *  1. A batch that may be in the log is only ever sent again with the same producer, epoch and
 *     sequence. If the broker will not have those, the batch fails as KT_MAYBE_WRITTEN.
 *  2. No batch is sent more than four places behind an undecided one, as a broker remembers five.
 *  3. Retries go alone, oldest first, and all that is in flight is on its way to one broker.
 *  4. A failed batch's sequences are never used again: the partition moves to a new epoch.
 *     Brokers keep epochs by partition, so no other partition is disturbed.
 *  5. A broker that does not know the producer accepts any sequence, so a batch could overtake a
 *     refused one. Batches therefore go alone until one is acknowledged; and should one overtake
 *     all the same, the refused one fails rather than follow it.
 */
#pragma once

#include "producer/direct/outbox.h"

struct kt_outbox {
    kt_outbox_rules *rules;
    kt_lane *lane;

    kt_direct_batch *first;
    kt_direct_batch *last;
    int64_t length;
    int64_t waiting; /* undecided, and not in flight */
    int64_t in_flight;
    int32_t leader;     /* where the latest batch went */
    int16_t last_error; /* the broker's, unless an attempt has since ended otherwise */

    int64_t producer_id; /* KT_NO_PRODUCER_ID until the next batch takes the shared one */
    int16_t producer_epoch;
    int32_t next_sequence;
    int64_t known_until; /* the leader is taken to know the producer until then; 0 if not */
    bool broken;         /* the sequence has a gap */
    bool id_refused;
};

static inline int32_t kt_sequence_after(const kt_direct_batch *batch)
{
    return (int32_t)(((int64_t)batch->base_sequence + batch->count) & INT32_MAX);
}

static inline bool kt_batch_is_waiting(const kt_direct_batch *batch)
{
    return !batch->decided && !batch->in_flight;
}

/* Moves the lane's oldest batch to the end of the list. NULL if there is none. */
kt_direct_batch *kt_outbox_take(kt_outbox *outbox);

/* These decide an undecided batch. `answer` is optional. */
void kt_outbox_accept(kt_outbox *outbox, kt_direct_batch *batch, int64_t base_offset,
                      int64_t append_time_ms);
void kt_outbox_reject(kt_outbox *outbox, kt_direct_batch *batch, const kt_error *cause,
                      const kt_produce_response_partition *answer);

/* Follows every change: mends a broken sequence when it can, reports, and releases. */
void kt_outbox_advance(kt_outbox *outbox);

/* Why a batch fails under rule 1. */
void kt_outbox_word_stranded(const kt_outbox *outbox, kt_error *cause);
