/* Which topics kt-consume reads: chosen at the start, and kept up to date. */
#pragma once

#include "tools/common/topic_pattern.h"
#include "tools/consume/arguments.h"

typedef struct {
    char *topic;               /* either one topic, */
    kt_topic_pattern *pattern; /* or a pattern; neither until the cluster's only topic is known */
    const char *include;       /* the pattern as typed */
    bool with_internal;        /* the pattern may match Kafka's own topics */
    bool must_exist;           /* do not wait for a topic to be created */
    bool found;                /* there has been something to read */
} kt_selection;

/* Needs no cluster. Free the selection whatever the result. */
kt_status kt_selection_init(kt_selection *selection, const kt_consume_arguments *arguments,
                            const kt_config *config, kt_error *err);

/* Starts the consumer. KT_EINVAL, listing the topics, if the user has to choose one. */
kt_status kt_selection_start(kt_selection *selection, kt_consumer *consumer, kt_error *err);

/*
 * Adds topics and partitions that have been created since, and checks that all can still be read.
 * KT_ENOTFOUND if the one topic has been deleted.
 */
kt_status kt_selection_refresh(kt_selection *selection, kt_consumer *consumer, kt_error *err);

/* Says in `err` that there is no such topic, with the nearest name among `known` (may be NULL). */
kt_status kt_selection_missing(const kt_selection *selection, const kt_topology *known,
                               kt_error *err);

void kt_selection_free(kt_selection *selection);
