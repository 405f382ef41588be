/* The agent's side of an outlet. Sources see only agent/sources/source.h. */
#pragma once

#include "agent/config/flow.h"

struct kt_outlet {
    int64_t unsent;            /* events that a send gave up on */
    _Atomic int64_t unsettled; /* chunks that have yet to call their source back */

    /* The rest is the outlet's own. */
    const kt_component *source;
    const kt_bell *give_up;
    struct kt_event_chain *chain; /* NULL without interceptors */
    struct kt_router *router;     /* NULL if every channel must have every event */
    const char *header;           /* the multiplexing selector's, or NULL */
    struct kt_outlet_lane *lanes; /* one for each channel */
    size_t lane_count;
    int64_t unrouted;
    int64_t next_warning_ms, next_unrouted_warning_ms;
};

/*
 * Opens the source's interceptors too. `channels` is indexed as the flow's, and is read only now;
 * all else must outlive the outlet. `give_up` rings when draining is over.
 */
kt_status kt_outlet_open(kt_outlet *outlet, const kt_flow_source *planned,
                         const kt_component *source, kt_channel *const *channels,
                         const kt_bell *give_up, kt_error *err);

/* Once the source's thread has ended. Accepts one that is zeroed, or that failed to open. */
void kt_outlet_close(kt_outlet *outlet);
