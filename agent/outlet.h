/* The agent's side of an outlet. Sources see only agent/sources/source.h. */
#pragma once

#include "agent/channels/channel.h"
#include "agent/sources/source.h"

/* The agent fills in the first four members, which outlive the outlet, and zeroes the rest. */
struct kt_outlet {
    const kt_component *source;
    kt_channel *const *channels;
    size_t channel_count;
    const kt_bell *give_up; /* rung when draining is over */

    int64_t unsent; /* events that a send gave up on */
    int64_t next_warning_ms;
};
