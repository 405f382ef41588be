#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/groups/actions.h"

static kt_groups_action_fn *const actions[KT_GROUPS_ACTION_COUNT] = {
    [KT_GROUPS_LIST] = kt_groups_list,
    [KT_GROUPS_DESCRIBE] = kt_groups_describe,
    [KT_GROUPS_DELETE] = kt_groups_delete,
    [KT_GROUPS_RESET_OFFSETS] = kt_groups_reset_offsets,
    [KT_GROUPS_DELETE_OFFSETS] = kt_groups_delete_offsets,
    [KT_GROUPS_WATCH] = kt_groups_watch,
    [KT_GROUPS_PREVIEW_ASSIGNMENT] = kt_groups_preview_assignment,
};

static int run(kt_groups_request *request)
{
    kt_error err;
    if (kt_groups_request_check(request, &err) != KT_OK)
        return kt_setup_failure(&err);
    /* There --verbose is Kafka's flag, and a debug log would bury the table. */
    if (request->more_columns)
        kt_messages_init(kt_groups_command.name, false);

    kt_groups_session session = {0};
    int status = actions[request->action](&session, request);
    if (session.listed.status != KT_OK) {
        kt_say_error("groups may be missing, because a broker did not list its own: %s",
                     session.listed.error.message);
        if (status == KT_EXIT_OK)
            status = KT_EXIT_FAILURE;
    }
    kt_groups_session_close(&session);
    return status;
}

int main(int argc, char **argv)
{
    kt_groups_request request = {0};
    int status = kt_command_start(&kt_groups_command, argc, argv, &request);
    if (status == KT_PROCEED)
        status = run(&request);
    return kt_command_finish(&kt_groups_command, &request, status);
}
