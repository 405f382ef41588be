/*
 * What all channels share: counting, waking sinks, and the line of puts that wait for room. Only
 * the first in that line tries its put, so small puts cannot starve a large one.
 */
#include "agent/channels/channel.h"

#include "base/clock.h"
#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    RETRY_WITHOUT_BELL_MS = 10
};

typedef struct waiter {
    kt_bell *room; /* NULL when descriptors have run out */
    TAILQ_ENTRY(waiter) link;
} waiter;

struct kt_watchers {
    pthread_mutex_t lock; /* never held during a call of the channel's type */
    TAILQ_HEAD(, waiter) line;
    kt_bell **bells;
    size_t count;
    size_t capacity;
    atomic_bool withheld;
    _Atomic int64_t open_takes;
};

kt_status kt_channel_open(const kt_channel_type *type, const kt_component *context,
                          kt_channel **out, kt_error *err)
{
    *out = NULL;
    struct kt_watchers *watchers = calloc(1, sizeof *watchers);
    if (!watchers)
        return kt_fail_nomem(err);
    kt_status rc = type->open(context, out, err);
    if (rc != KT_OK) {
        free(watchers);
        return rc;
    }
    pthread_mutex_init(&watchers->lock, NULL);
    TAILQ_INIT(&watchers->line);
    **out = (kt_channel){type, context, type->limits(context->conf), watchers};
    return KT_OK;
}

void kt_channel_close(kt_channel *channel)
{
    if (!channel)
        return;
    struct kt_watchers *watchers = channel->watchers;
    channel->type->close(channel);
    pthread_mutex_destroy(&watchers->lock);
    free(watchers->bells);
    free(watchers);
}

int64_t kt_channel_size(kt_channel *channel)
{
    return channel->type->size(channel);
}

void kt_channel_wind_down(kt_channel *channel)
{
    if (channel->type->wind_down)
        channel->type->wind_down(channel);
}

/* Waking sinks */

kt_status kt_channel_watch(kt_channel *channel, kt_bell *bell, kt_error *err)
{
    struct kt_watchers *watchers = channel->watchers;
    pthread_mutex_lock(&watchers->lock);
    bool room = kt_array_reserve(&watchers->bells, &watchers->capacity, watchers->count + 1,
                                 sizeof(kt_bell *));
    if (room)
        watchers->bells[watchers->count++] = bell;
    bool first = watchers->count == 1;
    pthread_mutex_unlock(&watchers->lock);
    if (!room)
        return kt_fail_nomem(err);
    kt_status rc = KT_OK;
    if (first && channel->type->start_fetching)
        rc = channel->type->start_fetching(channel, err);
    if (rc != KT_OK)
        kt_channel_unwatch(channel, bell);
    return rc;
}

void kt_channel_unwatch(kt_channel *channel, kt_bell *bell)
{
    struct kt_watchers *watchers = channel->watchers;
    pthread_mutex_lock(&watchers->lock);
    for (size_t i = 0; i < watchers->count; i++)
        if (watchers->bells[i] == bell) {
            watchers->bells[i] = watchers->bells[--watchers->count];
            break;
        }
    bool last = watchers->count == 0;
    pthread_mutex_unlock(&watchers->lock);
    if (last && channel->type->stop_fetching)
        channel->type->stop_fetching(channel);
}

static void announce_events(struct kt_watchers *watchers)
{
    pthread_mutex_lock(&watchers->lock);
    for (size_t i = 0; i < watchers->count; i++)
        kt_bell_ring(watchers->bells[i]);
    pthread_mutex_unlock(&watchers->lock);
}

void kt_channel_announce(kt_channel *channel)
{
    announce_events(channel->watchers);
}

/* Putting */

static void announce_room(struct kt_watchers *watchers)
{
    pthread_mutex_lock(&watchers->lock);
    const waiter *first = TAILQ_FIRST(&watchers->line);
    if (first && first->room)
        kt_bell_ring(first->room);
    pthread_mutex_unlock(&watchers->lock);
}

/* `self` is NULL for a put that is not in the line. */
static kt_status put_if_first(kt_channel *channel, const waiter *self, kt_slice slice,
                              kt_error *err)
{
    struct kt_watchers *watchers = channel->watchers;
    pthread_mutex_lock(&watchers->lock);
    bool first = TAILQ_FIRST(&watchers->line) == self;
    pthread_mutex_unlock(&watchers->lock);
    return first ? channel->type->put(channel, slice, err) : KT_ETIMEOUT;
}

static void await_room(const waiter *self, int64_t deadline, const kt_bell *stop)
{
    struct pollfd bells[] = {
        {.fd = self->room ? kt_bell_fd(self->room) : -1, .events = POLLIN},
        {.fd = stop ? kt_bell_fd(stop) : -1, .events = POLLIN},
    };
    (void)poll(bells, KT_COUNT(bells),
               kt_time_left(deadline, self->room ? INT_MAX : RETRY_WITHOUT_BELL_MS));
}

static kt_status put_in_turn(kt_channel *channel, kt_slice slice, int64_t deadline,
                             const kt_bell *stop, kt_error *err)
{
    struct kt_watchers *watchers = channel->watchers;
    waiter self = {0};
    (void)kt_bell_open(&self.room, NULL);
    pthread_mutex_lock(&watchers->lock);
    TAILQ_INSERT_TAIL(&watchers->line, &self, link);
    pthread_mutex_unlock(&watchers->lock);

    kt_status rc;
    while ((rc = put_if_first(channel, &self, slice, err)) == KT_ETIMEOUT &&
           kt_now_ms() < deadline) {
        if (stop && kt_bell_rung(stop)) {
            rc = kt_fail(err, KT_ECLOSED, "channel %s was full when the agent stopped",
                         channel->context->name);
            break;
        }
        await_room(&self, deadline, stop);
        if (self.room)
            kt_bell_clear(self.room);
    }

    pthread_mutex_lock(&watchers->lock);
    TAILQ_REMOVE(&watchers->line, &self, link);
    pthread_mutex_unlock(&watchers->lock);
    announce_room(watchers);
    kt_bell_close(self.room);
    return rc;
}

kt_status kt_channel_put(kt_channel *channel, kt_slice slice, int64_t deadline, const kt_bell *stop,
                         kt_error *err)
{
    const kt_component *context = channel->context;
    if (slice.count == 0)
        return KT_OK;
    kt_count(context->counters, KT_EVENT_PUT_ATTEMPT, (int64_t)slice.count);
    if (slice.count > (size_t)channel->limits.transaction_capacity)
        return kt_fail(err, KT_EINVAL,
                       "a batch of %zu events exceeds channel %s's transactionCapacity of %" PRId64
                       "; raise that, or send smaller batches",
                       slice.count, context->name, channel->limits.transaction_capacity);

    kt_status rc = put_if_first(channel, NULL, slice, err);
    if (rc != KT_OK && rc != KT_ETIMEOUT)
        announce_room(channel->watchers); /* it may have held room while it waited for the disk */
    else if (rc == KT_ETIMEOUT && kt_now_ms() < deadline)
        rc = put_in_turn(channel, slice, deadline, stop, err);
    if (rc == KT_ETIMEOUT)
        return kt_fail(err, rc,
                       "channel %s is full, with %" PRId64 " events of a capacity of %" PRId64
                       "; its sinks are failing, or slower than its sources",
                       context->name, kt_channel_size(channel), channel->limits.capacity);
    if (rc == KT_OK) {
        kt_count(context->counters, KT_EVENT_PUT_SUCCESS, (int64_t)slice.count);
        announce_events(channel->watchers);
    } else if (rc != KT_ECLOSED) {
        kt_count(context->counters, KT_EVENT_PUT_ERROR, 1);
    }
    return rc;
}

/* Taking */

static void empty_take(kt_take *take)
{
    take->count = 0;
    kt_buffer_clear(&take->claim);
}

kt_status kt_channel_take(kt_channel *channel, size_t most, kt_take *take, kt_error *err)
{
    if (take->count > 0)
        return kt_fail(err, KT_ESTATE, "the last take from channel %s is still open",
                       channel->context->name);
    if (most > (size_t)channel->limits.transaction_capacity)
        most = (size_t)channel->limits.transaction_capacity;
    empty_take(take);
    struct kt_watchers *watchers = channel->watchers;
    watchers->open_takes++; /* before the look at `withheld`, so that no take slips by */
    kt_status rc = KT_OK;
    if (most > 0 && !watchers->withheld)
        rc = channel->type->take(channel, most, take, err);
    if (take->count == 0)
        watchers->open_takes--;
    kt_count(channel->context->counters, KT_EVENT_TAKE_ATTEMPT, (int64_t)take->count);
    if (rc != KT_OK)
        kt_count(channel->context->counters, KT_EVENT_TAKE_ERROR, 1);
    if (channel->limits.durable && take->count < most)
        announce_room(channel->watchers); /* it may have found events lost to damage */
    return rc;
}

void kt_channel_commit(kt_channel *channel, kt_take *take)
{
    if (take->count == 0)
        return;
    kt_count(channel->context->counters, KT_EVENT_TAKE_SUCCESS, (int64_t)take->count);
    channel->type->commit(channel, take);
    channel->watchers->open_takes--;
    empty_take(take);
    announce_room(channel->watchers);
}

void kt_channel_rollback(kt_channel *channel, kt_take *take)
{
    if (take->count == 0)
        return;
    channel->type->rollback(channel, take);
    channel->watchers->open_takes--;
    empty_take(take);
    announce_events(channel->watchers);
}

int64_t kt_channel_withhold(kt_channel *channel, bool withhold)
{
    if (atomic_exchange(&channel->watchers->withheld, withhold) && !withhold)
        announce_events(channel->watchers);
    return channel->watchers->open_takes;
}

void kt_take_free(kt_take *take)
{
    free(take->events);
    kt_buffer_free(&take->claim);
    *take = (kt_take){0};
}
