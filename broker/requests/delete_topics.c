/* DeleteTopics, by name or by id. */
#include "broker/requests/handlers.h"
#include "broker/settings.h"
#include "broker/topics/checks.h"
#include "protocol/message.h"

#include <string.h>

static bool has_id(const kt_delete_topics_request_topic *asked)
{
    return memcmp(&asked->topic_id, &(kt_uuid){0}, sizeof(kt_uuid)) != 0;
}

static kt_delete_topics_request_topic asked_at(const kt_request *request, size_t index)
{
    const kt_delete_topics_request *body = request->body;
    if (request->version >= 6)
        return body->topics.items[index];
    return (kt_delete_topics_request_topic){.name = body->topic_names.items[index]};
}

static kt_topic *find(const kt_request *request, const kt_delete_topics_request_topic *asked)
{
    const kt_catalog *catalog = request->broker->catalog;
    return asked->name ? kt_catalog_find(catalog, kt_span_of(asked->name))
                       : kt_catalog_find_id(catalog, asked->topic_id.bytes);
}

/* By the topic's name, so that naming it once and giving its id once counts as twice. */
static const char *name_of(kt_request *request, size_t index)
{
    kt_delete_topics_request_topic asked = asked_at(request, index);
    const kt_topic *topic = find(request, &asked);
    return topic ? topic->name : asked.name;
}

static void delete_one(kt_request *request, const kt_delete_topics_request_topic *asked,
                       kt_occurrence occurrence, kt_delete_topics_response_topic *result)
{
    kt_verdict verdict = KT_VERDICT(result);
    kt_topic *topic = find(request, asked);
    result->name = asked->name;
    result->topic_id = asked->topic_id;
    if (!request->broker->settings->delete_topic_enable) {
        kt_refuse(request, verdict,
                  request->version < 3 ? KT_ERR_INVALID_REQUEST : KT_ERR_TOPIC_DELETION_DISABLED,
                  "Topic deletion is disabled by delete.topic.enable=false.");
    } else if ((asked->name != NULL) == has_id(asked)) {
        kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST, "%s",
                  asked->name ? "You may not specify both topic name and topic id."
                              : "Neither topic name nor id were specified.");
    } else if (occurrence != KT_ONLY) {
        kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST, "Duplicate topic name.");
    } else if (!topic) {
        result->error_code =
            asked->name ? KT_ERR_UNKNOWN_TOPIC_OR_PARTITION : KT_ERR_UNKNOWN_TOPIC_ID;
    } else {
        result->name = kt_arena_strdup(request->arena, topic->name);
        memcpy(result->topic_id.bytes, topic->id, sizeof topic->id);
        kt_stage_delete(request, topic, verdict);
    }
}

static void plan(kt_request *request)
{
    const kt_delete_topics_request *body = request->body;
    kt_delete_topics_response *response = request->response;
    size_t count = request->version >= 6 ? body->topics.count : body->topic_names.count;
    const kt_occurrence *repeats = kt_find_repeats(request, count, name_of);
    if (!repeats || !kt_items_alloc(request->arena, &response->responses, count))
        return;
    response->responses.count = 0;
    for (size_t i = 0; i < count; i++) {
        kt_delete_topics_request_topic asked = asked_at(request, i);
        if (repeats[i] != KT_REPEAT)
            delete_one(request, &asked, repeats[i],
                       &response->responses.items[response->responses.count++]);
    }
}

void kt_handle_delete_topics(kt_request *request)
{
    kt_catalog_change(request, plan, kt_request_reply);
}
