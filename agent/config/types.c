/* From a part's `type` to its entry in the catalog. */
#include "agent/config/processor_types.h"
#include "agent/config/selector_types.h"
#include "agent/config/sketch.h"

#include <string.h>

enum {
    MOST_SLIPS_IN_A_CLASS = 2
};

/* NULL past the last. */
static const kt_component_type *type_at(kt_part_kind kind, size_t i)
{
    if (kind == KT_PART_CHANNEL)
        return kt_channel_types[i] ? &kt_channel_types[i]->component : NULL;
    if (kind == KT_PART_SOURCE)
        return kt_source_types[i] ? &kt_source_types[i]->component : NULL;
    if (kind == KT_PART_SINK)
        return kt_sink_types[i] ? &kt_sink_types[i]->component : NULL;
    if (kind == KT_PART_INTERCEPTOR)
        return kt_interceptor_types[i] ? &kt_interceptor_types[i]->component : NULL;
    return kind == KT_PART_SELECTOR ? kt_channel_selector_types[i] : kt_processor_types[i];
}

static bool is_shared_object(kt_part_kind kind, const kt_component_type *type)
{
    return kind == KT_PART_INTERCEPTOR && ((const kt_interceptor_type *)type)->loads_shared_object;
}

static bool is_named(kt_part_kind kind, const kt_component_type *type, const char *name)
{
    if (is_shared_object(kind, type))
        return strchr(name, '/') || kt_ends_with(name, ".so");
    return (type->alias && kt_span_is_nocase(kt_span_of(name), type->alias)) ||
           (type->java_class && strcmp(name, type->java_class) == 0);
}

static void list_types(kt_part_kind kind, kt_buffer *out, kt_suggestion *nearest)
{
    const kt_component_type *type;
    for (size_t i = 0; (type = type_at(kind, i)); i++) {
        kt_buffer_puts(out, i ? ", " : "");
        if (is_shared_object(kind, type)) {
            kt_buffer_puts(out, "the path of a shared object");
            continue;
        }
        kt_buffer_puts(out, type->alias ? type->alias : type->java_class);
        if (type->alias)
            kt_suggest_offer(nearest, type->alias);
        if (type->java_class)
            kt_suggest_offer(nearest, type->java_class);
    }
}

static void report_type(kt_sketch *sketch, kt_part *part, const char *property, const char *name)
{
    kt_buffer choices = {0};
    kt_suggestion nearest = {.typed = name ? name : ""};
    list_types(part->kind, &choices, &nearest);
    const char *stand_in = name ? kt_stand_in_for(part->kind, name) : NULL;
    /* Class names share so much that only a close one is a slip; Flume's aliases never are. */
    if (stand_in && (!strchr(name, '.') || nearest.distance > MOST_SLIPS_IN_A_CLASS))
        nearest.best = NULL;
    if (!name)
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place,
                     "it has no type; set %s%s to one of: %s", KT_SHOW(part->prefix), property,
                     kt_buffer_text(&choices));
    else if (nearest.best)
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place,
                     "unknown type '%s'; did you mean %s?", KT_SHOW(name), nearest.best);
    else if (stand_in)
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place,
                     "kt-agent has no type '%s', and cannot run Java classes; the nearest is %s%s",
                     KT_SHOW(name), stand_in,
                     part->kind == KT_PART_INTERCEPTOR ? "; or port it to a shared object" : "");
    else
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place,
                     "kt-agent has no type '%s'; use one of: %s", KT_SHOW(name),
                     kt_buffer_text(&choices));
    /* Flume gives up on a source, channel or sink whose class it cannot load. */
    if (name && part->kind < KT_PART_GROUP && (nearest.best || !stand_in))
        sketch->hopeless = true;
    kt_flow_release(sketch->flow, &choices);
}

void kt_part_choose_type(kt_sketch *sketch, kt_part *part)
{
    const char *property = part->kind == KT_PART_GROUP ? "processor.type" : "type";
    kt_setting *setting = kt_setting_list_find(&sketch->settings, part->prefix, property);
    if (!setting) {
        report_type(sketch, part, property, NULL);
        return;
    }
    kt_sketch_tidy(sketch, setting);
    part->place = setting->place;
    for (size_t i = 0; (part->type = type_at(part->kind, i)); i++)
        if (is_named(part->kind, part->type, setting->value))
            return;
    report_type(sketch, part, property, setting->value);
}
