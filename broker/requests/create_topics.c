/* CreateTopics. A topic is ready when the answer leaves, so the request's timeout plays no part. */
#include "broker/random_id.h"
#include "broker/requests/handlers.h"
#include "broker/settings.h"
#include "broker/topics/checks.h"
#include "broker/topics/config_views.h"

#include <string.h>

typedef kt_create_topics_request_topic wanted_topic;

static const char *name_of(kt_request *request, size_t index)
{
    const kt_create_topics_request *body = request->body;
    return body->topics.items[index].name;
}

static bool read_configs(kt_request *request, const wanted_topic *wanted, kt_overrides *overrides,
                         kt_topic_settings *settings, kt_verdict verdict)
{
    kt_error why;
    for (size_t i = 0; i < wanted->configs.count; i++) {
        const kt_create_topics_request_config *config = &wanted->configs.items[i];
        size_t index;
        if (!config->value)
            return kt_refuse(request, verdict, KT_ERR_INVALID_CONFIG,
                             "Null value not supported for topic configs: %s",
                             KT_SHOW(config->name));
        if (kt_topic_prop_find(kt_span_of(config->name), &index, &why) != KT_OK)
            return kt_refuse(request, verdict, KT_ERR_INVALID_CONFIG, "%s", why.message);
        overrides->values[index] = kt_span_of(config->value);
    }
    if (kt_overrides_check(overrides, &request->broker->settings->topic_defaults, settings, &why) !=
        KT_OK)
        return kt_refuse(request, verdict, KT_ERR_INVALID_CONFIG, "%s", why.message);
    return true;
}

static bool check_assignments(kt_request *request, const wanted_topic *wanted, kt_verdict verdict)
{
    if (wanted->replication_factor != -1 || wanted->num_partitions != -1)
        return kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                         "A manual partition assignment was specified, but %s was not set to -1.",
                         wanted->replication_factor != -1 ? "replication factor" : "numPartitions");
    size_t count = wanted->assignments.count;
    bool *seen = kt_arena_alloc(request->arena, count, sizeof *seen);
    for (size_t i = 0; seen && i < count; i++) {
        const kt_create_topics_request_assignment *assignment = &wanted->assignments.items[i];
        int32_t index = assignment->partition_index;
        if (index < 0 || (size_t)index >= count || seen[index])
            return kt_refuse(request, verdict, KT_ERR_INVALID_REPLICA_ASSIGNMENT,
                             "partitions should be a consecutive 0-based integer sequence");
        seen[index] = true;
        if (!kt_check_replicas(request, assignment->broker_ids.items, assignment->broker_ids.count,
                               verdict))
            return false;
    }
    return seen != NULL;
}

static bool count_partitions(kt_request *request, const wanted_topic *wanted, int32_t *count,
                             kt_verdict verdict)
{
    const kt_broker_settings *broker = request->broker->settings;
    if (wanted->assignments.count) {
        *count = (int32_t)wanted->assignments.count;
        return check_assignments(request, wanted, verdict);
    }
    *count =
        wanted->num_partitions == -1 ? (int32_t)broker->num_partitions : wanted->num_partitions;
    int64_t factor = wanted->replication_factor == -1 ? broker->default_replication_factor
                                                      : wanted->replication_factor;
    if (*count < 1 && factor >= 1)
        return kt_refuse(request, verdict, KT_ERR_INVALID_PARTITIONS,
                         "Number of partitions was set to an invalid non-positive value.");
    return kt_check_replication_factor(request, factor, verdict);
}

static void show_configs(kt_request *request, const kt_overrides *overrides,
                         const kt_topic_settings *settings, kt_create_topics_response_topic *result)
{
    if (request->arena->size > KT_CONFIG_ANSWER_MAX_BYTES) {
        result->topic_config_error_code = KT_ERR_POLICY_VIOLATION;
        return;
    }
    kt_items_alloc(request->arena, &result->configs, KT_TOPIC_PROP_COUNT);
    for (size_t i = 0; i < result->configs.count; i++) {
        kt_config_view view = kt_view_topic_config(request, i, overrides, settings);
        result->configs.items[i] = (kt_create_topics_response_config){
            .name = kt_topic_props[i].name, .value = view.value, .config_source = view.source};
    }
}

static void create(kt_request *request, const wanted_topic *wanted,
                   kt_create_topics_response_topic *result)
{
    const kt_create_topics_request *body = request->body;
    kt_verdict verdict = KT_VERDICT(result);
    kt_overrides overrides = {0};
    kt_topic_settings settings;
    int32_t count;
    if (!kt_check_new_name(request, wanted->name, verdict) ||
        !read_configs(request, wanted, &overrides, &settings, verdict) ||
        !count_partitions(request, wanted, &count, verdict) ||
        !kt_check_partition_limits(request, 0, count, verdict))
        return;
    if (body->validate_only) {
        (void)kt_id_generate(result->topic_id.bytes, NULL); /* Kafka shows one here too */
    } else {
        const kt_topic *topic = kt_stage_create(request, wanted->name, count, &overrides, verdict);
        if (!topic)
            return;
        memcpy(result->topic_id.bytes, topic->id, sizeof topic->id);
    }
    result->num_partitions = count;
    result->replication_factor = 1;
    if (request->version >= 5)
        show_configs(request, &overrides, &settings, result);
}

static void plan(kt_request *request)
{
    const kt_create_topics_request *body = request->body;
    kt_create_topics_response *response = request->response;
    const kt_occurrence *repeats = kt_find_repeats(request, body->topics.count, name_of);
    if (!repeats || !kt_items_alloc(request->arena, &response->topics, body->topics.count))
        return;
    response->topics.count = 0;
    for (size_t i = 0; i < body->topics.count; i++) {
        if (repeats[i] == KT_REPEAT)
            continue;
        kt_create_topics_response_topic *result = &response->topics.items[response->topics.count++];
        result->name = body->topics.items[i].name;
        result->error_message = NULL;
        if (repeats[i] == KT_ONLY)
            create(request, &body->topics.items[i], result);
        else
            kt_refuse(request, KT_VERDICT(result), KT_ERR_INVALID_REQUEST, "Duplicate topic name.");
    }
}

void kt_handle_create_topics(kt_request *request)
{
    kt_catalog_change(request, plan, kt_request_reply);
}
