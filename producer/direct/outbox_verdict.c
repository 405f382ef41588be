/* How a batch ends: its verdict, the gap that a failure leaves, and its report. */
#include "producer/direct/outbox_state.h"

#include "base/clock.h"
#include "producer/direct/excuse.h"
#include "producer/failures.h"
#include "protocol/batch.h"
#include "protocol/error_code.h"

static void decide(kt_outbox *outbox, kt_direct_batch *batch, int64_t base_offset,
                   int64_t append_time_ms)
{
    if (batch->in_flight)
        batch->maybe_written = true;
    else
        outbox->waiting--;
    batch->decided = true;
    batch->base_offset = base_offset;
    batch->append_time_ms = append_time_ms;
}

void kt_outbox_accept(kt_outbox *outbox, kt_direct_batch *batch, int64_t base_offset,
                      int64_t append_time_ms)
{
    bool plausible = base_offset >= 0 && base_offset <= INT64_MAX - batch->count;
    decide(outbox, batch, plausible ? base_offset : -1, append_time_ms < 0 ? -1 : append_time_ms);
}

void kt_outbox_reject(kt_outbox *outbox, kt_direct_batch *batch, const kt_error *cause,
                      const kt_produce_response_partition *answer)
{
    decide(outbox, batch, -1, -1);
    batch->excuse = kt_excuse_new(cause, answer);
    outbox->broken |= batch->sequenced;
}

static void begin_epoch(kt_outbox *outbox)
{
    if (outbox->id_refused || outbox->producer_epoch == INT16_MAX) {
        /* If the shared id differs, another partition has already had it replaced. */
        if (outbox->rules->producer_id == outbox->producer_id)
            outbox->rules->producer_id = KT_NO_PRODUCER_ID;
        outbox->producer_id = KT_NO_PRODUCER_ID;
    } else {
        outbox->producer_epoch++;
    }
    outbox->next_sequence = 0;
    outbox->known_until = 0;
    outbox->broken = outbox->id_refused = false;
}

/* With nothing in flight. A batch that may be written first asks again, by its old sequence. */
static void mend_sequence(kt_outbox *outbox)
{
    kt_direct_batch *batch = outbox->first;
    while (batch && batch->decided)
        batch = batch->next;
    if (batch && batch->maybe_written)
        return;

    for (; batch; batch = batch->next) {
        if (batch->decided)
            continue;
        if (batch->maybe_written) {
            kt_error cause;
            kt_outbox_word_stranded(outbox, &cause);
            kt_outbox_reject(outbox, batch, &cause, NULL);
        }
        batch->sequenced = batch->stamped = false;
    }
    begin_epoch(outbox);
}

static void report(const kt_outbox *outbox, kt_direct_batch *batch)
{
    kt_batch_verdict verdict = {
        .outcome = outbox->rules->settings->producer.acks == 0 ? KT_MAYBE_WRITTEN : KT_WRITTEN,
        .base_offset = batch->base_offset,
        .append_time_ms = batch->append_time_ms,
    };
    if (batch->excuse) {
        const kt_error *error = kt_excuse_error(batch->excuse);
        verdict.status = error->code;
        verdict.outcome = batch->maybe_written ? KT_MAYBE_WRITTEN : KT_NOT_WRITTEN;
        verdict.message = error->message;
        verdict.message_of = kt_excuse_message_of;
        verdict.context = batch->excuse;
    }
    kt_direct_batch_report(batch, &verdict, &outbox->rules->host);
    kt_excuse_free(batch->excuse);
    batch->excuse = NULL;
    batch->reported = true;
}

void kt_outbox_advance(kt_outbox *outbox)
{
    if (outbox->broken && outbox->in_flight == 0)
        mend_sequence(outbox);

    bool reported = false, failed = false;
    kt_direct_batch *kept = NULL, **link = &outbox->first;
    while (*link && (*link)->decided) {
        kt_direct_batch *batch = *link;
        if (!batch->reported) {
            reported = true;
            failed |= batch->excuse != NULL;
            report(outbox, batch);
        }
        if (batch->in_flight) {
            kept = batch;
            link = &batch->next;
        } else {
            *link = batch->next;
            outbox->length--;
            kt_direct_batch_release(batch, outbox->rules->pool);
        }
    }
    if (!*link)
        outbox->last = kept;

    const kt_engine_host *host = &outbox->rules->host;
    if (failed)
        host->metadata_suspect(host->owner);
    if (reported)
        host->settle(host->owner);
}

static void word_expiry(const kt_outbox *outbox, kt_error *cause)
{
    const kt_outbox_rules *rules = outbox->rules;
    const kt_lane *lane = outbox->lane;
    bool has_cause = rules->explain(rules->context, lane->route, lane->partition, cause);
    if (!has_cause && outbox->last_error != KT_ERR_NONE) {
        kt_word_broker_error(cause, outbox->last_error, lane->route->name, lane->partition);
        has_cause = true;
    }
    kt_word_expiry(cause, has_cause, rules->settings, lane->route->name, lane->partition);
}

int64_t kt_outbox_expire(kt_outbox *outbox, int64_t now)
{
    int64_t timeout_ms = outbox->rules->settings->producer.delivery_timeout_ms;
    for (;;) {
        kt_direct_batch *oldest = outbox->first;
        while (oldest && oldest->decided)
            oldest = oldest->next;
        kt_lane_head head;
        if (!oldest && !kt_lane_peek(outbox->lane, &head))
            return KT_NEVER;
        int64_t deadline = (oldest ? oldest->created_at : head.created_at) + timeout_ms;
        if (deadline > now)
            return deadline;

        kt_error cause;
        word_expiry(outbox, &cause);
        kt_outbox_reject(outbox, oldest ? oldest : kt_outbox_take(outbox), &cause, NULL);
        kt_outbox_advance(outbox);
    }
}

void kt_outbox_fail(kt_outbox *outbox, const kt_error *cause)
{
    /* The lane is emptied before any report, or a callback that sends again would never let go. */
    while (kt_outbox_take(outbox))
        continue;
    for (kt_direct_batch *batch = outbox->first; batch; batch = batch->next)
        if (!batch->decided)
            kt_outbox_reject(outbox, batch, cause, NULL);
    kt_outbox_advance(outbox);
}
