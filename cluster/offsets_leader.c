/*
 * librdkafka 2.0 shapes this file in two ways. One partition's error fails a whole request without
 * naming it, so a failed request is halved until the culprit stands alone. And its ListOffsets is
 * too old to ask for the highest timestamp, so that is found by bisecting time.
 */
#include "cluster/offsets_leader.h"

#include "base/clock.h"
#include "cluster/diagnose.h"

#include <limits.h>

void kt_offset_lookup_fail(kt_offset_lookup *lookup, kt_status status, const char *reason)
{
    lookup->query->status = status;
    lookup->query->reason = reason;
    lookup->query->offset = -1;
    lookup->done = true;
}

static void take_answer(kt_offset_lookup *lookup, int64_t offset)
{
    kt_offset_query *query = lookup->query;
    if (offset >= 0)
        query->offset = offset;
    if (query->time != KT_TIME_MAX_TIMESTAMP) {
        lookup->done = true;
        if (offset < 0 && query->time < 0)
            kt_offset_lookup_fail(lookup, KT_EBROKER, "its leader gave no offset");
        return;
    }
    if (offset >= 0)
        lookup->low = lookup->time;
    else
        lookup->high = lookup->time - 1;
    lookup->done = lookup->low >= lookup->high;
    if (!lookup->done)
        lookup->time = lookup->high - (lookup->high - lookup->low) / 2;
}

static rd_kafka_resp_err_t request(const kt_leader_work *work, kt_offset_lookup *lookups,
                                   size_t count)
{
    int timeout_ms = kt_time_left(work->deadline, INT_MAX);
    if (timeout_ms == 0)
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++) {
        const kt_offset_query *query = lookups[i].query;
        rd_kafka_topic_partition_list_add(list, query->topic, query->partition)->offset =
            lookups[i].time;
    }
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(work->handle, list, timeout_ms);
    for (size_t i = 0; !code && i < count; i++)
        code = list->elems[i].err;
    for (size_t i = 0; !code && i < count; i++)
        take_answer(&lookups[i], list->elems[i].offset);
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

bool kt_leader_is_changing(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION ||
           code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
           code == RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE ||
           code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__TRANSPORT;
}

/* False if the lookups are to be tried again with fresh metadata. Recurses log2(count) deep. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool ask(const kt_leader_work *work, kt_offset_lookup *lookups, size_t count)
{
    rd_kafka_resp_err_t code = request(work, lookups, count);
    if (!code)
        return true;
    bool stale = kt_leader_is_changing(code) || code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
    if (stale && !work->last_try)
        return false;

    kt_status status = kt_status_from_rdkafka(code);
    bool silent = code == RD_KAFKA_RESP_ERR__TIMED_OUT || status == KT_EUNREACHABLE;
    if (count > 1 && !silent)
        return ask(work, lookups, count / 2) && ask(work, lookups + count / 2, count - count / 2);
    for (size_t i = 0; i < count; i++)
        kt_offset_lookup_fail(&lookups[i], status,
                              silent ? "its leader does not answer" : rd_kafka_err2str(code));
    return true;
}

/* Returns how many there are. */
static size_t move_undone_first(kt_offset_lookup *lookups, size_t count)
{
    size_t undone = 0;
    for (size_t i = 0; i < count; i++) {
        if (lookups[i].done)
            continue;
        kt_offset_lookup moved = lookups[i];
        lookups[i] = lookups[undone];
        lookups[undone++] = moved;
    }
    return undone;
}

void kt_leader_work_run(kt_leader_work *work)
{
    /* A broker refuses a request that names a partition twice. */
    for (size_t first = 0, end = 0; first < work->count; first = end) {
        kt_offset_lookup *batch = &work->lookups[first];
        while (end < work->count && work->lookups[end].repeat == batch->repeat)
            end++;
        size_t undone = end - first;
        while (undone > 0 && ask(work, batch, undone))
            undone = move_undone_first(batch, undone);
    }
}
