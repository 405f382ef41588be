/* What follows from the end of an attempt. The rules are in outbox_state.h. */
#include "producer/direct/outbox_state.h"

#include "base/error.h"
#include "producer/direct/remedy.h"
#include "producer/failures.h"
#include "protocol/error_code.h"

#include <inttypes.h>

enum {
    /* Far below producer.id.expiration.ms, after which a broker forgets an idle producer. */
    KNOWN_FOR_MS = 60000,
    JITTER_PERCENT = 20,
};

/* Java's: doubling up to retry.backoff.max.ms, give or take a fifth. */
static int64_t backoff_ms(kt_outbox_rules *rules, int32_t attempts)
{
    int64_t first = rules->settings->retry_backoff_ms;
    int64_t most = rules->settings->retry_backoff_max_ms;
    if (first >= most)
        return most;
    int64_t delay = first;
    for (int32_t i = 1; i < attempts && delay > 0 && delay < most; i++)
        delay = delay * 2 < most ? delay * 2 : most;
    rules->jitter = rules->jitter * 6364136223846793005U + 1442695040888963407U;
    int64_t percent = (int64_t)(rules->jitter >> 33) % (2 * JITTER_PERCENT + 1) - JITTER_PERCENT;
    delay += delay * percent / 100;
    return delay < most ? delay : most;
}

/* False if `retries` is used up. */
static bool schedule_retry(kt_outbox *outbox, kt_direct_batch *batch, int64_t now)
{
    if (batch->attempts >= outbox->rules->settings->producer.retries)
        return false;
    batch->retry_at = now + backoff_ms(outbox->rules, ++batch->attempts);
    return true;
}

static void word_error(const kt_outbox *outbox, int code, kt_error *cause)
{
    const kt_outbox_rules *rules = outbox->rules;
    const kt_lane *lane = outbox->lane;
    bool vague = code == KT_ERR_NOT_ENOUGH_REPLICAS || code == KT_ERR_REQUEST_TIMED_OUT ||
                 code == KT_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND;
    if (!vague || !rules->explain(rules->context, lane->route, lane->partition, cause))
        kt_word_broker_error(cause, code, lane->route->name, lane->partition);
}

void kt_outbox_word_stranded(const kt_outbox *outbox, kt_error *cause)
{
    kt_fail(cause, KT_EBROKER,
            "%s-%" PRId32 ": an attempt was left unsettled and the producer's sequence has since "
            "been broken, so sending the record again could duplicate it",
            outbox->lane->route->name, outbox->lane->partition);
}

static void refuse(kt_outbox *outbox, kt_direct_batch *batch,
                   const kt_produce_response_partition *answer)
{
    kt_error cause;
    word_error(outbox, answer->error_code, &cause);
    kt_outbox_reject(outbox, batch, &cause, answer);
}

/* Rule 5. Those that may be written can still learn their offsets, by asking again. */
static void fail_overtaken(kt_outbox *outbox, const kt_direct_batch *written)
{
    for (kt_direct_batch *batch = outbox->first; batch != written; batch = batch->next) {
        if (!kt_batch_is_waiting(batch) || batch->maybe_written)
            continue;
        kt_error cause;
        word_error(outbox, batch->last_error ? batch->last_error : KT_ERR_NETWORK_EXCEPTION,
                   &cause);
        kt_wrap(&cause, cause.code, "not sent again, as later records were written first");
        kt_outbox_reject(outbox, batch, &cause, NULL);
    }
}

/* The halves share the batch's sequences, as in Java, so the batches behind keep theirs. */
static bool split(kt_outbox *outbox, kt_direct_batch *batch)
{
    kt_direct_batch **link = &outbox->first;
    while (*link != batch)
        link = &(*link)->next;
    const kt_direct_batch whole = *batch;
    kt_direct_batch *front = kt_direct_batch_split(batch, outbox->rules->pool);
    if (!front)
        return false;

    kt_direct_batch *back = front->next, *halves[] = {front, back};
    for (size_t i = 0; i < KT_COUNT(halves); i++) {
        halves[i]->producer_id = whole.producer_id;
        halves[i]->producer_epoch = whole.producer_epoch;
        halves[i]->sequenced = whole.sequenced;
        halves[i]->attempts = whole.attempts;
        halves[i]->last_error = whole.last_error;
        halves[i]->maybe_written = whole.maybe_written;
        halves[i]->tried = true;
    }
    front->base_sequence = whole.base_sequence;
    back->base_sequence = kt_sequence_after(front);

    *link = front;
    back->next = whole.next;
    if (!back->next)
        outbox->last = back;
    outbox->length++;
    outbox->waiting++;
    return true;
}

static bool follows_undecided(const kt_outbox *outbox, const kt_direct_batch *batch)
{
    const kt_direct_batch *earlier = outbox->first;
    while (earlier != batch && earlier->decided)
        earlier = earlier->next;
    return earlier != batch;
}

/* Being refused for an earlier batch's fault costs no retry. */
static void handle_gap(kt_outbox *outbox, kt_direct_batch *batch,
                       const kt_produce_response_partition *answer, int64_t now)
{
    if (follows_undecided(outbox, batch))
        return;
    if (batch->maybe_written) {
        kt_error cause;
        kt_outbox_word_stranded(outbox, &cause);
        kt_outbox_reject(outbox, batch, &cause, NULL);
    } else if (!outbox->broken && !schedule_retry(outbox, batch, now)) {
        refuse(outbox, batch, answer);
    }
    outbox->broken = true;
}

static void handle_error(kt_outbox *outbox, kt_direct_batch *batch, kt_remedy remedy,
                         const kt_produce_response_partition *answer, int64_t now)
{
    bool about_producer = remedy == KT_REMEDY_NEW_EPOCH || remedy == KT_REMEDY_NEW_ID;
    batch->maybe_written |= !about_producer && !kt_error_precedes_append(answer->error_code);
    batch->last_error = answer->error_code;

    if (remedy == KT_REMEDY_NEW_EPOCH && batch->sequenced) {
        handle_gap(outbox, batch, answer, now);
        return;
    }
    if ((remedy == KT_REMEDY_RETRY || remedy == KT_REMEDY_REFRESH) &&
        schedule_retry(outbox, batch, now))
        return;
    if (remedy == KT_REMEDY_SPLIT && batch->count > 1 && split(outbox, batch))
        return;
    outbox->id_refused |= remedy == KT_REMEDY_NEW_ID;
    refuse(outbox, batch, answer);
}

static void handle_success(kt_outbox *outbox, kt_direct_batch *batch,
                           const kt_produce_response_partition *answer)
{
    if (batch->sequenced)
        fail_overtaken(outbox, batch);
    if (batch->decided)
        return;
    if (answer && answer->error_code == KT_ERR_NONE)
        kt_outbox_accept(outbox, batch, answer->base_offset, answer->log_append_time_ms);
    else
        kt_outbox_accept(outbox, batch, -1, -1);
}

static void land(kt_outbox *outbox, kt_direct_batch *batch)
{
    batch->in_flight = false;
    outbox->in_flight--;
    outbox->waiting += !batch->decided;
}

bool kt_outbox_answer(kt_outbox *outbox, kt_direct_batch *batch,
                      const kt_produce_response_partition *answer, int64_t now)
{
    kt_remedy remedy = answer ? kt_remedy_for(answer->error_code) : KT_REMEDY_ACCEPT;
    land(outbox, batch);
    if (remedy == KT_REMEDY_ACCEPT) {
        outbox->known_until = now + KNOWN_FOR_MS;
        outbox->last_error = KT_ERR_NONE;
        handle_success(outbox, batch, answer);
    } else {
        outbox->known_until = 0;
        /* A gap behind a refused batch is its effect, and would hide the cause. */
        if (remedy != KT_REMEDY_NEW_EPOCH || outbox->last_error == KT_ERR_NONE)
            outbox->last_error = answer->error_code;
        if (!batch->decided)
            handle_error(outbox, batch, remedy, answer, now);
    }
    kt_outbox_advance(outbox);
    return remedy == KT_REMEDY_REFRESH;
}

void kt_outbox_lost(kt_outbox *outbox, kt_direct_batch *batch, bool sent, const kt_error *cause,
                    int64_t now)
{
    land(outbox, batch);
    outbox->known_until = 0;
    outbox->last_error = KT_ERR_NONE;
    batch->maybe_written |= sent;
    if (!sent) /* no broker saw it, so it was no attempt */
        batch->retry_at = now + backoff_ms(outbox->rules, batch->attempts);
    else if (!batch->decided && !schedule_retry(outbox, batch, now))
        kt_outbox_reject(outbox, batch, cause, NULL);
    kt_outbox_advance(outbox);
}
