/*
 * A link's queue takes turns: a partition that is served goes to the back. So one whose batch did
 * not fit is ahead of the rest next time, and a request's first batch always fits.
 */
#include "producer/direct/sender.h"

#include "base/buffer.h"
#include "base/clock.h"

/* No batch is smaller than its header. */
enum {
    SMALLEST_BATCH = 61
};

typedef struct {
    kt_sender *sender;
    kt_link *link;
    kt_produce_call *call;
    size_t room;
    int64_t now;
    struct kt_slot_list served;
} loading;

int64_t kt_link_ready_at(const kt_link *link)
{
    int64_t first = KT_NEVER;
    for (const kt_slot *slot = TAILQ_FIRST(&link->queue); slot; slot = TAILQ_NEXT(slot, in_queue))
        first = kt_sooner(first, slot->ready_at);
    return first;
}

static void load_slot(loading *load, kt_slot *slot)
{
    kt_produce_call *call = load->call;
    int32_t leader = load->link->broker.id;
    if (!kt_array_reserve(&call->cargo, &call->capacity, call->count + 1, sizeof *call->cargo))
        return;
    kt_direct_batch *batch =
        kt_outbox_next(slot->outbox, leader, call->count ? load->room : SIZE_MAX, load->now);
    if (!batch && call->count)
        return;
    slot->ready_at = kt_outbox_ready_at(slot->outbox, leader, load->sender->hurry);
    if (!batch)
        return;
    call->cargo[call->count++] = (kt_cargo){.batch = batch, .slot = slot};
    size_t size = kt_direct_batch_size(batch);
    load->room -= size < load->room ? size : load->room;
    TAILQ_REMOVE(&load->link->queue, slot, in_queue);
    TAILQ_INSERT_TAIL(&load->served, slot, in_queue);
}

static void load_ready_between(loading *load, int64_t from, int64_t to)
{
    kt_slot *next;
    for (kt_slot *slot = TAILQ_FIRST(&load->link->queue); slot; slot = next) {
        if (load->call->count && load->room < SMALLEST_BATCH)
            return;
        next = TAILQ_NEXT(slot, in_queue);
        if (slot->ready_at >= from && slot->ready_at <= to)
            load_slot(load, slot);
    }
}

void kt_link_load(kt_sender *sender, kt_link *link, kt_produce_call *call, int64_t now)
{
    loading load = {
        .sender = sender,
        .link = link,
        .call = call,
        .room = (size_t)sender->settings->producer.max_request_size,
        .now = now,
    };
    TAILQ_INIT(&load.served);
    load_ready_between(&load, INT64_MIN, now);
    /* Batches that still linger ride along, but never take the place of one that is due. */
    if (call->count)
        load_ready_between(&load, now + 1, KT_NEVER - 1);
    TAILQ_CONCAT(&link->queue, &load.served, in_queue);
}
