/*
 * Events, and the chunks that carry them through the agent without a copy, a lock or an allocation
 * for each.
 *
 * One thread builds a chunk; once it is shared, nobody changes it. Each holder lets go either as
 * done or as abandoned. When the last has, the chunk is settled: it is safe if none abandoned it.
 * A durable channel is done with a chunk once it has synced it, the memory channel only once a sink
 * has committed it. So a source that saves its progress on settlement loses nothing with either.
 */
#pragma once

#include "base/text.h"

typedef struct {
    kt_span name;
    kt_span value;
} kt_event_header;

/* Header names are distinct. Events may share their headers. */
typedef struct {
    kt_span body;
    const kt_event_header *headers;
    size_t header_count;
} kt_event;

/* NULL when absent. */
const kt_span *kt_event_header_value(const kt_event *event, const char *name);

typedef struct kt_chunk kt_chunk;

/* Held once, by the caller. The sizes are hints. NULL when out of memory. */
kt_chunk *kt_chunk_new(size_t events, size_t bytes);

/* Aligned memory that never moves and ends with the chunk. NULL when out of memory. */
void *kt_chunk_alloc(kt_chunk *chunk, size_t size);

/* A copy in that memory; its `at` is NULL when out of memory. */
kt_span kt_chunk_copy(kt_chunk *chunk, const void *data, size_t len);

/* All that the event points to must be the chunk's memory, or static. False when out of memory. */
bool kt_chunk_add(kt_chunk *chunk, kt_event event);

size_t kt_chunk_count(const kt_chunk *chunk);
const kt_event *kt_chunk_events(const kt_chunk *chunk);

/* While building: the events, to assign to until the next kt_chunk_add. */
kt_event *kt_chunk_edit(kt_chunk *chunk);

/* While building: keeps the first `count` events. */
void kt_chunk_truncate(kt_chunk *chunk, size_t count);

/* Runs on whichever thread lets go last, perhaps under a channel's lock: it must be brief. */
typedef void kt_settled_fn(void *context, bool safe);

/* While building. `context` is not in the chunk's memory, which may end before its excerpts. */
void kt_chunk_on_settled(kt_chunk *chunk, kt_settled_fn *settled, void *context);

/* While building, after that: adds one to `count` until the call has returned, if there is one. */
void kt_chunk_count_unsettled(kt_chunk *chunk, _Atomic int64_t *count);

/*
 * A new chunk with copies of the events, held once. Unless `whole` is NULL, that settles only when
 * the excerpt has, and is safe only if both are; its memory need not wait. For the thread that
 * built `whole`, while it holds it. NULL when out of memory.
 */
kt_chunk *kt_chunk_excerpt(kt_chunk *whole, const kt_event *events, size_t count);

/* Any thread. The last two accept NULL. */
kt_chunk *kt_chunk_hold(kt_chunk *chunk);
void kt_chunk_done(kt_chunk *chunk);
void kt_chunk_abandon(kt_chunk *chunk);

/* Consecutive events of a chunk. */
typedef struct {
    kt_chunk *chunk;
    size_t first;
    size_t count;
} kt_slice;
