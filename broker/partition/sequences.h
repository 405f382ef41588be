/*
 * What one partition remembers of its idempotent producers: for each, the epoch and the last five
 * batches, which is enough to tell a retry from the next batch and from a gap. No I/O.
 */
#pragma once

#include "protocol/reader.h"
#include "protocol/writer.h"

#define KT_SEQUENCE_WINDOW 5

/* Beyond either limit a new producer takes the place of the partition's longest idle one. */
#define KT_PRODUCERS_PER_PARTITION 10000
#define KT_PRODUCERS_PER_BROKER 500000
#define KT_PRODUCERS_ALWAYS_ALLOWED 64 /* in a partition, whatever the others hold */

typedef struct {
    int32_t first_sequence;
    int32_t last_offset_delta;
    int64_t base_offset;
    int64_t max_timestamp;
} kt_sequenced_batch;

typedef struct {
    int64_t id;
    int64_t seen_ms; /* the broker's clock: a record's timestamp may be anything */
    int16_t epoch;
    uint8_t batch_count; /* 0 after kt_sequences_expect; batches[0] then only gives the sequence */
    kt_sequenced_batch batches[KT_SEQUENCE_WINDOW]; /* newest first */
} kt_known_producer;

/* Starts zeroed, but for `population`. */
typedef struct {
    kt_known_producer *producers; /* sorted by id */
    size_t count;
    size_t capacity;
    size_t *population; /* the sum of `count` over the broker */
} kt_sequences;

typedef enum {
    KT_SEQUENCE_NEXT,
    KT_SEQUENCE_DUPLICATE,
    KT_SEQUENCE_OUT_OF_ORDER,
    KT_SEQUENCE_OLD_EPOCH,
} kt_sequence_verdict;

const kt_known_producer *kt_sequences_find(const kt_sequences *sequences, int64_t id);

/* The sequence that its next batch must begin with. */
int32_t kt_sequences_expected(const kt_known_producer *producer);

/* For a duplicate, fills in the original's offset and timestamp in `batch`. */
kt_sequence_verdict kt_sequences_check(const kt_sequences *sequences, int64_t id, int16_t epoch,
                                       kt_sequenced_batch *batch);

/* Makes sure that the next kt_sequences_record cannot fail. False when out of memory. */
bool kt_sequences_reserve(kt_sequences *sequences, int64_t id);

/* A batch that is in the window already keeps its place there, and takes the new offset. */
void kt_sequences_record(kt_sequences *sequences, int64_t id, int16_t epoch,
                         const kt_sequenced_batch *batch, int64_t now_ms);

/*
 * An unknown producer may begin at any sequence. This holds it to that of `refused`, a batch that
 * it will send again. Not part of the stored form.
 */
void kt_sequences_expect(kt_sequences *sequences, int64_t id, int16_t epoch,
                         const kt_sequenced_batch *refused, int64_t now_ms);

/* Drop the producers last seen before a time, or with records from `offset` on. True if any. */
bool kt_sequences_expire(kt_sequences *sequences, int64_t seen_before_ms);
bool kt_sequences_forget_from(kt_sequences *sequences, int64_t offset);

/* The stored form. Decoding fills an empty table; KT_ECORRUPT leaves it empty. */
void kt_sequences_encode(const kt_sequences *sequences, kt_writer *out);
kt_status kt_sequences_decode(kt_sequences *sequences, kt_reader *in, kt_error *err);

/* Leaves it empty and usable. */
void kt_sequences_clear(kt_sequences *sequences);
