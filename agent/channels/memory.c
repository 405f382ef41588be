/*
 * The memory channel: a ring of slices, each holding its chunk until a sink commits it. The lock
 * covers only the ring; events are counted and copied outside it.
 */
#include "agent/channels/capacity.h"
#include "base/error.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SLOT_BYTES = 100 /* Flume weighs a body in these */
};

typedef struct {
    kt_capacity capacity;
    int64_t byte_capacity;
    int64_t buffer_percentage;
} memory_conf;

static const kt_capacity usual = {.events = 100, .transaction = 100};

static const kt_prop props[] = {
    KT_CAPACITY_ROWS(offsetof(memory_conf, capacity), "100", "100"),
    {.name = "byteCapacity",
     .type = KT_PROP_INT,
     .min = INT64_MIN,
     .max = INT64_MAX,
     .offset = offsetof(memory_conf, byte_capacity),
     .help = "Most bytes of bodies held, each rounded up to 100; 0 is no limit. By default, a "
             "fifth of the machine's memory. An empty channel accepts a batch of any size."},
    {.name = "byteCapacityBufferPercentage",
     .type = KT_PROP_INT,
     .fallback = "20",
     .min = 0,
     .max = 100,
     .offset = offsetof(memory_conf, buffer_percentage),
     .help = "The share of `byteCapacity` that is kept back for headers."},
    {0},
};

typedef struct {
    kt_slice slice;
    uint64_t position; /* of its first event, among all that were ever put */
} piece;

typedef struct {
    kt_channel base;
    int64_t slot_limit;

    pthread_mutex_t lock;
    piece *ring; /* by position; it keeps room for the claimed pieces, so a rollback cannot fail */
    size_t ring_size; /* 0 or a power of two */
    size_t head;
    size_t queued;  /* pieces in the ring */
    size_t claimed; /* pieces in open takes */
    uint64_t next_position;
    int64_t events;
    int64_t slots;
} memory_channel;

static kt_channel_limits memory_limits(const void *conf)
{
    return kt_capacity_limits(((const memory_conf *)conf)->capacity, usual, false);
}

static void memory_check(kt_review *review, void *untyped)
{
    memory_conf *conf = untyped;
    kt_capacity_review(review, conf->capacity, usual);
    /* Flume's is 80% of the heap, and a JVM's heap a quarter of the memory. */
    if (!kt_review_given(review, "byteCapacity"))
        conf->byte_capacity = (int64_t)sysconf(_SC_PHYS_PAGES) / 5 * sysconf(_SC_PAGESIZE);
}

static void memory_describe(const void *conf, kt_buffer *out)
{
    kt_buffer_printf(out, "capacity %" PRId64, memory_limits(conf).capacity);
}

static kt_status memory_open(const kt_component *context, kt_channel **out, kt_error *err)
{
    const memory_conf *conf = context->conf;
    memory_channel *self = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    int64_t slots = conf->byte_capacity / SLOT_BYTES * (100 - conf->buffer_percentage) / 100;
    self->slot_limit = slots > 0 ? slots : INT64_MAX;
    pthread_mutex_init(&self->lock, NULL);
    *out = &self->base;
    return KT_OK;
}

static piece *piece_at(const memory_channel *self, size_t index)
{
    return &self->ring[(self->head + index) & (self->ring_size - 1)];
}

static bool reserve_piece(memory_channel *self)
{
    if (self->queued + self->claimed < self->ring_size)
        return true;
    size_t size = self->ring_size ? 2 * self->ring_size : 16;
    piece *ring = calloc(size, sizeof *ring);
    if (!ring)
        return false;
    for (size_t i = 0; i < self->queued; i++)
        ring[i] = *piece_at(self, i);
    free(self->ring);
    self->ring = ring;
    self->ring_size = size;
    self->head = 0;
    return true;
}

static int64_t slots_of(const kt_event *events, size_t count)
{
    size_t slots = 0;
    for (size_t i = 0; i < count; i++)
        slots += events[i].body.len ? (events[i].body.len + SLOT_BYTES - 1) / SLOT_BYTES : 1;
    return (int64_t)slots;
}

static kt_status memory_put(kt_channel *channel, kt_slice slice, kt_error *err)
{
    memory_channel *self = (memory_channel *)channel;
    int64_t slots = slots_of(kt_chunk_events(slice.chunk) + slice.first, slice.count);
    kt_status rc = KT_OK;
    pthread_mutex_lock(&self->lock);
    if (self->events + (int64_t)slice.count > channel->limits.capacity ||
        (self->events > 0 && slots > self->slot_limit - self->slots)) {
        rc = KT_ETIMEOUT;
    } else if (!reserve_piece(self)) {
        rc = kt_fail_nomem(err);
    } else {
        kt_chunk_hold(slice.chunk);
        *piece_at(self, self->queued++) = (piece){slice, self->next_position};
        self->next_position += slice.count;
        self->events += (int64_t)slice.count;
        self->slots += slots;
    }
    pthread_mutex_unlock(&self->lock);
    return rc;
}

/* Moves up to `most` events of the first piece to the claim. 0 when out of memory. */
static size_t claim_piece(memory_channel *self, size_t most, kt_buffer *claim)
{
    bool split = piece_at(self, 0)->slice.count > most;
    if (!kt_buffer_reserve(claim, sizeof(piece)) || (split && !reserve_piece(self)))
        return 0;
    piece *first = piece_at(self, 0), taken = *first;
    if (split) {
        kt_chunk_hold(taken.slice.chunk);
        taken.slice.count = most;
        first->slice.first += most;
        first->slice.count -= most;
        first->position += most;
    } else {
        self->head++;
        self->queued--;
    }
    self->claimed++;
    kt_buffer_append(claim, &taken, sizeof taken);
    return taken.slice.count;
}

static const piece *claimed_pieces(const kt_take *take, size_t *count)
{
    *count = take->claim.len / sizeof(piece);
    return (const void *)take->claim.data;
}

static void memory_rollback(kt_channel *channel, kt_take *take)
{
    memory_channel *self = (memory_channel *)channel;
    size_t count;
    const piece *pieces = claimed_pieces(take, &count);
    pthread_mutex_lock(&self->lock);
    self->head -= count;
    self->queued += count;
    self->claimed -= count;
    /* A merge: other takes may have come back already, with older events. */
    for (size_t back = 0, stayed = count, to = 0; back < count; to++) {
        bool older =
            stayed < self->queued && piece_at(self, stayed)->position < pieces[back].position;
        *piece_at(self, to) = older ? *piece_at(self, stayed++) : pieces[back++];
    }
    pthread_mutex_unlock(&self->lock);
}

static kt_status memory_take(kt_channel *channel, size_t most, kt_take *take, kt_error *err)
{
    memory_channel *self = (memory_channel *)channel;
    size_t total = 0, got = 1, count;
    pthread_mutex_lock(&self->lock);
    while (got > 0 && total < most && self->queued > 0)
        total += got = claim_piece(self, most - total, &take->claim);
    pthread_mutex_unlock(&self->lock);

    if (got == 0 || !kt_array_reserve(&take->events, &take->capacity, total, sizeof(kt_event))) {
        memory_rollback(channel, take);
        return kt_fail_nomem(err);
    }
    const piece *pieces = claimed_pieces(take, &count);
    for (size_t i = 0; i < count; i++) {
        kt_slice slice = pieces[i].slice;
        memcpy(take->events + take->count, kt_chunk_events(slice.chunk) + slice.first,
               slice.count * sizeof(kt_event));
        take->count += slice.count;
    }
    return KT_OK;
}

static void memory_commit(kt_channel *channel, kt_take *take)
{
    memory_channel *self = (memory_channel *)channel;
    size_t count;
    const piece *pieces = claimed_pieces(take, &count);
    int64_t slots = 0;
    for (size_t i = 0; i < count; i++) {
        kt_slice slice = pieces[i].slice;
        slots += slots_of(kt_chunk_events(slice.chunk) + slice.first, slice.count);
        kt_chunk_done(slice.chunk);
    }
    pthread_mutex_lock(&self->lock);
    self->claimed -= count;
    self->events -= (int64_t)take->count;
    self->slots -= slots;
    pthread_mutex_unlock(&self->lock);
}

static int64_t memory_size(kt_channel *channel)
{
    memory_channel *self = (memory_channel *)channel;
    pthread_mutex_lock(&self->lock);
    int64_t events = self->events;
    pthread_mutex_unlock(&self->lock);
    return events;
}

static kt_slice memory_oldest(kt_channel *channel)
{
    memory_channel *self = (memory_channel *)channel;
    pthread_mutex_lock(&self->lock);
    kt_slice slice = self->queued > 0 ? piece_at(self, 0)->slice : (kt_slice){0};
    pthread_mutex_unlock(&self->lock);
    return slice;
}

static void memory_close(kt_channel *channel)
{
    memory_channel *self = (memory_channel *)channel;
    for (size_t i = 0; i < self->queued; i++)
        kt_chunk_abandon(piece_at(self, i)->slice.chunk);
    pthread_mutex_destroy(&self->lock);
    free(self->ring);
    free(self);
}

const kt_channel_type kt_channel_memory = {
    .component =
        {
            .alias = "memory",
            .java_class = "org.apache.flume.channel.MemoryChannel",
            .summary = "Holds events in memory: the fastest, and emptied by a crash.",
            .props = props,
            .conf_size = sizeof(memory_conf),
            .forgives_numbers = true,
            .check = memory_check,
            .describe = memory_describe,
        },
    .limits = memory_limits,
    .open = memory_open,
    .put = memory_put,
    .take = memory_take,
    .commit = memory_commit,
    .rollback = memory_rollback,
    .size = memory_size,
    .oldest = memory_oldest,
    .close = memory_close,
};
