#include "tools/size/round.h"

#include "base/error.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"
#include "tools/measure/consume_run.h"
#include "tools/measure/produce_run.h"
#include "tools/size/load_watch.h"

/* The first fifth, by time or by size. */
static kt_extent warm_up_of(kt_extent whole)
{
    return (kt_extent){.bytes = whole.bytes / 5 + 1, .ms = whole.ms / 5 + 1};
}

static kt_status check_side(kt_status rc, const kt_round_side *side, const char *doing,
                            kt_error *err)
{
    if (kt_stop_requested())
        return kt_fail(err, KT_ECLOSED, "interrupted");
    if (rc != KT_OK)
        return kt_wrap(err, rc, "%s the scratch topic", doing);
    if (kt_traffic_bytes_per_s(side->steady) <= 0)
        return kt_fail(err, KT_EINVAL,
                       "%s the scratch topic ended within the warm-up, so nothing was measured; "
                       "raise --duration or --max-bytes",
                       doing);
    return KT_OK;
}

static kt_status write_topic(const kt_round_plan *plan, const char *topic, kt_round_result *round,
                             kt_error *err)
{
    kt_load_watch *watch;
    kt_status rc = kt_load_watch_start(true, &watch, err);
    if (rc != KT_OK)
        return rc;
    const kt_produce_plan run = {.config = plan->config,
                                 .topic = topic,
                                 .payloads = plan->payloads,
                                 .limit = plan->limit,
                                 .warm_up = warm_up_of(plan->limit)};
    kt_produce_result result;
    rc = kt_measure_produce(&run, &result, err);
    round->producer = (kt_round_side){result.steady.flow, kt_load_watch_finish(watch)};
    round->written_bytes = result.total.flow.bytes;
    return check_side(rc, &round->producer, "writing to", err);
}

static kt_status read_topic(const kt_round_plan *plan, const char *topic, kt_round_result *round,
                            kt_error *err)
{
    kt_load_watch *watch;
    kt_status rc = kt_load_watch_start(false, &watch, err);
    if (rc != KT_OK)
        return rc;
    /* Ending on the last byte keeps the wait for the end of the log out of the time. */
    const kt_extent whole = {.bytes = round->written_bytes, .ms = plan->limit.ms};
    const kt_consume_plan run = {.config = plan->config,
                                 .topic = topic,
                                 .until_end = true,
                                 .limit = whole,
                                 .warm_up = warm_up_of(whole)};
    kt_consume_result result;
    rc = kt_measure_consume(&run, &result, err);
    round->consumer = (kt_round_side){result.steady, kt_load_watch_finish(watch)};
    return check_side(rc, &round->consumer, "reading", err);
}

kt_status kt_round_run(const kt_round_plan *plan, kt_scratch *scratch, int32_t partitions,
                       kt_round_result *out, kt_error *err)
{
    *out = (kt_round_result){0};
    if (kt_stop_requested())
        return kt_fail(err, KT_ECLOSED, "interrupted");
    kt_status rc = kt_scratch_create(scratch, partitions, err);
    if (rc == KT_OK)
        rc = write_topic(plan, scratch->name, out, err);
    if (rc == KT_OK)
        rc = read_topic(plan, scratch->name, out, err);

    /* A failed removal ends the trial, which would otherwise leave a topic for every round. */
    if (rc == KT_OK)
        return kt_scratch_remove(scratch, err);
    kt_error removal;
    if (kt_scratch_remove(scratch, &removal) != KT_OK)
        kt_say_warning("%s", removal.message);
    return rc;
}
