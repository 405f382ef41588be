/*
 * The inside of a running agent. A part holds the flow that it was opened from, so it can run on
 * under later flows that leave it as it is. All calls are for the main thread.
 */
#pragma once

#include "agent/outlet.h"
#include "agent/processors/runner.h"
#include "agent/status.h"

#include <pthread.h>

/* What lasts for as long as flows keep a name: the parts that bear it in turn share one. */
typedef struct kt_part_record {
    struct kt_part_record *next;
    kt_agent *agent;
    const char *kind;
    char *name;
    size_t holders;
    kt_counters counters;
    _Atomic int64_t started_ms;
    atomic_bool broken; /* the last try to open it failed */
} kt_part_record;

/* What a running channel and a running source both have. */
typedef struct {
    const kt_flow *flow;
    kt_component context;
    kt_bell *stop;
} kt_running_part;

typedef struct kt_running_channel {
    kt_running_part base;
    const kt_flow_channel *planned;
    kt_channel *channel;
    bool fed_by_forgetful, fed_by_rereading; /* kinds of source, now or before a reload */

    /* Once it has left the flow. */
    struct kt_running_channel *next;
    struct kt_running_channel *heir; /* gets its events; NULL only if it can have none */
    bool handing_over;
    pthread_t thread;
} kt_running_channel;

typedef struct kt_running_source {
    kt_running_part base;
    const kt_flow_source *planned;
    kt_bell *give_up;
    kt_running_channel **channels; /* as many as planned; valid until it has ended */
    kt_outlet outlet;
    void *state;
    bool open;
    bool started;
    pthread_t thread;
    atomic_bool failed, ended; /* set in this order */

    struct kt_running_source *next; /* once it has left the flow */
} kt_running_source;

/* A top-level group, with the sinks of its whole tree. */
typedef struct {
    const kt_flow *flow;
    kt_component *sinks; /* indexed as the flow's; zeroed for those of other groups */
    kt_bell *stop;
    kt_runner *runner;
    bool started;
} kt_running_group;

/* A flow and what runs for it. The arrays are indexed as the flow's; NULL is a part not open. */
typedef struct {
    const kt_flow *flow;
    kt_running_source **sources;
    kt_running_channel **channels;
    kt_running_group **groups; /* always NULL for a nested group */
    size_t *top_group;         /* of each sink */
    kt_part_record **source_records, **channel_records, **sink_records;
} kt_layout;

struct kt_agent {
    kt_logger logger;
    int64_t started_ms;
    kt_part_record *records;
    int64_t accepted, delivered, discarded; /* by the parts whose records have ended */

    /* Parts that have left the flow, but are not done with their events. */
    kt_running_source *retired_sources;
    kt_running_channel *retired_channels;
    int64_t next_opening_ms; /* for the parts that failed to open */

    /* The main thread changes these, and the layout's slots, only under the lock. */
    pthread_mutex_t lock;
    kt_layout *layout;
    kt_agent_phase phase;
    int64_t reloads, refused_reloads;
    bool stale;
};

/* parts.c. The closing calls accept NULL. */

kt_part_record *kt_record_hold(kt_agent *agent, const char *kind, const char *name);
void kt_record_release(kt_part_record *record);

kt_status kt_part_open_channel(const kt_layout *layout, size_t index, kt_running_channel **out,
                               kt_error *err);
void kt_part_close_channel(kt_running_channel *channel);

kt_status kt_part_open_source(const kt_layout *layout, size_t index, kt_running_source **out,
                              kt_error *err);
kt_status kt_part_start_source(kt_running_source *source, kt_error *err);
void kt_part_join_source(kt_running_source *source);  /* makes it give up what it is sending */
void kt_part_close_source(kt_running_source *source); /* once its chunks have settled */

kt_status kt_part_open_group(kt_agent *agent, const kt_layout *layout, size_t index,
                             kt_running_group **out, kt_error *err);
void kt_part_close_group(kt_running_group *group);

/* layout.c */

/* With nothing open. NULL when out of memory. */
kt_layout *kt_layout_new(kt_agent *agent, const kt_flow *flow);
void kt_layout_free(kt_layout *layout); /* closes no part; accepts NULL */

/*
 * Opens the parts that are not open, but for the sources that must wait for a retired one. Unless
 * `persevere` is set it ends at the first failure; otherwise it logs them, and returns one.
 */
kt_status kt_layout_open(kt_agent *agent, kt_layout *layout, bool persevere, kt_error *err);

/* Starts the threads of the agent's open parts; a source's once older events are out of its way. */
kt_status kt_layout_start(kt_agent *agent, kt_error *err);

/* Whether every part is open and started. */
bool kt_layout_is_complete(const kt_layout *layout);

/* These empty a slot of the agent's layout, and return what it held. */
kt_running_source *kt_layout_remove_source(kt_agent *agent, size_t index);
kt_running_channel *kt_layout_remove_channel(kt_agent *agent, size_t index);
kt_running_group *kt_layout_remove_group(kt_agent *agent, size_t index);

/* likeness.c */

/* Puts into `next` the open parts of `now` that it has no reason to open anew. */
void kt_layout_share(const kt_layout *now, kt_layout *next, bool renew_tls);

/* The index in `next` of the channel that takes over from number `index` of `now`, or SIZE_MAX. */
size_t kt_flow_heir(const kt_flow *now, size_t index, const kt_flow *next);

/* Whether this channel keeps its events in a folder that no channel of `next` opens. */
bool kt_flow_abandons(const kt_flow *next, const kt_flow_channel *channel);

/* retired.c */

void kt_agent_retire_source(kt_agent *agent, kt_running_source *source);
void kt_agent_retire_channel(kt_agent *agent, kt_running_channel *channel,
                             kt_running_channel *heir);

/* Starts the hand-overs, and closes the retired parts that are done. Whether any was closed. */
bool kt_agent_tend_retired(kt_agent *agent);

/* Whether the source may still put events into the channel. */
bool kt_part_feeds(const kt_running_source *source, const kt_running_channel *channel);

/* A retired source that may still put events into the channel, or NULL. */
kt_running_source *kt_agent_retired_feeder(const kt_agent *agent,
                                           const kt_running_channel *channel);

/* Whether a retired channel still hands events over to this one. */
bool kt_agent_is_heir(const kt_agent *agent, const kt_running_channel *channel);

/* hand_over.c. Both do nothing if it is done already; a start that fails may be tried again. */

void kt_hand_over_start(kt_running_channel *old);
void kt_hand_over_end(kt_running_channel *old);

/* drain.c */

/* Returns once the sources have ended and the sinks have taken everything, or at the deadline. */
void kt_agent_drain(kt_agent *agent, int64_t drain_ms);

/* With every thread joined and the channels still open. False if events are lost. */
bool kt_agent_report(kt_agent *agent);

/* status.c */

void kt_agent_set_phase(kt_agent *agent, kt_agent_phase phase);
