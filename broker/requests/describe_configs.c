/* DescribeConfigs, for topics and for the broker, which shows only the settings that it acts on. */
#include "base/topology.h"
#include "broker/data_folder.h"
#include "broker/requests/handlers.h"
#include "broker/settings/parts.h"
#include "broker/topics/config_views.h"

#include <inttypes.h>
#include <string.h>

/* One resource, on its way from the request to the response. */
typedef struct {
    kt_request *request;
    const kt_describe_configs_request_resource *asked;
    kt_describe_configs_response_resource *result;
} listing;

static bool is_wanted(const listing *list, const char *name)
{
    size_t count = list->asked->configuration_keys.count;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(list->asked->configuration_keys.items[i], name) == 0)
            return true;
    }
    return count == 0;
}

static void add(const listing *list, const char *name, kt_value_type type,
                const kt_config_view *view)
{
    const kt_describe_configs_request *body = list->request->body;
    kt_arena *arena = list->request->arena;
    kt_describe_configs_response_config *config =
        is_wanted(list, name) ? kt_items_add(arena, &list->result->configs) : NULL;
    if (!config)
        return;
    config->name = name;
    config->value = view->value;
    config->read_only = list->asked->resource_type == KT_RESOURCE_BROKER;
    config->config_source = view->source;
    config->config_type = (int8_t)type;
    config->documentation = NULL;
    if (body->include_synonyms && view->synonym_count &&
        kt_items_alloc(arena, &config->synonyms, view->synonym_count))
        memcpy(config->synonyms.items, view->synonyms,
               view->synonym_count * sizeof *view->synonyms);
}

static void describe_topic(const listing *list)
{
    kt_request *request = list->request;
    const char *name = list->asked->resource_name;
    const kt_topic *topic = kt_catalog_find(request->broker->catalog, kt_span_of(name));
    kt_error why;
    if (kt_topic_name_check(name, &why) != KT_OK) {
        kt_refuse(request, KT_VERDICT(list->result), KT_ERR_INVALID_TOPIC_EXCEPTION,
                  "Topic name is invalid: %s", why.message);
        return;
    }
    if (!topic) {
        list->result->error_code = KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
        return;
    }
    kt_overrides overrides;
    (void)kt_overrides_parse(kt_span_of(topic->overrides), &overrides, NULL);
    /* Room for all at once, as growing would leave the smaller arrays behind in the arena. */
    kt_items_alloc(request->arena, &list->result->configs,
                   list->asked->configuration_keys.count ? 0 : KT_TOPIC_PROP_COUNT);
    list->result->configs.count = 0;
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        kt_config_view view = kt_view_topic_config(request, i, &overrides, &topic->settings);
        add(list, kt_topic_props[i].name, kt_topic_props[i].type, &view);
    }
}

static void add_setting(const listing *list, const char *name, kt_value_type type,
                        const char *fallback)
{
    const char *given = kt_view_given(list->request, name);
    kt_config_view view = {.value = given ? given : fallback,
                           .source = given ? KT_SOURCE_STATIC_BROKER : KT_SOURCE_DEFAULT};
    if (given)
        view.synonyms[view.synonym_count++] =
            (kt_describe_configs_response_synonym){name, given, KT_SOURCE_STATIC_BROKER};
    if (fallback)
        view.synonyms[view.synonym_count++] =
            (kt_describe_configs_response_synonym){name, fallback, KT_SOURCE_DEFAULT};
    add(list, name, type, &view);
}

static kt_value_type type_of(const kt_prop *prop)
{
    if (prop->type == KT_PROP_INT)
        return prop->max > INT32_MAX ? KT_VALUE_LONG : KT_VALUE_INT;
    return prop->type == KT_PROP_BOOL ? KT_VALUE_BOOLEAN : KT_VALUE_STRING;
}

/* Of a setting that comes in several units, only the coarsest has a default. */
static void add_topic_default(const listing *list, const kt_topic_prop *prop)
{
    for (size_t i = 0; i < KT_MAX_SYNONYMS && prop->synonyms[i].name; i++) {
        const kt_synonym *synonym = &prop->synonyms[i];
        bool coarsest = i + 1 == KT_MAX_SYNONYMS || !synonym[1].name;
        const char *fallback = coarsest ? prop->fallback : NULL;
        int64_t ms;
        if (fallback && synonym->unit_ms && kt_parse_int(kt_span_of(fallback), 0, INT64_MAX, &ms))
            fallback = kt_arena_printf(list->request->arena, "%" PRId64, ms / synonym->unit_ms);
        add_setting(list, synonym->name, synonym->unit_ms ? KT_VALUE_INT : prop->type, fallback);
    }
}

static void describe_broker(const listing *list)
{
    const kt_broker *broker = list->request->broker;
    const char *name = list->asked->resource_name;
    int64_t id = broker->settings->node_id;
    if (!*name) /* the dynamic defaults of all brokers, of which there are none */
        return;
    if (!kt_parse_int(kt_span_of(name), id, id, &id)) {
        kt_refuse(list->request, KT_VERDICT(list->result), KT_ERR_INVALID_REQUEST,
                  "Unexpected broker id, expected %" PRId64 " or empty string, but received %s",
                  broker->settings->node_id, KT_SHOW(name));
        return;
    }
    add_setting(list, "listeners", KT_VALUE_LIST, KT_DEFAULT_LISTENERS);
    add_setting(list, "advertised.listeners", KT_VALUE_LIST, NULL);
    add_setting(list, "log.dirs", KT_VALUE_LIST, broker->folder.path);
    for (const kt_prop *prop = kt_broker_props; prop->name; prop++) {
        bool is_id = prop->offset == offsetof(kt_broker_settings, node_id);
        add_setting(list, prop->name, type_of(prop), is_id ? name : prop->fallback);
    }
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        if (!kt_topic_props[i].inert)
            add_topic_default(list, &kt_topic_props[i]);
    }
}

void kt_handle_describe_configs(kt_request *request)
{
    const kt_describe_configs_request *body = request->body;
    kt_describe_configs_response *response = request->response;
    kt_items_alloc(request->arena, &response->results, body->resources.count);
    for (size_t i = 0; i < response->results.count; i++) {
        listing list = {request, &body->resources.items[i], &response->results.items[i]};
        list.result->resource_type = list.asked->resource_type;
        list.result->resource_name = list.asked->resource_name;
        if (request->arena->size > KT_CONFIG_ANSWER_MAX_BYTES) {
            list.result->error_code = KT_ERR_POLICY_VIOLATION;
            list.result->error_message =
                "The answer is too large; ask for fewer resources at once.";
        } else if (list.asked->resource_type == KT_RESOURCE_TOPIC) {
            describe_topic(&list);
        } else if (list.asked->resource_type == KT_RESOURCE_BROKER) {
            describe_broker(&list);
        } else {
            list.result->error_code = KT_ERR_INVALID_REQUEST;
            list.result->error_message = "kt-broker has configs only for topics and the broker.";
        }
    }
    kt_request_reply(request);
}
