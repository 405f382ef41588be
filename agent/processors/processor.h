/*
 * A sink processor decides which member of a group gets a turn. A member is a sink or another
 * processor, which fails when all of its own members do. Processors never wait: they say when.
 */
#pragma once

#include "agent/config/flow.h"

/* One pass from the top of a tree of groups, which moves at most one batch. */
typedef struct {
    int64_t (*now)(void); /* kt_now_ms; asked anew after each turn, as a turn may block */
    bool urgent;          /* try the members that are set aside too */
    /* Starts as KT_NEVER. If nothing moved: when a failed member deserves another round. */
    int64_t retry_at;
} kt_round;

typedef struct {
    const char *name;
    kt_sink_result (*turn)(void *self, kt_round *round);
    void *self;
    const kt_channel *channel; /* NULL for a group that drains several */
} kt_sink_member;

typedef struct kt_processor kt_processor;

/* Copies the members, which are in the group's order. The group and the logger outlive it. */
kt_status kt_processor_open(const kt_flow_group *group, const kt_sink_member *members,
                            const kt_logger *logger, kt_processor **out, kt_error *err);

/* The group as a whole: to give it a turn, or to make it a member of another. */
kt_sink_member kt_processor_as_member(kt_processor *processor);

void kt_processor_close(kt_processor *processor); /* accepts NULL */

/*
 * The earlier member of a failover group that has the same priority as this one, or NULL. As in
 * Flume, a member with such a rival is never used.
 */
const kt_flow_member *kt_failover_rival(const kt_flow_group *group, size_t member);
