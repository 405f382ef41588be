/* IncrementalAlterConfigs: sets or removes single overrides, or items of those that are lists. */
#include "broker/requests/handlers.h"
#include "broker/topics/alter.h"
#include "broker/topics/config_views.h"

#include <string.h>

enum {
    SET,
    DELETE,
    APPEND,
    SUBTRACT
};

typedef kt_incremental_alter_configs_request_resource resource;
typedef kt_incremental_alter_configs_request_config operation;

static const char *key_of(kt_request *request, size_t index)
{
    const kt_incremental_alter_configs_request *body = request->body;
    const resource *asked = &body->resources.items[index];
    return kt_alter_key(request, asked->resource_type, asked->resource_name);
}

static bool contains(kt_span list, kt_span wanted)
{
    for (kt_span item; kt_list_next(&list, ',', &item);) {
        if (item.len == wanted.len && memcmp(item.at, wanted.at, item.len) == 0)
            return true;
    }
    return false;
}

static void add_those_not_in(kt_buffer *out, kt_span list, kt_span excluded)
{
    for (kt_span item; kt_list_next(&list, ',', &item);) {
        if (!contains(excluded, item))
            kt_buffer_printf(out, "%s%.*s", out->len ? "," : "", KT_SPAN_ARGS(item));
    }
}

static const char *edit_list(kt_request *request, const char *current, const operation *change)
{
    kt_span had = kt_span_of(current ? current : "");
    kt_span given = kt_span_of(change->value);
    kt_buffer list = {0};
    add_those_not_in(&list, had, change->config_operation == SUBTRACT ? given : kt_span_of(""));
    if (change->config_operation == APPEND)
        add_those_not_in(&list, given, had);
    const char *text = kt_buffer_text(&list);
    text = list.failed ? NULL : kt_arena_strdup(request->arena, text);
    kt_buffer_free(&list);
    return text;
}

static bool apply(kt_request *request, const kt_topic *topic, const operation *change, size_t index,
                  kt_overrides *overrides, kt_verdict verdict)
{
    int8_t kind = change->config_operation;
    if (kind < SET || kind > SUBTRACT)
        return kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST, "Unknown operation %d on %s",
                         kind, change->name);
    if (kind == DELETE) {
        overrides->values[index] = (kt_span){0};
        return true;
    }
    const char *value = change->value;
    if (!value)
        return kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                         "Null value not supported for : %s", change->name);
    if (kind != SET) {
        if (kt_topic_props[index].type != KT_VALUE_LIST)
            return kt_refuse(request, verdict, KT_ERR_INVALID_CONFIG,
                             "Can't %s to key %s because its type is not LIST.",
                             kind == APPEND ? "APPEND" : "SUBTRACT", change->name);
        value = edit_list(request,
                          kt_view_topic_config(request, index, overrides, &topic->settings).value,
                          change);
        if (!value)
            return kt_refuse(request, verdict, KT_ERR_UNKNOWN_SERVER_ERROR, "Out of memory");
    }
    overrides->values[index] = kt_span_of(value);
    return true;
}

static void alter(kt_request *request, kt_topic *topic, const resource *asked, kt_verdict verdict)
{
    const kt_incremental_alter_configs_request *body = request->body;
    kt_overrides overrides;
    (void)kt_overrides_parse(kt_span_of(topic->overrides), &overrides, NULL);
    bool seen[KT_TOPIC_PROP_COUNT] = {0};
    for (size_t i = 0; i < asked->configs.count; i++) {
        const operation *change = &asked->configs.items[i];
        size_t index;
        /* As in Kafka, removing what cannot be set succeeds. */
        if (change->config_operation == DELETE &&
            kt_topic_prop_find(kt_span_of(change->name), &index, NULL) != KT_OK)
            continue;
        if (!kt_alter_find(request, change->name, seen, &index, verdict) ||
            !apply(request, topic, change, index, &overrides, verdict))
            return;
    }
    kt_alter_finish(request, topic, &overrides, body->validate_only, verdict);
}

static void plan(kt_request *request)
{
    const kt_incremental_alter_configs_request *body = request->body;
    kt_incremental_alter_configs_response *response = request->response;
    const kt_occurrence *repeats = kt_find_repeats(request, body->resources.count, key_of);
    if (!repeats || !kt_items_alloc(request->arena, &response->responses, body->resources.count))
        return;
    for (size_t i = 0; i < body->resources.count; i++) {
        const resource *asked = &body->resources.items[i];
        kt_incremental_alter_configs_response_resource *result = &response->responses.items[i];
        result->resource_type = asked->resource_type;
        result->resource_name = asked->resource_name;
        kt_topic *topic = kt_alter_target(request, asked->resource_type, asked->resource_name,
                                          repeats[i], KT_VERDICT(result));
        if (topic)
            alter(request, topic, asked, KT_VERDICT(result));
    }
}

void kt_handle_incremental_alter_configs(kt_request *request)
{
    kt_catalog_change(request, plan, kt_request_reply);
}
