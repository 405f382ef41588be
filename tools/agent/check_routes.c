/* A source's interceptors and selector, in words and in advice. */
#include "tools/agent/check_parts.h"

#include <string.h>

bool kt_source_requires(const kt_flow_source *source, size_t channel)
{
    return kt_flow_source_targets(source, channel, false);
}

bool kt_source_feeds(const kt_flow_source *source, size_t channel)
{
    return kt_flow_source_targets(source, channel, false) ||
           kt_flow_source_targets(source, channel, true);
}

void kt_describe_source(const kt_flow_source *source, kt_buffer *out)
{
    kt_describe_part(&source->type->component, &source->part, out);
    for (size_t i = 0; i < source->interceptor_count; i++) {
        const kt_flow_interceptor *interceptor = &source->interceptors[i];
        kt_buffer_printf(out, " | %s: ", interceptor->part.name);
        kt_describe_part(&interceptor->type->component, &interceptor->part, out);
    }
}

static void describe_values(const kt_flow_source *source, size_t channel, bool optional,
                            kt_buffer *out)
{
    kt_buffer_printf(out, "%sif %s is ", optional ? "optional " : "", source->header);
    const char *separator = "";
    for (size_t i = 0; i < source->route_count; i++) {
        const kt_flow_route *route = &source->routes[i];
        const kt_flow_target *target = kt_flow_route_target(route, channel);
        if (!target || target->optional != optional)
            continue;
        if (route->value)
            kt_buffer_printf(out, "%s'%s'", separator, route->value);
        else
            kt_buffer_printf(out, "%sunmapped", separator);
        separator = " or ";
    }
}

bool kt_is_conditional(const kt_flow_source *source, size_t channel)
{
    return source->header || !kt_source_requires(source, channel);
}

void kt_describe_condition(const kt_flow_source *source, size_t channel, kt_buffer *out)
{
    if (!source->header) {
        kt_buffer_puts(out, "optional");
        return;
    }
    bool required = kt_flow_source_targets(source, channel, false);
    if (required)
        describe_values(source, channel, false, out);
    if (kt_flow_source_targets(source, channel, true)) {
        kt_buffer_puts(out, required ? "; " : "");
        describe_values(source, channel, true, out);
    }
}

static bool sets_no_headers(const kt_flow_source *source)
{
    const char *type = kt_type_name(&source->type->component);
    return source->interceptor_count == 0 &&
           (strcmp(type, "netcat") == 0 || strcmp(type, "exec") == 0 || strcmp(type, "seq") == 0);
}

static void advise_on_multiplexing(kt_flow *flow, const kt_flow_source *source)
{
    const char *name = source->part.name;
    if (source->routes[source->route_count - 1].target_count == 0)
        kt_flow_find(flow, KT_FINDING_WARNING, source->selector_place,
                     "source %s drops each event whose header %s is absent or unmapped; to keep "
                     "them, set selector.default",
                     name, source->header);
    if (sets_no_headers(source))
        kt_flow_find(flow, KT_FINDING_WARNING, source->selector_place,
                     "no event of source %s has the header %s, so no mapping applies; set it with "
                     "an interceptor",
                     name, source->header);
    for (size_t i = 0; i < source->channel_count; i++) {
        if (!kt_source_feeds(source, source->channels[i]))
            kt_flow_find(flow, KT_FINDING_WARNING, source->selector_place,
                         "source %s never chooses channel %s; name it in a selector.mapping or in "
                         "selector.default",
                         name, flow->channels[source->channels[i]].part.name);
    }
}

static bool is_all_optional(const kt_flow_route *route)
{
    for (size_t i = 0; i < route->target_count; i++) {
        if (!route->targets[i].optional)
            return false;
    }
    return route->target_count > 0;
}

void kt_advise_on_routes(kt_flow *flow, const kt_flow_source *source)
{
    if (source->header)
        advise_on_multiplexing(flow, source);
    for (size_t i = 0; i < source->route_count; i++) {
        if (!is_all_optional(&source->routes[i]))
            continue;
        kt_flow_find(flow, KT_FINDING_NOTE, source->selector_place,
                     "source %s has events that go only to optional channels, and are lost while "
                     "those are full; to keep them, give them a required channel",
                     source->part.name);
        return;
    }
}
