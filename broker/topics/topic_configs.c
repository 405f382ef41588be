#include "broker/topics/topic_configs.h"

#include "base/error.h"
#include "base/prop_table.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kt_status kt_topic_prop_find(kt_span name, size_t *index, kt_error *err)
{
    for (*index = 0; *index < KT_TOPIC_PROP_COUNT; ++*index) {
        if (kt_span_is(name, kt_topic_props[*index].name))
            return KT_OK;
    }
    kt_shown shown = kt_show(name);
    kt_suggestion near = {.typed = shown.text};
    const char *meant = NULL;
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        const kt_topic_prop *prop = &kt_topic_props[i];
        kt_suggest_offer(&near, prop->name);
        if (prop->synonyms[0].name && kt_span_is(name, prop->synonyms[0].name))
            meant = prop->name;
    }
    meant = meant ? meant : near.best;
    if (meant)
        return kt_fail(err, KT_ECONFIG, "Unknown topic config name: %s. Did you mean %s?",
                       shown.text, meant);
    return kt_fail(err, KT_ECONFIG, "Unknown topic config name: %s", shown.text);
}

/* These parsers leave only the reason in `err`, for the caller to say which value it is about. */

static kt_status parse_number(const kt_topic_prop *prop, kt_span value, int64_t *out, kt_error *err)
{
    bool wide = prop->type == KT_VALUE_LONG;
    if (!kt_parse_int(value, wide ? INT64_MIN : INT32_MIN, wide ? INT64_MAX : INT32_MAX, out))
        return kt_fail(err, KT_ECONFIG, "Not a number of type %s", wide ? "LONG" : "INT");
    if (*out < prop->min)
        return kt_fail(err, KT_ECONFIG, "Value must be at least %" PRId64, prop->min);
    if (prop->max && *out > prop->max)
        return kt_fail(err, KT_ECONFIG, "Value must be no more than %" PRId64, prop->max);
    if (*out == 0 && strcmp(prop->name, "compression.gzip.level") == 0)
        return kt_fail(err, KT_ECONFIG, "Value must be between 1 and 9 or equal to -1");
    return KT_OK;
}

static kt_status parse_ratio(kt_span value, double *out, kt_error *err)
{
    if (!kt_parse_double(value, out))
        return kt_fail(err, KT_ECONFIG, "Not a number of type DOUBLE");
    if (*out < 0 || *out > 1)
        return kt_fail(err, KT_ECONFIG, "Value must be %s",
                       *out < 0 ? "at least 0" : "no more than 1");
    return KT_OK;
}

static kt_status parse_choice(const kt_topic_prop *prop, kt_span value, int *out, kt_error *err)
{
    for (*out = 0; prop->choices[*out]; ++*out) {
        if (kt_span_is(value, prop->choices[*out]))
            return KT_OK;
    }
    kt_buffer all = {0};
    for (size_t i = 0; prop->choices[i]; i++)
        kt_buffer_printf(&all, "%s%s", i ? ", " : "", prop->choices[i]);
    kt_fail(err, KT_ECONFIG, "String must be one of: %s", kt_buffer_text(&all));
    kt_buffer_free(&all);
    return KT_ECONFIG;
}

static kt_status parse_list(const kt_topic_prop *prop, kt_span rest, int *bits, kt_error *err)
{
    *bits = 0;
    for (kt_span item; kt_list_next(&rest, ',', &item);) {
        if (prop->choices) {
            int choice;
            if (parse_choice(prop, item, &choice, err) != KT_OK)
                return KT_ECONFIG;
            *bits |= 1 << choice;
            continue;
        }
        for (size_t i = 0; i < item.len; i++) {
            if (!item.at[i] || !strchr("0123456789:*", item.at[i]))
                return kt_fail(err, KT_ECONFIG, "Expected partition:broker pairs, or *");
        }
    }
    return KT_OK;
}

static kt_status parse_value(const kt_topic_prop *prop, kt_span value, kt_topic_settings *settings,
                             kt_error *err)
{
    union {
        int64_t number;
        double ratio;
        int choice;
        bool flag;
    } unused;
    void *member = prop->inert ? (void *)&unused : (char *)settings + prop->offset;
    if (value.len > KT_TOPIC_PROP_MAX_BYTES)
        return kt_fail(err, KT_ECONFIG, "Longer than %d bytes", KT_TOPIC_PROP_MAX_BYTES);
    switch (prop->type) {
    case KT_VALUE_BOOLEAN:
        if (!kt_parse_bool(value, &unused.flag))
            return kt_fail(err, KT_ECONFIG, "Expected value to be either true or false");
        if (unused.flag && strcmp(prop->name, "remote.storage.enable") == 0)
            return kt_fail(err, KT_ECONFIG, "kt-broker has no tiered storage");
        return KT_OK;
    case KT_VALUE_STRING:
        return parse_choice(prop, value, member, err);
    case KT_VALUE_DOUBLE:
        return parse_ratio(value, member, err);
    case KT_VALUE_LIST:
        return parse_list(prop, value, member, err);
    default:
        return parse_number(prop, value, member, err);
    }
}

/* Reads a value into its member of `settings`. */
static kt_status parse_prop(const kt_topic_prop *prop, kt_span value, kt_topic_settings *settings,
                            kt_error *err)
{
    if (parse_value(prop, kt_trim(value), settings, err) == KT_OK)
        return KT_OK;
    return kt_wrap(err, KT_ECONFIG, "Invalid value %s for configuration %s", kt_show(value).text,
                   prop->name);
}

/* As Java shows it: the fewest digits that read back the same, and never without a fraction. */
static void format_ratio(double ratio, kt_buffer *out)
{
    char text[32];
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, ratio);
        if (strtod(text, NULL) == ratio)
            break;
    }
    kt_buffer_printf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

void kt_topic_prop_format(const kt_topic_prop *prop, const kt_topic_settings *settings,
                          kt_span given, kt_buffer *out)
{
    const void *member = (const char *)settings + prop->offset;
    if (prop->inert || prop->type == KT_VALUE_LIST)
        kt_buffer_append(out, given.at, given.len);
    else if (prop->type == KT_VALUE_DOUBLE)
        format_ratio(*(const double *)member, out);
    else if (prop->type == KT_VALUE_STRING)
        kt_buffer_puts(out, prop->choices[*(const int *)member]);
    else
        kt_buffer_printf(out, "%" PRId64, *(const int64_t *)member);
}

static kt_status check_together(const kt_topic_settings *settings, kt_error *err)
{
    if (settings->min_compaction_lag_ms <= settings->max_compaction_lag_ms)
        return KT_OK;
    return kt_fail(err, KT_ECONFIG,
                   "conflict topic config setting min.compaction.lag.ms (%" PRId64
                   ") > max.compaction.lag.ms (%" PRId64 ")",
                   settings->min_compaction_lag_ms, settings->max_compaction_lag_ms);
}

kt_status kt_overrides_resolve(const kt_overrides *overrides, const kt_topic_settings *defaults,
                               kt_topic_settings *settings, kt_error *err)
{
    *settings = *defaults;
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        kt_span value = overrides->values[i];
        if (value.at && parse_prop(&kt_topic_props[i], value, settings, err) != KT_OK)
            return KT_ECONFIG;
    }
    return KT_OK;
}

kt_status kt_overrides_check(const kt_overrides *overrides, const kt_topic_settings *defaults,
                             kt_topic_settings *settings, kt_error *err)
{
    kt_status status = kt_overrides_resolve(overrides, defaults, settings, err);
    return status == KT_OK ? check_together(settings, err) : status;
}

kt_status kt_overrides_parse(kt_span text, kt_overrides *overrides, kt_error *err)
{
    *overrides = (kt_overrides){0};
    for (kt_span word; kt_list_next(&text, ' ', &word);) {
        const char *equals = memchr(word.at, '=', word.len);
        if (!equals)
            return kt_fail(err, KT_ECONFIG, "'%s' is not name=value", kt_show(word).text);
        kt_span name = {word.at, (size_t)(equals - word.at)};
        size_t index;
        if (kt_topic_prop_find(name, &index, err) != KT_OK)
            return KT_ECONFIG;
        overrides->values[index] = (kt_span){equals + 1, word.len - name.len - 1};
    }
    return KT_OK;
}

char *kt_overrides_format(const kt_overrides *overrides)
{
    kt_buffer text = {0};
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        kt_span rest = overrides->values[i];
        if (!rest.at)
            continue;
        kt_buffer_printf(&text, "%s%s=", text.len ? " " : "", kt_topic_props[i].name);
        const char *comma = "";
        for (kt_span item; kt_list_next(&rest, ',', &item); comma = ",")
            kt_buffer_printf(&text, "%s%.*s", comma, KT_SPAN_ARGS(item));
    }
    const char *whole = kt_buffer_text(&text);
    char *copy = text.failed ? NULL : strdup(whole);
    kt_buffer_free(&text);
    return copy;
}

static kt_status read_synonym(const kt_topic_prop *prop, const kt_synonym *synonym,
                              const kt_config *config, kt_topic_settings *defaults, kt_error *err)
{
    kt_config_entry entry;
    if (!synonym->name || !kt_config_find(config, synonym->name, &entry))
        return KT_OK;
    kt_span given = kt_prop_uncommented(&entry, kt_config_logger(config));
    kt_span value = given;
    char scaled[24];
    int64_t count;
    if (synonym->unit_ms && kt_parse_int(given, INT32_MIN, INT32_MAX, &count)) {
        snprintf(scaled, sizeof scaled, "%" PRId64, count < 0 ? -1 : count * synonym->unit_ms);
        value = kt_span_of(scaled);
    } else if (synonym->unit_ms) {
        return kt_entry_fail(err, &entry, "'%s': Not a number of type INT", kt_show(given).text);
    }
    kt_error why;
    if (parse_value(prop, value, defaults, &why) != KT_OK)
        return kt_entry_fail(err, &entry, "'%s': %s", kt_show(given).text, why.message);
    return KT_OK;
}

kt_status kt_topic_defaults_load(const kt_config *config, kt_topic_settings *defaults,
                                 kt_error *err)
{
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        const kt_topic_prop *prop = &kt_topic_props[i];
        kt_status status = parse_prop(prop, kt_span_of(prop->fallback), defaults, err);
        for (size_t n = KT_MAX_SYNONYMS; status == KT_OK && n > 0; n--)
            status = read_synonym(prop, &prop->synonyms[n - 1], config, defaults, err);
        if (status != KT_OK)
            return status;
    }
    /* Kafka refuses this too: as a default it would empty every topic. */
    if (defaults->retention_ms == 0)
        return kt_fail(err, KT_ECONFIG,
                       "log.retention.ms, .minutes or .hours: 0 would delete every record at once; "
                       "-1 keeps them for ever");
    return check_together(defaults, err);
}
