#include "broker/topics/alter.h"

#include "broker/settings.h"
#include "broker/topics/config_views.h"

const char *kt_alter_key(kt_request *request, int8_t resource_type, const char *name)
{
    return kt_arena_printf(request->arena, "%d %s", resource_type, name);
}

kt_topic *kt_alter_target(kt_request *request, int8_t resource_type, const char *name,
                          kt_occurrence occurrence, kt_verdict verdict)
{
    kt_topic *topic = kt_catalog_find(request->broker->catalog, kt_span_of(name));
    *verdict.message = NULL;
    if (occurrence != KT_ONLY)
        kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                  "Each resource must appear at most once.");
    else if (resource_type == KT_RESOURCE_BROKER)
        kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                  "kt-broker's own settings cannot be changed while it runs; edit its properties "
                  "file and restart it, or set the config on a topic.");
    else if (resource_type != KT_RESOURCE_TOPIC)
        kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                  "kt-broker alters only topics' configs, not those of resource type %d.",
                  resource_type);
    else if (!topic)
        kt_refuse(request, verdict, KT_ERR_UNKNOWN_TOPIC_OR_PARTITION,
                  "The topic '%s' does not exist.", KT_SHOW(name));
    else
        return topic;
    return NULL;
}

bool kt_alter_find(kt_request *request, const char *name, bool seen[KT_TOPIC_PROP_COUNT],
                   size_t *index, kt_verdict verdict)
{
    kt_error why;
    if (kt_topic_prop_find(kt_span_of(name), index, &why) != KT_OK)
        return kt_refuse(request, verdict, KT_ERR_INVALID_CONFIG, "%s", why.message);
    if (seen[*index])
        return kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST,
                         "Error due to duplicate config keys");
    seen[*index] = true;
    return true;
}

void kt_alter_finish(kt_request *request, kt_topic *topic, const kt_overrides *overrides,
                     bool validate_only, kt_verdict verdict)
{
    kt_topic_settings settings;
    kt_error why;
    if (kt_overrides_check(overrides, &request->broker->settings->topic_defaults, &settings,
                           &why) != KT_OK)
        kt_refuse(request, verdict, KT_ERR_INVALID_CONFIG, "%s", why.message);
    else if (!validate_only && !request->arena->failed)
        kt_stage_configure(request, topic, overrides, verdict);
}
