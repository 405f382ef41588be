/* A running flow. Call all of this on one thread, which the components know as the main thread. */
#pragma once

#include "agent/config/flow.h"

typedef struct kt_agent kt_agent;

/*
 * Opens every component, and only then starts their threads: after a failure to open, no event has
 * moved. The flow and the logger's context must outlive the agent.
 */
kt_status kt_agent_start(const kt_flow *flow, const kt_logger *logger, kt_agent **out,
                         kt_error *err);

/*
 * Stops the sources, gives the sinks up to `drain_ms` to empty the channels, logs what is left and
 * frees the agent. False if events were lost or a source had failed.
 */
bool kt_agent_stop(kt_agent *agent, int64_t drain_ms);
