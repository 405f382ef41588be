#include "producer/direct/request.h"

#include "base/buffer.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Enough for a message's structs and names. Only the texts of errors spill over to the heap. */
enum {
    SCRATCH_BASE = 1024,
    SCRATCH_PER_BATCH = 384
};

void kt_produce_space_free(kt_produce_space *space)
{
    kt_arena_free(&space->arena);
    kt_writer_free(&space->envelope);
    free(space->pieces);
    free(space->scratch);
}

static kt_arena *fresh_arena(kt_produce_space *space, size_t batches)
{
    kt_arena_free(&space->arena);
    if (kt_array_reserve(&space->scratch, &space->scratch_capacity,
                         SCRATCH_BASE + batches * SCRATCH_PER_BATCH, 1))
        space->arena = kt_arena_starting_in(space->scratch, space->scratch_capacity);
    return &space->arena;
}

static int compare(const char *topic, int32_t partition, const kt_direct_batch *batch)
{
    int order = topic == batch->route->name ? 0 : strcmp(topic, batch->route->name);
    return order ? order : (partition > batch->partition) - (partition < batch->partition);
}

/* Shell's sort, because qsort allocates. */
static void sort_cargo(kt_cargo *cargo, size_t count)
{
    size_t gap = 1;
    while (gap < count / 3)
        gap = gap * 3 + 1;
    for (; gap; gap /= 3) {
        for (size_t i = gap; i < count; i++) {
            kt_cargo moved = cargo[i];
            const char *topic = moved.batch->route->name;
            size_t at = i;
            for (; at >= gap && compare(topic, moved.batch->partition, cargo[at - gap].batch) < 0;
                 at -= gap)
                cargo[at] = cargo[at - gap];
            cargo[at] = moved;
        }
    }
}

static kt_cargo *find_cargo(const kt_produce_call *call, const char *topic, int32_t partition)
{
    size_t low = 0, high = call->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare(topic, partition, call->cargo[middle].batch);
        if (order == 0)
            return &call->cargo[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* Where the batches of the topic that starts at `first` end. */
static size_t topic_end(const kt_produce_call *call, size_t first)
{
    size_t end = first + 1;
    while (end < call->count && call->cargo[end].batch->route == call->cargo[first].batch->route)
        end++;
    return end;
}

static bool describe_topic(kt_produce_request_topic *topic, const kt_cargo *cargo, size_t count,
                           kt_arena *arena)
{
    topic->name = cargo->batch->route->name;
    if (!kt_items_alloc(arena, &topic->partition_data, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        kt_direct_batch *batch = cargo[i].batch;
        topic->partition_data.items[i] = (kt_produce_request_partition){
            .index = batch->partition,
            .records = {.len = kt_direct_batch_size(batch), .region = batch},
        };
    }
    return true;
}

static kt_produce_request *describe_call(const kt_produce_call *call, kt_arena *arena)
{
    size_t topics = 0;
    for (size_t at = 0; at < call->count; at = topic_end(call, at))
        topics++;
    kt_produce_request *request = kt_message_new(arena, &kt_produce_request_schema);
    if (!request || !kt_items_alloc(arena, &request->topic_data, topics))
        return NULL;
    for (size_t i = 0, at = 0; i < topics; i++) {
        size_t end = topic_end(call, at);
        if (!describe_topic(&request->topic_data.items[i], call->cargo + at, end - at, arena))
            return NULL;
        at = end;
    }
    return request;
}

/* Alternates stretches of the envelope with the batches that belong in its gaps. */
static bool gather_pieces(kt_produce_space *space)
{
    const kt_writer *envelope = &space->envelope;
    size_t needed = envelope->gap_count + 1;
    for (size_t i = 0; i < envelope->gap_count; i++)
        needed += kt_direct_batch_piece_count(envelope->gaps[i].region);
    if (!kt_array_reserve(&space->pieces, &space->piece_capacity, needed, sizeof *space->pieces))
        return false;

    struct iovec *piece = space->pieces;
    size_t from = 0;
    for (size_t i = 0; i < envelope->gap_count; i++) {
        const kt_gap *gap = &envelope->gaps[i];
        *piece++ = (struct iovec){envelope->data + from, gap->at - from};
        kt_direct_batch_pieces(gap->region, piece);
        piece += kt_direct_batch_piece_count(gap->region);
        from = gap->at;
    }
    if (from < envelope->len)
        *piece++ = (struct iovec){envelope->data + from, envelope->len - from};
    space->piece_count = (size_t)(piece - space->pieces);
    return true;
}

kt_status kt_produce_frame(kt_produce_call *call, int16_t acks, int32_t timeout_ms,
                           kt_produce_space *space, kt_error *err)
{
    sort_cargo(call->cargo, call->count);
    kt_produce_request *request = describe_call(call, fresh_arena(space, call->count));
    if (!request)
        return kt_fail_nomem(err);
    request->acks = acks;
    request->timeout_ms = timeout_ms;
    kt_writer_clear(&space->envelope);
    kt_status rc = kt_request_write(&space->envelope, &call->header, request, err);
    if (rc != KT_OK)
        return rc;
    return gather_pieces(space) ? KT_OK : kt_fail_nomem(err);
}

/* A name from the broker goes into no message, since it could hold anything. */
static kt_status match_answer(const kt_produce_call *call, const char *topic,
                              kt_produce_response_partition *answer, kt_error *err)
{
    kt_cargo *cargo = find_cargo(call, topic, answer->index);
    if (!cargo)
        return kt_fail(err, KT_ECORRUPT, "the Produce response is for a partition not written to");
    if (cargo->answer)
        return kt_fail(err, KT_ECORRUPT, "the Produce response has %s-%" PRId32 " twice",
                       cargo->batch->route->name, answer->index);
    if (answer->base_offset > INT64_MAX - cargo->batch->count)
        return kt_fail(err, KT_ECORRUPT, "the Produce response has the impossible offset %" PRId64,
                       answer->base_offset);
    if (answer->base_offset < 0)
        answer->base_offset = -1;
    cargo->answer = answer;
    return KT_OK;
}

kt_status kt_produce_read(kt_produce_call *call, kt_reader *frame, kt_produce_space *space,
                          int32_t *throttle_ms, kt_error *err)
{
    void *body;
    kt_status rc =
        kt_response_read(frame, &call->header, fresh_arena(space, call->count), &body, err);
    if (rc != KT_OK)
        return rc;
    const kt_produce_response *response = body;
    for (size_t i = 0; i < call->count; i++)
        call->cargo[i].answer = NULL;
    for (size_t t = 0; t < response->responses.count; t++) {
        const kt_produce_response_topic *topic = &response->responses.items[t];
        for (size_t p = 0; p < topic->partition_responses.count; p++) {
            rc = match_answer(call, topic->name, &topic->partition_responses.items[p], err);
            if (rc != KT_OK)
                return rc;
        }
    }
    for (size_t i = 0; i < call->count; i++) {
        const kt_direct_batch *batch = call->cargo[i].batch;
        if (!call->cargo[i].answer)
            return kt_fail(err, KT_ECORRUPT, "the Produce response leaves out %s-%" PRId32,
                           batch->route->name, batch->partition);
    }
    *throttle_ms = response->throttle_time_ms > 0 ? response->throttle_time_ms : 0;
    return KT_OK;
}
