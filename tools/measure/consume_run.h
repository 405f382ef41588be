/* Measuring a consumer that does nothing with its records. See run.h for what all runs share. */
#pragma once

#include <kt/config.h>

#include "tools/measure/run.h"

typedef struct {
    const kt_config *config; /* Java's consumer properties; with group.id it joins and commits */
    const char *topic;
    bool from_latest;        /* otherwise from the earliest offset; a group's commit wins */
    bool until_end;          /* stop at the end offsets of when it starts */
    kt_extent limit;         /* the warm-up included; exact for records */
    kt_extent warm_up;       /* counted from the first fetch, and rounded up to a whole poll */
    int64_t idle_timeout_ms; /* KT_ETIMEOUT after so long without a record; 0 selects 10 s */
    /* Optional. Called between polls and at the end, with the running total and its latest part. */
    void (*on_interval)(void *context, kt_traffic total, kt_traffic interval);
    int64_t interval_ms;
    void *context;
} kt_consume_plan;

typedef struct {
    int64_t started_epoch_ms;
    int64_t join_ns;    /* spent waiting for a group's assignment, and left out of the flows */
    kt_traffic total;   /* from the first fetch to the last record */
    kt_traffic steady;  /* without the warm-up; empty if the records ran out first */
    int64_t cpu_ns;     /* used by this whole process during the steady part */
    int32_t partitions; /* of the topic */
    bool interrupted;
} kt_consume_result;

/* `result` is filled in whatever the status. */
kt_status kt_measure_consume(const kt_consume_plan *plan, kt_consume_result *result, kt_error *err);
