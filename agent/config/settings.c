#include "agent/config/settings.h"

#include "base/error.h"
#include "base/properties.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    kt_setting_list *settings;
    const char *file;
} reader;

/* The parser's warnings read "FILE:LINE: text". */
static void take_warning(void *context, kt_log_level level, const char *message)
{
    (void)level;
    const reader *r = context;
    kt_place place = {r->file, 0};
    kt_shown file = kt_show(kt_span_of(r->file));
    if (kt_starts_with(message, file.text) && message[strlen(file.text)] == ':') {
        char *end;
        place.line = strtoul(message + strlen(file.text) + 1, &end, 10);
        message = end + strspn(end, ": ");
    }
    if (r->settings->flow->finding_count < KT_CONFIG_MAX_PROPERTIES)
        kt_flow_find(r->settings->flow, KT_FINDING_WARNING, place, "%s", message);
}

static void override(kt_setting_list *settings, kt_setting *old, kt_setting new)
{
    kt_flow *flow = settings->flow;
    const char *key = new.key;
    bool is_ours = kt_starts_with(key, flow->agent) && key[strlen(flow->agent)] == '.';
    if (is_ours && old->place.file == new.place.file &&strcmp(old->value, new.value) != 0 &&
        flow->finding_count < KT_CONFIG_MAX_PROPERTIES)
        kt_flow_find(flow, KT_FINDING_WARNING, old->place,
                     "%s is ignored here, as line %zu sets it again; remove one of the two",
                     KT_SHOW(key), new.place.line);
    free(old->key);
    free(old->value);
    *old = new;
}

static kt_status take_property(void *context, const kt_property *property, kt_error *err)
{
    const reader *r = context;
    kt_setting_list *settings = r->settings;
    if (settings->count == KT_CONFIG_MAX_PROPERTIES)
        return kt_fail(err, KT_ETOOLARGE, "%s:%zu: a configuration has fewer than %d properties",
                       KT_SHOW(r->file), property->line, KT_CONFIG_MAX_PROPERTIES);
    kt_setting new = {.key = kt_span_dup(kt_trim(kt_span_of(property->name))),
                      .value = kt_span_dup(kt_trim(kt_span_of(property->value))),
                      .place = {r->file, property->line}};
    if (!new.key || !new.value ||
        !kt_array_reserve(&settings->items, &settings->capacity, settings->count + 1, sizeof new)) {
        free(new.key);
        free(new.value);
        return kt_fail_nomem(err);
    }
    size_t at = 0;
    while (at < settings->count && strcmp(settings->items[at].key, new.key) != 0)
        at++;
    if (at < settings->count)
        override(settings, &settings->items[at], new);
    else
        settings->items[settings->count++] = new;
    return KT_OK;
}

kt_status kt_setting_list_parse(kt_setting_list *settings, const char *file, kt_span text,
                                kt_error *err)
{
    reader r = {settings, file};
    kt_logger logger = {take_warning, &r, KT_LOG_WARNING};
    kt_buffer_append(&settings->raw, text.at, text.len);
    return kt_properties_parse(text.at, text.len, file, &logger, take_property, &r, err);
}

void kt_setting_list_free(kt_setting_list *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        free(settings->items[i].key);
        free(settings->items[i].value);
    }
    free(settings->items);
    kt_flow_release(settings->flow, &settings->raw);
    *settings = (kt_setting_list){.flow = settings->flow};
}

const char *kt_setting_under(const kt_setting *setting, const char *prefix)
{
    size_t len = strlen(prefix);
    return *setting->value && strncmp(setting->key, prefix, len) == 0 ? setting->key + len : NULL;
}

kt_setting *kt_setting_list_find(const kt_setting_list *settings, const char *prefix,
                                 const char *name)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *rest = kt_setting_under(&settings->items[i], prefix);
        if (rest && strcmp(rest, name) == 0)
            return &settings->items[i];
    }
    return NULL;
}

bool kt_setting_list_saved_as_utf8(const kt_setting_list *settings, const char *text)
{
    const char *at = text;
    while (*at && (uint8_t)*at < 0x80)
        at++;
    return *at && settings->raw.len &&
           memmem(settings->raw.data, settings->raw.len, text, strlen(text));
}
