/*
 * A queue of events between sources and sinks. Every call but open and close is for any thread.
 *
 * An event counts against the capacity from its put until its take is committed. Several takes may
 * be open at once, and end in any order.
 */
#pragma once

#include "agent/component.h"
#include "agent/event.h"

typedef struct kt_channel kt_channel;

/* Starts zeroed, and keeps its memory from one take to the next. Free it with kt_take_free. */
typedef struct {
    kt_event *events; /* valid until the commit or rollback */
    size_t count;
    /* The channel's own. */
    size_t capacity;
    kt_buffer claim;
} kt_take;

typedef struct {
    int64_t capacity;
    int64_t transaction_capacity;
    int64_t keep_alive_ms; /* how long a peer is kept waiting for room */
    bool durable;          /* whether its events outlast a crash */
} kt_channel_limits;

typedef struct {
    kt_component_type component;

    /* Called before `check` too. */
    kt_channel_limits (*limits)(const void *conf);

    /* Optional, after `check`: appends the folder that it must have to itself, in one spelling. */
    void (*folder)(const void *conf, kt_buffer *out);

    kt_status (*open)(const kt_component *context, kt_channel **out, kt_error *err);

    /*
     * All of the slice or nothing, holding its chunk for as long as needed. It never waits for
     * room (KT_ETIMEOUT says that there is none), though it may for the disk. More events than
     * transactionCapacity is KT_EINVAL; any other failure may pass.
     */
    kt_status (*put)(kt_channel *channel, kt_slice slice, kt_error *err);

    /* The oldest free events, up to `most`. It never waits for any: none leaves nothing to end. */
    kt_status (*take)(kt_channel *channel, size_t most, kt_take *take, kt_error *err);

    /* If a commit cannot be stored, the events come again only after a restart. */
    void (*commit)(kt_channel *channel, kt_take *take);

    /* The events are taken again first, in their order. */
    void (*rollback)(kt_channel *channel, kt_take *take);

    /* Events not yet committed, those of open takes included. */
    int64_t (*size)(kt_channel *channel);

    /*
     * Optional, for a channel that fetches its events from elsewhere. It does so between the first
     * two, which the main thread calls when it gets its first sink and has lost its last. After
     * `wind_down` it begins no take, and its size is that of the takes still open.
     */
    kt_status (*start_fetching)(kt_channel *channel, kt_error *err);
    void (*stop_fetching)(kt_channel *channel);
    void (*wind_down)(kt_channel *channel);

    /* If it is not durable: where the next take starts, and how far it can go in that chunk. */
    kt_slice (*oldest)(kt_channel *channel);

    /* With no take open. Abandons the chunks that it still holds. */
    void (*close)(kt_channel *channel);
} kt_channel_type;

/* The first member of each type's struct. kt_channel_open fills it in. */
struct kt_channel {
    const kt_channel_type *type;
    const kt_component *context;
    kt_channel_limits limits;
    struct kt_watchers *watchers;
};

/* These wrap the type's calls, keep the counters and ring the bells. */
kt_status kt_channel_open(const kt_channel_type *type, const kt_component *context,
                          kt_channel **out, kt_error *err);
void kt_channel_close(kt_channel *channel); /* accepts NULL */
int64_t kt_channel_size(kt_channel *channel);

/* Waits for room, in turn, until the deadline (KT_ETIMEOUT) or until `stop` rings (KT_ECLOSED). */
kt_status kt_channel_put(kt_channel *channel, kt_slice slice, int64_t deadline, const kt_bell *stop,
                         kt_error *err);

/* `most` is cut to transactionCapacity. */
kt_status kt_channel_take(kt_channel *channel, size_t most, kt_take *take, kt_error *err);

/* Both leave the take empty, and do nothing to an empty one. */
void kt_channel_commit(kt_channel *channel, kt_take *take);
void kt_channel_rollback(kt_channel *channel, kt_take *take);
void kt_take_free(kt_take *take);

/* While events are withheld, every take finds none. Returns how many takes are still open. */
int64_t kt_channel_withhold(kt_channel *channel, bool withhold);

/* Has `bell` rung whenever events become free to take. */
kt_status kt_channel_watch(kt_channel *channel, kt_bell *bell, kt_error *err);
void kt_channel_unwatch(kt_channel *channel, kt_bell *bell);

/* For a type whose events arrive otherwise than by a put: rings those bells. */
void kt_channel_announce(kt_channel *channel);

/* Before waiting for the size to reach 0, on the way to closing the channel. */
void kt_channel_wind_down(kt_channel *channel);
