/*
 * Each batch goes to the member of highest priority that is not serving a penalty. Flume also sends
 * one to any lesser member whose penalty has ended; here that member waits until it is needed.
 */
#include "agent/processors/processor_private.h"
#include "base/error.h"

#include <stdlib.h>

const kt_flow_member *kt_failover_rival(const kt_flow_group *group, size_t member)
{
    if (group->processor != KT_PROCESSOR_FAILOVER)
        return NULL;
    for (size_t i = 0; i < member; i++) {
        if (group->members[i].priority == group->members[member].priority)
            return &group->members[i];
    }
    return NULL;
}

kt_status kt_failover_prepare(kt_processor *processor, kt_error *err)
{
    size_t *ranking = processor->ranking = calloc(processor->count, sizeof *ranking);
    if (!ranking)
        return kt_fail_nomem(err);
    const kt_flow_member *members = processor->group->members;
    for (size_t i = 0; i < processor->count; i++) {
        if (kt_failover_rival(processor->group, i))
            continue;
        size_t at = processor->ranked++;
        for (; at > 0 && members[ranking[at - 1]].priority < members[i].priority; at--)
            ranking[at] = ranking[at - 1];
        ranking[at] = i;
    }
    processor->active = ranking[0];
    return KT_OK;
}

static void make_active(kt_processor *processor, size_t member)
{
    processor->seats[member].failures = 0;
    if (member != processor->active)
        kt_log(processor->logger, KT_LOG_INFO, "sink group %s: %s takes over from %s",
               processor->group->name, processor->names[member],
               processor->names[processor->active]);
    processor->active = member;
}

kt_sink_result kt_failover_turn(kt_processor *processor, kt_round *round)
{
    for (size_t rank = 0; rank < processor->ranked; rank++) {
        size_t member = processor->ranking[rank];
        kt_sink_seat *seat = &processor->seats[member];
        if (!kt_sink_seat_available(seat, round))
            continue;
        kt_sink_result result = kt_sink_seat_turn(seat, round);
        if (result == KT_SINK_READY)
            make_active(processor, member);
        if (result != KT_SINK_FAILED)
            return result;
        kt_sink_seat_exclude(seat, round->now(), processor->group->max_penalty_ms);
    }
    return KT_SINK_FAILED;
}
