/*
 * From librdkafka's queue to batches. Events are taken one by one: its batch call loses records
 * around rebalances, pauses and seeks in some of the versions that we support.
 */
#include "cluster/consumer_state.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "cluster/diagnose.h"

/* A batch is out of librdkafka's queue, and so comes on top of that queue's limits. */
enum {
    BATCH_BYTES = 1024 * 1024
};

static void advance(kt_cursor *cursor, int64_t offset)
{
    if (offset > cursor->stop)
        offset = cursor->stop;
    if (offset > cursor->position)
        cursor->position = offset;
}

static kt_status restart(kt_consumer *consumer, kt_cursor *cursor, kt_error *err)
{
    kt_status rc = kt_offsets_recover(consumer, cursor, err);
    if (rc != KT_OK || cursor->position >= cursor->stop)
        return rc;
    return consumer->grouped ? kt_group_restart(consumer, cursor, err)
                             : kt_fetch_start(consumer, cursor, err);
}

/* librdkafka gets over these by itself, and no record is missed. */
static bool is_transient(const kt_consumer *consumer, rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
        return true;
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART: /* it may come back, but not with our stop */
        return consumer->options.stop.kind == KT_AT_DEFAULT;
    default:
        return false;
    }
}

static kt_status report(kt_consumer *consumer, rd_kafka_event_t *event, const kt_cursor *cursor,
                        kt_error *err)
{
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    kt_status rc = kt_status_from_rdkafka(code);
    kt_error cause;
    kt_fail(&cause, rc, "%s", rd_kafka_event_error_string(event));
    if (cursor)
        kt_wrap(&cause, rc, "%s-%" PRId32 " at offset %" PRId64, cursor->name, cursor->id,
                cursor->position);
    else if (consumer->grouped)
        kt_wrap(&cause, rc, "group '%s'", consumer->settings->consumer.group_id);
    if (code == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL)
        return kt_fail(err, rc,
                       "%s; use the same partition.assignment.strategy (--assignor) as the group's "
                       "other members",
                       cause.message);
    if (!is_transient(consumer, code))
        return kt_fail(err, rc, "%s", cause.message);
    kt_log(&consumer->settings->logger, KT_LOG_WARNING, "%s", cause.message);
    return KT_OK;
}

static kt_status handle_error(kt_consumer *consumer, rd_kafka_event_t *event, kt_error *err)
{
    kt_cursor *cursor = NULL;
    int64_t offset = KT_NO_OFFSET;
    rd_kafka_topic_partition_t *where = rd_kafka_event_topic_partition(event);
    if (where) {
        cursor = kt_cursor_find(consumer, where->topic, where->partition);
        offset = where->offset;
        rd_kafka_topic_partition_destroy(where);
    }
    bool held = cursor && cursor->held;
    switch (rd_kafka_event_error(event)) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF: /* the only sign of a log that ends in a gap */
        if (held && !consumer->held_back)
            advance(cursor, offset);
        return KT_OK;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        return held ? restart(consumer, cursor, err) : KT_OK;
    case RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED: /* kt_group_warn_of_stall has said so */
        return KT_OK;
    default:
        return report(consumer, event, cursor, err);
    }
}

static kt_status handle_pending(kt_consumer *consumer, kt_error *err)
{
    rd_kafka_event_t *event = consumer->pending;
    consumer->pending = NULL;
    kt_status rc = KT_OK;
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE)
        rc = kt_group_rebalance(consumer, event, err);
    else if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR)
        rc = handle_error(consumer, event, err);
    rd_kafka_event_destroy(event);
    return rc;
}

/* Records come in long runs from one partition. */
static kt_cursor *cursor_for(const kt_consumer *consumer, const rd_kafka_message_t *message)
{
    kt_cursor *last = consumer->count ? consumer->origins[consumer->count - 1].cursor : NULL;
    if (last && last->topic == message->rkt && last->id == message->partition)
        return last;
    return kt_cursor_find(consumer, rd_kafka_topic_name(message->rkt), message->partition);
}

static kt_consumed to_record(const kt_cursor *cursor, const rd_kafka_message_t *message)
{
    rd_kafka_timestamp_type_t type;
    kt_consumed record = {
        .topic = cursor->name,
        .key = {message->key, message->key_len},
        .value = {message->payload, message->len},
        .offset = message->offset,
        .timestamp_ms = rd_kafka_message_timestamp(message, &type),
        .partition = message->partition,
        .reading = cursor->reading,
        .message = message,
    };
    if (type == RD_KAFKA_TIMESTAMP_CREATE_TIME)
        record.timestamp_type = KT_TIME_CREATE;
    else if (type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME)
        record.timestamp_type = KT_TIME_LOG_APPEND;
    return record;
}

static bool in_window(const kt_time_window *window, const rd_kafka_message_t *message)
{
    if (!window->applies)
        return true;
    int64_t time_ms = rd_kafka_message_timestamp(message, NULL);
    return time_ms >= window->from_ms && (time_ms < window->to_ms || window->to_ms == INT64_MAX);
}

/* Adds the event's record to the batch, or drops it if it is not wanted. */
static void admit(kt_consumer *consumer, rd_kafka_event_t *event, kt_fetch_credit *taken)
{
    const rd_kafka_message_t *message = rd_kafka_event_message_next(event);
    kt_cursor *cursor = cursor_for(consumer, message);
    taken->records++;
    taken->bytes += message->len + message->key_len;
    if (!cursor || !cursor->held || consumer->held_back) {
        rd_kafka_event_destroy(event);
    } else if (message->offset >= cursor->stop) {
        kt_fetch_set_paused(consumer, cursor, true);
        consumer->has_dropped = true;
        rd_kafka_event_destroy(event);
    } else if (!in_window(&consumer->options.window, message)) {
        cursor->dropped_until = message->offset + 1;
        consumer->out_of_window++;
        consumer->has_dropped = true;
        rd_kafka_event_destroy(event);
    } else {
        consumer->origins[consumer->count].event = event;
        consumer->origins[consumer->count].cursor = cursor;
        consumer->records[consumer->count++] = to_record(cursor, message);
    }
}

static void fill_batch(kt_consumer *consumer, size_t most, int timeout_ms)
{
    kt_fetch_credit taken = {0};
    bool drained = false;
    while (taken.records < most && taken.bytes < BATCH_BYTES && !consumer->pending && !drained) {
        rd_kafka_event_t *event =
            rd_kafka_queue_poll(consumer->queue, taken.records ? 0 : timeout_ms);
        if (!event)
            drained = true;
        else if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_FETCH)
            admit(consumer, event, &taken);
        else
            consumer->pending = event;
    }
    kt_fetch_resume(consumer, taken, drained);
}

void kt_batch_release(kt_consumer *consumer)
{
    for (size_t i = 0; i < consumer->count; i++)
        rd_kafka_event_destroy(consumer->origins[i].event);
    consumer->count = 0;
    consumer->out_of_window = 0;
    consumer->acknowledged = 0;
}

/*
 * With nothing outstanding, positions may pass what was dropped. A record past the stop shows that
 * there is none between the last batch and the stop.
 */
static void pass_dropped(kt_consumer *consumer)
{
    /* Each partition's end is an event, and a walk for each would be quadratic. */
    if (consumer->pending && !consumer->has_dropped)
        return;
    consumer->has_dropped = false;
    kt_cursor *cursor;
    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));)
        if (cursor->held)
            advance(cursor, cursor->paused ? cursor->stop : cursor->dropped_until);
}

kt_status kt_consumer_poll(kt_consumer *consumer, size_t most, int timeout_ms,
                           kt_consumed_batch *batch, kt_error *err)
{
    *batch = (kt_consumed_batch){.records = consumer->records};
    if (consumer->acknowledged < consumer->count)
        return kt_fail(err, KT_ESTATE, "the last batch has not been acknowledged");
    kt_batch_release(consumer);
    rd_kafka_poll(consumer->handle, 0);
    if (consumer->grouped) {
        kt_group_warn_of_stall(consumer);
        kt_group_commit_if_due(consumer);
    }

    if (!consumer->pending)
        fill_batch(consumer, most < KT_CONSUMER_MAX_BATCH ? most : KT_CONSUMER_MAX_BATCH,
                   timeout_ms);
    consumer->polled_at = kt_now_ms();
    batch->count = consumer->count;
    batch->out_of_window = consumer->out_of_window;
    if (batch->count > 0)
        return KT_OK;
    pass_dropped(consumer);
    return handle_pending(consumer, err);
}

void kt_consumer_acknowledge(kt_consumer *consumer, size_t count)
{
    for (size_t i = consumer->acknowledged; i < count && i < consumer->count; i++) {
        kt_cursor_acknowledge(consumer, consumer->origins[i].cursor, consumer->records[i].offset);
        consumer->acknowledged++;
    }
}

kt_status kt_consumed_header(const kt_consumed *record, size_t index, kt_header *header,
                             kt_error *err)
{
    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t code = rd_kafka_message_headers(record->message, &headers);
    if (!code)
        code = rd_kafka_header_get_all(headers, index, &header->name, &header->value.data,
                                       &header->value.len);
    if (code == RD_KAFKA_RESP_ERR__NOENT)
        return KT_ENOTFOUND;
    return code ? kt_fail(err, KT_ECORRUPT, "%s", rd_kafka_err2str(code)) : KT_OK;
}
