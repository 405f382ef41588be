/* For a member that reads ahead of what is safe: settling records later, and waiting for room. */
#include "cluster/consumer_state.h"

#include "base/error.h"
#include "cluster/diagnose.h"

typedef rd_kafka_topic_partition_list_t partition_list;

void kt_cursor_acknowledge(const kt_consumer *consumer, kt_cursor *cursor, int64_t offset)
{
    if (consumer->options.deferred.applies && cursor->unsettled++ == 0)
        cursor->settled_until = offset;
    cursor->position = offset + 1;
}

int64_t kt_cursor_committable(const kt_cursor *cursor)
{
    return cursor->unsettled ? cursor->settled_until : cursor->position;
}

void kt_cursor_jump(kt_cursor *cursor, int64_t offset)
{
    cursor->position = offset;
    cursor->unsettled = 0;
    cursor->reading++;
}

void kt_consumer_settle(kt_consumer *consumer, kt_consumed_run run)
{
    kt_cursor *cursor = kt_cursor_find(consumer, run.topic, run.partition);
    if (!cursor || cursor->reading != run.reading)
        return;
    cursor->unsettled -= run.count;
    cursor->settled_until = run.offset + (int64_t)run.count;
}

kt_status kt_consumer_commit(kt_consumer *consumer, kt_error *err)
{
    return rd_kafka_assignment_lost(consumer->handle) ? KT_OK : kt_group_commit(consumer, err);
}

void kt_consumer_start_at(kt_consumer *consumer, const char *topic, int32_t partition,
                          int64_t offset)
{
    kt_cursor *cursor = kt_cursor_find(consumer, topic, partition);
    if (cursor)
        cursor->start = offset;
}

static void on_waiting(rd_kafka_t *handle, void *context)
{
    (void)handle;
    const kt_consumer *consumer = context;
    consumer->options.deferred.on_waiting(consumer->options.deferred.context);
}

void kt_deferred_listen(kt_consumer *consumer, bool listening)
{
    if (consumer->options.deferred.on_waiting)
        rd_kafka_queue_cb_event_enable(consumer->queue, listening ? on_waiting : NULL, consumer);
}

bool kt_consumer_has_waiting(const kt_consumer *consumer)
{
    return consumer->pending || rd_kafka_queue_length(consumer->queue) > 0;
}

/* A pause discards what was fetched, and librdkafka's own idea of where to go on may be past it. */
static kt_status go_on(kt_consumer *consumer, partition_list *positions, kt_error *err)
{
    rd_kafka_error_t *error = rd_kafka_seek_partitions(
        consumer->handle, positions, (int)consumer->settings->default_api_timeout_ms);
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    rd_kafka_error_destroy(error);
    /* A partition that is in no state to seek is not being fetched, and will start where told. */
    for (int i = 0; !code && i < positions->cnt; i++)
        if (positions->elems[i].err != RD_KAFKA_RESP_ERR__STATE)
            code = positions->elems[i].err;
    if (!code)
        code = rd_kafka_resume_partitions(consumer->handle, positions);
    if (!code)
        return KT_OK;
    return kt_wrap(err, kt_client_fail(consumer->client, code, err), "cannot go on fetching");
}

kt_status kt_consumer_hold_back(kt_consumer *consumer, bool held_back, kt_error *err)
{
    if (held_back == consumer->held_back)
        return KT_OK;
    consumer->held_back = held_back;
    partition_list *positions = kt_group_positions(consumer);
    kt_status rc = KT_OK;
    if (held_back) /* which only saves traffic, so a failure does not matter */
        rd_kafka_pause_partitions(consumer->handle, positions);
    else if (positions->cnt > 0)
        rc = go_on(consumer, positions, err);
    rd_kafka_topic_partition_list_destroy(positions);
    return rc;
}
