/* --offsets, in the layout of kafka-get-offsets.sh. */
#include "cluster/offsets.h"
#include "base/error.h"
#include "tools/common/command.h"
#include "tools/common/json.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/topics/actions.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    kt_offset_query *items;
    size_t count;
    size_t capacity;
} query_list;

static kt_status add_partitions(query_list *queries, const kt_topics_request *request,
                                const kt_topic_info *topic, kt_error *err)
{
    for (int32_t partition = 0; partition < topic->partition_count; partition++) {
        bool matches;
        kt_status rc = kt_partition_filter_match(&request->partition_filter, topic->name, partition,
                                                 &matches, err);
        if (rc != KT_OK)
            return rc;
        if (!matches)
            continue;
        if (!kt_array_reserve(&queries->items, &queries->capacity, queries->count + 1,
                              sizeof *queries->items))
            return kt_fail_nomem(err);
        queries->items[queries->count++] =
            (kt_offset_query){.topic = topic->name, .partition = partition, .time = request->time};
    }
    return KT_OK;
}

/* Kafka's order, in which partition 10 comes before 2. */
static int by_label(const void *left, const void *right)
{
    const kt_offset_query *a = left, *b = right;
    char first[288], second[288];
    (void)snprintf(first, sizeof first, "%s-%" PRId32, a->topic, a->partition);
    (void)snprintf(second, sizeof second, "%s-%" PRId32, b->topic, b->partition);
    return strcmp(first, second);
}

static void print_lines(const query_list *queries)
{
    for (size_t i = 0; i < queries->count; i++) {
        const kt_offset_query *query = &queries->items[i];
        if (query->offset >= 0) {
            kt_output_escaped(query->topic);
            kt_output_printf(":%" PRId32 ":%" PRId64 "\n", query->partition, query->offset);
        }
    }
}

static kt_status print_json(const query_list *queries, kt_error *err)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < queries->count; i++) {
        const kt_offset_query *query = &queries->items[i];
        json_t *row = json_pack("{s:o, s:i, s:o, s:s?}", "topic", kt_json_text(query->topic),
                                "partition", query->partition, "offset",
                                query->offset >= 0 ? json_integer(query->offset) : json_null(),
                                "error", query->reason);
        if (json_array_append_new(rows, row) != 0) {
            json_decref(rows);
            return kt_fail_nomem(err);
        }
    }
    return kt_json_print(rows, err);
}

static int answer(kt_topics_session *session, const kt_topics_request *request, query_list *queries)
{
    kt_error err;
    if (queries->count > 0)
        qsort(queries->items, queries->count, sizeof *queries->items, by_label);
    if (kt_offsets_list(session->client, queries->items, queries->count, session->timeout_ms,
                        &err) != KT_OK)
        return kt_failure(&err);
    if (!request->json)
        print_lines(queries);
    else if (print_json(queries, &err) != KT_OK)
        return kt_failure(&err);

    int status = KT_EXIT_OK;
    for (size_t i = 0; i < queries->count; i++) {
        const kt_offset_query *query = &queries->items[i];
        if (query->status != KT_OK) {
            kt_say_error("no offset for %s-%" PRId32 ": %s", query->topic, query->partition,
                         query->reason);
            status = KT_EXIT_FAILURE;
        }
    }
    return status;
}

int kt_topics_offsets(kt_topics_session *session, const kt_topics_request *request,
                      const kt_topic_selection *topics)
{
    query_list queries = {0};
    kt_error err;
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < topics->count; i++)
        rc = add_partitions(&queries, request,
                            kt_topology_topic(&session->topology, topics->names[i]), &err);
    if (rc == KT_OK && queries.count == 0 && !request->if_exists)
        rc = kt_fail(&err, KT_ENOTFOUND, "no partition matches");
    int status = rc == KT_OK ? answer(session, request, &queries) : kt_failure(&err);
    free(queries.items);
    return status;
}
