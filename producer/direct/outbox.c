/* Which batch goes next, and with what sequence. The rules are in outbox_state.h. */
#include "producer/direct/outbox_state.h"

#include "base/clock.h"
#include "base/error.h"
#include "producer/direct/excuse.h"
#include "protocol/batch.h"

#include <stdlib.h>

enum {
    BROKER_WINDOW = 5
};

kt_outbox *kt_outbox_new(kt_outbox_rules *rules, kt_lane *lane)
{
    kt_outbox *outbox = malloc(sizeof *outbox);
    if (outbox)
        *outbox = (kt_outbox){
            .rules = rules, .lane = lane, .leader = -1, .producer_id = KT_NO_PRODUCER_ID};
    return outbox;
}

void kt_outbox_free(kt_outbox *outbox)
{
    if (!outbox)
        return;
    while (outbox->first) {
        kt_direct_batch *batch = outbox->first;
        outbox->first = batch->next;
        kt_excuse_free(batch->excuse);
        kt_direct_batch_release(batch, outbox->rules->pool);
    }
    free(outbox);
}

bool kt_outbox_is_idle(kt_outbox *outbox)
{
    kt_lane_head head;
    return !outbox->first && !kt_lane_peek(outbox->lane, &head);
}

kt_direct_batch *kt_outbox_take(kt_outbox *outbox)
{
    kt_direct_batch *batch = kt_lane_take(outbox->lane);
    if (!batch)
        return NULL;
    batch->next = NULL;
    *(outbox->last ? &outbox->last->next : &outbox->first) = batch;
    outbox->last = batch;
    outbox->length++;
    outbox->waiting++;
    return batch;
}

static kt_direct_batch *first_waiting(const kt_outbox *outbox)
{
    kt_direct_batch *batch = outbox->waiting > 0 ? outbox->first : NULL;
    while (batch && !kt_batch_is_waiting(batch))
        batch = batch->next;
    return batch;
}

static int64_t window(const kt_outbox *outbox)
{
    const kt_producer_settings *settings = &outbox->rules->settings->producer;
    if (!settings->idempotent)
        return settings->max_in_flight;
    if (outbox->broken || outbox->known_until == 0)
        return 1;
    return settings->max_in_flight < BROKER_WINDOW ? settings->max_in_flight : BROKER_WINDOW;
}

static bool lacks_producer_id(const kt_outbox *outbox)
{
    return outbox->rules->settings->producer.idempotent &&
           outbox->producer_id == KT_NO_PRODUCER_ID &&
           outbox->rules->producer_id == KT_NO_PRODUCER_ID;
}

/* As kt_outbox_ready_at, but for linger. A NULL `batch` stands for the lane's oldest. */
static int64_t allowed_at(const kt_outbox *outbox, const kt_direct_batch *batch, int32_t leader)
{
    bool is_retry = batch && batch->tried;
    if (lacks_producer_id(outbox))
        return KT_NEVER;
    if (outbox->in_flight > 0 && (is_retry || leader != outbox->leader ||
                                  outbox->length - outbox->waiting >= window(outbox)))
        return KT_NEVER;
    /* As in Java, a new leader is not kept waiting for the old one's fault. */
    return is_retry && leader == outbox->leader ? batch->retry_at : 0;
}

int64_t kt_outbox_ready_at(kt_outbox *outbox, int32_t leader, bool hurry)
{
    const kt_direct_batch *batch = first_waiting(outbox);
    int64_t at = allowed_at(outbox, batch, leader);
    if (batch || at == KT_NEVER)
        return at;
    kt_lane_head head;
    if (!kt_lane_peek(outbox->lane, &head))
        return KT_NEVER;
    return head.created_at + (head.full || hurry ? 0 : outbox->rules->settings->producer.linger_ms);
}

static void give_sequence(kt_outbox *outbox, kt_direct_batch *batch)
{
    if (outbox->producer_id == KT_NO_PRODUCER_ID) {
        outbox->producer_id = outbox->rules->producer_id;
        outbox->producer_epoch = outbox->rules->producer_epoch;
    }
    batch->producer_id = outbox->producer_id;
    batch->producer_epoch = outbox->producer_epoch;
    batch->base_sequence = outbox->next_sequence;
    batch->sequenced = true;
    outbox->next_sequence = kt_sequence_after(batch);
}

/* False if the batch has failed instead. */
static bool stamp(kt_outbox *outbox, kt_direct_batch *batch)
{
    if (!outbox->rules->settings->producer.idempotent) {
        batch->producer_id = KT_NO_PRODUCER_ID;
        batch->producer_epoch = -1;
        batch->base_sequence = -1;
    } else if (!batch->sequenced) {
        give_sequence(outbox, batch);
    }
    batch->stamped = kt_direct_batch_seal(batch, outbox->rules->pool);
    if (batch->stamped)
        return true;
    kt_error cause;
    kt_fail_nomem(&cause);
    kt_outbox_reject(outbox, batch, &cause, NULL);
    kt_outbox_advance(outbox);
    return false;
}

kt_direct_batch *kt_outbox_next(kt_outbox *outbox, int32_t leader, size_t room, int64_t now)
{
    kt_direct_batch *batch = first_waiting(outbox);
    if (allowed_at(outbox, batch, leader) > now)
        return NULL;
    /* A batch that will not fit is left open, to go on filling. */
    kt_lane_head head;
    if (!batch && kt_lane_peek(outbox->lane, &head) && head.size <= room)
        batch = kt_outbox_take(outbox);
    if (!batch || (!batch->stamped && !stamp(outbox, batch)) || kt_direct_batch_size(batch) > room)
        return NULL;

    if (leader != outbox->leader || now > outbox->known_until)
        outbox->known_until = 0;
    outbox->leader = leader;
    outbox->waiting--;
    outbox->in_flight++;
    batch->in_flight = batch->tried = true;
    return batch;
}
