/* Turning librdkafka's events into reports. */
#include "producer/failures.h"
#include "producer/rdkafka/session.h"

enum {
    MESSAGES_PER_READ = 256,
    PURGE_POLL_MS = 10
};

/*
 * Whether a failure with this code leaves the log untouched. librdkafka assumes so of most codes,
 * but a broker may fail after it has appended.
 */
static bool precedes_append(rd_kafka_resp_err_t code)
{
    switch ((int)code) {
    case KT_RDKAFKA_BATCH_REFUSED:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
        return true;
    default:
        return kt_error_precedes_append(code);
    }
}

/* librdkafka's status also remembers an earlier attempt that went unanswered. */
static kt_outcome outcome_of(const rd_kafka_message_t *message)
{
    switch (rd_kafka_message_status(message)) {
    case RD_KAFKA_MSG_STATUS_NOT_PERSISTED:
        return precedes_append(message->err) ? KT_NOT_WRITTEN : KT_MAYBE_WRITTEN;
    case RD_KAFKA_MSG_STATUS_PERSISTED:
        return KT_WRITTEN;
    default:
        return KT_MAYBE_WRITTEN;
    }
}

static void report_message(kt_session *session, const char *topic,
                           const rd_kafka_message_t *message)
{
    kt_report report = {
        .outcome = KT_WRITTEN,
        .message = "",
        .topic = topic,
        .partition = message->partition,
    };
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        report.offset = message->offset < 0 ? -1 : message->offset;
        report.timestamp_ms = rd_kafka_message_timestamp(message, NULL);
    } else {
        const kt_error *cause =
            kt_session_explain(session, message->err, topic, message->partition);
        report.status = cause->code;
        report.message = cause->message;
        report.outcome = outcome_of(message);
    }
    kt_session_slot *slot = message->_private;
    session->options.host.deliver(session->options.host.owner, &slot->ticket, &report);
    kt_session_return_slot(session, slot);
    session->unreported--;
}

/* One event holds the records of one topic. */
static void report_batch(kt_session *session, rd_kafka_event_t *event)
{
    const rd_kafka_message_t *messages[MESSAGES_PER_READ];
    size_t count;
    while ((count = rd_kafka_event_message_array(event, messages, MESSAGES_PER_READ)) > 0) {
        const char *topic = rd_kafka_topic_name(messages[0]->rkt);
        for (size_t i = 0; i < count; i++)
            report_message(session, topic, messages[i]);
    }
    session->options.host.settle(session->options.host.owner);
}

void kt_session_report(kt_session *session, int timeout_ms)
{
    rd_kafka_event_t *event;
    while ((event = rd_kafka_queue_poll(session->events, timeout_ms))) {
        if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR)
            report_batch(session, event);
        else if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR)
            session->options.host.metadata_suspect(session->options.host.owner);
        rd_kafka_event_destroy(event);
        timeout_ms = 0;
    }
}

void kt_session_purge(kt_session *session)
{
    /* A record between two of librdkafka's queues escapes one purge, so repeat it. */
    while (session->unreported) {
        rd_kafka_purge(kt_client_handle(session->client),
                       RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        kt_session_report(session, PURGE_POLL_MS);
    }
}

void kt_session_fail(kt_session *session, const kt_staged *staged, const kt_error *cause)
{
    kt_report report = {
        .status = cause->code,
        .outcome = KT_NOT_WRITTEN,
        .message = cause->message,
        .topic = staged->route->name,
        .partition = staged->partition,
    };
    session->options.host.deliver(session->options.host.owner, &staged->ticket, &report);
}

void kt_session_fail_all(kt_session *session, kt_staging_block *blocks, const kt_error *cause)
{
    for (kt_staging_block *block = blocks; block; block = block->next) {
        for (const kt_staged *staged = kt_block_first(block); staged; staged = staged->next)
            kt_session_fail(session, staged, cause);
    }
    session->options.host.settle(session->options.host.owner);
}
