/* A source's `selector`, worked out into the channels for each value of its header. */
#include "agent/config/selector_types.h"
#include "agent/config/sketch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t position_of(const kt_sketch *sketch, const kt_part *channel)
{
    return (size_t)(channel - sketch->parts[KT_PART_CHANNEL].items);
}

/* NULL when out of memory. */
static kt_flow_route *add_route(kt_sketch *sketch, kt_part *source, char *value)
{
    kt_flow_target *targets =
        kt_flow_got(sketch->flow, calloc(source->link_count + 1, sizeof *targets));
    if (!targets)
        return NULL;
    source->routes[source->route_count] = (kt_flow_route){.value = value, .targets = targets};
    return &source->routes[source->route_count++];
}

/* The first mention of a channel counts. */
static void add_target(kt_flow_route *route, kt_flow_target target)
{
    for (size_t i = 0; i < route->target_count; i++)
        if (route->targets[i].channel == target.channel)
            return;
    route->targets[route->target_count++] = target;
}

static void add_channel(kt_sketch *sketch, kt_part *source, kt_flow_route *route, const char *name,
                        kt_place place, bool optional)
{
    const kt_part *channel = kt_sketch_part(sketch, KT_PART_CHANNEL, kt_span_of(name));
    for (size_t i = 0; i < source->link_count; i++) {
        if (source->links[i] == channel) {
            add_target(route, (kt_flow_target){position_of(sketch, channel), optional});
            return;
        }
    }
    /* Flume drops the source of a multiplexing selector for this, but not of a replicating one. */
    bool chooses = ((const kt_selector_conf *)source->selector->conf)->header != NULL;
    if (channel && channel->dropped) {
        source->dropped |= chooses;
        if (chooses)
            kt_part_find(sketch, source->selector, KT_FINDING_NOTE, place,
                         "the source cannot run without channel %s", KT_SHOW(name));
        return;
    }
    kt_part_find(
        sketch, source->selector, chooses ? KT_FINDING_FAULT : KT_FINDING_WARNING, place,
        "%s is not one of the source's channels; add it to %schannels, or correct the name",
        KT_SHOW(name), KT_SHOW(source->prefix));
}

/* Adds the channels that the selector's property `stem` + `value` lists. */
static void add_listed(kt_sketch *sketch, kt_part *source, kt_flow_route *route, const char *stem,
                       const char *value)
{
    kt_buffer property = {0};
    kt_buffer_printf(&property, "%s%s", stem, value);
    kt_names names = kt_sketch_names(sketch, source->selector->prefix, kt_buffer_text(&property));
    for (size_t i = 0; route && i < names.count; i++)
        add_channel(sketch, source, route, names.items[i], names.place,
                    kt_starts_with(stem, "optional"));
    kt_names_free(&names);
    kt_flow_release(sketch->flow, &property);
}

static void replicate(kt_sketch *sketch, kt_part *source)
{
    kt_flow_route *route = add_route(sketch, source, NULL);
    add_listed(sketch, source, route, "optional", "");
    for (size_t i = 0; route && i < source->link_count; i++)
        add_target(route, (kt_flow_target){.channel = position_of(sketch, source->links[i])});
}

static bool has_value(const kt_prop_family *family, const char *value)
{
    for (size_t i = 0; i < family->count; i++)
        if (strcmp(family->items[i].name, value) == 0)
            return true;
    return false;
}

/* Flume gives a blank value the default channels, whatever is mapped to it. */
static bool is_mapped(const kt_selector_conf *conf, const char *value)
{
    return kt_trim(kt_span_of(value)).len > 0 && has_value(&conf->required_by_value, value);
}

static int by_value(const void *left, const void *right)
{
    const char *a = ((const kt_flow_route *)left)->value;
    const char *b = ((const kt_flow_route *)right)->value;
    return a && b ? strcmp(a, b) : !a - !b;
}

static void multiplex(kt_sketch *sketch, kt_part *source, const kt_selector_conf *conf)
{
    kt_flow_route *others = add_route(sketch, source, NULL);
    if (!others)
        return;
    add_listed(sketch, source, others, "default", "");
    for (size_t i = 0; i < conf->required_by_value.count; i++) {
        char *value = conf->required_by_value.items[i].name;
        if (!is_mapped(conf, value))
            continue;
        kt_flow_route *route = add_route(sketch, source, value);
        add_listed(sketch, source, route, "mapping.", value);
        add_listed(sketch, source, route, "optional.", value);
    }
    for (size_t i = 0; i < conf->optional_by_value.count; i++) {
        char *value = conf->optional_by_value.items[i].name;
        if (is_mapped(conf, value))
            continue;
        kt_flow_route *route = add_route(sketch, source, value);
        for (size_t j = 0; route && j < others->target_count; j++)
            add_target(route, others->targets[j]);
        add_listed(sketch, source, route, "optional.", value);
    }
    qsort(source->routes, source->route_count, sizeof *source->routes, by_value);
}

/* Before the table reads them: tidies the lists, and explains keys that want the other type. */
static void prepare_keys(kt_sketch *sketch, kt_part *selector)
{
    bool replicates = selector->type == kt_channel_selector_types[0];
    const kt_prop *multiplexing = kt_channel_selector_types[1]->props;
    for (size_t i = 0; i < sketch->settings.count; i++) {
        kt_setting *setting = &sketch->settings.items[i];
        const char *name = kt_setting_under(setting, selector->prefix);
        if (!name || setting->used)
            continue;
        if (replicates &&
            (kt_props_find(multiplexing, name) || kt_props_family_of(multiplexing, name))) {
            kt_part_find(sketch, selector, KT_FINDING_WARNING, setting->place,
                         "%s is ignored, and every channel gets every event; to choose by a "
                         "header, set %stype = multiplexing",
                         KT_SHOW(name), KT_SHOW(selector->prefix));
            setting->used = true;
        } else if (strcmp(name, "header") != 0) {
            kt_sketch_tidy(sketch, setting);
            setting->used = false;
        }
    }
}

/* False if it has a fault. */
static bool review_selector(kt_sketch *sketch, kt_part *source)
{
    kt_part *selector = source->selector = kt_flow_got(sketch->flow, calloc(1, sizeof *selector));
    if (!selector)
        return false;
    *selector = (kt_part){.kind = KT_PART_SELECTOR, .owner = source, .place = source->place};
    if (asprintf(&selector->prefix, "%sselector.", source->prefix) < 0) {
        selector->prefix = kt_flow_got(sketch->flow, NULL);
        return false;
    }
    if (kt_setting_list_find(&sketch->settings, selector->prefix, "type"))
        kt_part_choose_type(sketch, selector);
    else
        selector->type = kt_channel_selector_types[0];
    if (!selector->type) {
        kt_sketch_use_all(sketch, selector->prefix);
        return false;
    }
    prepare_keys(sketch, selector);
    return kt_part_review(sketch, selector, INT64_MAX);
}

void kt_source_resolve_routes(kt_sketch *sketch, kt_part *source)
{
    if (!review_selector(sketch, source))
        return;
    const kt_selector_conf *conf = source->selector->conf;
    size_t most = conf->required_by_value.count + conf->optional_by_value.count + 1;
    source->routes = kt_flow_got(sketch->flow, calloc(most, sizeof *source->routes));
    if (source->routes && conf->header)
        multiplex(sketch, source, conf);
    else if (source->routes)
        replicate(sketch, source);
}

void kt_source_emit_routes(const kt_sketch *sketch, const kt_part *source, kt_flow_source *out)
{
    const kt_part *channels = sketch->parts[KT_PART_CHANNEL].items;
    for (size_t i = 0; i < source->route_count; i++) {
        kt_flow_target *targets = source->routes[i].targets;
        for (size_t j = 0; j < source->routes[i].target_count; j++)
            targets[j].channel = channels[targets[j].channel].index;
    }
    out->header = ((const kt_selector_conf *)source->selector->conf)->header;
    out->selector_place = source->selector->place;
    out->routes = source->routes;
    out->route_count = source->route_count;
}
