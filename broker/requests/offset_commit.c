/* OffsetCommit: stores a request's valid offsets together, and answers once they are durable. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

#include "base/clock.h"
#include "broker/settings.h"
#include "broker/topics/catalog.h"

#include <string.h>

/* Marks the partitions that do not exist, and says whether any does. */
static bool lay_out_response(kt_request *request)
{
    const kt_offset_commit_request *body = request->body;
    kt_offset_commit_response *response = request->response;
    bool any_exists = false;
    kt_items_alloc(request->arena, &response->topics, body->topics.count);
    for (size_t i = 0; i < response->topics.count; i++) {
        const kt_offset_commit_request_topic *asked = &body->topics.items[i];
        kt_offset_commit_response_topic *out = &response->topics.items[i];
        const kt_topic *topic = kt_catalog_find(request->broker->catalog, kt_span_of(asked->name));
        out->name = asked->name;
        kt_items_alloc(request->arena, &out->partitions, asked->partitions.count);
        for (size_t j = 0; j < out->partitions.count; j++) {
            int32_t index = asked->partitions.items[j].partition_index;
            out->partitions.items[j].partition_index = index;
            if (topic && index >= 0 && index < topic->partition_count)
                any_exists = true;
            else
                out->partitions.items[j].error_code = KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
        }
    }
    return any_exists;
}

static void retract(kt_request *request, int16_t error)
{
    kt_offset_commit_response *response = request->response;
    for (size_t i = 0; i < response->topics.count; i++) {
        kt_offset_commit_response_topic *topic = &response->topics.items[i];
        for (size_t j = 0; j < topic->partitions.count; j++)
            if (!topic->partitions.items[j].error_code)
                topic->partitions.items[j].error_code = error;
    }
}

static int16_t admit(kt_coordinator *coordinator, const kt_offset_commit_request *body)
{
    kt_group *group = kt_coordinator_find(coordinator, body->group_id);
    if (group)
        return kt_group_admit_commit(group, body);
    if (body->generation_id_or_member_epoch >= 0)
        return KT_ERR_ILLEGAL_GENERATION;
    return kt_coordinator_find_or_create(coordinator, body->group_id, &group);
}

static int64_t expiry_time(int64_t now, int64_t retention_ms)
{
    if (retention_ms == -1)
        return -1;
    if (retention_ms < 0)
        return now;
    return retention_ms > KT_NEVER - now ? KT_NEVER : now + retention_ms;
}

static void add_topic(const kt_request *request, const kt_offset_commit_request_topic *asked,
                      kt_offset_commit_response_topic *out, kt_change *change)
{
    const kt_offset_commit_request *body = request->body;
    const kt_topic *topic = kt_catalog_find(request->broker->catalog, kt_span_of(asked->name));
    if (!topic)
        return;
    kt_uuid topic_id;
    memcpy(topic_id.bytes, topic->id, sizeof topic_id.bytes);
    size_t max_metadata = (size_t)request->broker->settings->offset_metadata_max_bytes;
    int64_t now = kt_epoch_ms();

    for (size_t i = 0; i < out->partitions.count; i++) {
        const kt_offset_commit_request_partition *given = &asked->partitions.items[i];
        int16_t *error = &out->partitions.items[i].error_code;
        if (!*error && given->committed_metadata &&
            kt_text_wire_len(given->committed_metadata) > max_metadata)
            *error = KT_ERR_OFFSET_METADATA_TOO_LARGE;
        if (*error)
            continue;
        kt_committed offset = {.partition = given->partition_index,
                               .leader_epoch = given->committed_leader_epoch,
                               .offset = given->committed_offset,
                               .committed_at = now,
                               .expires_at = expiry_time(now, body->retention_time_ms),
                               .metadata = given->committed_metadata};
        kt_change_commit(change, topic->name, topic_id, &offset);
    }
}

static int16_t commit(kt_request *request)
{
    const kt_offset_commit_request *body = request->body;
    kt_offset_commit_response *response = request->response;
    kt_coordinator *coordinator = request->broker->coordinator;
    int16_t error = admit(coordinator, body);
    if (error)
        return error;
    kt_change change;
    kt_change_begin(&change, &coordinator->store.table, body->group_id);
    for (size_t i = 0; i < response->topics.count; i++)
        add_topic(request, &body->topics.items[i], &response->topics.items[i], &change);
    return kt_coordinator_write(coordinator, body->group_id, &change);
}

void kt_handle_offset_commit(kt_request *request)
{
    if (!lay_out_response(request)) {
        kt_request_reply(request);
        return;
    }
    int16_t error = commit(request);
    if (error) {
        retract(request, error);
        kt_request_reply(request);
        return;
    }
    kt_coordinator_reply_when_durable(request, retract);
}
