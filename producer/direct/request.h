/* One Produce request: the batches it carries, its frame, and what the broker said of each. */
#pragma once

#include "producer/direct/batch.h"
#include "protocol/message.h"

typedef struct {
    kt_direct_batch *batch;
    struct kt_slot *slot;                        /* the holder's; unread here */
    const kt_produce_response_partition *answer; /* see kt_produce_read */
} kt_cargo;

/* Starts zeroed. No two of its batches are for the same partition. */
typedef struct {
    kt_request_header header;
    kt_cargo *cargo;
    size_t count;
    size_t capacity;
} kt_produce_call;

/* Memory that one connection's requests reuse, so that they allocate nothing. Starts zeroed. */
typedef struct {
    kt_writer envelope; /* a frame but for its batches */
    struct iovec *pieces;
    size_t piece_count;
    size_t piece_capacity;
    char *scratch;
    size_t scratch_capacity;
    kt_arena arena; /* begins in `scratch` */
} kt_produce_space;

void kt_produce_space_free(kt_produce_space *space);

/*
 * Sorts the cargo and lays the frame out as the space's pieces, which point into the sealed batches
 * and the envelope. They last until the next frame.
 */
kt_status kt_produce_frame(kt_produce_call *call, int16_t acks, int32_t timeout_ms,
                           kt_produce_space *space, kt_error *err);

/*
 * Gives each batch of a framed call its answer, which lasts until the space's next use. Unless the
 * response answers every batch once, and nothing else, it fails and none of it may be believed.
 */
kt_status kt_produce_read(kt_produce_call *call, kt_reader *frame, kt_produce_space *space,
                          int32_t *throttle_ms, kt_error *err);
