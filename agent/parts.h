/* The inside of a running agent, which agent.c builds and drain.c winds down. */
#pragma once

#include "agent/agent.h"
#include "agent/outlet.h"
#include "agent/processors/runner.h"

#include <pthread.h>

/* What a kt_component points to. */
typedef struct {
    const char *kind;
    const char *name;
    const kt_logger *agent_logger;
    kt_counters counters;
} kt_part_record;

typedef struct {
    const kt_source_type *type;
    const kt_component *context;
    kt_outlet outlet;
    void *state;
    bool open;
    bool started;
    pthread_t thread;
    atomic_bool ended;
    bool failed; /* read it after the join */
} kt_running_source;

/* The arrays are indexed as the flow's. */
struct kt_agent {
    const kt_flow *flow;
    kt_logger logger;
    kt_bell *stop_sources;
    kt_bell *stop_sinks;

    /* Of the sources, then the channels, then the sinks. */
    kt_part_record *records;
    kt_component *contexts;

    kt_running_source *sources;
    kt_channel **channels;
    kt_runner_setting runner_setting;
    kt_runner **runners; /* NULL for a nested group */
};

/* Returns once the sources have ended and the sinks have taken everything, or at the deadline. */
void kt_agent_drain(kt_agent *agent, int64_t drain_ms);

/* With every thread joined and the channels still open. False if events are lost. */
bool kt_agent_report(kt_agent *agent);
