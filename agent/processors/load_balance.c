/*
 * Each batch goes to the member that the selector chooses, or to its next choice if that one fails.
 *
 * A choice that finds no events stands for the next round. Otherwise a trickle, in which every
 * batch is followed by an empty round, would reach only one of two members.
 */
#include "agent/processors/processor_private.h"
#include "base/error.h"

#include <stdlib.h>

/* Flume's: a failure this long after the last exclusion ended counts as a first one. */
enum {
    FORGIVEN_AFTER_MS = 60 * 60 * 1000
};

kt_status kt_load_balance_prepare(kt_processor *processor, kt_error *err)
{
    processor->standing_choice = KT_NO_MEMBER;
    processor->eligible = calloc(processor->count, sizeof *processor->eligible);
    if (!processor->eligible)
        return kt_fail_nomem(err);
    return kt_selector_open(processor->group, processor->names, processor->logger,
                            &processor->selector, err);
}

static size_t next_choice(kt_processor *processor)
{
    size_t standing = processor->standing_choice;
    if (standing != KT_NO_MEMBER && processor->eligible[standing]) {
        processor->standing_choice = KT_NO_MEMBER;
        return standing;
    }
    for (size_t i = 0; i < processor->count; i++) {
        if (processor->eligible[i])
            return kt_selector_choose(processor->selector, processor->eligible);
    }
    return KT_NO_MEMBER;
}

static void back_off(const kt_processor *processor, kt_sink_seat *seat, int64_t now)
{
    if (now - seat->excluded_until >= FORGIVEN_AFTER_MS)
        seat->failures = 0;
    kt_sink_seat_exclude(seat, now, processor->group->max_timeout_ms);
}

/* Only the members on other channels may still find events in this round. */
static void note_idle(kt_processor *processor, size_t member)
{
    if (processor->standing_choice == KT_NO_MEMBER)
        processor->standing_choice = member;
    for (size_t i = 0; i < processor->count; i++) {
        if (kt_sink_seats_share_channel(&processor->seats[member], &processor->seats[i]))
            processor->eligible[i] = false;
    }
}

kt_sink_result kt_load_balance_turn(kt_processor *processor, kt_round *round)
{
    for (size_t i = 0; i < processor->count; i++)
        processor->eligible[i] = kt_sink_seat_available(&processor->seats[i], round);

    kt_sink_result outcome = KT_SINK_FAILED;
    for (size_t member; (member = next_choice(processor)) != KT_NO_MEMBER;) {
        kt_sink_seat *seat = &processor->seats[member];
        processor->eligible[member] = false;
        kt_sink_result result = kt_sink_seat_turn(seat, round);
        if (result == KT_SINK_IDLE) {
            note_idle(processor, member);
            outcome = KT_SINK_IDLE;
            continue;
        }
        kt_selector_report(processor->selector, member, result == KT_SINK_READY);
        if (result == KT_SINK_READY)
            return result;
        if (processor->group->backoff)
            back_off(processor, seat, round->now());
    }
    return outcome;
}
