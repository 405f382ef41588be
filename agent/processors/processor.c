#include "agent/processors/processor_private.h"
#include "base/clock.h"
#include "base/error.h"

#include <stdlib.h>

enum {
    MOST_DOUBLINGS = 16,
    /* After a round in which all failed. Flume always waits the longest. */
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 5000,
};

static int64_t doubled(int64_t base, int times, int64_t most)
{
    int64_t value = base << times;
    return value < most ? value : most;
}

bool kt_sink_seat_available(const kt_sink_seat *seat, const kt_round *round)
{
    return !seat->failing || round->urgent || seat->excluded_until <= round->now();
}

kt_sink_result kt_sink_seat_turn(kt_sink_seat *seat, kt_round *round)
{
    kt_sink_result result = seat->member.turn(seat->member.self, round);
    seat->failing = result == KT_SINK_FAILED;
    return result;
}

void kt_sink_seat_exclude(kt_sink_seat *seat, int64_t now, int64_t most_ms)
{
    if (seat->failures < MOST_DOUBLINGS)
        seat->failures++;
    seat->excluded_until = now + doubled(1000, seat->failures, most_ms);
}

/* Whether a member that works drains this one's channel, so that no event waits for it. */
static bool has_stand_in(const kt_processor *processor, const kt_sink_seat *seat)
{
    /* Failover gives no turn to those behind the first that works. */
    for (size_t rank = 0; rank < processor->ranked; rank++) {
        const kt_sink_seat *other = &processor->seats[processor->ranking[rank]];
        if (!other->failing)
            return kt_sink_seats_share_channel(other, seat);
    }
    for (size_t i = 0; i < processor->count; i++) {
        const kt_sink_seat *other = &processor->seats[i];
        if (!other->failing && kt_sink_seats_share_channel(other, seat))
            return true;
    }
    return false;
}

/* Events that wait for a failed member ring no bell, so the round must say when to come back. */
static void plan_retry(const kt_processor *processor, bool all_failed, kt_round *round)
{
    int64_t pause = doubled(FIRST_PAUSE_MS, processor->failed_rounds, LONGEST_PAUSE_MS);
    for (size_t i = 0; i < processor->count; i++) {
        const kt_sink_seat *seat = &processor->seats[i];
        if (!seat->failing || (!all_failed && has_stand_in(processor, seat)))
            continue;
        int64_t now = round->now();
        int64_t due = seat->excluded_until > now ? seat->excluded_until : now + pause;
        if (due < round->retry_at)
            round->retry_at = due;
    }
}

static kt_sink_result dispatch(kt_processor *processor, kt_round *round)
{
    switch (processor->group->processor) {
    case KT_PROCESSOR_FAILOVER:
        return kt_failover_turn(processor, round);
    case KT_PROCESSOR_LOAD_BALANCE:
        return kt_load_balance_turn(processor, round);
    case KT_PROCESSOR_DEFAULT:
        break;
    }
    return kt_sink_seat_turn(&processor->seats[0], round);
}

static kt_sink_result take_turn(void *self, kt_round *round)
{
    kt_processor *processor = self;
    kt_sink_result result = dispatch(processor, round);
    if (result != KT_SINK_READY)
        plan_retry(processor, result == KT_SINK_FAILED, round);
    if (result != KT_SINK_FAILED) {
        processor->failed_rounds = 0;
        return result;
    }

    if (processor->failed_rounds == 0 && processor->count > 1)
        kt_log(processor->logger, KT_LOG_ERROR,
               "sink group %s: All sinks failed to process, nothing left to failover to",
               processor->group->name);
    if (processor->failed_rounds < MOST_DOUBLINGS)
        processor->failed_rounds++;
    return result;
}

kt_sink_member kt_processor_as_member(kt_processor *processor)
{
    const kt_channel *channel = processor->seats[0].member.channel;
    for (size_t i = 1; i < processor->count; i++) {
        if (processor->seats[i].member.channel != channel)
            channel = NULL;
    }
    return (kt_sink_member){
        .name = processor->group->name, .turn = take_turn, .self = processor, .channel = channel};
}

static kt_status prepare(kt_processor *processor, const kt_sink_member *members, kt_error *err)
{
    processor->seats = calloc(processor->count, sizeof *processor->seats);
    processor->names = calloc(processor->count, sizeof *processor->names);
    if (!processor->seats || !processor->names)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < processor->count; i++) {
        processor->seats[i].member = members[i];
        processor->names[i] = members[i].name;
    }
    if (processor->group->processor == KT_PROCESSOR_FAILOVER)
        return kt_failover_prepare(processor, err);
    if (processor->group->processor == KT_PROCESSOR_LOAD_BALANCE)
        return kt_load_balance_prepare(processor, err);
    return KT_OK;
}

kt_status kt_processor_open(const kt_flow_group *group, const kt_sink_member *members,
                            const kt_logger *logger, kt_processor **out, kt_error *err)
{
    *out = NULL;
    kt_processor *processor = calloc(1, sizeof *processor);
    if (!processor)
        return kt_fail_nomem(err);
    *processor = (kt_processor){.group = group, .logger = logger, .count = group->member_count};
    kt_status rc = prepare(processor, members, err);
    if (rc == KT_OK)
        *out = processor;
    else
        kt_processor_close(processor);
    return rc;
}

void kt_processor_close(kt_processor *processor)
{
    if (!processor)
        return;
    kt_selector_close(processor->selector);
    free(processor->eligible);
    free(processor->ranking);
    free((void *)processor->names);
    free(processor->seats);
    free(processor);
}
