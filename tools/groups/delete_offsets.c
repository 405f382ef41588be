/* --delete-offsets: making one group forget its commits on some partitions. */
#include "base/error.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/groups/actions.h"
#include "tools/groups/table.h"
#include "tools/groups/topic_scope.h"

static const kt_column columns[] = {
    {"TOPIC", 15, true},
    {"PARTITION", 10, false},
    {"STATUS", 15, false},
    {0},
};

static kt_status print_outcomes(const kt_group_offsets *partitions, kt_error *err)
{
    kt_table table = {.columns = columns};
    for (size_t i = 0; i < partitions->count; i++) {
        const kt_group_offset *item = &partitions->items[i];
        bool in_use = item->code == RD_KAFKA_RESP_ERR_GROUP_SUBSCRIBED_TO_TOPIC;
        char failure[256];
        (void)snprintf(failure, sizeof failure, "Error: %s",
                       in_use ? "the group is subscribed to the topic; stop its consumers first"
                              : rd_kafka_err2str(item->code));
        kt_table_text(&table, item->topic);
        kt_table_number(&table, item->partition);
        kt_table_text(&table, item->code ? failure : "Successful");
    }
    kt_output_printf("\n");
    return kt_table_print(&table, err);
}

static kt_status delete_offsets(const kt_groups_session *session, kt_group_offsets *partitions,
                                bool *complete, kt_error *err)
{
    const char *group = session->groups[0];
    kt_status rc =
        kt_admin_delete_offsets(session->client, group, partitions, session->timeout_ms, err);
    if (rc == KT_ENOTFOUND)
        return kt_fail(err, rc, "group '%s' does not exist", group);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "group '%s'", group);

    size_t kept = 0;
    for (size_t i = 0; i < partitions->count; i++)
        kept += partitions->items[i].code != RD_KAFKA_RESP_ERR_NO_ERROR;
    if (kept > 0) {
        kt_say_error("group '%s': %zu of %zu offsets were not deleted", group, kept,
                     partitions->count);
        *complete = false;
    } else if (*complete) {
        kt_output_printf("Request succeeded for deleting offsets from group ");
        kt_output_escaped(group);
        kt_output_printf(".\n");
    }
    return print_outcomes(partitions, err);
}

int kt_groups_delete_offsets(kt_groups_session *session, const kt_groups_request *request)
{
    if (request->groups.count != 1 || request->topics.count == 0)
        return kt_usage_error("--delete-offsets needs exactly one --group, and --topic");
    kt_error err;
    kt_status rc = kt_topic_scope_check(&request->topics, &err);
    if (rc == KT_OK)
        rc = kt_groups_session_open(session, request, &err);
    if (rc != KT_OK)
        return kt_setup_failure(&err);

    kt_group_offsets partitions = {0};
    bool complete = true;
    rc = kt_topic_scope_resolve(session, &request->topics, &partitions, &complete, &err);
    if (rc == KT_OK && partitions.count > 0)
        rc = delete_offsets(session, &partitions, &complete, &err);
    kt_group_offsets_clear(&partitions);
    if (rc != KT_OK)
        return kt_failure(&err);
    return complete ? KT_EXIT_OK : KT_EXIT_FAILURE;
}
