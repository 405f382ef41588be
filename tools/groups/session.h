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
 * librdkafka 2.0 keeps a request that timed out, and aborts the process if its coordinator then
 * returns. So a client is dropped after such a failure, and another opened for the next request.
 */
void kt_groups_session_drop_client(kt_groups_session *session);
kt_status kt_groups_session_ensure_client(kt_groups_session *session, kt_error *err);

/* Does both if a group's outcome calls for it. False, with an error printed, if that fails. */
bool kt_groups_session_survives(kt_groups_session *session, kt_status outcome);

void kt_groups_session_close(kt_groups_session *session);
