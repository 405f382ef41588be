/* --delete */
#include "base/error.h"
#include "base/text.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/groups/actions.h"

#include <string.h>

int kt_groups_delete(kt_groups_session *session, const kt_groups_request *request)
{
    kt_error err;
    if (kt_groups_session_open(session, request, &err) != KT_OK)
        return kt_setup_failure(&err);

    int status = KT_EXIT_OK;
    kt_buffer deleted = {0};
    for (size_t i = 0; i < session->group_count; i++) {
        const char *group = session->groups[i];
        if (kt_admin_delete_group(session->client, group, session->timeout_ms, &err) != KT_OK) {
            kt_say_error("group '%s' could not be deleted: %s", KT_SHOW(group), err.message);
            status = KT_EXIT_FAILURE;
            if (!kt_groups_session_survives(session, err.code))
                break;
            continue;
        }
        kt_buffer_puts(&deleted, deleted.len ? ", '" : "'");
        kt_append_printable(&deleted, group, strlen(group));
        kt_buffer_putc(&deleted, '\'');
    }

    const char *names = kt_buffer_text(&deleted);
    if (deleted.failed) {
        kt_fail_nomem(&err);
        status = kt_failure(&err);
    } else if (!session->group_count) {
        kt_say_note("there are no groups to delete");
    } else if (status == KT_EXIT_OK) {
        kt_output_printf("Deletion of requested consumer groups (%s) was successful.\n", names);
    } else if (*names) {
        kt_output_printf("\nThese consumer groups were deleted successfully: %s\n", names);
    }
    kt_buffer_free(&deleted);
    return status;
}
