/* The flow and its findings for programs; docs/agent-groups.md lists the fields. */
#include "tools/agent/check_parts.h"
#include "tools/common/json.h"

enum {
    FORMAT_VERSION = 1
};

typedef json_t *item_fn(const kt_flow *flow, size_t index);

static json_t *list(const kt_flow *flow, size_t count, item_fn *item)
{
    json_t *items = json_array();
    for (size_t i = 0; i < count; i++)
        kt_json_append(&items, item(flow, i));
    return items;
}

/* Takes both. NULL if either is. */
static json_t *merged(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *part_json(const kt_component_type *type, const kt_flow_part *part)
{
    kt_buffer detail = {0};
    if (type->describe)
        type->describe(part->conf, &detail);
    json_t *object = json_pack("{so ss so}", "name", kt_json_text(part->name), "type",
                               kt_type_name(type), "detail", kt_json_text(kt_buffer_text(&detail)));
    kt_buffer_free(&detail);
    return object;
}

static json_t *targets_json(const kt_flow *flow, const kt_flow_route *route, bool optional)
{
    json_t *names = json_array();
    for (size_t i = 0; i < route->target_count; i++) {
        const kt_flow_target *target = &route->targets[i];
        if (target->optional == optional)
            kt_json_append(&names, kt_json_text(flow->channels[target->channel].part.name));
    }
    return names;
}

static json_t *selector_json(const kt_flow *flow, const kt_flow_source *source)
{
    json_t *routes = json_array();
    for (size_t i = 0; i < source->route_count; i++) {
        const kt_flow_route *route = &source->routes[i];
        kt_json_append(&routes, json_pack("{so so so}", "value", kt_json_text(route->value),
                                          "required", targets_json(flow, route, false), "optional",
                                          targets_json(flow, route, true)));
    }
    return json_pack("{ss so so}", "type", source->header ? "multiplexing" : "replicating",
                     "header", kt_json_text(source->header), "routes", routes);
}

static json_t *interceptors_json(const kt_flow_source *source)
{
    json_t *items = json_array();
    for (size_t i = 0; i < source->interceptor_count; i++) {
        const kt_flow_interceptor *interceptor = &source->interceptors[i];
        kt_json_append(&items, part_json(&interceptor->type->component, &interceptor->part));
    }
    return items;
}

static json_t *source_json(const kt_flow *flow, size_t index)
{
    const kt_flow_source *source = &flow->sources[index];
    json_t *channels = json_array();
    for (size_t i = 0; i < source->channel_count; i++)
        kt_json_append(&channels, kt_json_text(flow->channels[source->channels[i]].part.name));
    return merged(part_json(&source->type->component, &source->part),
                  json_pack("{so so so}", "channels", channels, "interceptors",
                            interceptors_json(source), "selector", selector_json(flow, source)));
}

static json_t *channel_json(const kt_flow *flow, size_t index)
{
    const kt_flow_channel *channel = &flow->channels[index];
    kt_channel_limits limits = kt_limits_of(channel);
    return merged(part_json(&channel->type->component, &channel->part),
                  json_pack("{sI sI sb}", "capacity", (json_int_t)limits.capacity,
                            "transaction_capacity", (json_int_t)limits.transaction_capacity,
                            "durable", limits.durable));
}

static json_t *sink_json(const kt_flow *flow, size_t index)
{
    const kt_flow_sink *sink = &flow->sinks[index];
    const char *channel = flow->channels[sink->channel].part.name;
    return merged(part_json(&sink->type->component, &sink->part),
                  json_pack("{so}", "channel", kt_json_text(channel)));
}

static json_t *member_json(const kt_flow *flow, const kt_flow_group *group, size_t index)
{
    const kt_flow_member *member = &group->members[index];
    json_t *object = json_pack("{so ss ss}", "name", kt_json_text(kt_member_name(flow, member)),
                               "kind", member->is_group ? "group" : "sink", "role",
                               kt_role_name(kt_role_of(group, index)));
    if (group->processor != KT_PROCESSOR_FAILOVER)
        return object;
    return merged(object, json_pack("{sI}", "priority", (json_int_t)member->priority));
}

static json_t *group_json(const kt_flow *flow, const kt_flow_group *group)
{
    json_t *members = json_array();
    for (size_t i = 0; i < group->member_count; i++)
        kt_json_append(&members, member_json(flow, group, i));
    json_t *object =
        json_pack("{so ss sb so}", "name", kt_json_text(group->name), "processor",
                  kt_processor_name(group), "nested", group->nested, "members", members);
    if (group->processor == KT_PROCESSOR_FAILOVER)
        return merged(object,
                      json_pack("{sI}", "max_penalty_ms", (json_int_t)group->max_penalty_ms));
    if (group->processor == KT_PROCESSOR_LOAD_BALANCE)
        return merged(object, json_pack("{so sb sI}", "selector", kt_json_text(group->selector),
                                        "backoff", group->backoff, "max_timeout_ms",
                                        (json_int_t)group->max_timeout_ms));
    return object;
}

static json_t *groups_json(const kt_flow *flow)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < flow->group_count; i++) {
        if (!flow->groups[i].implicit)
            kt_json_append(&groups, group_json(flow, &flow->groups[i]));
    }
    return groups;
}

static json_t *finding_json(const kt_flow *flow, size_t index)
{
    static const char *const levels[] = {
        [KT_FINDING_FAULT] = "fault", [KT_FINDING_WARNING] = "warning", [KT_FINDING_NOTE] = "note"};
    const kt_finding *finding = &flow->findings[index];
    kt_place place = finding->place;
    return json_pack("{ss so so so}", "level", levels[finding->level], "file",
                     kt_json_text(place.file), "line",
                     place.file ? json_integer((json_int_t)place.line) : json_null(), "text",
                     kt_json_text(finding->text));
}

kt_status kt_check_draw_json(const kt_flow *flow, kt_error *err)
{
    json_t *whole = json_pack("{si so sb so so so so so}", "version", FORMAT_VERSION, "agent",
                              kt_json_text(flow->agent), "would_start", flow->would_start,
                              "sources", list(flow, flow->source_count, source_json), "channels",
                              list(flow, flow->channel_count, channel_json), "sinks",
                              list(flow, flow->sink_count, sink_json), "groups", groups_json(flow),
                              "findings", list(flow, flow->finding_count, finding_json));
    return kt_json_print(whole, err);
}
