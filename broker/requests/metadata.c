/* Metadata. A topic that it creates is described in the same answer, which saves a retry. */
#include "base/topology.h"
#include "broker/data_folder.h"
#include "broker/requests/handlers.h"
#include "broker/requests/operations.h"
#include "broker/settings.h"
#include "broker/topics/checks.h"
#include "protocol/message.h"

#include <string.h>

static bool is_by_id(const kt_metadata_request_topic *asked)
{
    return !asked->name || memcmp(&asked->topic_id, &(kt_uuid){0}, sizeof(kt_uuid)) != 0;
}

static const kt_topic *find(const kt_request *request, const kt_metadata_request_topic *asked)
{
    const kt_catalog *catalog = request->broker->catalog;
    return is_by_id(asked) ? kt_catalog_find_id(catalog, asked->topic_id.bytes)
                           : kt_catalog_find(catalog, kt_span_of(asked->name));
}

static const char *name_of(kt_request *request, size_t index)
{
    const kt_metadata_request *body = request->body;
    const kt_metadata_request_topic *asked = &body->topics.items[index];
    if (!is_by_id(asked))
        return asked->name;
    const kt_topic *topic = find(request, asked);
    return topic ? topic->name : NULL;
}

static void describe_topic(kt_request *request, const kt_topic *topic,
                           kt_metadata_response_topic *result)
{
    kt_metadata_response *response = request->response;
    int32_t *node_id = &response->controller_id;
    result->error_code = KT_ERR_NONE;
    result->name = topic->name;
    memcpy(result->topic_id.bytes, topic->id, sizeof topic->id);
    kt_items_alloc(request->arena, &result->partitions, (size_t)topic->partition_count);
    for (size_t i = 0; i < result->partitions.count; i++) {
        kt_metadata_response_partition *partition = &result->partitions.items[i];
        partition->partition_index = (int32_t)i;
        partition->leader_id = *node_id;
        partition->leader_epoch = 0;
        partition->replica_nodes.items = partition->isr_nodes.items = node_id;
        partition->replica_nodes.count = partition->isr_nodes.count = 1;
    }
}

static void describe_cluster(kt_request *request)
{
    const kt_broker *broker = request->broker;
    const kt_metadata_request *body = request->body;
    kt_metadata_response *response = request->response;
    response->cluster_id = broker->folder.cluster_id;
    response->controller_id = (int32_t)broker->settings->node_id;
    if (body->include_cluster_authorized_operations)
        response->cluster_authorized_operations = KT_CLUSTER_OPERATIONS;
    if (kt_items_alloc(request->arena, &response->brokers, 1))
        response->brokers.items[0] =
            (kt_metadata_response_broker){response->controller_id, request->advertised_host,
                                          request->advertised_port, broker->settings->rack};
}

static void reply(kt_request *request)
{
    const kt_metadata_request *body = request->body;
    kt_metadata_response *response = request->response;
    for (size_t i = 0; body->include_topic_authorized_operations && i < response->topics.count; i++)
        response->topics.items[i].topic_authorized_operations = KT_TOPIC_OPERATIONS;
    kt_request_reply(request);
}

static void answer_all(kt_request *request)
{
    const kt_catalog *catalog = request->broker->catalog;
    kt_metadata_response *response = request->response;
    kt_items_alloc(request->arena, &response->topics, kt_catalog_count(catalog));
    for (size_t i = 0; i < response->topics.count; i++)
        describe_topic(request, kt_catalog_at(catalog, i), &response->topics.items[i]);
    reply(request);
}

/* One result for each topic asked for, holding the error that it gets if it does not exist. */
static void list_asked(kt_request *request)
{
    const kt_metadata_request *body = request->body;
    kt_metadata_response *response = request->response;
    const kt_occurrence *repeats = kt_find_repeats(request, body->topics.count, name_of);
    if (!repeats || !kt_items_alloc(request->arena, &response->topics, body->topics.count))
        return;
    response->topics.count = 0;
    for (size_t i = 0; i < body->topics.count; i++) {
        const kt_metadata_request_topic *asked = &body->topics.items[i];
        if (repeats[i] == KT_REPEAT)
            continue;
        kt_metadata_response_topic *result = &response->topics.items[response->topics.count++];
        result->topic_id = asked->topic_id;
        result->name = is_by_id(asked) ? NULL : asked->name;
        if (!result->name)
            result->error_code = KT_ERR_UNKNOWN_TOPIC_ID;
        else if (kt_topic_name_check(result->name, NULL) != KT_OK)
            result->error_code = KT_ERR_INVALID_TOPIC_EXCEPTION;
        else
            result->error_code = KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
    }
}

static void answer_asked(kt_request *request)
{
    kt_metadata_response *response = request->response;
    for (size_t i = 0; i < response->topics.count; i++) {
        kt_metadata_response_topic *result = &response->topics.items[i];
        const kt_topic *topic =
            find(request, &(kt_metadata_request_topic){result->topic_id, result->name});
        if (topic)
            describe_topic(request, topic, result);
    }
    reply(request);
}

static bool is_missing(const kt_request *request, const kt_metadata_response_topic *result)
{
    return result->error_code == KT_ERR_UNKNOWN_TOPIC_OR_PARTITION &&
           !kt_is_reserved_name(result->name) &&
           !kt_catalog_find(request->broker->catalog, kt_span_of(result->name));
}

static void create_missing(kt_request *request)
{
    const kt_broker_settings *settings = request->broker->settings;
    kt_metadata_response *response = request->response;
    int32_t partitions = (int32_t)settings->num_partitions;
    /* Metadata has no place for a message, so the last one goes to the log. */
    const char **reason = kt_arena_alloc(request->arena, 1, sizeof *reason);
    for (size_t i = 0; reason && i < response->topics.count; i++) {
        kt_metadata_response_topic *result = &response->topics.items[i];
        kt_verdict verdict = {&result->error_code, reason};
        if (is_missing(request, result) && kt_check_new_name(request, result->name, verdict) &&
            kt_check_replication_factor(request, settings->default_replication_factor, verdict) &&
            kt_check_partition_limits(request, 0, partitions, verdict))
            kt_stage_create(request, result->name, partitions, &(kt_overrides){0}, verdict);
    }
    if (reason && *reason)
        kt_log(request->broker->logger, KT_LOG_WARNING, "a topic was not created on first use: %s",
               *reason);
}

static bool needs_creation(const kt_request *request)
{
    const kt_metadata_request *body = request->body;
    const kt_metadata_response *response = request->response;
    if (!body->allow_auto_topic_creation || !request->broker->settings->auto_create_topics_enable)
        return false;
    for (size_t i = 0; i < response->topics.count; i++) {
        if (is_missing(request, &response->topics.items[i]))
            return true;
    }
    return false;
}

/* Versions 10 and 11 have room for an id, but none for the null name of an unknown one. */
static bool has_early_id(const kt_request *request)
{
    const kt_metadata_request *body = request->body;
    for (size_t i = 0; request->version < 12 && i < body->topics.count; i++) {
        if (is_by_id(&body->topics.items[i]))
            return true;
    }
    return false;
}

static void refuse_all(kt_request *request)
{
    const kt_metadata_request *body = request->body;
    kt_metadata_response *response = request->response;
    kt_items_alloc(request->arena, &response->topics, body->topics.count);
    for (size_t i = 0; i < response->topics.count; i++) {
        const kt_metadata_request_topic *asked = &body->topics.items[i];
        kt_metadata_response_topic *result = &response->topics.items[i];
        result->error_code = KT_ERR_INVALID_REQUEST;
        result->name = asked->name ? asked->name : "";
        result->topic_id = asked->topic_id;
    }
    kt_request_reply(request);
}

void kt_handle_metadata(kt_request *request)
{
    const kt_metadata_request *body = request->body;
    if (has_early_id(request)) {
        refuse_all(request);
        return;
    }
    describe_cluster(request);
    if (body->topics.is_null || (request->version == 0 && !body->topics.count)) {
        answer_all(request);
        return;
    }
    list_asked(request);
    if (needs_creation(request))
        kt_catalog_change(request, create_missing, answer_asked);
    else
        answer_asked(request);
}
