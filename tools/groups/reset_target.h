/* Where a reset sends each partition. */
#pragma once

#include "tools/groups/session.h"

typedef enum {
    KT_TARGET_EARLIEST,
    KT_TARGET_LATEST,
    KT_TARGET_CURRENT,
    KT_TARGET_OFFSET,
    KT_TARGET_SHIFT,
    KT_TARGET_TIME,
    KT_TARGET_FILE,
} kt_target_kind;

typedef struct {
    kt_target_kind kind;
    int64_t value; /* the offset, the shift, or epoch milliseconds */
} kt_reset_target;

/* KT_EINVAL is a usage error. */
kt_status kt_reset_target_choose(const kt_groups_request *request, kt_reset_target *out,
                                 kt_error *err);

/*
 * Sets the offset of every item of `plan`; with KT_TARGET_FILE it holds the wanted one already. An
 * item that cannot be placed is reported and gets KT_NO_OFFSET.
 */
kt_status kt_reset_target_place(const kt_groups_session *session, const kt_reset_target *target,
                                const char *group, const kt_group_offsets *committed,
                                kt_group_offsets *plan, kt_error *err);
