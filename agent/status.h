/* What a running agent is doing, for whoever watches it from another thread. */
#pragma once

#include "agent/agent.h"

typedef enum {
    KT_AGENT_RUNNING,
    KT_AGENT_RELOADING, /* the flow is still the old one, and parts of it may be closed */
    KT_AGENT_STOPPING
} kt_agent_phase;

typedef enum {
    KT_PART_RUNNING,     /* for a sink: it gets turns, and its last one did not fail */
    KT_PART_STANDBY,     /* a sink that failover keeps in reserve */
    KT_PART_BACKING_OFF, /* a sink whose last turn failed */
    KT_PART_FINISHED,    /* a source that has no more to give */
    KT_PART_FAILED,      /* a source that has stopped for good, or a part that could not reopen */
    KT_PART_STOPPED      /* by a reload or the stop that is under way */
} kt_part_state;

typedef struct {
    kt_part_state state;
    int64_t started_ms;                 /* since the epoch; when it was last opened */
    int64_t counters[KT_COUNTER_KINDS]; /* they go on for as long as reloads keep the name */
    int64_t size;                       /* a channel's events */
    int64_t capacity;                   /* a channel's; 0 if it has no limit */
} kt_part_status;

typedef struct {
    const kt_flow *flow; /* names, types and connections; the arrays are indexed as its own */
    const kt_part_status *sources;
    const kt_part_status *channels;
    const kt_part_status *sinks;

    kt_agent_phase phase;
    int64_t started_ms;      /* since the epoch */
    int64_t reloads;         /* that replaced the flow */
    int64_t refused_reloads; /* that left the old flow running */
    bool stale;              /* the last reload was refused, so the files differ from what runs */
} kt_agent_status;

/* Nothing in `status` outlasts the call. A reload waits for it, so it must not block. */
typedef void kt_agent_look_fn(void *context, const kt_agent_status *status);

/*
 * Calls `look` once, on this thread. Any thread, from kt_agent_start until kt_agent_free; it never
 * waits for a reload or a drain. Fails only when out of memory.
 */
kt_status kt_agent_look(kt_agent *agent, kt_agent_look_fn *look, void *context, kt_error *err);
