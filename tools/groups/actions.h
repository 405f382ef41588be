/* The actions of kt-groups. */
#pragma once

#include "tools/groups/session.h"

enum {
    KT_EXIT_LAGGING = 3 /* --max-lag was exceeded */
};

/*
 * Reports its own failures and returns the exit status. `session` is zeroed: the action opens it
 * once it has checked its flags, if it needs a cluster at all, and main closes it.
 */
typedef int kt_groups_action_fn(kt_groups_session *session, const kt_groups_request *request);

kt_groups_action_fn kt_groups_list;
kt_groups_action_fn kt_groups_describe;
kt_groups_action_fn kt_groups_delete;
kt_groups_action_fn kt_groups_reset_offsets;
kt_groups_action_fn kt_groups_delete_offsets;
kt_groups_action_fn kt_groups_watch;
kt_groups_action_fn kt_groups_preview_assignment;
