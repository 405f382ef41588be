/* Any file gives an error, or a flow that is sound and whose findings are safe to print. */
#include "agent/config/flow.h"
#include "tests/fuzz/require.h"

#include <stdlib.h>
#include <string.h>

static size_t count_uses(const kt_flow *flow, const kt_flow_group *group, size_t sink, int depth)
{
    size_t uses = 0;
    require(group->member_count > 0 && depth <= 8);
    for (size_t i = 0; i < group->member_count; i++) {
        kt_flow_member member = group->members[i];
        require(member.index < (member.is_group ? flow->group_count : flow->sink_count));
        if (member.is_group)
            uses += count_uses(flow, &flow->groups[member.index], sink, depth + 1);
        else
            uses += member.index == sink;
    }
    return uses;
}

static void check_routes(const kt_flow_source *source)
{
    require(source->route_count > 0 && (source->header || source->route_count == 1));
    for (size_t i = 0; i < source->route_count; i++) {
        const kt_flow_route *route = &source->routes[i];
        require(!route->value == (i == source->route_count - 1));
        require(i == 0 || !route->value || strcmp(route[-1].value, route->value) < 0);
        for (size_t t = 0; t < route->target_count; t++) {
            size_t matches = 0;
            for (size_t c = 0; c < source->channel_count; c++)
                matches += source->channels[c] == route->targets[t].channel;
            require(matches == 1);
        }
    }
    for (size_t i = 0; i < source->interceptor_count; i++)
        require(source->interceptors[i].type && source->interceptors[i].part.conf);
}

static void check(const kt_flow *flow)
{
    for (size_t i = 0; i < flow->source_count; i++) {
        check_routes(&flow->sources[i]);
        require(flow->sources[i].channel_count > 0);
        for (size_t c = 0; c < flow->sources[i].channel_count; c++)
            require(flow->sources[i].channels[c] < flow->channel_count);
    }
    for (size_t i = 0; i < flow->sink_count; i++) {
        size_t uses = 0;
        for (size_t g = 0; g < flow->group_count; g++)
            uses += flow->groups[g].nested ? 0 : count_uses(flow, &flow->groups[g], i, 1);
        require(uses == 1 && flow->sinks[i].channel < flow->channel_count);
    }
    bool faulty = false;
    for (size_t i = 0; i < flow->finding_count; i++) {
        require(!strpbrk(flow->findings[i].text, "\x1b\n\r"));
        faulty |= flow->findings[i].level == KT_FINDING_FAULT;
    }
    require(flow->would_start != faulty);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_flow_request request = {.agent = "a",
                               .files = (const char *[]){"fuzz"},
                               .texts = &(kt_span){(const char *)data, size},
                               .file_count = 1};
    kt_flow *flow;
    kt_error err;
    if (kt_flow_load(&request, &flow, &err) == KT_OK)
        check(flow);
    kt_flow_free(flow);
    return 0;
}
