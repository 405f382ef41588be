#include "base/prop_table.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void *kt_prop_member(const kt_prop *prop, void *conf)
{
    return (char *)conf + prop->offset;
}

static bool starts_comment(const char *text)
{
    return text[0] == '#' || kt_starts_with(text, "//");
}

void kt_prop_warn_comment(const kt_config_entry *entry, const kt_logger *logger)
{
    kt_entry_warn(logger, entry, "ignored the comment after the value; put it on its own line");
}

kt_span kt_prop_uncommented(const kt_config_entry *entry, const kt_logger *logger)
{
    kt_span value = kt_trim(kt_span_of(entry->value));
    for (size_t i = 1; i < value.len; i++) {
        if (starts_comment(value.at + i)) {
            kt_prop_warn_comment(entry, logger);
            return kt_trim((kt_span){value.at, i});
        }
    }
    return value;
}

static kt_status parse_string(const kt_config_entry *entry, char **out, kt_error *err)
{
    char *copy = kt_span_dup(kt_trim(kt_span_of(entry->value)));
    if (!copy)
        return kt_fail_nomem(err);
    free(*out);
    *out = copy;
    return KT_OK;
}

static kt_status parse_int(const kt_prop *prop, const kt_config_entry *entry, kt_span value,
                           int64_t *out, kt_error *err)
{
    if (kt_parse_int(value, prop->min, prop->max, out))
        return KT_OK;
    if (prop->max == INT64_MAX)
        return kt_entry_fail(err, entry, "expected a whole number, %" PRId64 " or more, not '%s'",
                             prop->min, kt_show(value).text);
    return kt_entry_fail(err, entry,
                         "expected a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                         prop->min, prop->max, kt_show(value).text);
}

static kt_status parse_enum(const kt_prop *prop, const kt_config_entry *entry, kt_span value,
                            int *out, kt_error *err)
{
    for (int i = 0; prop->choices[i]; i++) {
        if (kt_span_is_nocase(value, prop->choices[i])) {
            *out = i;
            return KT_OK;
        }
    }
    kt_buffer choices = {0};
    for (const char *const *choice = prop->choices; *choice; choice++) {
        const char *before = choice == prop->choices ? "" : choice[1] ? ", " : " or ";
        kt_buffer_printf(&choices, "%s%s", before, **choice ? *choice : "nothing");
    }
    kt_status rc = kt_entry_fail(err, entry, "expected %s, not '%s'", kt_buffer_text(&choices),
                                 kt_show(value).text);
    kt_buffer_free(&choices);
    return rc;
}

static kt_status add_to_family(const char *name, const char *value, kt_prop_family *family,
                               kt_error *err)
{
    kt_prop_pair *items = realloc(family->items, (family->count + 1) * sizeof *items);
    if (!items)
        return kt_fail_nomem(err);
    family->items = items;
    kt_prop_pair pair = {strdup(name), kt_span_dup(kt_trim(kt_span_of(value)))};
    items[family->count++] = pair;
    return pair.name && pair.value ? KT_OK : kt_fail_nomem(err);
}

kt_status kt_prop_parse(const kt_prop *prop, const kt_config_entry *entry, const kt_logger *logger,
                        void *conf, kt_error *err)
{
    void *member = kt_prop_member(prop, conf);
    if (prop->type == KT_PROP_UNUSED)
        return KT_OK;
    if (prop->type == KT_PROP_FAMILY)
        return add_to_family(entry->name + strlen(prop->name), entry->value, member, err);
    if (prop->type == KT_PROP_STRING)
        return parse_string(entry, member, err);
    kt_span value = kt_prop_uncommented(entry, logger);
    if (prop->type == KT_PROP_INT)
        return parse_int(prop, entry, value, member, err);
    if (prop->type == KT_PROP_ENUM)
        return parse_enum(prop, entry, value, member, err);
    if (!kt_parse_bool(value, member))
        return kt_entry_fail(err, entry, "expected true or false, not '%s'", kt_show(value).text);
    return KT_OK;
}

static kt_status parse_named(const kt_prop *prop, const kt_config *config, const char *name,
                             void *conf, kt_error *err)
{
    kt_config_entry entry = {.name = name, .value = prop->fallback};
    if (kt_config_get(config, name))
        kt_config_find(config, name, &entry);
    else if (prop->required)
        return kt_entry_fail(err, &entry, "must be set%s%s", prop->help ? ". " : "",
                             prop->help ? prop->help : "");
    return entry.value ? kt_prop_parse(prop, &entry, kt_config_logger(config), conf, err) : KT_OK;
}

static const kt_prop *find_by_either_name(const kt_prop *table, const char *name)
{
    for (const kt_prop *prop = table; prop->name; prop++)
        if (prop->old_name && strcmp(prop->old_name, name) == 0)
            return prop;
    return kt_props_find(table, name);
}

static kt_status parse_families(const kt_prop *table, const kt_config *config, const char *prefix,
                                void *conf, kt_error *err)
{
    kt_status rc = KT_OK;
    kt_config_entry entry;
    for (size_t i = 0; rc == KT_OK && kt_config_entry_at(config, i, &entry); i++) {
        if (!kt_starts_with(entry.name, prefix))
            continue;
        const char *whole_name = entry.name;
        entry.name += strlen(prefix);
        const kt_prop *family = kt_props_family_of(table, entry.name);
        if (family && !find_by_either_name(table, entry.name) && kt_config_get(config, whole_name))
            rc = kt_prop_parse(family, &entry, NULL, conf, err);
    }
    return rc;
}

static const char *full_name(kt_buffer *out, const char *prefix, const char *name)
{
    kt_buffer_clear(out);
    kt_buffer_printf(out, "%s%s", prefix, name);
    return kt_buffer_text(out);
}

kt_status kt_props_parse(const kt_prop *table, const kt_config *config, const char *prefix,
                         void *conf, kt_error *err)
{
    kt_status rc = KT_OK;
    kt_buffer name = {0};
    for (const kt_prop *prop = table; rc == KT_OK && prop->name; prop++) {
        if (prop->type == KT_PROP_FAMILY)
            continue;
        bool is_old = prop->old_name &&
                      kt_config_get(config, full_name(&name, prefix, prop->old_name)) &&
                      !kt_config_get(config, full_name(&name, prefix, prop->name));
        const char *text = full_name(&name, prefix, is_old ? prop->old_name : prop->name);
        rc = name.failed ? kt_fail_nomem(err) : parse_named(prop, config, text, conf, err);
    }
    kt_buffer_free(&name);
    return rc == KT_OK ? parse_families(table, config, prefix, conf, err) : rc;
}

static void free_family(kt_prop_family *family)
{
    for (size_t i = 0; i < family->count; i++) {
        free(family->items[i].name);
        free(family->items[i].value);
    }
    free(family->items);
    *family = (kt_prop_family){0};
}

void kt_props_free(const kt_prop *table, void *conf)
{
    for (const kt_prop *prop = table; prop->name; prop++) {
        if (prop->type == KT_PROP_STRING) {
            char **string = kt_prop_member(prop, conf);
            if (*string) /* it may be a password */
                explicit_bzero(*string, strlen(*string));
            free(*string);
            *string = NULL;
        } else if (prop->type == KT_PROP_FAMILY) {
            free_family(kt_prop_member(prop, conf));
        }
    }
}

const kt_prop *kt_props_find(const kt_prop *table, const char *name)
{
    for (const kt_prop *prop = table; prop->name; prop++)
        if (strcmp(prop->name, name) == 0)
            return prop;
    return NULL;
}

const kt_prop *kt_props_family_of(const kt_prop *table, const char *name)
{
    const kt_prop *longest = NULL;
    for (const kt_prop *prop = table; prop->name; prop++)
        if ((!*prop->name || kt_ends_with(prop->name, ".")) && kt_starts_with(name, prop->name) &&
            name[strlen(prop->name)] && (!longest || strlen(prop->name) > strlen(longest->name)))
            longest = prop;
    return longest;
}

kt_status kt_props_reject_unknown(const kt_prop *table, const kt_config *config, const char *prefix,
                                  kt_error *err)
{
    kt_config_entry entry;
    for (size_t i = 0; kt_config_entry_at(config, i, &entry); i++) {
        if (!kt_starts_with(entry.name, prefix))
            continue;
        kt_suggestion nearest = {.typed = entry.name + strlen(prefix)};
        if (find_by_either_name(table, nearest.typed) || kt_props_family_of(table, nearest.typed))
            continue;
        for (const kt_prop *prop = table; prop->name; prop++)
            kt_suggest_offer(&nearest, prop->name);
        if (!nearest.best)
            return kt_entry_fail(err, &entry, "unknown property");
        return kt_entry_fail(err, &entry, "unknown property; did you mean %s%s?", prefix,
                             nearest.best);
    }
    return KT_OK;
}
