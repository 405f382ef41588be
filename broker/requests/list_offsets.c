/* ListOffsets: the start, the end, or the first record at or after a time. */
#include "broker/partition/access.h"
#include "broker/requests/handlers.h"
#include "protocol/error_code.h"
#include "protocol/messages/data.h"

#include <stdlib.h>
#include <string.h>

enum {
    LATEST = -1,
    EARLIEST = -2,
    MAX_TIMESTAMP = -3
};

#define FIRST_VERSION_WITH_MAX_TIMESTAMP 7

typedef struct {
    const char *topic;
    const kt_list_offsets_request_partition *asked;
    kt_list_offsets_response_partition *answer;
} query;

static int16_t find_offset(kt_partition *partition, int64_t timestamp, uint64_t *expanded,
                           kt_timed_offset *found)
{
    kt_seglog *log = kt_partition_log(partition);
    uint64_t expanded_before = kt_seglog_expanded_bytes(log);
    kt_error err;
    kt_status rc = KT_OK;
    if (timestamp == LATEST)
        found->offset = kt_seglog_end_offset(log);
    else if (timestamp == EARLIEST)
        found->offset = kt_seglog_start_offset(log);
    else if (*expanded > KT_REQUEST_MAX_EXPANDED_BYTES)
        return KT_ERR_REQUEST_TIMED_OUT; /* clients ask again for this partition */
    else if (timestamp == MAX_TIMESTAMP)
        rc = kt_seglog_find_max_time(log, found, &err);
    else
        rc = kt_seglog_find_time(log, timestamp, found, &err);
    *expanded += kt_seglog_expanded_bytes(log) - expanded_before;
    return rc == KT_OK ? KT_ERR_NONE : kt_partition_storage_error(partition, &err);
}

static int16_t answer_query(const kt_request *request, const query *each, uint64_t *expanded)
{
    const kt_list_offsets_request_partition *asked = each->asked;
    int64_t lowest = request->version < FIRST_VERSION_WITH_MAX_TIMESTAMP ? EARLIEST : MAX_TIMESTAMP;
    if (asked->timestamp < lowest)
        return KT_ERR_UNSUPPORTED_VERSION;

    kt_partition *partition;
    kt_timed_offset found = {.offset = -1, .timestamp = -1};
    int16_t code = kt_partition_lookup(request->broker, each->topic, asked->partition_index,
                                       asked->current_leader_epoch, &partition);
    if (code == KT_ERR_NONE)
        code = find_offset(partition, asked->timestamp, expanded, &found);
    if (code == KT_ERR_NONE && found.offset >= 0) {
        each->answer->offset = found.offset;
        each->answer->timestamp = found.timestamp;
        each->answer->leader_epoch = KT_LEADER_EPOCH;
    }
    return code;
}

static int by_partition(const void *left, const void *right)
{
    const query *a = left, *b = right;
    int32_t i = a->asked->partition_index, j = b->asked->partition_index;
    return i != j ? (i > j) - (i < j) : strcmp(a->topic, b->topic);
}

/* As in Kafka, a partition that is named twice is refused. That also bounds a request's work. */
static void answer_all(const kt_request *request, query *queries, size_t count)
{
    uint64_t expanded = 0;
    qsort(queries, count, sizeof *queries, by_partition);
    for (size_t i = 0; i < count; i++) {
        query *each = &queries[i];
        if ((i > 0 && by_partition(each - 1, each) == 0) ||
            (i + 1 < count && by_partition(each, each + 1) == 0))
            each->answer->error_code = KT_ERR_INVALID_REQUEST;
        else
            each->answer->error_code = answer_query(request, each, &expanded);
    }
}

void kt_handle_list_offsets(kt_request *request)
{
    const kt_list_offsets_request *body = request->body;
    kt_list_offsets_response *response = request->response;
    size_t count = 0;
    for (size_t t = 0; t < body->topics.count; t++)
        count += body->topics.items[t].partitions.count;
    query *queries = kt_arena_alloc(request->arena, count, sizeof *queries);
    if (!queries) {
        kt_request_disconnect(request, "out of memory");
        return;
    }

    count = 0;
    kt_items_alloc(request->arena, &response->topics, body->topics.count);
    for (size_t t = 0; t < response->topics.count; t++) {
        const kt_list_offsets_request_topic *asked = &body->topics.items[t];
        kt_list_offsets_response_topic *topic = &response->topics.items[t];
        topic->name = asked->name;
        kt_items_alloc(request->arena, &topic->partitions, asked->partitions.count);
        for (size_t p = 0; p < topic->partitions.count; p++) {
            topic->partitions.items[p].partition_index = asked->partitions.items[p].partition_index;
            queries[count++] = (query){.topic = asked->name,
                                       .asked = &asked->partitions.items[p],
                                       .answer = &topic->partitions.items[p]};
        }
    }
    answer_all(request, queries, count);
    kt_request_reply(request);
}
