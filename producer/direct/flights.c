/*
 * A connection borrows a request's batches until it has written them, so a batch goes back to its
 * outbox only once its request is wholly written, or the connection is closed.
 */
#include "producer/direct/sender.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FIRST_PAUSE_VERSION = 6,   /* before it, a throttling broker delays its answer instead */
    LONGEST_PAUSE_MS = 300000, /* so that a wild figure does not silence a link for good */
};

/* Its batches are back with their outboxes. */
static void release_cargo(kt_sender *sender, kt_produce_call *call)
{
    for (size_t i = 0; i < call->count; i++)
        call->cargo[i].slot->review_at = 0;
    call->count = 0;
    sender->progressed = sender->unreviewed = true;
}

static void retire_oldest(kt_sender *sender, kt_link *link)
{
    kt_link_flight *flight = STAILQ_FIRST(&link->flights);
    release_cargo(sender, &flight->call);
    STAILQ_REMOVE_HEAD(&link->flights, in_link);
    STAILQ_INSERT_HEAD(&link->spares, flight, in_link);
    link->flight_count--;
}

/* The cargo holds the answers, or none under acks=0. */
static void finish_oldest(kt_sender *sender, kt_link *link)
{
    const kt_produce_call *call = &STAILQ_FIRST(&link->flights)->call;
    int64_t now = link->used_at = kt_now_ms();
    bool suspect = false;
    for (const kt_cargo *cargo = call->cargo; cargo < call->cargo + call->count; cargo++) {
        if (kt_outbox_answer(cargo->slot->outbox, cargo->batch, cargo->answer, now)) {
            kt_directory_refresh(sender->directory, cargo->slot->lane->route);
            suspect = true;
        }
    }
    retire_oldest(sender, link);
    if (suspect)
        sender->host.metadata_suspect(sender->host.owner);
}

static void lose_call(const kt_produce_call *call, bool sent, const kt_error *cause)
{
    int64_t now = kt_now_ms();
    for (const kt_cargo *cargo = call->cargo; cargo < call->cargo + call->count; cargo++)
        kt_outbox_lost(cargo->slot->outbox, cargo->batch, sent, cause, now);
}

static bool oldest_is_written(const kt_link *link)
{
    return link->flight_count > 1 ||
           (link->flight_count == 1 && kt_connection_unsent(link->connection) == 0);
}

void kt_flights_lose(kt_sender *sender, kt_link *link, bool newest_written, const kt_error *cause)
{
    while (link->flight_count) {
        bool sent = link->flight_count > 1 || newest_written;
        lose_call(&STAILQ_FIRST(&link->flights)->call, sent, cause);
        retire_oldest(sender, link);
    }
}

/* The broker reads nothing more for that long, which is not held against the requests in flight. */
static void obey_throttle(const kt_sender *sender, kt_link *link, int32_t throttle_ms)
{
    bool pauses = link->version >= FIRST_PAUSE_VERSION;
    link->throttled_until = kt_deadline(pauses ? kt_sooner(throttle_ms, LONGEST_PAUSE_MS) : 0);
    kt_log(&sender->settings->logger, KT_LOG_DEBUG,
           "broker %" PRId32 " throttles this client for %" PRId32 " ms", link->broker.id,
           throttle_ms);
    if (!pauses)
        return;
    if (link->paused_until < link->throttled_until)
        link->paused_until = link->throttled_until;
    int64_t deadline = link->paused_until + sender->settings->producer.request_timeout_ms;
    for (kt_link_flight *flight = STAILQ_FIRST(&link->flights); flight;
         flight = STAILQ_NEXT(flight, in_link))
        flight->deadline = deadline;
}

static void finish_unanswered(kt_sender *sender, kt_link *link)
{
    while (sender->settings->producer.acks == 0 && oldest_is_written(link))
        finish_oldest(sender, link);
}

kt_status kt_flights_finish(kt_sender *sender, kt_link *link, kt_error *err)
{
    finish_unanswered(sender, link);
    kt_reader frame;
    while (kt_connection_receive(link->connection, &frame)) {
        if (sender->settings->producer.acks == 0)
            continue; /* Kafka sends none, but some of its imitators do */
        if (!oldest_is_written(link))
            return kt_fail(err, KT_ECORRUPT, "a response came that no request had asked for");
        int32_t throttle_ms;
        kt_status rc = kt_produce_read(&STAILQ_FIRST(&link->flights)->call, &frame, &link->space,
                                       &throttle_ms, err);
        if (rc != KT_OK)
            return rc;
        if (throttle_ms)
            obey_throttle(sender, link, throttle_ms);
        finish_oldest(sender, link);
    }
    return KT_OK;
}

static kt_link_flight *spare_flight(kt_link *link)
{
    if (STAILQ_EMPTY(&link->spares)) {
        kt_link_flight *flight = calloc(1, sizeof *flight);
        if (flight)
            STAILQ_INSERT_HEAD(&link->spares, flight, in_link);
    }
    return STAILQ_FIRST(&link->spares);
}

bool kt_flights_send(kt_sender *sender, kt_link *link, int64_t now)
{
    const kt_producer_settings *producer = &sender->settings->producer;
    kt_link_flight *flight = spare_flight(link);
    if (!flight)
        return false;
    kt_produce_call *call = &flight->call;
    kt_link_load(sender, link, call, now);
    if (!call->count)
        return false;

    call->header = kt_connection_header(link->connection, KT_API_PRODUCE, link->version);
    kt_error err;
    if (kt_produce_frame(call, (int16_t)producer->acks, (int32_t)producer->request_timeout_ms,
                         &link->space, &err) != KT_OK) {
        lose_call(call, false, &err);
        release_cargo(sender, call);
        return false;
    }
    STAILQ_REMOVE_HEAD(&link->spares, in_link);
    STAILQ_INSERT_TAIL(&link->flights, flight, in_link);
    link->flight_count++;
    kt_connection_send(link->connection, link->space.pieces, link->space.piece_count,
                       producer->acks != 0);
    link->used_at = kt_now_ms();
    flight->deadline = link->used_at + producer->request_timeout_ms;
    finish_unanswered(sender, link);
    return true;
}
