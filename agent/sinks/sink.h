/* A sink moves events from one channel to somewhere else, a batch a turn, on its group's thread. */
#pragma once

#include "agent/channels/channel.h"

typedef enum {
    KT_SINK_READY, /* it moved events */
    KT_SINK_IDLE,  /* there were none */
    KT_SINK_FAILED /* every open take is rolled back, and `err` says why */
} kt_sink_result;

/* Outlives the sink. */
typedef struct {
    kt_channel *channel;
    kt_bell *wake; /* ring it to get a turn */
    /*
     * No other sink can stand in for this one, so it gets every turn. It may then leave takes open
     * between turns to keep a pipeline full; otherwise each turn ends its own.
     */
    bool alone;
} kt_sink_place;

typedef struct {
    kt_component_type component;

    /* Main thread. It waits for no peer. A failure ends the agent's start. */
    kt_status (*open)(const kt_component *context, const kt_sink_place *place, void **sink,
                      kt_error *err);

    /* One turn. It may block on its peer, but gives up promptly when context->stop rings. */
    kt_sink_result (*process)(void *sink, kt_error *err);

    /*
     * Optional; between turns, also for a sink that gets none. Does what is due, such as rolling a
     * file, and returns the deadline for the next call, or KT_NEVER.
     */
    int64_t (*tend)(void *sink);

    /* Main thread, after the last turn. Ends any open take. */
    void (*close)(void *sink);
} kt_sink_type;
