/*
 * Asking where logs begin and end, and placing cursors within them.
 *
 * kt_offsets_list gives each partition an outcome of its own. A consumer needs every answer, so
 * this waits for leaders until its timeout, and fails as a whole with the client's diagnosis.
 */
#include "cluster/consumer_state.h"

#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "base/error.h"
#include "cluster/diagnose.h"
#include "cluster/offsets_leader.h"

typedef rd_kafka_topic_partition_list_t partition_list;

enum {
    RETRY_PAUSE_MS = 50,
    SLICE_PARTITIONS = 256,
};

/* librdkafka searches the whole list for each of its partitions, so it is given slices. */
static rd_kafka_resp_err_t ask_in_slices(kt_consumer *consumer, const partition_list *list,
                                         int timeout_ms)
{
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int at = 0; !code && at < list->cnt; at += SLICE_PARTITIONS) {
        int count = list->cnt - at < SLICE_PARTITIONS ? list->cnt - at : SLICE_PARTITIONS;
        partition_list slice = {.cnt = count, .size = count, .elems = list->elems + at};
        code = rd_kafka_offsets_for_times(consumer->handle, &slice, timeout_ms);
    }
    return code;
}

static rd_kafka_resp_err_t ask_once(kt_consumer *consumer, partition_list *list, int64_t which,
                                    int timeout_ms)
{
    for (int i = 0; i < list->cnt; i++) {
        list->elems[i].offset = which;
        list->elems[i].err = RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    rd_kafka_resp_err_t code = ask_in_slices(consumer, list, timeout_ms);
    for (int i = 0; !code && i < list->cnt; i++) {
        code = list->elems[i].err;
        if (!code && which < 0 && list->elems[i].offset < 0)
            code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    return code;
}

/* `which` is a time, or RD_KAFKA_OFFSET_BEGINNING or _END. */
static kt_status ask(kt_consumer *consumer, partition_list *list, int64_t which, int timeout_ms,
                     kt_error *err)
{
    int64_t deadline = kt_deadline(timeout_ms);
    rd_kafka_resp_err_t code = ask_once(consumer, list, which, timeout_ms);
    while (kt_leader_is_changing(code) && kt_time_left(deadline, timeout_ms) > 2 * RETRY_PAUSE_MS) {
        poll(NULL, 0, RETRY_PAUSE_MS);
        code = ask_once(consumer, list, which, kt_time_left(deadline, timeout_ms));
    }
    if (!code)
        return KT_OK;
    int blamed = 0;
    while (blamed < list->cnt - 1 && !list->elems[blamed].err && list->elems[blamed].offset >= 0)
        blamed++;
    return kt_wrap(err, kt_client_fail(consumer->client, code, err),
                   "cannot get the offsets of topic '%s'", list->elems[blamed].topic);
}

/* Fills in the first offset of each of `firsts`, and makes a copy with the ends. */
static kt_status ask_ranges(kt_consumer *consumer, partition_list *firsts, partition_list **ends,
                            int timeout_ms, kt_error *err)
{
    *ends = rd_kafka_topic_partition_list_copy(firsts);
    kt_status rc = ask(consumer, firsts, RD_KAFKA_OFFSET_BEGINNING, timeout_ms, err);
    return rc == KT_OK ? ask(consumer, *ends, RD_KAFKA_OFFSET_END, timeout_ms, err) : rc;
}

/* Makes a copy of `ends` with the offsets of the position's time, if it has one. */
static kt_status ask_time(kt_consumer *consumer, kt_position position, const partition_list *ends,
                          partition_list **found, kt_error *err)
{
    *found = rd_kafka_topic_partition_list_copy(ends);
    if (position.kind != KT_AT_TIME)
        return KT_OK;
    /* Asked after the ends, so that "no such record" holds for everything before them. */
    kt_status rc = ask(consumer, *found, position.time_ms, KT_REACH_TIMEOUT_MS, err);
    for (int i = 0; i < ends->cnt; i++) {
        int64_t *offset = &(*found)->elems[i].offset;
        if (*offset < 0 || *offset > ends->elems[i].offset)
            *offset = ends->elems[i].offset;
    }
    return rc;
}

/* What the cluster has said of one partition. */
typedef struct {
    int64_t first;
    int64_t end;
    int64_t at_start_time;
    int64_t at_stop_time;
} landmarks;

static int64_t offset_at(kt_position position, const landmarks *log, int64_t at_time,
                         int64_t fallback)
{
    switch (position.kind) {
    case KT_AT_EARLIEST:
        return log->first;
    case KT_AT_LATEST:
        return log->end;
    case KT_AT_TIME:
        return at_time;
    case KT_AT_OFFSET:
        return position.offset;
    default:
        return fallback;
    }
}

static int64_t reset_offset(const kt_consumer *consumer, int64_t first, int64_t end)
{
    kt_offset_reset reset = consumer->settings->consumer.auto_offset_reset;
    if (reset == KT_RESET_NONE)
        return KT_NO_OFFSET;
    return reset == KT_RESET_EARLIEST ? first : end;
}

static kt_status place(const kt_consumer *consumer, kt_cursor *cursor, const landmarks *log,
                       kt_error *err)
{
    const kt_consumer_options *options = &consumer->options;
    cursor->start = offset_at(options->start, log, log->at_start_time,
                              reset_offset(consumer, log->first, log->end));
    cursor->stop = offset_at(options->stop, log, log->at_stop_time, KT_NO_STOP);
    if (options->start.kind == KT_AT_TAIL) {
        cursor->start = cursor->stop < log->end ? cursor->stop : log->end;
        kt_tail_begin(cursor, options->start.records, log->first);
    }
    if (cursor->start == KT_NO_OFFSET && !consumer->grouped)
        return kt_fail(err, KT_ECONFIG,
                       "auto.offset.reset=none needs a group or an offset to start from");
    /* Under read_committed `end` may be held back by an open transaction. */
    if (cursor->start > log->end && !consumer->settings->consumer.read_committed)
        return kt_fail(err, KT_ENOTFOUND,
                       "%s-%" PRId32 " has no offset %" PRId64 ": it starts at %" PRId64
                       " and its next record will be %" PRId64,
                       cursor->name, cursor->id, cursor->start, log->first, log->end);
    return KT_OK;
}

kt_status kt_offsets_resolve(kt_consumer *consumer, partition_list *partitions, kt_error *err)
{
    const kt_consumer_options *options = &consumer->options;
    partition_list *ends, *starts = NULL, *stops = NULL;
    kt_status rc = ask_ranges(consumer, partitions, &ends, KT_REACH_TIMEOUT_MS, err);
    if (rc == KT_OK)
        rc = ask_time(consumer, options->start, ends, &starts, err);
    if (rc == KT_OK)
        rc = ask_time(consumer, options->stop, ends, &stops, err);
    for (int i = 0; rc == KT_OK && i < partitions->cnt; i++) {
        const rd_kafka_topic_partition_t *first = &partitions->elems[i];
        landmarks log = {first->offset, ends->elems[i].offset, starts->elems[i].offset,
                         stops->elems[i].offset};
        rc = place(consumer, kt_cursor_find(consumer, first->topic, first->partition), &log, err);
    }
    rd_kafka_topic_partition_list_destroy(ends);
    if (starts)
        rd_kafka_topic_partition_list_destroy(starts);
    if (stops)
        rd_kafka_topic_partition_list_destroy(stops);
    return rc == KT_OK && options->start.kind == KT_AT_TAIL ? kt_tail_find(consumer, err) : rc;
}

static void skip_deleted(kt_consumer *consumer, kt_cursor *cursor, int64_t first)
{
    int64_t until = first < cursor->stop ? first : cursor->stop;
    kt_log(&consumer->settings->logger, KT_LOG_WARNING,
           "%s-%" PRId32 ": skipped offsets %" PRId64 " to %" PRId64
           ", which were deleted before they could be read; see the topic's retention.ms and "
           "retention.bytes",
           cursor->name, cursor->id, cursor->position, until - 1);
    consumer->skipped += until - cursor->position;
    cursor->position = until;
}

static kt_status step_back(kt_consumer *consumer, kt_cursor *cursor, int64_t first, int64_t end,
                           kt_error *err)
{
    kt_error cause;
    kt_fail(&cause, KT_ENOTFOUND,
            "%s-%" PRId32 ": offset %" PRId64 " is past the end of the log (%" PRId64
            "); was the topic recreated or truncated?",
            cursor->name, cursor->id, cursor->position, end);
    int64_t offset = reset_offset(consumer, first, end);
    if (offset == KT_NO_OFFSET)
        return kt_fail(err, cause.code, "%s", cause.message);
    kt_log(&consumer->settings->logger, KT_LOG_WARNING, "%s Going on from offset %" PRId64,
           cause.message, offset);
    kt_cursor_jump(cursor, offset);
    return KT_OK;
}

kt_status kt_offsets_recover(kt_consumer *consumer, kt_cursor *cursor, kt_error *err)
{
    partition_list *firsts = kt_cursor_list(cursor);
    partition_list *ends;
    kt_status rc =
        ask_ranges(consumer, firsts, &ends, (int)consumer->settings->default_api_timeout_ms, err);
    int64_t first = firsts->elems[0].offset;
    int64_t end = ends->elems[0].offset;
    rd_kafka_topic_partition_list_destroy(firsts);
    rd_kafka_topic_partition_list_destroy(ends);

    if (rc == KT_OK && cursor->position > end)
        return step_back(consumer, cursor, first, end, err);
    if (rc == KT_OK && cursor->position < first && cursor->position < cursor->stop)
        skip_deleted(consumer, cursor, first);
    return rc;
}
