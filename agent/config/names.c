/* Lists of names, and the parts that they declare. */
#include "agent/config/sketch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const kt_part_nouns[] = {"channel", "source",      "sink",
                                     "group",   "interceptor", "selector"};
const char *const kt_part_lists[] = {"channels", "sources", "sinks", "sinkgroups"};

/* A name may hold '#', so a comment starts a word or follows a ';'. */
static char *find_comment(char *value)
{
    for (char *at = value; *at; at++)
        if (at > value && strchr(KT_BLANKS ";", at[-1]) && (*at == '#' || kt_starts_with(at, "//")))
            return at;
    return NULL;
}

static void cut(char *value, size_t len)
{
    kt_span kept = kt_trim((kt_span){value, len});
    memmove(value, kept.at, kept.len);
    value[kept.len] = '\0';
}

void kt_sketch_tidy(kt_sketch *sketch, kt_setting *setting)
{
    char *value = setting->value;
    const char *comment = find_comment(value);
    setting->used = true;
    if (comment) {
        cut(value, (size_t)(comment - value));
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "%s: ignored the comment after the value; put it on its own line",
                     KT_SHOW(setting->key));
    }
    if (kt_ends_with(value, ";")) {
        cut(value, strlen(value) - 1);
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "ignored the final ';', which Flume takes for part of the name; write %s = %s",
                     KT_SHOW(setting->key), KT_SHOW(value));
    }
}

void kt_part_tidy(kt_sketch *sketch, const kt_part *part, const char *property)
{
    kt_setting *setting = kt_setting_list_find(&sketch->settings, part->prefix, property);
    if (setting) {
        kt_sketch_tidy(sketch, setting);
        setting->used = false;
    }
}

static void add_name(kt_sketch *sketch, kt_names *names, kt_span name)
{
    for (size_t i = 0; i < names->count; i++)
        if (kt_span_is(name, names->items[i]))
            return;
    bool has_room =
        kt_array_reserve(&names->items, &names->capacity, names->count + 1, sizeof *names->items);
    char *copy = kt_flow_got(sketch->flow, has_room ? kt_span_dup(name) : NULL);
    if (copy)
        names->items[names->count++] = copy;
}

kt_names kt_sketch_names(kt_sketch *sketch, const char *prefix, const char *property)
{
    kt_setting *setting = kt_setting_list_find(&sketch->settings, prefix, property);
    if (!setting)
        return (kt_names){0};
    kt_names names = {.place = setting->place};
    bool is_first_reading = !setting->used;
    if (is_first_reading)
        kt_sketch_tidy(sketch, setting);
    for (char *pasted; (pasted = strstr(setting->value, "\xc2\xa0"));)
        memset(pasted, ' ', 2); /* a no-break space, from a web page */
    if (is_first_reading && strpbrk(setting->value, ",\"'"))
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, setting->place,
                     "%s: commas and quotes are part of a name; put only spaces between names",
                     KT_SHOW(setting->key));
    for (const char *at = setting->value; *at; at += strspn(at, KT_BLANKS)) {
        if (names.count == KT_MOST_NAMES) {
            kt_flow_find(sketch->flow, KT_FINDING_FAULT, setting->place,
                         "%s: a list has at most %d names", KT_SHOW(setting->key), KT_MOST_NAMES);
            sketch->hopeless = true;
            break;
        }
        kt_span name = {at, strcspn(at, KT_BLANKS)};
        add_name(sketch, &names, name);
        at += name.len;
    }
    return names;
}

void kt_names_free(kt_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
}

static void list_kind(kt_sketch *sketch, kt_part_kind kind)
{
    kt_parts *parts = &sketch->parts[kind];
    parts->names = kt_sketch_names(sketch, sketch->prefix, kt_part_lists[kind]);
    parts->items = kt_flow_got(sketch->flow, calloc(parts->names.count + 1, sizeof *parts->items));
    for (size_t i = 0; parts->items && i < parts->names.count; i++) {
        kt_part part = {.kind = kind, .name = parts->names.items[i], .place = parts->names.place};
        if (asprintf(&part.prefix, "%s%s.%s.", sketch->prefix, kt_part_lists[kind], part.name) < 0)
            sketch->flow->private_->out_of_memory = true;
        else
            parts->items[parts->count++] = part;
    }
}

void kt_sketch_list_parts(kt_sketch *sketch)
{
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++)
        list_kind(sketch, kind);
}

kt_part *kt_sketch_part(const kt_sketch *sketch, kt_part_kind kind, kt_span name)
{
    const kt_parts *parts = &sketch->parts[kind];
    for (size_t i = 0; i < parts->count; i++)
        if (kt_span_is(name, parts->items[i].name))
            return &parts->items[i];
    return NULL;
}
