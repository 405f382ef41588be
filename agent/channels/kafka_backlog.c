#include "agent/channels/kafka_backlog.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* Little is read ahead, as after a rebalance another member would repeat it. */
enum {
    AHEAD_EVENTS = 2048, /* beyond the largest take */
    AHEAD_BYTES = 32 << 20,
};

enum {
    FREE,
    TAKEN,
    COMMITTED
};

typedef struct kt_parcel {
    TAILQ_ENTRY(kt_parcel) link;
    kt_chunk *chunk;
    kt_journal_entry *entry;
    size_t count;
    size_t free;
    size_t safe; /* events before the first that is not committed */
    uint8_t states[];
} parcel;

/* A take's claim is a row of these. */
typedef struct {
    parcel *from;
    size_t first;
    size_t count;
} stretch;

void kt_backlog_init(kt_backlog *backlog)
{
    *backlog = (kt_backlog){0};
    pthread_mutex_init(&backlog->lock, NULL);
    TAILQ_INIT(&backlog->parcels);
}

void kt_backlog_free(kt_backlog *backlog)
{
    pthread_mutex_destroy(&backlog->lock);
}

void kt_backlog_clear(kt_backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    for (parcel *each = TAILQ_FIRST(&backlog->parcels), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        kt_chunk_abandon(each->chunk);
        free(each);
    }
    TAILQ_INIT(&backlog->parcels);
    backlog->free_events = backlog->free_bytes = 0;
    pthread_mutex_unlock(&backlog->lock);
}

bool kt_backlog_has_room(kt_backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    bool room = !backlog->winding_down && backlog->free_bytes < AHEAD_BYTES &&
                backlog->free_events < backlog->largest_take + AHEAD_EVENTS;
    pthread_mutex_unlock(&backlog->lock);
    return room;
}

static size_t bytes_of(stretch events)
{
    const kt_event *event = kt_chunk_events(events.from->chunk) + events.first;
    size_t bytes = 0;
    for (const kt_event *end = event + events.count; event < end; event++) {
        bytes += event->body.len;
        for (size_t i = 0; i < event->header_count; i++)
            bytes += event->headers[i].name.len + event->headers[i].value.len;
    }
    return bytes;
}

static void set_free(kt_backlog *backlog, stretch events)
{
    memset(events.from->states + events.first, FREE, events.count);
    events.from->free += events.count;
    backlog->free_events += events.count;
    backlog->free_bytes += bytes_of(events);
}

void kt_backlog_add(kt_backlog *backlog, kt_chunk *chunk, kt_journal_entry *entry)
{
    size_t count = kt_chunk_count(chunk);
    parcel *added = malloc(sizeof *added + count);
    if (!added) {
        kt_chunk_abandon(chunk);
        return;
    }
    *added = (parcel){.chunk = chunk, .entry = entry, .count = count};
    pthread_mutex_lock(&backlog->lock);
    set_free(backlog, (stretch){added, 0, count});
    TAILQ_INSERT_TAIL(&backlog->parcels, added, link);
    pthread_mutex_unlock(&backlog->lock);
}

static stretch first_free(parcel *from, size_t most)
{
    stretch found = {from, from->safe, 0};
    while (from->states[found.first] != FREE)
        found.first++;
    while (found.count < most && found.first + found.count < from->count &&
           from->states[found.first + found.count] == FREE)
        found.count++;
    return found;
}

static bool claim(kt_backlog *backlog, stretch events, kt_take *take)
{
    if (!kt_array_reserve(&take->events, &take->capacity, take->count + events.count,
                          sizeof *take->events))
        return false;
    kt_buffer_append(&take->claim, &events, sizeof events);
    if (take->claim.failed)
        return false;
    memcpy(take->events + take->count, kt_chunk_events(events.from->chunk) + events.first,
           events.count * sizeof *take->events);
    take->count += events.count;
    memset(events.from->states + events.first, TAKEN, events.count);
    events.from->free -= events.count;
    backlog->free_events -= events.count;
    backlog->free_bytes -= bytes_of(events);
    backlog->taken_events += events.count;
    return true;
}

kt_status kt_backlog_take(kt_backlog *backlog, size_t most, kt_take *take, kt_error *err)
{
    bool fits = true;
    pthread_mutex_lock(&backlog->lock);
    if (most > backlog->largest_take)
        backlog->largest_take = most;
    parcel *from = backlog->winding_down ? NULL : TAILQ_FIRST(&backlog->parcels);
    while (from && fits && take->count < most) {
        if (from->free > 0)
            fits = claim(backlog, first_free(from, most - take->count), take);
        else
            from = TAILQ_NEXT(from, link);
    }
    pthread_mutex_unlock(&backlog->lock);
    return fits || take->count > 0 ? KT_OK : kt_fail_nomem(err);
}

static void set_committed(kt_backlog *backlog, stretch events)
{
    parcel *from = events.from;
    memset(from->states + events.first, COMMITTED, events.count);
    if (events.first > from->safe)
        return;
    while (from->safe < from->count && from->states[from->safe] == COMMITTED)
        from->safe++;
    if (from->safe < from->count) {
        kt_journal_progress(from->entry, from->safe);
        return;
    }
    TAILQ_REMOVE(&backlog->parcels, from, link);
    kt_chunk_done(from->chunk);
    free(from);
}

static void end_take(kt_backlog *backlog, const kt_take *take, void (*end)(kt_backlog *, stretch))
{
    pthread_mutex_lock(&backlog->lock);
    for (size_t at = 0; at < take->claim.len; at += sizeof(stretch)) {
        stretch events;
        memcpy(&events, take->claim.data + at, sizeof events);
        end(backlog, events);
    }
    backlog->taken_events -= take->count;
    pthread_mutex_unlock(&backlog->lock);
}

void kt_backlog_commit(kt_backlog *backlog, const kt_take *take)
{
    end_take(backlog, take, set_committed);
}

void kt_backlog_rollback(kt_backlog *backlog, const kt_take *take)
{
    end_take(backlog, take, set_free);
}

void kt_backlog_wind_down(kt_backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->winding_down = true;
    pthread_mutex_unlock(&backlog->lock);
}

int64_t kt_backlog_size(kt_backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    size_t size = backlog->taken_events + (backlog->winding_down ? 0 : backlog->free_events);
    pthread_mutex_unlock(&backlog->lock);
    return (int64_t)size;
}
