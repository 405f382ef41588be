/* A source's `interceptors`: a part for each name, and the order in which they run. */
#include "agent/config/sketch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const kt_part *find(const kt_parts *interceptors, kt_span name)
{
    for (size_t i = 0; i < interceptors->count; i++)
        if (kt_span_is(name, interceptors->items[i].name))
            return &interceptors->items[i];
    return NULL;
}

static void resolve_each(kt_sketch *sketch, kt_part *source)
{
    kt_parts *parts = &source->interceptors;
    parts->items = kt_flow_got(sketch->flow, calloc(parts->names.count + 1, sizeof *parts->items));
    for (size_t i = 0; parts->items && i < parts->names.count; i++) {
        kt_part *part = &parts->items[parts->count];
        *part = (kt_part){.kind = KT_PART_INTERCEPTOR,
                          .owner = source,
                          .name = parts->names.items[i],
                          .place = parts->names.place};
        if (asprintf(&part->prefix, "%sinterceptors.%s.", source->prefix, part->name) < 0) {
            sketch->flow->private_->out_of_memory = true;
            return;
        }
        parts->count++;
        kt_part_choose_type(sketch, part);
        if (part->type)
            (void)kt_part_review(sketch, part, INT64_MAX);
        else
            kt_sketch_use_all(sketch, part->prefix);
    }
}

/* As in Flume, one that is listed twice runs twice. */
static void make_chain(kt_sketch *sketch, kt_part *source, const kt_setting *list)
{
    size_t capacity = 0;
    for (const char *at = list->value; *at; at += strspn(at, KT_BLANKS)) {
        kt_span name = {at, strcspn(at, KT_BLANKS)};
        const kt_part *part = find(&source->interceptors, name);
        at += name.len;
        if (!part)
            continue;
        if (source->chain_length == KT_MOST_NAMES) {
            kt_part_find(sketch, source, KT_FINDING_FAULT, list->place,
                         "at most %d interceptors can run", KT_MOST_NAMES);
            return;
        }
        if (!kt_array_reserve(&source->chain, &capacity, source->chain_length + 1,
                              sizeof *source->chain)) {
            sketch->flow->private_->out_of_memory = true;
            return;
        }
        source->chain[source->chain_length++] = (kt_flow_interceptor){
            .part = {.name = part->name, .place = part->place, .conf = part->conf},
            .type = (const kt_interceptor_type *)part->type};
    }
}

static void report_unlisted(kt_sketch *sketch, kt_part *source)
{
    for (size_t i = 0; i < sketch->settings.count; i++) {
        const kt_setting *setting = &sketch->settings.items[i];
        const char *rest = kt_setting_under(setting, source->prefix);
        if (!rest || setting->used || !kt_starts_with(rest, "interceptors."))
            continue;
        rest += strlen("interceptors.");
        kt_span name = {rest, strcspn(rest, ".")};
        if (!rest[name.len])
            continue;
        kt_part_find(sketch, source, KT_FINDING_WARNING, setting->place,
                     "interceptor %s is ignored, as it is not listed; add it to %sinterceptors, or "
                     "correct the name",
                     kt_show(name).text, KT_SHOW(source->prefix));
        size_t prefix_len = (size_t)(rest - setting->key) + name.len + 1;
        char *prefix = kt_flow_got(sketch->flow, strndup(setting->key, prefix_len));
        if (prefix)
            kt_sketch_use_all(sketch, prefix);
        free(prefix);
    }
}

void kt_source_resolve_interceptors(kt_sketch *sketch, kt_part *source)
{
    const kt_setting *list =
        kt_setting_list_find(&sketch->settings, source->prefix, "interceptors");
    if (list) {
        source->interceptors.names = kt_sketch_names(sketch, source->prefix, "interceptors");
        resolve_each(sketch, source);
        make_chain(sketch, source, list);
    }
    report_unlisted(sketch, source);
}
