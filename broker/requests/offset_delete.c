/* OffsetDelete: removes a group's offsets in topics that its members do not read. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

#include "broker/groups/retention.h"
#include "broker/topics/catalog.h"

#include <string.h>

static int16_t check_group(const char *name, const kt_group *group)
{
    if (!name[0])
        return KT_ERR_INVALID_GROUP_ID;
    if (!group)
        return KT_ERR_GROUP_ID_NOT_FOUND;
    if (group->state != KT_GROUP_EMPTY &&
        strcmp(group->protocol_type, KT_CONSUMER_PROTOCOL_TYPE) != 0)
        return KT_ERR_NON_EMPTY_GROUP;
    return KT_ERR_NONE;
}

static void delete_in_topic(kt_request *request, const kt_offset_delete_request_topic *asked,
                            bool in_use, kt_offset_delete_response_topic *out, kt_change *change)
{
    const kt_topic *topic = kt_catalog_find(request->broker->catalog, kt_span_of(asked->name));
    out->name = asked->name;
    kt_items_alloc(request->arena, &out->partitions, asked->partitions.count);
    for (size_t i = 0; i < out->partitions.count; i++) {
        kt_offset_delete_response_partition *result = &out->partitions.items[i];
        int32_t index = result->partition_index = asked->partitions.items[i].partition_index;
        if (!topic || index < 0 || index >= topic->partition_count)
            result->error_code = KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
        else if (in_use)
            result->error_code = KT_ERR_GROUP_SUBSCRIBED_TO_TOPIC;
        else if (kt_stored_offset(change->group, asked->name, index))
            kt_change_forget(change, kt_name_map_find(&change->group->topics, asked->name), index);
    }
}

static int16_t delete_offsets(kt_request *request, const kt_group *group)
{
    const kt_offset_delete_request *body = request->body;
    kt_offset_delete_response *response = request->response;
    kt_coordinator *coordinator = request->broker->coordinator;
    kt_subscriptions subscriptions;
    kt_subscriptions_of(group, &subscriptions);
    kt_change change;
    kt_change_begin(&change, &coordinator->store.table, group->name);
    kt_items_alloc(request->arena, &response->topics, body->topics.count);
    for (size_t i = 0; i < response->topics.count; i++) {
        const kt_offset_delete_request_topic *asked = &body->topics.items[i];
        delete_in_topic(request, asked, kt_subscriptions_include(&subscriptions, asked->name),
                        &response->topics.items[i], &change);
    }
    kt_subscriptions_free(&subscriptions);
    return kt_coordinator_write(coordinator, group->name, &change);
}

static void retract(kt_request *request, int16_t error)
{
    kt_offset_delete_response *response = request->response;
    response->error_code = error;
    response->topics.count = 0;
}

void kt_handle_offset_delete(kt_request *request)
{
    const kt_offset_delete_request *body = request->body;
    const kt_group *group = kt_coordinator_find(request->broker->coordinator, body->group_id);
    int16_t error = check_group(body->group_id, group);
    if (error || (error = delete_offsets(request, group))) {
        retract(request, error);
        kt_request_reply(request);
        return;
    }
    kt_coordinator_reply_when_durable(request, retract);
}
