/* Membership of a group: taking partitions, committing them, and giving them up. */
#include "cluster/consumer_state.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "cluster/diagnose.h"

typedef rd_kafka_topic_partition_list_t partition_list;

enum {
    COMMIT_TIMEOUT_MS = 5000,
    LEAVE_TIMEOUT_MS = 2000,
    LEAVE_POLL_MS = 5
};

static kt_status group_fail(kt_consumer *consumer, rd_kafka_resp_err_t code, const char *action,
                            kt_error *err)
{
    if (!code)
        return KT_OK;
    return kt_wrap(err, kt_client_fail(consumer->client, code, err), "group '%s': cannot %s",
                   consumer->settings->consumer.group_id, action);
}

static bool cooperative(const kt_consumer *consumer)
{
    const char *protocol = rd_kafka_rebalance_protocol(consumer->handle);
    return protocol && strcmp(protocol, "COOPERATIVE") == 0;
}

static rd_kafka_resp_err_t code_of(rd_kafka_error_t *error)
{
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    rd_kafka_error_destroy(error);
    return code;
}

static rd_kafka_resp_err_t assign(kt_consumer *consumer, const partition_list *list)
{
    return cooperative(consumer) ? code_of(rd_kafka_incremental_assign(consumer->handle, list))
                                 : rd_kafka_assign(consumer->handle, list);
}

static rd_kafka_resp_err_t unassign(kt_consumer *consumer, const partition_list *list)
{
    return cooperative(consumer) ? code_of(rd_kafka_incremental_unassign(consumer->handle, list))
                                 : rd_kafka_assign(consumer->handle, NULL);
}

kt_status kt_group_subscribe(kt_consumer *consumer, kt_error *err)
{
    partition_list *topics = rd_kafka_topic_partition_list_new((int)consumer->topic_count);
    for (size_t i = 0; i < consumer->topic_count; i++)
        rd_kafka_topic_partition_list_add(topics, rd_kafka_topic_name(consumer->topics[i].handle),
                                          RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(consumer->handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return group_fail(consumer, code, "subscribe", err);
}

partition_list *kt_group_positions(const kt_consumer *consumer)
{
    partition_list *list = rd_kafka_topic_partition_list_new(0);
    const kt_cursor *cursor;
    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));)
        if (cursor->held)
            rd_kafka_topic_partition_list_add(list, cursor->name, cursor->id)->offset =
                cursor->position;
    return list;
}

static partition_list *uncommitted(const kt_consumer *consumer)
{
    partition_list *list = rd_kafka_topic_partition_list_new(0);
    const kt_cursor *cursor;
    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));)
        if (cursor->held && kt_cursor_committable(cursor) != cursor->committed)
            rd_kafka_topic_partition_list_add(list, cursor->name, cursor->id)->offset =
                kt_cursor_committable(cursor);
    return list;
}

/* librdkafka's own synchronous commit has no time limit. */
static rd_kafka_resp_err_t commit_and_wait(kt_consumer *consumer, const partition_list *positions)
{
    rd_kafka_queue_t *replies = rd_kafka_queue_new(consumer->handle);
    rd_kafka_resp_err_t code =
        rd_kafka_commit_queue(consumer->handle, positions, replies, NULL, NULL);
    rd_kafka_event_t *reply = code ? NULL : rd_kafka_queue_poll(replies, COMMIT_TIMEOUT_MS);
    if (reply) {
        code = rd_kafka_event_error(reply);
        const partition_list *results = rd_kafka_event_topic_partition_list(reply);
        for (int i = 0; !code && results && i < results->cnt; i++)
            code = results->elems[i].err;
        rd_kafka_event_destroy(reply);
    } else if (!code) {
        code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
    rd_kafka_queue_destroy(replies);
    return code;
}

kt_status kt_group_commit(kt_consumer *consumer, kt_error *err)
{
    if (!consumer->settings->consumer.enable_auto_commit)
        return KT_OK;
    partition_list *positions = uncommitted(consumer);
    rd_kafka_resp_err_t code =
        positions->cnt ? commit_and_wait(consumer, positions) : RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int i = 0; !code && i < positions->cnt; i++) {
        const rd_kafka_topic_partition_t *done = &positions->elems[i];
        kt_cursor_find(consumer, done->topic, done->partition)->committed = done->offset;
    }
    rd_kafka_topic_partition_list_destroy(positions);
    consumer->next_commit = kt_deadline(consumer->settings->consumer.auto_commit_interval_ms);
    return group_fail(consumer, code, "commit, so some records may be read again", err);
}

static void commit_or_warn(kt_consumer *consumer)
{
    kt_error err;
    if (kt_group_commit(consumer, &err) != KT_OK)
        kt_log(&consumer->settings->logger, KT_LOG_WARNING, "%s", err.message);
}

void kt_group_warn_of_stall(const kt_consumer *consumer)
{
    const kt_consumer_settings *settings = &consumer->settings->consumer;
    if (consumer->polled_at && kt_now_ms() - consumer->polled_at > settings->max_poll_interval_ms)
        kt_log(&consumer->settings->logger, KT_LOG_WARNING,
               "records were not taken for over max.poll.interval.ms (%" PRId64
               "), which costs a member its place in group '%s'; raise that for so slow a reader",
               settings->max_poll_interval_ms, settings->group_id);
}

void kt_group_commit_if_due(kt_consumer *consumer)
{
    if (kt_now_ms() >= consumer->next_commit && !rd_kafka_assignment_lost(consumer->handle))
        commit_or_warn(consumer);
}

/* `item` holds the group's commit, and gets the offset to fetch from. */
static kt_status take(kt_consumer *consumer, rd_kafka_topic_partition_t *item, kt_error *err)
{
    kt_cursor *cursor;
    kt_status rc = group_fail(consumer, item->err, "read its offsets", err);
    if (rc != KT_OK ||
        (rc = kt_cursor_obtain(consumer, item->topic, item->partition, &cursor, err)) != KT_OK)
        return rc;

    /* If it was ours before and nobody has committed since, our position is the better one. */
    int64_t committed = item->offset < 0 ? KT_NO_OFFSET : item->offset;
    if (cursor->position == KT_NO_OFFSET || committed != cursor->committed)
        kt_cursor_jump(cursor, committed == KT_NO_OFFSET ? cursor->start : committed);
    cursor->committed = committed;
    if (cursor->position == KT_NO_OFFSET)
        return kt_fail(err, KT_ENOTFOUND,
                       "group '%s' has no offset for %s-%" PRId32 ", and auto.offset.reset is none",
                       consumer->settings->consumer.group_id, cursor->name, cursor->id);
    /* A commit from a recreated topic must not pass for having reached the stop. */
    if (cursor->position > cursor->stop &&
        (rc = kt_offsets_recover(consumer, cursor, err)) != KT_OK)
        return rc;
    item->offset = cursor->position;
    cursor->held = true;
    return KT_OK;
}

static kt_status take_all(kt_consumer *consumer, partition_list *list, kt_error *err)
{
    int timeout_ms = (int)consumer->settings->default_api_timeout_ms;
    kt_status rc = KT_OK;
    if (list->cnt > 0)
        rc = group_fail(consumer, rd_kafka_committed(consumer->handle, list, timeout_ms),
                        "read its offsets", err);
    for (int i = 0; rc == KT_OK && i < list->cnt; i++)
        rc = take(consumer, &list->elems[i], err);
    /* librdkafka waits for an answer even if we are failing. */
    rd_kafka_resp_err_t code = assign(consumer, list);
    if (rc != KT_OK || (rc = group_fail(consumer, code, "take its partitions", err)) != KT_OK)
        return rc;
    consumer->assigned = true;
    if (consumer->held_back)
        rd_kafka_pause_partitions(consumer->handle, list);
    /* Until the start is committed, a successor would begin at a later end, and miss records. */
    commit_or_warn(consumer);
    return KT_OK;
}

static kt_status give_up(kt_consumer *consumer, partition_list *list, kt_error *err)
{
    bool lost = rd_kafka_assignment_lost(consumer->handle);
    if (!lost && consumer->options.deferred.on_revoking)
        consumer->options.deferred.on_revoking(consumer->options.deferred.context);
    if (lost)
        kt_log(&consumer->settings->logger, KT_LOG_WARNING,
               "group '%s' took its partitions back; rejoining. Another member may repeat records "
               "since the last commit",
               consumer->settings->consumer.group_id);
    else
        commit_or_warn(consumer);
    for (int i = 0; i < list->cnt; i++) {
        kt_cursor *cursor =
            kt_cursor_find(consumer, list->elems[i].topic, list->elems[i].partition);
        if (cursor) {
            kt_fetch_set_paused(consumer, cursor, false);
            cursor->held = false;
        }
    }
    if (consumer->held_back) /* a pause would outlast the assignment */
        rd_kafka_resume_partitions(consumer->handle, list);
    consumer->assigned = !lost && cooperative(consumer);
    return group_fail(consumer, unassign(consumer, list), "release its partitions", err);
}

static bool is_assignment(rd_kafka_event_t *event)
{
    return rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
}

kt_status kt_group_rebalance(kt_consumer *consumer, rd_kafka_event_t *event, kt_error *err)
{
    partition_list *list = rd_kafka_event_topic_partition_list(event);
    return is_assignment(event) ? take_all(consumer, list, err) : give_up(consumer, list, err);
}

/* A partition that has stopped on a bad offset cannot seek; it has to be assigned again. */
kt_status kt_group_restart(kt_consumer *consumer, kt_cursor *cursor, kt_error *err)
{
    bool alone = cooperative(consumer);
    partition_list *list = alone ? kt_cursor_list(cursor) : kt_group_positions(consumer);
    rd_kafka_resp_err_t code = alone ? unassign(consumer, list) : RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!code)
        code = assign(consumer, list);
    rd_kafka_topic_partition_list_destroy(list);
    return group_fail(consumer, code, "move to a valid offset", err);
}

static void answer_while_leaving(kt_consumer *consumer, rd_kafka_event_t *event)
{
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE) {
        const partition_list *list = rd_kafka_event_topic_partition_list(event);
        if (is_assignment(event))
            assign(consumer, list);
        else
            unassign(consumer, list);
    }
    rd_kafka_event_destroy(event);
}

bool kt_group_leave(kt_consumer *consumer)
{
    answer_while_leaving(consumer, consumer->pending);
    consumer->pending = NULL;
    rd_kafka_queue_t *events = rd_kafka_queue_new(consumer->handle);
    if (!code_of(rd_kafka_consumer_close_queue(consumer->handle, events))) {
        int64_t deadline = kt_deadline(LEAVE_TIMEOUT_MS);
        while (!rd_kafka_consumer_closed(consumer->handle) && kt_now_ms() < deadline)
            answer_while_leaving(consumer, rd_kafka_queue_poll(events, LEAVE_POLL_MS));
    }
    rd_kafka_queue_destroy(events);
    return rd_kafka_consumer_closed(consumer->handle);
}
