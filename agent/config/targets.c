/* What a source's routes say of one channel. */
#include "agent/config/flow.h"

const kt_flow_target *kt_flow_route_target(const kt_flow_route *route, size_t channel)
{
    for (size_t i = 0; i < route->target_count; i++)
        if (route->targets[i].channel == channel)
            return &route->targets[i];
    return NULL;
}

bool kt_flow_source_targets(const kt_flow_source *source, size_t channel, bool optional)
{
    for (size_t i = 0; i < source->route_count; i++) {
        const kt_flow_target *target = kt_flow_route_target(&source->routes[i], channel);
        if (target && target->optional == optional)
            return true;
    }
    return false;
}
