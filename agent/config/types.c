/* From a part's `type` to its entry in the catalog. */
#include "agent/config/processor_types.h"
#include "agent/config/sketch.h"

#include <string.h>

/* Flume's aliases that are not in the catalog. */
static const char *const *const only_in_flume[KT_PART_KINDS] = {
    [KT_PART_CHANNEL] = (const char *const[]){"jdbc", "spillablememory", NULL},
    [KT_PART_SOURCE] = (const char *const[]){"http", "syslogtcp", "syslogudp", "thrift", "jms",
                                             "multiport_syslogtcp", "netcatudp", NULL},
    [KT_PART_SINK] =
        (const char *const[]){"hdfs", "hive", "hbase", "hbase2", "asynchbase", "http", "irc",
                              "thrift", "elasticsearch", "morphline_solr", NULL},
    [KT_PART_GROUP] = (const char *const[]){NULL},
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
    return kt_processor_types[i];
}

static bool flume_may_have(kt_part_kind kind, const char *name)
{
    for (const char *const *alias = only_in_flume[kind]; *alias; alias++)
        if (kt_span_is_nocase(kt_span_of(name), *alias))
            return true;
    return strchr(name, '.') != NULL;
}

static void list_types(kt_part_kind kind, kt_buffer *out, kt_suggestion *nearest)
{
    const kt_component_type *type;
    for (size_t i = 0; (type = type_at(kind, i)); i++) {
        kt_buffer_printf(out, "%s%s", i ? ", " : "", type->alias ? type->alias : type->java_class);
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
    if (!name)
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place,
                     "it has no type; set %s%s to one of: %s", KT_SHOW(part->prefix), property,
                     kt_buffer_text(&choices));
    else if (nearest.best)
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place,
                     "unknown type '%s'; did you mean %s?", KT_SHOW(name), nearest.best);
    else
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place,
                     "kt-agent has no type '%s'; use one of: %s", KT_SHOW(name),
                     kt_buffer_text(&choices));
    /* Flume gives up on a class that it cannot load, unless that is a processor's. */
    if (name && part->kind != KT_PART_GROUP && (nearest.best || !flume_may_have(part->kind, name)))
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
    kt_span name = kt_span_of(setting->value);
    for (size_t i = 0; (part->type = type_at(part->kind, i)); i++)
        if ((part->type->alias && kt_span_is_nocase(name, part->type->alias)) ||
            (part->type->java_class && kt_span_is(name, part->type->java_class)))
            return;
    report_type(sketch, part, property, setting->value);
}
