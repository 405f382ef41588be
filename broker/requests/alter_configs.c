/* AlterConfigs: replaces all of a topic's overrides. */
#include "broker/requests/handlers.h"
#include "broker/topics/alter.h"
#include "protocol/message.h"

static const char *key_of(kt_request *request, size_t index)
{
    const kt_alter_configs_request *body = request->body;
    const kt_alter_configs_request_resource *resource = &body->resources.items[index];
    return kt_alter_key(request, resource->resource_type, resource->resource_name);
}

static bool read_overrides(kt_request *request, const kt_alter_configs_request_resource *resource,
                           kt_overrides *overrides, kt_verdict verdict)
{
    bool seen[KT_TOPIC_PROP_COUNT] = {0};
    for (size_t i = 0; i < resource->configs.count; i++) {
        const kt_alter_configs_request_config *config = &resource->configs.items[i];
        size_t index;
        if (!kt_alter_find(request, config->name, seen, &index, verdict))
            return false;
        if (!config->value)
            return kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                             "Null value not supported for : %s", config->name);
        overrides->values[index] = kt_span_of(config->value);
    }
    return true;
}

static void plan(kt_request *request)
{
    const kt_alter_configs_request *body = request->body;
    kt_alter_configs_response *response = request->response;
    const kt_occurrence *repeats = kt_find_repeats(request, body->resources.count, key_of);
    if (!repeats || !kt_items_alloc(request->arena, &response->responses, body->resources.count))
        return;
    for (size_t i = 0; i < body->resources.count; i++) {
        const kt_alter_configs_request_resource *resource = &body->resources.items[i];
        kt_alter_configs_response_resource *result = &response->responses.items[i];
        result->resource_type = resource->resource_type;
        result->resource_name = resource->resource_name;
        kt_verdict verdict = KT_VERDICT(result);
        kt_topic *topic = kt_alter_target(request, resource->resource_type, resource->resource_name,
                                          repeats[i], verdict);
        kt_overrides overrides = {0};
        if (topic && read_overrides(request, resource, &overrides, verdict))
            kt_alter_finish(request, topic, &overrides, body->validate_only, verdict);
    }
}

void kt_handle_alter_configs(kt_request *request)
{
    kt_catalog_change(request, plan, kt_request_reply);
}
