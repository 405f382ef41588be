#include "agent/router.h"

#include <stdlib.h>
#include <string.h>

struct kt_router {
    const kt_flow_source *planned;
    kt_span *values; /* of each route but the last */
    uint8_t *claims; /* a kt_claim for each route, and within that for each channel */

    /* Of the sorted slice. */
    const kt_event *events;
    size_t count;
    uint32_t *routes;
    size_t routes_capacity;
    kt_event *picked;
    size_t picked_capacity;
};

static void fill_claims(const kt_flow_source *planned, const kt_flow_route *route, uint8_t *claims)
{
    for (size_t position = 0; position < planned->channel_count; position++) {
        const kt_flow_target *target = kt_flow_route_target(route, planned->channels[position]);
        if (target)
            claims[position] = target->optional ? KT_CLAIM_OPTIONAL : KT_CLAIM_REQUIRED;
    }
}

kt_router *kt_router_new(const kt_flow_source *planned)
{
    kt_router *router = calloc(1, sizeof *router);
    if (!router)
        return NULL;
    router->planned = planned;
    router->values = calloc(planned->route_count, sizeof *router->values);
    router->claims = calloc(planned->route_count, planned->channel_count);
    if (!router->values || !router->claims) {
        kt_router_free(router);
        return NULL;
    }
    for (size_t i = 0; i < planned->route_count; i++) {
        const kt_flow_route *route = &planned->routes[i];
        if (route->value)
            router->values[i] = kt_span_of(route->value);
        fill_claims(planned, route, router->claims + i * planned->channel_count);
    }
    return router;
}

void kt_router_free(kt_router *router)
{
    if (!router)
        return;
    free(router->values);
    free(router->claims);
    free(router->routes);
    free(router->picked);
    free(router);
}

/* In strcmp's order. */
static int compare_values(const void *left, const void *right)
{
    const kt_span *a = left, *b = right;
    size_t shared = a->len < b->len ? a->len : b->len;
    int order = shared > 0 ? memcmp(a->at, b->at, shared) : 0;
    return order != 0 ? order : (a->len > b->len) - (a->len < b->len);
}

static uint32_t route_of(const kt_router *router, const kt_event *event)
{
    size_t others = router->planned->route_count - 1;
    const kt_span *value =
        others > 0 ? kt_event_header_value(event, router->planned->header) : NULL;
    const kt_span *found =
        value ? bsearch(value, router->values, others, sizeof *value, compare_values) : NULL;
    return (uint32_t)(found ? (size_t)(found - router->values) : others);
}

static bool shares_headers(const kt_event *a, const kt_event *b)
{
    return a->headers == b->headers && a->header_count == b->header_count;
}

bool kt_router_sort(kt_router *router, kt_slice slice)
{
    if (!kt_array_reserve(&router->routes, &router->routes_capacity, slice.count,
                          sizeof *router->routes) ||
        !kt_array_reserve(&router->picked, &router->picked_capacity, slice.count,
                          sizeof *router->picked))
        return false;
    const kt_event *events = kt_chunk_events(slice.chunk) + slice.first;
    for (size_t i = 0; i < slice.count; i++)
        router->routes[i] = i > 0 && shares_headers(&events[i], &events[i - 1])
                                ? router->routes[i - 1]
                                : route_of(router, &events[i]);
    router->events = events;
    router->count = slice.count;
    return true;
}

static kt_claim claim_on(const kt_router *router, size_t event, size_t position)
{
    return router->claims[router->routes[event] * router->planned->channel_count + position];
}

kt_claim kt_router_claim(const kt_router *router, size_t position)
{
    kt_claim strongest = KT_CLAIM_NONE;
    for (size_t i = 0; i < router->count && strongest != KT_CLAIM_REQUIRED; i++) {
        kt_claim claim = claim_on(router, i, position);
        strongest = claim > strongest ? claim : strongest;
    }
    return strongest;
}

const kt_event *kt_router_pick(kt_router *router, size_t position, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < router->count; i++)
        if (claim_on(router, i, position) != KT_CLAIM_NONE)
            router->picked[(*count)++] = router->events[i];
    return router->picked;
}

const kt_event *kt_router_pick_unrouted(kt_router *router, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < router->count; i++)
        if (router->planned->routes[router->routes[i]].target_count == 0)
            router->picked[(*count)++] = router->events[i];
    return router->picked;
}
