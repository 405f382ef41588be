/* Which topics a --topic argument means. */
#pragma once

#include "base/topology.h"

typedef struct {
    const char *text; /* NULL selects every topic */
    bool exclude_internal;
    bool must_match;
    /*
     * For --alter and --delete. What could be a name is then never taken for a pattern, even if no
     * such topic exists, and patterns skip Kafka's own topics.
     */
    bool destructive;
} kt_topic_query;

/* Sorted by name. The names belong to the topology. */
typedef struct {
    const char **names;
    size_t count;
} kt_topic_selection;

/* KT_ENOTFOUND if nothing matches but must, KT_EINVAL for a bad pattern. Clear `out` either way. */
kt_status kt_topics_select(const kt_topology *topology, const kt_topic_query *query,
                           kt_topic_selection *out, kt_error *err);
void kt_topic_selection_clear(kt_topic_selection *selection);
