/* A batch after its lane: sealed, sent, reported and released. */
#include "producer/direct/batch_fill.h"
#include "protocol/crc32c.h"

static const kt_tile *wire_tiles(const kt_batch_body *body)
{
    return body->packed ? body->packed : kt_body_tiles(body);
}

static kt_tile *copy_to_tiles(kt_pool *pool, const char *data, size_t len)
{
    kt_tile *tiles = NULL;
    for (kt_tile **link = &tiles; len > 0; link = &(*link)->next) {
        kt_tile *tile = *link = kt_pool_take(pool, len + len / 2);
        if (!tile) {
            kt_pool_give(pool, tiles);
            return NULL;
        }
        size_t step = len < kt_tile_room(tile) ? len : kt_tile_room(tile);
        memcpy(tile->at, data, step);
        tile->at += step;
        data += step;
        len -= step;
    }
    return tiles;
}

/* Bad news counts at once and good news slowly, since too large a batch is the worse mistake. */
static void learn_ratio(const kt_batch_body *body, size_t packed_size)
{
    unsigned known = atomic_load_explicit(body->ratio, memory_order_relaxed);
    unsigned seen = KT_RATIO_ONE;
    if (packed_size < body->size)
        seen = (unsigned)((uint64_t)packed_size * KT_RATIO_ONE / body->size) + 1;
    unsigned next = seen > known ? seen : known - (known - seen) / 4;
    atomic_store_explicit(body->ratio, next, memory_order_relaxed);
}

/* The plain records stay, for a split; buffer.memory counts them until the report anyway. */
static bool compress(kt_batch_body *body, kt_pool *pool, kt_workbench *bench)
{
    static const uint8_t blank_header[KT_BATCH_HEADER_SIZE];
    kt_buffer *packed = &bench->packed;
    const uint8_t *records = kt_body_records(body, &bench->plain);
    kt_buffer_append(packed, blank_header, sizeof blank_header);
    if (!records || kt_compress(&bench->codecs, body->codec, records,
                                body->size - KT_BATCH_HEADER_SIZE, packed, NULL) != KT_OK)
        return false;
    learn_ratio(body, packed->len);
    if (packed->len >= body->size) {
        body->codec = KT_CODEC_NONE;
        return true;
    }
    body->packed = copy_to_tiles(pool, packed->data, packed->len);
    body->packed_size = packed->len;
    return body->packed != NULL;
}

bool kt_direct_batch_seal(kt_direct_batch *batch, kt_pool *pool)
{
    kt_batch_body *body = kt_body_of(batch);
    if (body->codec != KT_CODEC_NONE && !body->packed) {
        kt_workbench *bench = kt_pool_workbench(pool);
        bool compressed = compress(body, pool, bench);
        kt_workbench_clear(bench);
        if (!compressed)
            return false;
    }
    kt_batch header = {
        .size = kt_direct_batch_size(batch),
        .leader_epoch = -1,
        .attributes = (uint16_t)body->codec,
        .last_offset_delta = batch->count - 1,
        .base_timestamp = body->base_timestamp,
        .max_timestamp = body->max_timestamp,
        .producer_id = batch->producer_id,
        .producer_epoch = batch->producer_epoch,
        .base_sequence = batch->base_sequence,
        .count = batch->count,
    };
    const kt_tile *first = wire_tiles(body);
    uint32_t crc = kt_batch_write_header(&header, first->start);
    for (const kt_tile *tile = first; tile; tile = tile->next) {
        const uint8_t *from = tile == first ? tile->start + KT_BATCH_HEADER_SIZE : tile->start;
        crc = kt_crc32c(crc, from, (size_t)(tile->at - from));
    }
    kt_batch_write_crc(first->start, crc);
    return true;
}

size_t kt_direct_batch_size(const kt_direct_batch *batch)
{
    const kt_batch_body *body = kt_body_of(batch);
    return body->packed ? body->packed_size : body->size;
}

size_t kt_direct_batch_piece_count(const kt_direct_batch *batch)
{
    size_t count = 0;
    for (const kt_tile *tile = wire_tiles(kt_body_of(batch)); tile; tile = tile->next)
        count += tile->at > tile->start;
    return count;
}

void kt_direct_batch_pieces(const kt_direct_batch *batch, struct iovec *pieces)
{
    for (const kt_tile *tile = wire_tiles(kt_body_of(batch)); tile; tile = tile->next)
        if (tile->at > tile->start)
            *pieces++ = (struct iovec){tile->start, (size_t)(tile->at - tile->start)};
}

void kt_direct_batch_report(kt_direct_batch *batch, const kt_batch_verdict *verdict,
                            const kt_engine_host *host)
{
    const kt_batch_body *body = kt_body_of(batch);
    const char *message = verdict->message ? verdict->message : "";
    kt_note_reader notes = kt_body_notes(body);
    kt_ticket ticket;
    for (const kt_note *note; (note = kt_note_next(&notes, &ticket));) {
        int32_t index = kt_note_index(note);
        const char *own = verdict->message_of ? verdict->message_of(verdict->context, index) : NULL;
        bool has_offset = verdict->base_offset >= 0 && verdict->base_offset <= INT64_MAX - index;
        kt_report report = {
            .status = verdict->status,
            .outcome = verdict->outcome,
            .message = own ? own : message,
            .topic = batch->route->name,
            .offset = has_offset ? verdict->base_offset + index : -1,
            .timestamp_ms = verdict->append_time_ms < 0 ? note->timestamp : verdict->append_time_ms,
            .partition = batch->partition,
        };
        host->deliver(host->owner, &ticket, &report);
    }
    if (body->unheard.bytes[0] || body->unheard.bytes[1])
        host->deliver_unheard(host->owner, &body->unheard, verdict->status);
}

void kt_direct_batch_release(kt_direct_batch *batch, kt_pool *pool)
{
    const kt_batch_body *body = kt_body_of(batch);
    kt_pool_give(pool, body->packed);
    kt_pool_give(pool, kt_body_tiles(body));
}
