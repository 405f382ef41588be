/* What the kinds of processor share. */
#pragma once

#include "agent/processors/processor.h"
#include "agent/processors/selector.h"

#define KT_NO_MEMBER SIZE_MAX

typedef struct {
    kt_sink_member member;
    int failures;
    int64_t excluded_until; /* it gets no turn before then */
    bool failing;           /* its last turn failed */
} kt_sink_seat;

struct kt_processor {
    const kt_flow_group *group;
    const kt_logger *logger;
    kt_sink_seat *seats;
    const char **names;
    size_t count;
    int failed_rounds; /* in a row */

    size_t *ranking; /* failover: the members in use, the preferred one first */
    size_t ranked;
    size_t active; /* the last to deliver */

    kt_selector *selector; /* load_balance */
    bool *eligible;
    size_t standing_choice; /* chosen, but it found no events */
};

kt_status kt_failover_prepare(kt_processor *processor, kt_error *err);
kt_sink_result kt_failover_turn(kt_processor *processor, kt_round *round);

kt_status kt_load_balance_prepare(kt_processor *processor, kt_error *err);
kt_sink_result kt_load_balance_turn(kt_processor *processor, kt_round *round);

bool kt_sink_seat_available(const kt_sink_seat *seat, const kt_round *round);
kt_sink_result kt_sink_seat_turn(kt_sink_seat *seat, kt_round *round);

/* Counts a failure, and sets the member aside for Flume's 2^failures seconds, or `most_ms`. */
void kt_sink_seat_exclude(kt_sink_seat *seat, int64_t now, int64_t most_ms);

/* Whether finding `idle` without events shows that there are none for `other` either. */
static inline bool kt_sink_seats_share_channel(const kt_sink_seat *idle, const kt_sink_seat *other)
{
    return idle->member.channel && idle->member.channel == other->member.channel;
}
