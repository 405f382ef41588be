/* The part of kt_offsets_list that talks to one leader. Nothing outside cluster/ includes this. */
#pragma once

#include "cluster/offsets.h"

/* A query on its way to an answer. */
typedef struct {
    kt_offset_query *query;
    int32_t leader;
    size_t repeat; /* how many other lookups of the same partition come before it */
    bool done;     /* answered, or failed for good */
    int64_t time;  /* what to ask next */
    int64_t low;   /* the highest timestamp lies from here... */
    int64_t high;  /* ...to here, if there is a record at all */
} kt_offset_lookup;

typedef struct {
    rd_kafka_t *handle;
    kt_offset_lookup *lookups; /* sorted by `repeat` */
    size_t count;
    int64_t deadline;
    bool last_try; /* otherwise a lookup whose leader has moved is left undone */
} kt_leader_work;

/* Whether a ListOffsets request that failed so may succeed once a leader has settled in. */
bool kt_leader_is_changing(rd_kafka_resp_err_t code);

void kt_offset_lookup_fail(kt_offset_lookup *lookup, kt_status status, const char *reason);

/* Blocks until the deadline at most, and may reorder the lookups. Any thread. */
void kt_leader_work_run(kt_leader_work *work);
