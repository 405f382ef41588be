/*
 * An interceptor rewrites, drops or splits a source's events before they reach its channels. It
 * works on a whole chunk that nobody else sees yet, so what comes out settles with what went in.
 */
#pragma once

#include "agent/component.h"
#include "agent/event.h"

typedef struct {
    /* Its properties are the keys below `interceptors.NAME.`, without `type`. */
    kt_component_type component;

    /*
     * Set on the one type that stands for every shared object. It is chosen by a `type` that holds
     * a slash or ends in ".so", and alone is given `type` too, as a property of that name.
     */
    bool loads_shared_object;

    /*
     * Main thread. `context` has the interceptor's name, conf and logger, and its source's counters
     * and bell. A failure keeps the source from opening.
     */
    kt_status (*open)(const kt_component *context, void **interceptor, kt_error *err);

    /*
     * The source's thread, with at least one event. Assigns to the events of kt_chunk_edit, drops
     * some by closing up and calling kt_chunk_truncate, and makes more with kt_chunk_add. Bodies
     * and header arrays may be shared, so it never writes through an event's pointers: new ones
     * come from kt_chunk_alloc, and never point into `conf` or the interceptor, which the chunk
     * outlives at a reload. The caller counts the drops.
     *
     * After a failure the caller restores the events and runs the whole chain again, or refuses its
     * peer. So fail only for what may pass, such as KT_ENOMEM, never for one event's content.
     */
    kt_status (*intercept)(void *interceptor, kt_chunk *chunk, kt_error *err);

    /* Main thread. Optional. */
    void (*close)(void *interceptor);
} kt_interceptor_type;
