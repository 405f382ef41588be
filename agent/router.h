/* A source's selector at work: which events of a slice each of its channels gets. One thread. */
#pragma once

#include "agent/config/flow.h"

/* In rising order of what is owed. */
typedef enum {
    KT_CLAIM_NONE,
    KT_CLAIM_OPTIONAL,
    KT_CLAIM_REQUIRED
} kt_claim;

typedef struct kt_router kt_router;

/* `planned` outlives it. NULL when out of memory. */
kt_router *kt_router_new(const kt_flow_source *planned);
void kt_router_free(kt_router *router); /* accepts NULL */

/* Finds each event's route, for the calls below. False when out of memory. */
bool kt_router_sort(kt_router *router, kt_slice slice);

/*
 * The strongest claim that a channel, given by its position among the source's, has on any of the
 * events. So a channel gets its optional and its required events in one put, and in their order.
 */
kt_claim kt_router_claim(const kt_router *router, size_t position);

/* The channel's events, valid until the next call. */
const kt_event *kt_router_pick(kt_router *router, size_t position, size_t *count);

/* The same for the events that no channel gets. */
const kt_event *kt_router_pick_unrouted(kt_router *router, size_t *count);
