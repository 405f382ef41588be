/* One partition's records, encoded as they will travel, and the tickets to report them with. */
#pragma once

#include "producer/direct/pool.h"
#include "producer/engine.h"

#include <sys/uio.h>

/* For the engine's table: a record's framing, and its note if somebody listens. */
#define KT_DIRECT_RECORD_OVERHEAD 48
#define KT_DIRECT_HEADER_OVERHEAD 0

typedef struct kt_direct_batch {
    struct kt_direct_batch *next; /* its holder's list */
    const kt_route *route;
    int32_t partition;
    int32_t count;
    int64_t created_at; /* kt_now_ms at the first record; delivery.timeout.ms runs from it */

    /* The outbox's, and zero at first. */
    int64_t producer_id;
    int16_t producer_epoch;
    int32_t base_sequence;
    int32_t attempts;
    int64_t retry_at;
    int64_t base_offset; /* these three keep its verdict until earlier batches have theirs */
    int64_t append_time_ms;
    struct kt_excuse *excuse;
    int16_t last_error;
    bool sequenced;
    bool stamped; /* sealed with the sequence that it has now */
    bool tried;
    bool in_flight;
    bool maybe_written; /* an attempt went unanswered, or its answer left that open */
    bool decided;
    bool reported;
} kt_direct_batch;

/* All that follows is for the I/O thread, on batches taken from their lane. */

/*
 * Compresses the records, the first time, and writes the header with the batch's producer,
 * sequence and checksum. It may be sealed again with others. False without memory.
 */
bool kt_direct_batch_seal(kt_direct_batch *batch, kt_pool *pool);

/* Its bytes on the wire; before sealing, those of the uncompressed batch. */
size_t kt_direct_batch_size(const kt_direct_batch *batch);

/* A sealed batch's bytes, in kt_direct_batch_piece_count pieces. */
size_t kt_direct_batch_piece_count(const kt_direct_batch *batch);
void kt_direct_batch_pieces(const kt_direct_batch *batch, struct iovec *pieces);

/*
 * Moves the records of a batch of two or more into two unsealed ones, linked by `next`, with the
 * same created_at, and releases it. NULL without memory, and then it is unchanged.
 */
kt_direct_batch *kt_direct_batch_split(kt_direct_batch *batch, kt_pool *pool);

typedef struct {
    kt_status status;
    kt_outcome outcome;
    const char *message;    /* NULL on success */
    int64_t base_offset;    /* -1 if unknown */
    int64_t append_time_ms; /* -1 unless the topic has LogAppendTime */
    /* Optional: the text for one record of a refused batch, or NULL for `message`. */
    const char *(*message_of)(void *context, int32_t index);
    void *context;
} kt_batch_verdict;

/* Reports every record, in order. The caller settles. The bytes stay valid until the release. */
void kt_direct_batch_report(kt_direct_batch *batch, const kt_batch_verdict *verdict,
                            const kt_engine_host *host);

void kt_direct_batch_release(kt_direct_batch *batch, kt_pool *pool);
