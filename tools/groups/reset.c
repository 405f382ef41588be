/* --reset-offsets: for each group a plan, which is committed only with --execute. */
#include "base/clock.h"
#include "base/error.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/groups/actions.h"
#include "tools/groups/reset_file.h"
#include "tools/groups/reset_target.h"
#include "tools/groups/table.h"
#include "tools/groups/topic_scope.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>

enum {
    RETRY_PAUSE_MS = 100
};

static const kt_column columns[] = {
    {"GROUP", 15, true},
    {"TOPIC", 15, true},
    {"PARTITION", 10, false},
    {"NEW-OFFSET", 0, false},
    {0},
};

typedef struct {
    kt_groups_session *session;
    const kt_groups_request *request;
    kt_reset_target target;
    kt_reset_file file;
    kt_group_offsets scope; /* of --topic */
    bool complete;          /* nothing has been left out */
    kt_table table;
    kt_buffer csv;
} resetting;

static bool names_one_group(const kt_groups_request *request)
{
    return request->groups.count == 1;
}

static kt_status check_flags(const kt_groups_request *request, kt_error *err)
{
    bool has_topics = request->topics.count > 0;
    if (request->execute && request->dry_run)
        return kt_fail(err, KT_EINVAL, "give --execute or --dry-run, not both");
    if (has_topics && request->all_topics)
        return kt_fail(err, KT_EINVAL, "give --topic or --all-topics, not both");
    if (has_topics && request->from_file)
        return kt_fail(err, KT_EINVAL, "--from-file names the partitions, so leave out --topic");
    if (!has_topics && !request->all_topics && !request->from_file)
        return kt_fail(err, KT_EINVAL, "--reset-offsets needs --topic or --all-topics");
    return kt_topic_scope_check(&request->topics, err);
}

static kt_status read_file(resetting *r, kt_error *err)
{
    kt_status rc = kt_reset_file_load(r->request->from_file, &r->file, err);
    if (rc == KT_OK && !r->file.rows[0].group && !names_one_group(r->request))
        return kt_fail(err, KT_EINVAL, "%s has no group column, so give exactly one --group",
                       KT_SHOW(r->request->from_file));
    return rc;
}

static bool is_for(const kt_reset_row *row, const char *group)
{
    return !row->group || strcmp(row->group, group) == 0;
}

/* A row is never dropped in silence. --all-groups promises the whole file, but finds no new group.
 */
static void report_unlisted_groups(resetting *r)
{
    for (size_t i = 0; i < r->file.count; i++) {
        const kt_reset_row *row = &r->file.rows[i];
        bool accounted_for = i > 0 && is_for(row - 1, row->group);
        for (size_t j = 0; !accounted_for && j < r->session->group_count; j++)
            accounted_for = is_for(row, r->session->groups[j]);
        if (!accounted_for && !r->request->all_groups) {
            kt_say_warning("ignoring the rows of group '%s', such as line %zu: no --group names it",
                           row->group, row->line);
        } else if (!accounted_for) {
            kt_say_error("group '%s' of line %zu does not exist; name it with --group to create it",
                         row->group, row->line);
            r->complete = false;
        }
    }
}

static kt_status list_partitions(const resetting *r, const char *group,
                                 const kt_group_offsets *committed, kt_group_offsets *plan,
                                 kt_error *err)
{
    kt_status rc = KT_OK;
    if (r->target.kind == KT_TARGET_FILE) {
        for (size_t i = 0; rc == KT_OK && i < r->file.count; i++) {
            const kt_reset_row *row = &r->file.rows[i];
            if (is_for(row, group))
                rc = kt_group_offsets_add(plan, row->topic, row->partition, row->offset, err);
        }
        return rc;
    }
    const kt_group_offsets *scope = r->request->all_topics ? committed : &r->scope;
    for (size_t i = 0; rc == KT_OK && i < scope->count; i++)
        rc = kt_group_offsets_add(plan, scope->items[i].topic, scope->items[i].partition,
                                  KT_NO_OFFSET, err);
    return rc;
}

/* Only a group that the user named is expected to have something to reset. */
static kt_status explain_empty_plan(const resetting *r, kt_error *err)
{
    if (r->request->all_groups || r->request->topics.count > 0)
        return KT_OK;
    if (r->request->from_file)
        return kt_fail(err, KT_ENOTFOUND, "%s has no row for it", KT_SHOW(r->request->from_file));
    return kt_fail(err, KT_ENOTFOUND, "it has no committed offsets; name its topics with --topic");
}

/* A coordinator that has just been chosen refuses requests until it has loaded its groups. */
static kt_status describe_when_loaded(const kt_groups_session *session, const char *group,
                                      kt_group_description *out, kt_error *err)
{
    int64_t deadline = kt_deadline(session->timeout_ms);
    for (;;) {
        kt_status rc =
            kt_admin_describe_group(session->client, group, session->timeout_ms, out, err);
        if (rc != KT_EBROKER || kt_now_ms() >= deadline)
            return rc;
        poll(NULL, 0, RETRY_PAUSE_MS);
    }
}

static kt_status check_inactive(const resetting *r, const char *group, kt_error *err)
{
    kt_group_description description;
    kt_status rc = describe_when_loaded(r->session, group, &description, err);
    if (rc != KT_OK)
        return rc;
    kt_group_state state = description.state;
    bool active = description.members_hidden ||
                  (state != KT_GROUP_STATE_EMPTY && state != KT_GROUP_STATE_DEAD);
    kt_group_description_clear(&description);
    if (active)
        return kt_fail(err, KT_ESTATE,
                       "offsets can only be reset while it is inactive, but its state is %s; stop "
                       "its consumers first",
                       kt_group_state_name(state));
    if (state == KT_GROUP_STATE_DEAD)
        kt_say_note("group '%s' does not exist yet; a reset creates it", group);
    return KT_OK;
}

static kt_status keep_placed(resetting *r, const kt_group_offsets *plan, kt_group_offsets *placed,
                             kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < plan->count; i++) {
        const kt_group_offset *item = &plan->items[i];
        if (item->offset == KT_NO_OFFSET)
            r->complete = false;
        else
            rc = kt_group_offsets_add(placed, item->topic, item->partition, item->offset, err);
    }
    return rc;
}

static void add_row(resetting *r, const char *group, const kt_group_offset *item)
{
    if (item->code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        bool joined = item->code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID;
        kt_say_error("group '%s', %s-%" PRId32 ": not reset: %s", group, item->topic,
                     item->partition,
                     joined ? "the group has members" : rd_kafka_err2str(item->code));
        r->complete = false;
    } else if (r->request->export_csv) {
        kt_reset_file_append(&r->csv, names_one_group(r->request) ? NULL : group, item->topic,
                             item->partition, item->offset);
    } else {
        kt_table_text(&r->table, group);
        kt_table_text(&r->table, item->topic);
        kt_table_number(&r->table, item->partition);
        kt_table_number(&r->table, item->offset);
    }
}

static kt_status carry_out(resetting *r, const char *group, const kt_group_offsets *committed,
                           kt_group_offsets *plan, kt_error *err)
{
    const kt_groups_session *session = r->session;
    kt_group_offsets placed = {0};
    kt_status rc = kt_reset_target_place(session, &r->target, group, committed, plan, err);
    if (rc == KT_OK)
        rc = keep_placed(r, plan, &placed, err);
    if (rc == KT_OK && r->request->execute && placed.count > 0)
        rc = kt_admin_commit_offsets(session->client, group, &placed, session->timeout_ms, err);
    for (size_t i = 0; rc == KT_OK && i < placed.count; i++)
        add_row(r, group, &placed.items[i]);
    kt_group_offsets_clear(&placed);
    return rc;
}

/* Reports its own failure. */
static kt_status reset_group(resetting *r, const char *group)
{
    kt_error err;
    kt_group_offsets committed = {0}, plan = {0};
    /*
     * First, so that the commits no longer move when they are read. Also, librdkafka crashes if it
     * asks for them from a broker that is not yet the coordinator.
     */
    kt_status rc = check_inactive(r, group, &err);
    if (rc == KT_OK)
        rc = kt_admin_committed_offsets(r->session->client, group, r->session->timeout_ms,
                                        &committed, &err);
    if (rc == KT_OK)
        rc = list_partitions(r, group, &committed, &plan, &err);
    if (rc == KT_OK)
        rc =
            plan.count ? carry_out(r, group, &committed, &plan, &err) : explain_empty_plan(r, &err);
    if (rc != KT_OK) {
        kt_say_error("group '%s': %s", group, err.message);
        r->complete = false;
    }
    kt_group_offsets_clear(&plan);
    kt_group_offsets_clear(&committed);
    return rc;
}

/* With --all-groups, one that the file leaves out is not concerned, even if it is active. */
static bool is_concerned(const resetting *r, const char *group)
{
    bool concerned = !r->request->all_groups || !r->request->from_file;
    for (size_t i = 0; !concerned && i < r->file.count; i++)
        concerned = is_for(&r->file.rows[i], group);
    return concerned;
}

static void reset_each_group(resetting *r)
{
    kt_groups_session *session = r->session;
    for (size_t i = 0; i < session->group_count; i++) {
        if (!is_concerned(r, session->groups[i]))
            continue;
        kt_status rc = reset_group(r, session->groups[i]);
        if (!kt_groups_session_survives(session, rc))
            return;
    }
}

static kt_status print_rows(resetting *r, kt_error *err)
{
    if (!r->request->export_csv) {
        kt_output_printf("\n");
        return kt_table_print(&r->table, err);
    }
    kt_buffer_putc(&r->csv, '\n');
    if (r->csv.failed)
        return kt_fail_nomem(err);
    kt_output_write(r->csv.data, r->csv.len);
    return KT_OK;
}

static int reset_groups(resetting *r)
{
    const kt_groups_request *request = r->request;
    kt_error err;
    if (request->topics.count > 0 && kt_topic_scope_resolve(r->session, &request->topics, &r->scope,
                                                            &r->complete, &err) != KT_OK)
        return kt_failure(&err);
    report_unlisted_groups(r);
    reset_each_group(r);
    if (print_rows(r, &err) != KT_OK)
        return kt_failure(&err);
    kt_output_flush();
    if (!request->execute && !request->dry_run)
        kt_say_warning("nothing was changed; add --execute to commit these offsets");
    return r->complete ? KT_EXIT_OK : KT_EXIT_FAILURE;
}

int kt_groups_reset_offsets(kt_groups_session *session, const kt_groups_request *request)
{
    resetting r = {
        .session = session, .request = request, .complete = true, .table.columns = columns};
    kt_error err;
    kt_status rc = kt_reset_target_choose(request, &r.target, &err);
    if (rc == KT_OK)
        rc = check_flags(request, &err);
    if (rc == KT_OK && request->from_file)
        rc = read_file(&r, &err);
    if (rc == KT_OK)
        rc = kt_groups_session_open(session, request, &err);
    int status = rc == KT_OK ? reset_groups(&r) : kt_setup_failure(&err);
    kt_reset_file_clear(&r.file);
    kt_group_offsets_clear(&r.scope);
    kt_buffer_free(&r.csv);
    return status;
}
