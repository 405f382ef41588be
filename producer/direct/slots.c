#include "producer/direct/sender.h"

#include "base/clock.h"
#include "producer/failures.h"
#include "protocol/batch.h"

#include <inttypes.h>
#include <stdlib.h>

/* No directory has this version, so a slot that holds it asks for its leader. */
#define UNRESOLVED UINT64_MAX

static bool explain(void *context, const kt_route *route, int32_t partition, kt_error *cause)
{
    const kt_sender *sender = context;
    if (kt_directory_explain(sender->directory, route, partition, cause))
        return true;
    const kt_link *link = sender->reviewing ? sender->reviewing->link : NULL;
    int64_t waiting_since = sender->polled_at - sender->settings->producer.delivery_timeout_ms;
    if (!link || !link->throttled_until || link->throttled_until < waiting_since)
        return false;
    kt_fail(cause, KT_ETIMEOUT,
            "broker %" PRId32 " at %s is throttling this client; send less, or raise its quota",
            link->broker.id, link->broker.address.text);
    return true;
}

void kt_slots_init(kt_sender *sender)
{
    SLIST_INIT(&sender->slots);
    TAILQ_INIT(&sender->active);
    sender->rules = (kt_outbox_rules){
        .settings = sender->settings,
        .host = sender->host,
        .pool = kt_accumulator_pool(sender->accumulator),
        .explain = explain,
        .context = sender,
        .producer_id = KT_NO_PRODUCER_ID,
        .producer_epoch = -1,
        .jitter = (uint64_t)kt_now_ns() | 1,
    };
}

void kt_slots_free(kt_sender *sender)
{
    kt_slot *slot;
    while ((slot = SLIST_FIRST(&sender->slots))) {
        SLIST_REMOVE_HEAD(&sender->slots, in_all);
        kt_outbox_free(slot->outbox);
        free(slot);
    }
}

static kt_slot *slot_of(kt_sender *sender, kt_lane *lane)
{
    if (lane->outbox)
        return lane->outbox;
    kt_slot *slot = calloc(1, sizeof *slot);
    if (!slot || !(slot->outbox = kt_outbox_new(&sender->rules, lane))) {
        free(slot);
        return NULL;
    }
    slot->lane = lane;
    slot->leader_version = UNRESOLVED;
    SLIST_INSERT_HEAD(&sender->slots, slot, in_all);
    lane->outbox = slot;
    return slot;
}

static void activate(kt_sender *sender, kt_slot *slot)
{
    slot->active = true;
    TAILQ_INSERT_TAIL(&sender->active, slot, in_active);
    if (slot->link)
        TAILQ_INSERT_TAIL(&slot->link->queue, slot, in_queue);
}

static void deactivate(kt_sender *sender, kt_slot *slot)
{
    slot->active = false;
    TAILQ_REMOVE(&sender->active, slot, in_active);
    if (slot->link)
        TAILQ_REMOVE(&slot->link->queue, slot, in_queue);
}

static void take_in_stirred(kt_sender *sender)
{
    kt_lane *lane = sender->unplaced;
    sender->unplaced = NULL;
    for (; lane || (lane = kt_accumulator_next_stirred(sender->accumulator)); lane = NULL) {
        kt_slot *slot = slot_of(sender, lane);
        if (!slot) {
            sender->unplaced = lane;
            return;
        }
        if (!slot->active)
            activate(sender, slot);
        slot->review_at = 0;
    }
}

/* The slot is active. */
static void assign(kt_slot *slot, kt_link *link)
{
    if (slot->link == link)
        return;
    if (slot->link) {
        TAILQ_REMOVE(&slot->link->queue, slot, in_queue);
        slot->link->slot_count--;
    }
    slot->link = link;
    if (link) {
        TAILQ_INSERT_TAIL(&link->queue, slot, in_queue);
        link->slot_count++;
    }
}

static void follow_leader(kt_sender *sender, kt_slot *slot)
{
    const kt_lane *lane = slot->lane;
    kt_leader leader;
    kt_error err;
    kt_status rc =
        kt_directory_leader(sender->directory, lane->route, lane->partition, &leader, &err);
    assign(slot, rc == KT_OK && leader.id >= 0 ? kt_sender_link(sender, &leader) : NULL);
    slot->leader_version = slot->link ? sender->reviewed.directory_version : UNRESOLVED;
    if (!slot->link)
        kt_directory_refresh(sender->directory, lane->route);
    if (rc != KT_OK)
        kt_outbox_fail(slot->outbox, &err);
}

static void review_slot(kt_sender *sender, kt_slot *slot)
{
    if (slot->leader_version != sender->reviewed.directory_version)
        follow_leader(sender, slot);
    sender->reviewing = slot;
    slot->review_at = kt_outbox_expire(slot->outbox, sender->polled_at);
    sender->reviewing = NULL;
    if (kt_outbox_is_idle(slot->outbox)) {
        deactivate(sender, slot);
    } else if (slot->link) {
        slot->ready_at = kt_outbox_ready_at(slot->outbox, slot->link->broker.id, sender->hurry);
    } else {
        /* Metadata that still names no leader is no news, so the wish has to be repeated. */
        int64_t pause = sender->settings->producer.retry_backoff_ms + KT_STARVED_PAUSE_MS;
        slot->review_at = kt_sooner(slot->review_at, sender->polled_at + pause);
    }
}

static void fail_active(kt_sender *sender, const kt_error *cause)
{
    for (kt_slot *slot = TAILQ_FIRST(&sender->active); slot; slot = TAILQ_NEXT(slot, in_active)) {
        kt_outbox_fail(slot->outbox, cause);
        slot->review_at = 0;
    }
}

void kt_slots_abandon(kt_sender *sender)
{
    take_in_stirred(sender);
    for (kt_slot *slot = TAILQ_FIRST(&sender->active); slot; slot = TAILQ_NEXT(slot, in_active)) {
        kt_error cause;
        sender->reviewing = slot;
        kt_word_closed(&cause, explain(sender, slot->lane->route, slot->lane->partition, &cause));
        kt_outbox_fail(slot->outbox, &cause);
    }
    sender->reviewing = NULL;
}

static void seek_producer_id(kt_sender *sender)
{
    kt_outbox_rules *rules = &sender->rules;
    if (!sender->settings->producer.idempotent || rules->producer_id != KT_NO_PRODUCER_ID ||
        TAILQ_EMPTY(&sender->active))
        return;
    int64_t id;
    int16_t epoch;
    kt_error err;
    kt_status rc = kt_directory_producer_id(sender->directory, &id, &epoch, &err);
    if (rc == KT_OK) {
        rules->producer_id = id;
        rules->producer_epoch = epoch;
    } else if (rc != KT_ETIMEOUT) {
        fail_active(sender, &err);
    }
}

bool kt_slots_is_outdated(const kt_sender *sender)
{
    return sender->reviewed.producer_id != sender->rules.producer_id ||
           sender->reviewed.producer_epoch != sender->rules.producer_epoch;
}

/* True if something has changed that bears on every slot. */
static bool renew_assumptions(kt_sender *sender)
{
    uint64_t version = kt_directory_version(sender->directory);
    bool changed = kt_slots_is_outdated(sender) || sender->reviewed.hurry != sender->hurry ||
                   sender->reviewed.directory_version != version;
    sender->reviewed.directory_version = version;
    sender->reviewed.producer_id = sender->rules.producer_id;
    sender->reviewed.producer_epoch = sender->rules.producer_epoch;
    sender->reviewed.hurry = sender->hurry;
    return changed;
}

int64_t kt_slots_review(kt_sender *sender)
{
    take_in_stirred(sender);
    seek_producer_id(sender);
    bool all = renew_assumptions(sender);
    int64_t soonest = sender->unplaced ? sender->polled_at + KT_STARVED_PAUSE_MS : KT_NEVER;
    kt_slot *next;
    for (kt_slot *slot = TAILQ_FIRST(&sender->active); slot; slot = next) {
        next = TAILQ_NEXT(slot, in_active);
        if (all || slot->review_at <= sender->polled_at)
            review_slot(sender, slot);
        if (slot->active)
            soonest = kt_sooner(soonest, slot->review_at);
    }
    return soonest;
}
