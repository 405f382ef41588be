/* The thread of one top-level group: it gives the group's sinks their turns, or sleeps. */
#pragma once

#include "agent/config/flow.h"

typedef struct kt_runner kt_runner;

/* Both arrays are indexed as the flow's. All but `channels` outlives the runner. */
typedef struct {
    const kt_flow *flow;
    kt_channel *const *channels;
    const kt_component *sinks;
    kt_logger logger;
    const kt_bell *stop; /* the same as the sinks' */
} kt_runner_setting;

/* Opens the sinks of group number `group`, those of its nested groups too. */
kt_status kt_runner_open(const kt_runner_setting *setting, size_t group, kt_runner **out,
                         kt_error *err);

kt_status kt_runner_start(kt_runner *runner, kt_error *err);

/* Any thread. The agent is draining: sinks that failed are tried again now, and then sooner. */
void kt_runner_hurry(kt_runner *runner);

/* Any thread. Whether the last turn of the sink of that name failed. */
bool kt_runner_is_failing(const kt_runner *runner, const char *sink);

/* Once `stop` has rung: joins the thread and closes the sinks. Accepts NULL. */
void kt_runner_close(kt_runner *runner);
