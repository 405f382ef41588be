#include "broker/topics/config_views.h"

#include "base/prop_table.h"
#include "broker/settings.h"

#include <string.h>

static const char *copy(kt_request *request, kt_span text)
{
    return kt_arena_printf(request->arena, "%.*s", KT_SPAN_ARGS(text));
}

const char *kt_view_given(kt_request *request, const char *name)
{
    kt_config_entry entry;
    if (!kt_config_find(request->broker->settings->given, name, &entry))
        return NULL;
    return copy(request, strstr(name, "listener") || strstr(name, ".dir")
                             ? kt_trim(kt_span_of(entry.value))
                             : kt_prop_uncommented(&entry, NULL));
}

static void add(kt_config_view *view, const char *name, const char *value, int8_t source)
{
    if (value)
        view->synonyms[view->synonym_count++] =
            (kt_describe_configs_response_synonym){name, value, source};
}

kt_config_view kt_view_topic_config(kt_request *request, size_t index,
                                    const kt_overrides *overrides,
                                    const kt_topic_settings *settings)
{
    const kt_topic_prop *prop = &kt_topic_props[index];
    kt_config_view view = {.value = prop->fallback, .source = KT_SOURCE_DEFAULT};
    if (overrides->values[index].at)
        add(&view, prop->name, copy(request, overrides->values[index]), KT_SOURCE_TOPIC);
    for (size_t i = 0; i < KT_MAX_SYNONYMS && prop->synonyms[i].name; i++) {
        const char *name = prop->synonyms[i].name;
        add(&view, name, kt_view_given(request, name), KT_SOURCE_STATIC_BROKER);
    }
    if (view.synonym_count) {
        kt_buffer text = {0};
        kt_topic_prop_format(prop, settings, kt_span_of(view.synonyms[0].value), &text);
        view.value = kt_arena_strdup(request->arena, kt_buffer_text(&text));
        view.source = view.synonyms[0].source;
        kt_buffer_free(&text);
    }
    /* Kafka names no default for a setting that comes in several units. */
    if (prop->synonyms[0].name && !prop->synonyms[1].name)
        add(&view, prop->synonyms[0].name, prop->fallback, KT_SOURCE_DEFAULT);
    return view;
}
