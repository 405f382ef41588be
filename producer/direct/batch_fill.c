#include "producer/direct/batch_fill.h"

#define FIXED_SIZE (sizeof(kt_batch_body) + KT_BATCH_HEADER_SIZE)

_Static_assert(FIXED_SIZE + KT_NOTE_MOST <= KT_TILE_SPARE, "any tile can begin a batch");

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

kt_batch_body *kt_body_new(kt_pool *pool, const kt_batch_body *like)
{
    size_t expected = larger(like->expected, FIXED_SIZE);
    kt_tile *tile = kt_pool_take(pool, expected);
    if (!tile)
        return NULL;
    kt_batch_body *body = (void *)tile->start;
    *body = (kt_batch_body){
        .batch = {.route = like->batch.route,
                  .partition = like->batch.partition,
                  .created_at = like->batch.created_at},
        .tail = tile,
        .size = KT_BATCH_HEADER_SIZE,
        .limit = like->limit,
        .max_timestamp = KT_NO_TIMESTAMP,
        .expected = expected,
        .taken = kt_tile_room(tile),
        .codec = like->codec,
        .ratio = like->ratio,
    };
    tile->start += sizeof *body;
    tile->at += FIXED_SIZE;
    return body;
}

/* It goes as far as expected and then doubles, but not past what its limit leaves to be filled. */
static size_t room_to_add(const kt_batch_body *body)
{
    size_t wanted = body->expected > body->taken ? body->expected - body->taken : body->taken;
    uint64_t left = body->limit > body->size ? body->limit - body->size : 0;
    uint64_t with_notes = left * (kt_body_used(body) - sizeof *body) / body->size;
    return wanted < with_notes ? wanted : (size_t)with_notes;
}

/* Adds tiles at `end` with room for `missing` bytes or more: all of them or none. */
static bool grow(kt_batch_body *body, kt_pool *pool, kt_tile **end, size_t missing)
{
    size_t wanted = larger(missing, room_to_add(body)), added = 0;
    for (kt_tile **link = end; added < missing; link = &(*link)->next) {
        if (!(*link = kt_pool_take(pool, wanted - added))) {
            kt_pool_give(pool, *end);
            *end = NULL;
            return false;
        }
        added += kt_tile_room(*link);
    }
    body->taken += added;
    return true;
}

/* Makes room for a note in the tail, and for `size` bytes from there on. */
static bool reserve(kt_batch_body *body, kt_pool *pool, size_t size)
{
    bool tail_is_spent = kt_tile_room(body->tail) < KT_NOTE_MOST;
    size_t needed = size + KT_NOTE_MOST, room = tail_is_spent ? 0 : kt_tile_room(body->tail);
    kt_tile **end = &body->tail->next;
    for (; *end; end = &(*end)->next)
        room += kt_tile_room(*end);
    if (room < needed && !grow(body, pool, end, needed - room))
        return false;
    if (tail_is_spent)
        body->tail = body->tail->next;
    return true;
}

static void put(kt_batch_body *body, const void *data, size_t len)
{
    for (const uint8_t *from = data; len > 0;) {
        kt_tile *tail = body->tail;
        size_t step = len < kt_tile_room(tail) ? len : kt_tile_room(tail);
        memcpy(tail->at, from, step);
        tail->at += step;
        from += step;
        len -= step;
        if (len > 0)
            body->tail = tail->next;
    }
}

static void put_number(kt_batch_body *body, int64_t number)
{
    uint8_t bytes[KT_VARLONG_MAX];
    if (kt_tile_room(body->tail) >= sizeof bytes)
        body->tail->at = kt_varlong_write(body->tail->at, number);
    else
        put(body, bytes, (size_t)(kt_varlong_write(bytes, number) - bytes));
}

static size_t field_size(kt_bytes field)
{
    return kt_varlong_size(kt_field_length(field)) + field.len;
}

static void put_field(kt_batch_body *body, kt_bytes field)
{
    put_number(body, kt_field_length(field));
    put(body, field.data, field.len);
}

/* Everything up to the key. The caller then puts exactly `fields_size` bytes. */
static kt_fill begin_record(kt_batch_body *body, kt_pool *pool, const kt_ticket *ticket,
                            int64_t timestamp, size_t fields_size)
{
    int32_t index = body->batch.count;
    if (index == 0)
        body->base_timestamp = timestamp;
    int64_t time_delta = timestamp - body->base_timestamp;
    size_t length = 1 + kt_varlong_size(time_delta) + kt_varlong_size(index) + fields_size;
    size_t size = kt_varlong_size((int64_t)length) + length;
    if (index > 0 && body->size + size > body->limit)
        return KT_FILL_FULL;
    if (!reserve(body, pool, size))
        return KT_FILL_NOMEM;
    kt_body_enter(body, ticket, timestamp, size);
    put_number(body, (int64_t)length);
    put_number(body, 0); /* attributes */
    put_number(body, time_delta);
    put_number(body, index);
    return KT_FILL_DONE;
}

kt_fill kt_body_add(kt_batch_body *body, kt_pool *pool, const kt_parcel *parcel, int64_t timestamp)
{
    const kt_record *record = &parcel->record;
    const kt_header *headers = record->headers;
    size_t size = field_size(record->key) + field_size(record->value) +
                  kt_varlong_size((int64_t)record->header_count);
    for (size_t i = 0; i < record->header_count; i++)
        size += field_size(kt_text(headers[i].name)) + field_size(headers[i].value);

    kt_fill result = begin_record(body, pool, &parcel->ticket, timestamp, size);
    if (result != KT_FILL_DONE)
        return result;
    put_field(body, record->key);
    put_field(body, record->value);
    put_number(body, (int64_t)record->header_count);
    for (size_t i = 0; i < record->header_count; i++) {
        put_field(body, kt_text(headers[i].name));
        put_field(body, headers[i].value);
    }
    return KT_FILL_DONE;
}

kt_fill kt_body_add_encoded(kt_batch_body *body, kt_pool *pool, const kt_ticket *ticket,
                            int64_t timestamp, const uint8_t *fields, size_t len)
{
    kt_fill result = begin_record(body, pool, ticket, timestamp, len);
    if (result == KT_FILL_DONE)
        put(body, fields, len);
    return result;
}

const uint8_t *kt_body_records(const kt_batch_body *body, kt_buffer *spare)
{
    const kt_tile *tile = kt_body_tiles(body);
    if (tile == body->tail)
        return tile->start + KT_BATCH_HEADER_SIZE;
    if (!kt_buffer_reserve(spare, body->size))
        return NULL;
    for (; tile; tile = tile->next)
        kt_buffer_append(spare, tile->start, (size_t)(tile->at - tile->start));
    return (const uint8_t *)spare->data + KT_BATCH_HEADER_SIZE;
}
