/* One sample of how far a group is behind. */
#pragma once

#include "tools/groups/session.h"

/* A partition that the group has a commit for, or that a member is assigned. */
typedef struct {
    const char *topic;
    int32_t partition;
    int64_t committed;            /* or KT_NO_OFFSET */
    int64_t end;                  /* or KT_NO_OFFSET, and then `status` says why */
    const kt_group_member *owner; /* NULL if nobody reads it */
    kt_status status;             /* KT_ENOTFOUND for a deleted topic */
    const char *problem;          /* the same in words; NULL for KT_OK */
} kt_lag_row;

/* Owns all that it points to. */
typedef struct {
    kt_group_description group;
    kt_lag_row *rows; /* by topic, then partition */
    size_t row_count;
    int64_t total;        /* of the lags that are known; a negative one counts as 0 */
    size_t unknown_count; /* rows without a lag */
    int64_t taken_ms;     /* kt_now_ms when the commits were read */
    kt_group_offsets partitions;
} kt_lag_sample;

/* Prints nothing. KT_ENOTFOUND if there is no such group. `out` is left zeroed on failure. */
kt_status kt_lag_sample_take(const kt_groups_session *session, const char *group,
                             kt_lag_sample *out, kt_error *err);
void kt_lag_sample_clear(kt_lag_sample *sample);

/* False if the commit or the end is unknown. Negative for a commit beyond the end. */
static inline bool kt_lag_of(const kt_lag_row *row, int64_t *lag)
{
    bool known = row->committed >= 0 && row->end >= 0;
    *lag = known ? row->end - row->committed : 0;
    return known;
}
