/*
 * Finding where the last N records of each partition begin.
 *
 * That is not N offsets from the end: compaction, transaction markers and aborted records leave
 * offsets that hold nothing. So the records are counted, in ever wider stretches going backwards,
 * for all partitions at once. A stretch with more than are missing is read once more, to find the
 * offset that parts them. Nothing is kept but counts.
 */
#include "cluster/consumer_state.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"

enum {
    POLL_MS = 100,
    GROWTH = 8, /* each stretch costs a round trip */
};

void kt_tail_begin(kt_cursor *cursor, int64_t records, int64_t first)
{
    cursor->tail = (kt_tail_search){.first = first, .missing = records, .width = records};
}

/* The cursor's start has been counted back to; this picks the stretch before it. */
static void choose_stretch(kt_cursor *cursor)
{
    kt_tail_search *tail = &cursor->tail;
    int64_t left = cursor->start - tail->first;
    if (left <= tail->missing) {
        cursor->start = tail->first;
        tail->missing = 0;
    }
    tail->until = cursor->start;
    tail->from = cursor->start - (tail->width < left ? tail->width : left);
}

static void count_record(kt_cursor *cursor, int64_t offset)
{
    kt_tail_search *tail = &cursor->tail;
    if (++tail->seen == tail->surplus)
        tail->from = offset + 1;
}

static void conclude_stretch(kt_cursor *cursor)
{
    kt_tail_search *tail = &cursor->tail;
    if (tail->surplus > 0 || tail->seen == tail->missing) {
        cursor->start = tail->from;
        tail->missing = 0;
    } else if (tail->seen > tail->missing) {
        tail->surplus = tail->seen - tail->missing;
    } else {
        cursor->start = tail->from;
        tail->missing -= tail->seen;
        tail->width = tail->width < INT64_MAX / GROWTH ? tail->width * GROWTH : INT64_MAX;
        choose_stretch(cursor);
    }
}

static const kt_cursor *first_unfinished(const kt_consumer *consumer)
{
    const kt_cursor *cursor;
    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));)
        if (cursor->held && cursor->position < cursor->stop)
            break;
    return cursor;
}

static kt_status count_fetched(kt_consumer *consumer, kt_error *err)
{
    int64_t patience = kt_consumer_patience_ms(consumer);
    int64_t deadline = kt_deadline(patience);
    for (const kt_cursor *waiting; (waiting = first_unfinished(consumer));) {
        if (kt_now_ms() > deadline)
            return kt_fail(err, KT_ETIMEOUT,
                           "%s-%" PRId32 " sent nothing for %" PRId64
                           " ms (default.api.timeout.ms)",
                           waiting->name, waiting->id, patience);
        kt_consumed_batch batch;
        kt_status rc = kt_consumer_poll(consumer, SIZE_MAX, POLL_MS, &batch, err);
        if (rc != KT_OK)
            return rc;
        for (size_t i = 0; i < batch.count; i++)
            count_record(consumer->origins[i].cursor, batch.records[i].offset);
        kt_consumer_acknowledge(consumer, batch.count);
        if (batch.count > 0 || batch.out_of_window > 0)
            deadline = kt_deadline(patience);
    }
    return KT_OK;
}

/* Reads one stretch of every partition that still misses records. */
static kt_status count_stretches(kt_consumer *consumer, bool *any, kt_error *err)
{
    kt_status rc = KT_OK;
    kt_cursor *cursor;
    *any = false;
    for (kt_cursor_walk walk = {0}; rc == KT_OK && (cursor = kt_cursor_next(consumer, &walk));) {
        if (cursor->tail.missing == 0)
            continue;
        *any = true;
        cursor->tail.seen = 0;
        cursor->position = cursor->tail.from;
        cursor->stop = cursor->tail.until;
        rc = kt_fetch_start(consumer, cursor, err);
    }
    if (rc == KT_OK)
        rc = count_fetched(consumer, err);
    kt_batch_release(consumer);
    kt_fetch_stop_all(consumer);
    /* librdkafka drops the events of a stopped fetch, except for the one that we hold. */
    rd_kafka_event_destroy(consumer->pending);
    consumer->pending = NULL;

    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));) {
        kt_fetch_set_paused(consumer, cursor, false);
        if (cursor->tail.missing > 0)
            conclude_stretch(cursor);
    }
    return rc;
}

kt_status kt_tail_find(kt_consumer *consumer, kt_error *err)
{
    kt_cursor *cursor;
    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));) {
        cursor->tail.real_stop = cursor->stop;
        if (cursor->tail.missing > 0)
            choose_stretch(cursor);
    }
    kt_status rc = KT_OK;
    for (bool any = true; rc == KT_OK && any;)
        rc = count_stretches(consumer, &any, err);
    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));)
        cursor->stop = cursor->tail.real_stop;
    consumer->skipped = 0; /* whatever matters is found missing again by the reading proper */
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "cannot count the last records");
}
