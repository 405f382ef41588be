#include "producer/direct/sender.h"

#include "base/clock.h"
#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_VERSION = 3, /* Kafka 0.11: the first with today's batches */
    FIRST_ZSTD_VERSION = 7,
    MOST_REQUESTS_A_TURN = 5, /* so that one fast broker does not keep the thread to itself */
    JITTER_PERCENT = 20,
};

kt_link *kt_link_new(const kt_leader *broker)
{
    kt_link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->broker = *broker;
    TAILQ_INIT(&link->queue);
    STAILQ_INIT(&link->flights);
    STAILQ_INIT(&link->spares);
    return link;
}

void kt_link_free(kt_link *link)
{
    kt_link_flight *flight;
    while ((flight = STAILQ_FIRST(&link->spares))) {
        STAILQ_REMOVE_HEAD(&link->spares, in_link);
        free(flight->call.cargo);
        free(flight);
    }
    kt_produce_space_free(&link->space);
    free(link);
}

void kt_link_disconnect(kt_sender *sender, kt_link *link, const kt_error *cause)
{
    if (!link->connection)
        return;
    bool all_written = kt_connection_unsent(link->connection) == 0;
    kt_connection_close(link->connection);
    link->connection = NULL;
    link->established = false;
    kt_flights_lose(sender, link, all_written, cause);
}

/* Failures */

static void back_off(const kt_sender *sender, kt_link *link)
{
    const kt_socket_settings *limits = &sender->settings->socket;
    link->backoff_ms = kt_sooner(link->backoff_ms * 2, limits->reconnect_backoff_max_ms);
    if (link->backoff_ms < limits->reconnect_backoff_ms)
        link->backoff_ms = limits->reconnect_backoff_ms;
    /* The clock's last digits are random enough to keep clients from returning together. */
    int64_t percent = 100 - JITTER_PERCENT + kt_now_ns() / 1000 % (2 * JITTER_PERCENT + 1);
    link->paused_until = kt_deadline(link->backoff_ms * percent / 100);
}

/* The broker may be gone, or lead no longer: under acks=0, hanging up is how it says so. */
static void break_off(kt_sender *sender, kt_link *link, const kt_error *cause)
{
    bool wanted = link->flight_count || !TAILQ_EMPTY(&link->queue);
    kt_log(&sender->settings->logger, wanted && link->established ? KT_LOG_INFO : KT_LOG_DEBUG,
           "%s", cause->message);
    kt_link_disconnect(sender, link, cause);
    back_off(sender, link);
    const kt_route *asked = NULL;
    for (kt_slot *slot = TAILQ_FIRST(&link->queue); slot; slot = TAILQ_NEXT(slot, in_queue)) {
        if (slot->lane->route != asked)
            kt_directory_refresh(sender->directory, asked = slot->lane->route);
    }
    if (wanted || sender->settings->producer.acks == 0)
        sender->host.metadata_suspect(sender->host.owner);
}

static kt_status name_broker(const kt_link *link, kt_status code, kt_error *err)
{
    return kt_wrap(err, code, "broker %" PRId32 " at %s", link->broker.id,
                   link->broker.address.text);
}

static void suffer_failure(kt_sender *sender, kt_link *link)
{
    const kt_failure *failure = kt_connection_failure(link->connection);
    kt_error cause;
    if (link->established && !kt_failure_is_final(failure)) {
        kt_fail(&cause, KT_EUNREACHABLE, "the connection was lost: %s", failure->detail);
        name_broker(link, KT_EUNREACHABLE, &cause);
    } else {
        kt_failure_context context = {
            .security = &sender->settings->security,
            .rdkafka_version = INT_MAX, /* none of its faults is ours */
            .advertised = true,
        };
        kt_failure_explain(failure, &context, &cause);
    }
    /* Brokers hang up on idle connections in the ordinary course of things. */
    if (!link->established || link->flight_count)
        kt_directory_note_failure(sender->directory, failure);
    break_off(sender, link, &cause);
}

/* The connection works, but the broker is silent or makes no sense. */
static void reject_broker(kt_sender *sender, kt_link *link, kt_error *cause)
{
    kt_failure failure = {
        .address = link->broker.address,
        .broker_id = link->broker.id,
        .cause = cause->code == KT_ETIMEOUT ? KT_CAUSE_SILENT : KT_CAUSE_OTHER,
        .since_ms = sender->polled_at,
        .latest_ms = sender->polled_at,
    };
    snprintf(failure.detail, sizeof failure.detail, "%.*s", (int)sizeof failure.detail - 1,
             cause->message);
    kt_directory_note_failure(sender->directory, &failure);
    name_broker(link, cause->code, cause);
    break_off(sender, link, cause);
}

/* Receiving */

static void establish(kt_sender *sender, kt_link *link)
{
    const kt_producer_settings *producer = &sender->settings->producer;
    int16_t least =
        producer->compression == KT_COMPRESSION_ZSTD ? FIRST_ZSTD_VERSION : FIRST_VERSION;
    link->version = kt_connection_version(link->connection, KT_API_PRODUCE, least,
                                          kt_api_find(KT_API_PRODUCE)->max_version);
    link->established = true;
    link->backoff_ms = 0;
    link->used_at = sender->polled_at;
    kt_directory_note_success(sender->directory, &link->broker.address);
}

void kt_link_receive(kt_sender *sender, kt_link *link, short revents)
{
    if (!link->connection)
        return;
    kt_connection_state state = kt_connection_advance(link->connection, revents, sender->polled_at);
    if (state == KT_CONNECTION_READY && !link->established)
        establish(sender, link);

    kt_error err;
    if (link->established && kt_flights_finish(sender, link, &err) != KT_OK) {
        reject_broker(sender, link, &err);
    } else if (state == KT_CONNECTION_FAILED) {
        suffer_failure(sender, link);
    } else if (link->flight_count && STAILQ_FIRST(&link->flights)->deadline <= sender->polled_at) {
        kt_fail(&err, KT_ETIMEOUT, "no answer within request.timeout.ms (%" PRId64 " ms)",
                sender->settings->producer.request_timeout_ms);
        reject_broker(sender, link, &err);
    }
}

/* Transmitting */

/* KT_NEVER when it is the connection or an answer that the next request waits for. */
static int64_t send_what_is_due(kt_sender *sender, kt_link *link)
{
    for (int sent = 0; sent < MOST_REQUESTS_A_TURN; sent++) {
        if (link->flight_count >= sender->settings->producer.max_in_flight ||
            !kt_connection_can_send(link->connection))
            return KT_NEVER;
        int64_t due = kt_link_ready_at(link);
        if (due == KT_NEVER)
            return KT_NEVER;
        if (due < link->paused_until)
            due = link->paused_until;
        int64_t now = kt_now_ms();
        if (due > now)
            return due;
        if (!kt_flights_send(sender, link, now))
            return now + KT_STARVED_PAUSE_MS;
    }
    return 0;
}

static void refuse_old_broker(kt_sender *sender, const kt_link *link)
{
    kt_error cause;
    if (sender->settings->producer.compression == KT_COMPRESSION_ZSTD)
        kt_fail(&cause, KT_EUNSUPPORTED,
                "it has no Produce version for zstd, which needs Kafka 2.1 or later");
    else
        kt_fail(&cause, KT_EUNSUPPORTED,
                "it has no Produce version that the direct engine has, which needs Kafka 0.11 or "
                "later; set kt.engine=librdkafka");
    name_broker(link, KT_EUNSUPPORTED, &cause);
    for (kt_slot *slot = TAILQ_FIRST(&link->queue); slot; slot = TAILQ_NEXT(slot, in_queue)) {
        kt_outbox_fail(slot->outbox, &cause);
        slot->review_at = 0;
        sender->progressed = sender->unreviewed = true;
    }
}

/* It connects as soon as a record waits, so that the handshakes overlap the linger. */
static int64_t dial(kt_sender *sender, kt_link *link)
{
    if (TAILQ_EMPTY(&link->queue))
        return KT_NEVER;
    if (link->paused_until > sender->polled_at)
        return link->paused_until;
    link->connection = kt_connection_open(sender->dialer, &link->broker.address, link->broker.id);
    return link->connection ? 0 : kt_deadline(KT_STARVED_PAUSE_MS);
}

static int64_t idle_deadline(const kt_sender *sender, const kt_link *link)
{
    int64_t most = sender->settings->socket.max_idle_ms;
    if (most <= 0 || !link->established || link->flight_count || !TAILQ_EMPTY(&link->queue))
        return KT_NEVER;
    return link->used_at + most;
}

int64_t kt_link_transmit(kt_sender *sender, kt_link *link)
{
    if (link->connection && idle_deadline(sender, link) <= sender->polled_at)
        kt_link_disconnect(sender, link, NULL);
    if (!link->connection)
        return dial(sender, link);

    int64_t next = KT_NEVER;
    if (link->established && link->version < 0)
        refuse_old_broker(sender, link);
    else if (link->established)
        next = send_what_is_due(sender, link);
    if (link->flight_count)
        next = kt_sooner(next, STAILQ_FIRST(&link->flights)->deadline);
    next = kt_sooner(next, idle_deadline(sender, link));
    return kt_sooner(next, kt_connection_deadline(link->connection));
}
