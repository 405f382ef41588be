/*
 * The inside of a batch, and how records get there. For the accumulator and the batch's own files.
 *
 * A batch is a list of tiles, and lives at the front of the first. It grows by another tile, so
 * nothing is ever moved, and a record may straddle tiles, so nothing is wasted between them.
 */
#pragma once

#include "base/thread.h"
#include "producer/direct/batch.h"
#include "protocol/batch.h"
#include "protocol/varint.h"

#include <stdatomic.h>

/* A compression ratio is the packed size of this many plain bytes. */
#define KT_RATIO_ONE 1024u

typedef struct {
    kt_report_fn *on_report;
    void *context;
} kt_batch_listener;

/* What the report of a record needs. Only those that somebody listens to have one. */
typedef struct {
    void *tag;
    int64_t timestamp;
    int32_t key_len;
    int32_t value_len;
    uint32_t charge;
    uint32_t marks; /* not bit-fields, whose stores would first wait for the old contents */
} kt_note;

enum {
    KT_NOTE_GENERATION = 1,
    KT_NOTE_NEW_LISTENER = 2, /* a kt_batch_listener lies below it, for this and later notes */
    KT_NOTE_INDEX_SHIFT = 2,
};

/* Its record's place in the batch. */
static inline int32_t kt_note_index(const kt_note *note)
{
    return (int32_t)(note->marks >> KT_NOTE_INDEX_SHIFT);
}

#define KT_NOTE_MOST (sizeof(kt_note) + sizeof(kt_batch_listener))

typedef struct {
    kt_direct_batch batch;

    kt_tile *tail; /* the one being filled; an empty one may follow it */
    size_t size;   /* uncompressed, with the header */
    size_t limit;  /* of `size`, for any record but the first */
    int64_t base_timestamp;
    int64_t max_timestamp;
    kt_refund unheard;          /* the charges of the records without a note */
    kt_batch_listener listener; /* of the newest note */

    size_t expected;    /* bytes of tiles that it will probably fill */
    size_t taken;       /* bytes of tiles that it has */
    kt_codec codec;     /* none, once it proves not to shrink */
    atomic_uint *ratio; /* the lane's estimate, which sealing corrects */
    kt_tile *packed;    /* its header and compressed records, once sealed */
    size_t packed_size;
} kt_batch_body;

static inline kt_batch_body *kt_body_of(const kt_direct_batch *batch)
{
    return (kt_batch_body *)batch;
}

static inline kt_tile *kt_body_tiles(const kt_batch_body *body)
{
    return (kt_tile *)body - 1;
}

/* The bytes of its tiles that are in use. */
static inline size_t kt_body_used(const kt_batch_body *body)
{
    size_t used = body->taken;
    for (const kt_tile *tile = body->tail; tile; tile = tile->next)
        used -= kt_tile_room(tile);
    return used;
}

/* An empty batch with the route, partition, created_at, limit, expected, codec and ratio of `like`.
 */
kt_batch_body *kt_body_new(kt_pool *pool, const kt_batch_body *like);

typedef enum {
    KT_FILL_DONE,
    KT_FILL_FULL,
    KT_FILL_NOMEM, /* the batch is unchanged */
} kt_fill;

/* Any record, at any point of a tile. */
kt_fill kt_body_add(kt_batch_body *body, kt_pool *pool, const kt_parcel *parcel, int64_t timestamp);

/* A record whose key, value and headers are already encoded, as the `len` bytes at `fields`. */
kt_fill kt_body_add_encoded(kt_batch_body *body, kt_pool *pool, const kt_ticket *ticket,
                            int64_t timestamp, const uint8_t *fields, size_t len);

/* Its uncompressed records in one piece: in place if they can be, or else in `spare`. */
const uint8_t *kt_body_records(const kt_batch_body *body, kt_buffer *spare);

/* Walks the notes, oldest first. */
typedef struct {
    const kt_tile *tile;
    const uint8_t *at;
    kt_batch_listener listener;
} kt_note_reader;

static inline kt_note_reader kt_body_notes(const kt_batch_body *body)
{
    const kt_tile *first = kt_body_tiles(body);
    return (kt_note_reader){.tile = first, .at = first->end};
}

/* NULL at the end. */
static inline const kt_note *kt_note_next(kt_note_reader *reader, kt_ticket *ticket)
{
    while (reader->at == reader->tile->floor) {
        if (!reader->tile->next)
            return NULL;
        reader->tile = reader->tile->next;
        reader->at = reader->tile->end;
    }
    const kt_note *note = (const void *)(reader->at -= sizeof *note);
    if (reader->at - reader->tile->floor > 4 * KT_CACHE_LINE)
        __builtin_prefetch(reader->at - 4 * KT_CACHE_LINE);
    if (note->marks & KT_NOTE_NEW_LISTENER)
        memcpy(&reader->listener, reader->at -= sizeof(kt_batch_listener),
               sizeof(kt_batch_listener));
    *ticket = (kt_ticket){
        .on_report = reader->listener.on_report,
        .context = reader->listener.context,
        .tag = note->tag,
        .key_len = note->key_len,
        .value_len = note->value_len,
        .charge = note->charge,
        .generation = note->marks & KT_NOTE_GENERATION,
    };
    return note;
}

/* With many partitions there are too many streams for the processor to foresee by itself. */
static inline void kt_prefetch_to_write(const uint8_t *near, intptr_t distance)
{
    uintptr_t address = (uintptr_t)near + (uintptr_t)distance;
#ifdef __x86_64__ /* the builtin would fetch it only to read, and leave the I/O thread's copy */
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch((const void *)address, 1);
#endif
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
        .marks = index << KT_NOTE_INDEX_SHIFT | (new_listener ? KT_NOTE_NEW_LISTENER : 0) |
                 ticket->generation,
    };
    if (new_listener) {
        body->listener = (kt_batch_listener){ticket->on_report, ticket->context};
        memcpy(floor -= sizeof(kt_batch_listener), &body->listener, sizeof(kt_batch_listener));
    }
    body->tail->floor = floor;
    kt_prefetch_to_write(floor, -2 * KT_CACHE_LINE);
}

static inline int64_t kt_field_length(kt_bytes bytes)
{
    return bytes.data ? (int64_t)bytes.len : -1;
}

/* The least numbers whose varints have two, three and four bytes. */
enum {
    KT_TWO_BYTES = 1 << 6,
    KT_THREE_BYTES = 1 << 13,
    KT_FOUR_BYTES = 1 << 20,
};

/* A varint from 0 to below KT_THREE_BYTES. */
static inline uint8_t *kt_short_write(uint8_t *at, size_t number)
{
    if (number < KT_TWO_BYTES) {
        at[0] = (uint8_t)(number << 1);
        return at + 1;
    }
    at[0] = (uint8_t)(number << 1 | 0x80);
    at[1] = (uint8_t)(number >> 6);
    return at + 2;
}

static inline uint8_t *kt_short_field_write(uint8_t *at, kt_bytes bytes)
{
    if (!bytes.data)
        return kt_varlong_write(at, -1);
    return (uint8_t *)memcpy(kt_short_write(at, bytes.len), bytes.data, bytes.len) + bytes.len;
}

/*
 * The common case of kt_body_add: not the first record, without headers, soon after the first, and
 * small enough for its framing to matter. False, with nothing done, for any other.
 */
static inline bool kt_body_add_quickly(kt_batch_body *body, const kt_parcel *parcel,
                                       int64_t timestamp)
{
    const kt_record *record = &parcel->record;
    size_t delay = (size_t)(timestamp - body->base_timestamp), index = (size_t)body->batch.count;
    /* Attributes, delay, index, two lengths and the header count take a byte each, or more. */
    size_t length = 6 + record->key.len + record->value.len + (delay >= KT_TWO_BYTES) +
                    (index >= KT_TWO_BYTES) + (index >= KT_THREE_BYTES) +
                    (record->key.len >= KT_TWO_BYTES) + (record->value.len >= KT_TWO_BYTES);
    size_t size = length + 1 + (length >= KT_TWO_BYTES);
    kt_tile *tail = body->tail;
    if (record->header_count || (length | delay) >= KT_THREE_BYTES || index >= KT_FOUR_BYTES ||
        size + KT_NOTE_MOST > kt_tile_room(tail) || body->size + size > body->limit)
        return false;

    uint8_t *at = tail->at;
    tail->at = at + size;
    kt_prefetch_to_write(tail->at, 2 * KT_CACHE_LINE);
    kt_prefetch_to_write(tail->at, 3 * KT_CACHE_LINE);
    kt_body_enter(body, &parcel->ticket, timestamp, size);
    at[size - 1] = 0; /* headers */
    at = kt_short_write(at, length);
    *at++ = 0; /* attributes */
    at = kt_short_write(at, delay);
    at = kt_varlong_write(at, (int64_t)index);
    kt_short_field_write(kt_short_field_write(at, record->key), record->value);
    return true;
}
