/* OffsetFetch: committed offsets. One that is missing reads as -1, without an error. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

#include <string.h>

enum {
    FIRST_BATCHED_VERSION = 8
};

typedef struct {
    kt_request *request;
    const kt_stored_group *group; /* NULL if it has stored nothing */
    kt_offset_fetch_response_group *out;
    size_t bytes; /* of the response so far, roughly */
} answer;

static bool has_room(const answer *a)
{
    return a->bytes <= KT_MAX_GROUP_ANSWER_BYTES;
}

static kt_offset_fetch_response_group_topic *add_topic(answer *a, const char *name,
                                                       size_t partitions)
{
    a->bytes += sizeof(kt_offset_fetch_response_group_topic) + strlen(name) +
                partitions * sizeof(kt_offset_fetch_response_group_partition);
    kt_offset_fetch_response_group_topic *topic =
        has_room(a) ? kt_items_add(a->request->arena, &a->out->topics) : NULL;
    if (!topic || !kt_items_alloc(a->request->arena, &topic->partitions, partitions))
        return NULL;
    topic->name = name;
    return topic;
}

static void fill(answer *a, kt_offset_fetch_response_group_partition *out, int32_t partition,
                 const kt_committed *offset)
{
    out->partition_index = partition;
    out->committed_offset = offset ? offset->offset : -1;
    out->committed_leader_epoch = offset ? offset->leader_epoch : -1;
    out->metadata = offset && offset->metadata ? offset->metadata : "";
    a->bytes += strlen(out->metadata);
}

static void add_all(answer *a)
{
    for (size_t i = 0; a->group && i < a->group->topics.count && has_room(a); i++) {
        const kt_stored_topic *stored = a->group->topics.items[i];
        kt_offset_fetch_response_group_topic *out = add_topic(a, stored->name, stored->count);
        for (size_t j = 0; out && j < stored->count; j++)
            fill(a, &out->partitions.items[j], stored->offsets[j].partition, &stored->offsets[j]);
    }
}

static void add_asked(answer *a, const kt_offset_fetch_request_group_topic *asked)
{
    kt_offset_fetch_response_group_topic *out =
        add_topic(a, asked->name, asked->partition_indexes.count);
    for (size_t i = 0; out && i < out->partitions.count && has_room(a); i++) {
        int32_t partition = asked->partition_indexes.items[i];
        fill(a, &out->partitions.items[i], partition,
             kt_stored_offset(a->group, asked->name, partition));
    }
}

static void add_group(answer *a, const kt_offset_fetch_request_group *asked,
                      kt_offset_fetch_response_group *out)
{
    const kt_offset_table *table = &a->request->broker->coordinator->store.table;
    a->group = kt_name_map_find(&table->groups, asked->group_id);
    a->out = out;
    out->group_id = asked->group_id;
    if (asked->topics.is_null)
        add_all(a);
    for (size_t i = 0; i < asked->topics.count; i++)
        add_asked(a, &asked->topics.items[i]);
}

/* Older versions are served as a batch of one group. */
static void batch_request(kt_arena *arena, kt_offset_fetch_request *body)
{
    kt_offset_fetch_request_group *group = kt_items_add(arena, &body->groups);
    if (!group)
        return;
    group->group_id = body->group_id;
    kt_items_alloc(arena, &group->topics, body->topics.count);
    group->topics.is_null = body->topics.is_null;
    for (size_t i = 0; i < group->topics.count; i++) {
        const kt_offset_fetch_request_topic *from = &body->topics.items[i];
        kt_offset_fetch_request_group_topic *to = &group->topics.items[i];
        to->name = from->name;
        to->partition_indexes.items = from->partition_indexes.items;
        to->partition_indexes.count = from->partition_indexes.count;
    }
}

static void unbatch_response(kt_arena *arena, kt_offset_fetch_response *response)
{
    const kt_offset_fetch_response_group *group = &response->groups.items[0];
    kt_items_alloc(arena, &response->topics, group->topics.count);
    for (size_t i = 0; i < response->topics.count; i++) {
        const kt_offset_fetch_response_group_topic *from = &group->topics.items[i];
        kt_offset_fetch_response_topic *to = &response->topics.items[i];
        to->name = from->name;
        kt_items_alloc(arena, &to->partitions, from->partitions.count);
        for (size_t j = 0; j < to->partitions.count; j++) {
            const kt_offset_fetch_response_group_partition *found = &from->partitions.items[j];
            to->partitions.items[j] = (kt_offset_fetch_response_partition){
                .partition_index = found->partition_index,
                .committed_offset = found->committed_offset,
                .committed_leader_epoch = found->committed_leader_epoch,
                .metadata = found->metadata};
        }
    }
    response->groups.count = 0;
}

void kt_handle_offset_fetch(kt_request *request)
{
    kt_offset_fetch_request *body = request->body;
    kt_offset_fetch_response *response = request->response;
    bool is_batched = request->version >= FIRST_BATCHED_VERSION;
    if (!is_batched)
        batch_request(request->arena, body);

    answer a = {.request = request};
    kt_items_alloc(request->arena, &response->groups, body->groups.count);
    for (size_t i = 0; i < response->groups.count; i++)
        add_group(&a, &body->groups.items[i], &response->groups.items[i]);
    if (!has_room(&a)) {
        kt_request_disconnect(request, "the offsets that it asks for take over %zu bytes",
                              KT_MAX_GROUP_ANSWER_BYTES);
        return;
    }
    if (!is_batched && response->groups.count > 0)
        unbatch_response(request->arena, response);
    kt_request_reply(request);
}
