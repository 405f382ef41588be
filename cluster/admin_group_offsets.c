/* Reading, setting and deleting a group's committed offsets. */
#include "base/buffer.h"
#include "base/error.h"
#include "cluster/admin.h"
#include "cluster/admin_groups.h"

#include <stdlib.h>
#include <string.h>

kt_status kt_group_offsets_add(kt_group_offsets *offsets, const char *topic, int32_t partition,
                               int64_t offset, kt_error *err)
{
    if (!kt_array_reserve((void *)&offsets->items, &offsets->capacity, offsets->count + 1,
                          sizeof *offsets->items))
        return kt_fail_nomem(err);
    char *copy = strdup(topic);
    if (!copy)
        return kt_fail_nomem(err);
    offsets->items[offsets->count++] =
        (kt_group_offset){.topic = copy, .partition = partition, .offset = offset};
    return KT_OK;
}

static int compare(const char *topic, int32_t partition, const kt_group_offset *item)
{
    int order = strcmp(topic, item->topic);
    return order ? order : (partition > item->partition) - (partition < item->partition);
}

static int by_partition(const void *a, const void *b)
{
    const kt_group_offset *item = a;
    return compare(item->topic, item->partition, b);
}

void kt_group_offsets_sort(kt_group_offsets *offsets)
{
    if (offsets->count)
        qsort(offsets->items, offsets->count, sizeof *offsets->items, by_partition);
}

typedef struct {
    const char *topic;
    int32_t partition;
} search_key;

static int against_key(const void *key, const void *item)
{
    const search_key *wanted = key;
    return compare(wanted->topic, wanted->partition, item);
}

kt_group_offset *kt_group_offsets_find(const kt_group_offsets *offsets, const char *topic,
                                       int32_t partition)
{
    if (!offsets->count)
        return NULL;
    search_key key = {topic, partition};
    return bsearch(&key, offsets->items, offsets->count, sizeof *offsets->items, against_key);
}

void kt_group_offsets_clear(kt_group_offsets *offsets)
{
    for (size_t i = 0; i < offsets->count; i++)
        free(offsets->items[i].topic);
    free(offsets->items);
    *offsets = (kt_group_offsets){0};
}

typedef struct {
    const char *group;
    rd_kafka_topic_partition_list_t *partitions; /* NULL for all */
} subject;

static void send_fetch(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                       rd_kafka_queue_t *replies, void *arguments)
{
    const subject *about = arguments;
    rd_kafka_ListConsumerGroupOffsets_t *item =
        rd_kafka_ListConsumerGroupOffsets_new(about->group, about->partitions);
    rd_kafka_ListConsumerGroupOffsets(handle, &item, 1, options, replies);
    rd_kafka_ListConsumerGroupOffsets_destroy(item);
}

static void send_commit(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *replies, void *arguments)
{
    const subject *about = arguments;
    rd_kafka_AlterConsumerGroupOffsets_t *item =
        rd_kafka_AlterConsumerGroupOffsets_new(about->group, about->partitions);
    rd_kafka_AlterConsumerGroupOffsets(handle, &item, 1, options, replies);
    rd_kafka_AlterConsumerGroupOffsets_destroy(item);
}

static void send_delete(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *replies, void *arguments)
{
    const subject *about = arguments;
    rd_kafka_DeleteConsumerGroupOffsets_t *item =
        rd_kafka_DeleteConsumerGroupOffsets_new(about->group, about->partitions);
    rd_kafka_DeleteConsumerGroupOffsets(handle, &item, 1, options, replies);
    rd_kafka_DeleteConsumerGroupOffsets_destroy(item);
}

typedef struct {
    kt_admin_request request;
    const rd_kafka_group_result_t **(*results)(const rd_kafka_event_t *reply, size_t *count);
} offsets_call;

static const offsets_call fetching = {
    {.operation = RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS, .send = send_fetch},
    rd_kafka_ListConsumerGroupOffsets_result_groups};
static const offsets_call committing = {
    {.operation = RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS, .send = send_commit},
    rd_kafka_AlterConsumerGroupOffsets_result_groups};
static const offsets_call deleting = {
    {.operation = RD_KAFKA_ADMIN_OP_DELETECONSUMERGROUPOFFSETS, .send = send_delete},
    rd_kafka_DeleteConsumerGroupOffsets_result_groups};

static kt_status copy_answers(const rd_kafka_group_result_t *result, kt_group_offsets *answers,
                              kt_error *err)
{
    const rd_kafka_error_t *error = rd_kafka_group_result_error(result);
    if (error)
        return kt_admin_outcome(rd_kafka_error_code(error), rd_kafka_error_string(error), err);

    const rd_kafka_topic_partition_list_t *list = rd_kafka_group_result_partitions(result);
    for (int i = 0; list && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *item = &list->elems[i];
        kt_status status =
            kt_group_offsets_add(answers, item->topic, item->partition,
                                 item->offset < 0 ? KT_NO_OFFSET : item->offset, err);
        if (status != KT_OK)
            return status;
        answers->items[answers->count - 1].code = item->err;
    }
    kt_group_offsets_sort(answers);
    return KT_OK;
}

static kt_status ask(kt_client *client, const offsets_call *call, subject *about, int timeout_ms,
                     kt_group_offsets *answers, kt_error *err)
{
    *answers = (kt_group_offsets){0};
    kt_admin_request request = call->request;
    request.route = KT_ADMIN_ROUTED;
    request.timeout_ms = timeout_ms;
    request.arguments = about;
    rd_kafka_event_t *reply;
    kt_status status = kt_admin_run(client, &request, &reply, err);
    if (status != KT_OK)
        return status;

    size_t count = 0;
    const rd_kafka_group_result_t **results = call->results(reply, &count);
    status = count == 1 ? copy_answers(results[0], answers, err)
                        : kt_fail(err, KT_EBROKER, "the broker's reply leaves out the group");
    rd_kafka_event_destroy(reply);
    if (status != KT_OK)
        kt_group_offsets_clear(answers);
    return status;
}

kt_status kt_admin_committed_offsets(kt_client *client, const char *group, int timeout_ms,
                                     kt_group_offsets *out, kt_error *err)
{
    subject about = {.group = group};
    kt_status status = ask(client, &fetching, &about, timeout_ms, out, err);
    return status == KT_ENOTFOUND ? KT_OK : status;
}

static kt_status change(kt_client *client, const offsets_call *call, const char *group,
                        kt_group_offsets *offsets, int timeout_ms, kt_error *err)
{
    if (!offsets->count)
        return KT_OK;
    kt_group_offsets_sort(offsets);
    subject about = {group, rd_kafka_topic_partition_list_new((int)offsets->count)};
    for (size_t i = 0; i < offsets->count; i++) {
        const kt_group_offset *item = &offsets->items[i];
        rd_kafka_topic_partition_list_add(about.partitions, item->topic, item->partition)->offset =
            item->offset;
    }

    kt_group_offsets answers;
    kt_status status = ask(client, call, &about, timeout_ms, &answers, err);
    for (size_t i = 0; i < offsets->count; i++) {
        kt_group_offset *item = &offsets->items[i];
        const kt_group_offset *answer =
            kt_group_offsets_find(&answers, item->topic, item->partition);
        item->code = answer ? answer->code : RD_KAFKA_RESP_ERR__BAD_MSG;
    }
    kt_group_offsets_clear(&answers);
    rd_kafka_topic_partition_list_destroy(about.partitions);
    return status;
}

kt_status kt_admin_commit_offsets(kt_client *client, const char *group, kt_group_offsets *offsets,
                                  int timeout_ms, kt_error *err)
{
    return change(client, &committing, group, offsets, timeout_ms, err);
}

kt_status kt_admin_delete_offsets(kt_client *client, const char *group, kt_group_offsets *offsets,
                                  int timeout_ms, kt_error *err)
{
    return change(client, &deleting, group, offsets, timeout_ms, err);
}
