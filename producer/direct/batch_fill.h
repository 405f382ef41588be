/*
 * The inside of a batch, and how records get there. For the accumulator and the batch's own files.
 *
 * A batch is a list of chunks, and lives at the front of the first. It grows by another chunk, so
 * nothing is ever moved, and a record may straddle chunks, so nothing is wasted between them.
 */
#pragma once

#include "producer/direct/batch.h"
#include "protocol/batch.h"
#include "protocol/varint.h"

#include <stdatomic.h>

/* A compression ratio is the packed size of this many plain bytes. */
#define KT_RATIO_ONE 1024u

typedef struct {
    kt_report_fn *on_report;
    void *context;
} kt_listener;

/* What the report of a record needs. Only those that somebody listens to have one. */
typedef struct {
    void *tag;
    int64_t timestamp;
    int32_t key_len;
    int32_t value_len;
    uint32_t charge;
    uint32_t index : 30;
    uint32_t generation : 1;
    uint32_t new_listener : 1; /* a kt_listener lies below it, for this and later notes */
} kt_note;

#define KT_NOTE_MOST (sizeof(kt_note) + sizeof(kt_listener))

typedef struct {
    kt_direct_batch batch;

    kt_chunk *tail; /* the one being filled; an empty one may follow it */
    size_t size;  /* uncompressed, with the header */
    size_t limit; /* of `size`, for any record but the first */
    int64_t base_timestamp;
    int64_t max_timestamp;
    kt_refund unheard;    /* the charges of the records without a note */
    kt_listener listener; /* of the newest note */

    size_t expected; /* bytes of chunks that it will probably fill */
    size_t taken;    /* bytes of chunks that it has */
    kt_codec codec;  /* none, once it proves not to shrink */
    atomic_uint *ratio; /* the lane's estimate, which sealing corrects */
    kt_chunk *packed;   /* its header and compressed records, once sealed */
    size_t packed_size;
} kt_batch_body;

static inline kt_batch_body *kt_body_of(const kt_direct_batch *batch)
{
    return (kt_batch_body *)batch;
}

static inline kt_chunk *kt_body_chunks(const kt_batch_body *body)
{
    return (kt_chunk *)body - 1;
}

/* The bytes of its chunks that are in use. */
static inline size_t kt_body_used(const kt_batch_body *body)
{
    size_t used = body->taken;
    for (const kt_chunk *chunk = body->tail; chunk; chunk = chunk->next)
        used -= kt_chunk_room(chunk);
    return used;
}

/* An empty batch with the route, partition, created_at, limit, expected, codec and ratio of `like`. */
kt_batch_body *kt_body_new(kt_pool *pool, const kt_batch_body *like);

typedef enum {
    KT_FILL_DONE,
    KT_FILL_FULL,
    KT_FILL_NOMEM, /* the batch is unchanged */
} kt_fill;

/* Any record, at any point of a chunk. */
kt_fill kt_body_add(kt_batch_body *body, kt_pool *pool, const kt_parcel *parcel, int64_t timestamp);

/* A record whose key, value and headers are already encoded, as the `len` bytes at `fields`. */
kt_fill kt_body_add_encoded(kt_batch_body *body, kt_pool *pool, const kt_ticket *ticket,
                            int64_t timestamp, const uint8_t *fields, size_t len);

/* Its uncompressed records in one piece: in place if they can be, or else in `spare`. */
const uint8_t *kt_body_records(const kt_batch_body *body, kt_buffer *spare);

/* Walks the notes, oldest first. */
typedef struct {
    const kt_chunk *chunk;
    const uint8_t *at;
    kt_listener listener;
} kt_note_reader;

static inline kt_note_reader kt_body_notes(const kt_batch_body *body)
{
    const kt_chunk *first = kt_body_chunks(body);
    return (kt_note_reader){.chunk = first, .at = first->end};
}

/* NULL at the end. */
static inline const kt_note *kt_note_next(kt_note_reader *reader, kt_ticket *ticket)
{
    while (reader->at == reader->chunk->floor) {
        if (!reader->chunk->next)
            return NULL;
        reader->chunk = reader->chunk->next;
        reader->at = reader->chunk->end;
    }
    const kt_note *note = (const void *)(reader->at -= sizeof *note);
    if (note->new_listener)
        memcpy(&reader->listener, reader->at -= sizeof(kt_listener), sizeof(kt_listener));
    *ticket = (kt_ticket){
        .on_report = reader->listener.on_report,
        .context = reader->listener.context,
        .tag = note->tag,
        .key_len = note->key_len,
        .value_len = note->value_len,
        .charge = note->charge,
        .generation = note->generation,
    };
    return note;
}

/* Counts a record of `size` bytes in. The tail must have KT_NOTE_MOST bytes of room. */
static inline void kt_body_enter(kt_batch_body *body, const kt_ticket *ticket, int64_t timestamp,
                                 size_t size)
{
    uint32_t index = (uint32_t)body->batch.count++;
    body->size += size;
    if (timestamp > body->max_timestamp)
        body->max_timestamp = timestamp;
    if (!ticket->on_report) {
        kt_refund_add(&body->unheard, ticket);
        return;
    }
    bool new_listener =
        ticket->on_report != body->listener.on_report || ticket->context != body->listener.context;
    uint8_t *floor = body->tail->floor - sizeof(kt_note);
    *(kt_note *)(void *)floor = (kt_note){
        .tag = ticket->tag,
        .timestamp = timestamp,
        .key_len = ticket->key_len,
        .value_len = ticket->value_len,
        .charge = ticket->charge,
        .index = index & 0x3fffffff,
        .generation = ticket->generation & 1,
        .new_listener = new_listener,
    };
    if (new_listener) {
        body->listener = (kt_listener){ticket->on_report, ticket->context};
        memcpy(floor -= sizeof(kt_listener), &body->listener, sizeof(kt_listener));
    }
    body->tail->floor = floor;
}

static inline int64_t kt_field_length(kt_bytes bytes)
{
    return bytes.data ? (int64_t)bytes.len : -1;
}

static inline size_t kt_field_size(kt_bytes bytes)
{
    return kt_varlong_size(kt_field_length(bytes)) + bytes.len;
}

static inline uint8_t *kt_field_write(uint8_t *at, kt_bytes bytes)
{
    at = kt_varlong_write(at, kt_field_length(bytes));
    if (bytes.len)
        memcpy(at, bytes.data, bytes.len);
    return at + bytes.len;
}

/* The common case of kt_body_add: not the first record, no headers, and room in the tail. */
static inline bool kt_body_add_quickly(kt_batch_body *body, const kt_parcel *parcel,
                                       int64_t timestamp)
{
    const kt_record *record = &parcel->record;
    kt_chunk *tail = body->tail;
    int64_t time_delta = timestamp - body->base_timestamp, index = body->batch.count;
    size_t length = 1 + kt_varlong_size(time_delta) + kt_varlong_size(index) +
                    kt_field_size(record->key) + kt_field_size(record->value) + 1;
    size_t size = kt_varlong_size((int64_t)length) + length;
    if (record->header_count || size + KT_NOTE_MOST > kt_chunk_room(tail) ||
        body->size + size > body->limit)
        return false;

    uint8_t *at = tail->at;
    tail->at = at + size;
    kt_body_enter(body, &parcel->ticket, timestamp, size);
    at = kt_varlong_write(at, (int64_t)length);
    *at++ = 0; /* attributes */
    at = kt_varlong_write(at, time_delta);
    at = kt_varlong_write(at, index);
    at = kt_field_write(at, record->key);
    at = kt_field_write(at, record->value);
    *at = 0; /* headers */
    return true;
}
