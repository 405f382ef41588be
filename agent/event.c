#include "agent/event.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_BLOCK = 256,
    LARGEST_BLOCK = 1 << 20, /* unless one request needs more */
};

typedef struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
} block;

struct kt_chunk {
    atomic_size_t holders;
    atomic_bool abandoned;
    kt_settled_fn *settled;
    void *settled_context;
    _Atomic int64_t *unsettled;

    kt_event *events;
    size_t count;
    size_t capacity;

    block *blocks; /* the first is the one being filled */
    size_t block_size;
    size_t block_used;
};

const kt_span *kt_event_header_value(const kt_event *event, const char *name)
{
    size_t len = strlen(name);
    for (size_t i = 0; i < event->header_count; i++) {
        const kt_event_header *header = &event->headers[i];
        if (header->name.len == len && (len == 0 || memcmp(header->name.at, name, len) == 0))
            return &header->value;
    }
    return NULL;
}

static bool add_block(kt_chunk *chunk, size_t size)
{
    block *added = size <= SIZE_MAX / 2 ? malloc(sizeof *added + size) : NULL;
    if (!added)
        return false;
    added->next = chunk->blocks;
    chunk->blocks = added;
    chunk->block_size = size;
    chunk->block_used = 0;
    return true;
}

static bool reserve_events(kt_chunk *chunk, size_t capacity)
{
    kt_event *events = reallocarray(chunk->events, capacity, sizeof *events);
    if (!events)
        return false;
    chunk->events = events;
    chunk->capacity = capacity;
    return true;
}

static void free_chunk(kt_chunk *chunk)
{
    for (block *next; chunk->blocks; chunk->blocks = next) {
        next = chunk->blocks->next;
        free(chunk->blocks);
    }
    free(chunk->events);
    free(chunk);
}

kt_chunk *kt_chunk_new(size_t events, size_t bytes)
{
    kt_chunk *chunk = calloc(1, sizeof *chunk);
    if (!chunk)
        return NULL;
    atomic_init(&chunk->holders, 1);
    if ((events > 0 && !reserve_events(chunk, events)) || (bytes > 0 && !add_block(chunk, bytes))) {
        free_chunk(chunk);
        return NULL;
    }
    return chunk;
}

static size_t next_block_size(const kt_chunk *chunk, size_t needed)
{
    size_t size = chunk->block_size < LARGEST_BLOCK / 2 ? chunk->block_size * 2 : LARGEST_BLOCK;
    if (size < SMALLEST_BLOCK)
        size = SMALLEST_BLOCK;
    return size < needed ? needed : size;
}

static char *carve(kt_chunk *chunk, size_t size, size_t alignment)
{
    size_t start = (chunk->block_used + alignment - 1) & ~(alignment - 1);
    if (!chunk->blocks || start > chunk->block_size || size > chunk->block_size - start) {
        if (!add_block(chunk, next_block_size(chunk, size)))
            return NULL;
        start = 0;
    }
    chunk->block_used = start + size;
    return chunk->blocks->bytes + start;
}

void *kt_chunk_alloc(kt_chunk *chunk, size_t size)
{
    return carve(chunk, size, alignof(max_align_t));
}

kt_span kt_chunk_copy(kt_chunk *chunk, const void *data, size_t len)
{
    if (len == 0)
        return (kt_span){"", 0};
    char *copy = carve(chunk, len, 1);
    return copy ? (kt_span){memcpy(copy, data, len), len} : (kt_span){0};
}

bool kt_chunk_add(kt_chunk *chunk, kt_event event)
{
    if (chunk->count == chunk->capacity && !reserve_events(chunk, chunk->capacity * 2 + 4))
        return false;
    chunk->events[chunk->count++] = event;
    return true;
}

size_t kt_chunk_count(const kt_chunk *chunk)
{
    return chunk->count;
}

const kt_event *kt_chunk_events(const kt_chunk *chunk)
{
    return chunk->events;
}

kt_event *kt_chunk_edit(kt_chunk *chunk)
{
    return chunk->events;
}

void kt_chunk_truncate(kt_chunk *chunk, size_t count)
{
    if (count < chunk->count)
        chunk->count = count;
}

void kt_chunk_on_settled(kt_chunk *chunk, kt_settled_fn *settled, void *context)
{
    chunk->settled = settled;
    chunk->settled_context = context;
}

void kt_chunk_count_unsettled(kt_chunk *chunk, _Atomic int64_t *count)
{
    if (!chunk->settled)
        return;
    chunk->unsettled = count;
    ++*count;
}

static size_t header_bytes(const kt_event *event)
{
    size_t size = event->header_count * sizeof *event->headers + alignof(max_align_t);
    for (size_t i = 0; i < event->header_count; i++)
        size += event->headers[i].name.len + event->headers[i].value.len;
    return size;
}

static const kt_event_header *copy_headers(kt_chunk *chunk, const kt_event *event)
{
    kt_event_header *copies = kt_chunk_alloc(chunk, event->header_count * sizeof *copies);
    for (size_t i = 0; copies && i < event->header_count; i++) {
        const kt_event_header *header = &event->headers[i];
        copies[i].name = kt_chunk_copy(chunk, header->name.at, header->name.len);
        copies[i].value = kt_chunk_copy(chunk, header->value.at, header->value.len);
    }
    return copies;
}

static bool has_own_headers(const kt_event *events, size_t i)
{
    return events[i].header_count > 0 && (i == 0 || events[i].headers != events[i - 1].headers ||
                                          events[i].header_count != events[i - 1].header_count);
}

/* One block holds it all, so nothing can fail once the chunk is made. */
static kt_chunk *copy_events(const kt_event *events, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += events[i].body.len + (has_own_headers(events, i) ? header_bytes(&events[i]) : 0);
    kt_chunk *chunk = kt_chunk_new(count, bytes);
    const kt_event_header *headers = NULL;
    for (size_t i = 0; chunk && i < count; i++) {
        if (has_own_headers(events, i))
            headers = copy_headers(chunk, &events[i]);
        kt_span body = kt_chunk_copy(chunk, events[i].body.at, events[i].body.len);
        chunk->events[chunk->count++] = (kt_event){body, headers, events[i].header_count};
    }
    return chunk;
}

static void let_go_of_proxy(void *proxy, bool safe)
{
    if (safe)
        kt_chunk_done(proxy);
    else
        kt_chunk_abandon(proxy);
}

/* An empty chunk takes over the callback. The chunk and each of its excerpts hold that proxy. */
static bool settle_by_proxy(kt_chunk *chunk)
{
    if (chunk->settled == let_go_of_proxy)
        return true;
    kt_chunk *proxy = kt_chunk_new(0, 0);
    if (!proxy)
        return false;
    kt_chunk_on_settled(proxy, chunk->settled, chunk->settled_context);
    kt_chunk_on_settled(chunk, let_go_of_proxy, proxy);
    proxy->unsettled = chunk->unsettled;
    chunk->unsettled = NULL;
    return true;
}

kt_chunk *kt_chunk_excerpt(kt_chunk *whole, const kt_event *events, size_t count)
{
    bool awaited = whole && whole->settled;
    if (awaited && !settle_by_proxy(whole))
        return NULL;
    kt_chunk *excerpt = copy_events(events, count);
    if (excerpt && awaited)
        kt_chunk_on_settled(excerpt, let_go_of_proxy, kt_chunk_hold(whole->settled_context));
    return excerpt;
}

kt_chunk *kt_chunk_hold(kt_chunk *chunk)
{
    atomic_fetch_add_explicit(&chunk->holders, 1, memory_order_relaxed);
    return chunk;
}

void kt_chunk_done(kt_chunk *chunk)
{
    if (!chunk || atomic_fetch_sub_explicit(&chunk->holders, 1, memory_order_acq_rel) > 1)
        return;
    if (chunk->settled)
        chunk->settled(chunk->settled_context, !chunk->abandoned);
    if (chunk->unsettled)
        --*chunk->unsettled;
    free_chunk(chunk);
}

void kt_chunk_abandon(kt_chunk *chunk)
{
    if (chunk)
        chunk->abandoned = true;
    kt_chunk_done(chunk);
}
