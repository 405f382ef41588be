/* What one assignor makes of a scenario, and the two forms in which that is shown. */
#pragma once

#include "tools/groups/scenario.h"

typedef struct {
    const char *topic;
    int32_t partition;
} kt_preview_partition;

typedef struct {
    const char *assignor;
    kt_preview_partition *partitions; /* by member, then topic and number */
    size_t *starts;                   /* member m has those from starts[m] to starts[m + 1] */
    size_t fewest, most;              /* that a member has */
    size_t idle;                      /* members without any */
    size_t unassigned;                /* partitions without a member */
    int64_t moved;                    /* that would leave their live owner; -1 if not live */
} kt_preview;

kt_status kt_preview_print(const kt_scenario *scenario, const kt_preview *previews, size_t count,
                           kt_error *err);
kt_status kt_preview_print_json(const kt_scenario *scenario, const kt_preview *previews,
                                size_t count, kt_error *err);
