/* kt-groups' connection to the cluster, and the groups that it is to work on. */
#pragma once

#include "cluster/admin_groups.h"
#include "tools/groups/request.h"

typedef struct {
    kt_settings *settings;
    kt_client *client;
    int timeout_ms; /* for each request */

    /* Those of --group or --all-groups (all, for --list): sorted, each once. */
    const char **groups;
    size_t group_count;
    kt_group_list listed; /* behind --all-groups and --list */
} kt_groups_session;

/*
 * Connects and finds the groups. `session` starts zeroed; report a failure with kt_setup_failure.
 * If only some brokers list their groups it goes on, and main fails the command at the end.
 */
kt_status kt_groups_session_open(kt_groups_session *session, const kt_groups_request *request,
                                 kt_error *err);

/*
 * Call it with each group's outcome. librdkafka 2.0 aborts if a coordinator comes back to a client
 * that has given up on it, so that client is replaced. False, with an error printed, if that fails.
 */
bool kt_groups_session_survives(kt_groups_session *session, kt_status outcome);

void kt_groups_session_close(kt_groups_session *session);
