/* A running flow. Call all of this on one thread, which the components know as the main thread. */
#pragma once

#include "agent/config/flow.h"

typedef struct kt_agent kt_agent;

/*
 * Opens every component, and only then starts their threads: after a failure to open, no event has
 * moved. The agent takes its own hold on the flow. The logger's context must outlive it.
 */
kt_status kt_agent_start(const kt_flow *flow, const kt_logger *logger, kt_agent **out,
                         kt_error *err);

typedef struct {
    int64_t drain_ms; /* for the channels that go away to empty */
    bool renew_tls;   /* parts that use TLS count as changed, so that they read their keys again */
} kt_reload_options;

/*
 * Changes over to `flow`, leaving alone the parts that are the same in both. On failure the old
 * flow runs on. No event is lost either way.
 */
kt_status kt_agent_reload(kt_agent *agent, const kt_flow *flow, kt_reload_options options,
                          kt_error *err);

/* For the status: the files have changed, but give no flow that could run. */
void kt_agent_count_refusal(kt_agent *agent);

/* Does what a reload had to leave for later. Returns when to call it again, or KT_NEVER. */
int64_t kt_agent_tend(kt_agent *agent);

/*
 * Stops the sources, gives the sinks up to `drain_ms` to empty the channels, logs what is left and
 * closes every component. False if events were lost or a source had failed.
 */
bool kt_agent_halt(kt_agent *agent, int64_t drain_ms);

/* After kt_agent_halt. */
void kt_agent_free(kt_agent *agent);
