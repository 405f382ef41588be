#include "tools/groups/request.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/messages.h"

#include <string.h>

static const char *const action_names[KT_GROUPS_ACTION_COUNT] = {
    [KT_GROUPS_LIST] = "list",
    [KT_GROUPS_DESCRIBE] = "describe",
    [KT_GROUPS_DELETE] = "delete",
    [KT_GROUPS_RESET_OFFSETS] = "reset-offsets",
    [KT_GROUPS_DELETE_OFFSETS] = "delete-offsets",
    [KT_GROUPS_WATCH] = "watch",
    [KT_GROUPS_PREVIEW_ASSIGNMENT] = "preview-assignment",
};

/* Sets of actions. */
enum {
    LIST = 1 << KT_GROUPS_LIST,
    DESCRIBE = 1 << KT_GROUPS_DESCRIBE,
    DELETE = 1 << KT_GROUPS_DELETE,
    RESET = 1 << KT_GROUPS_RESET_OFFSETS,
    FORGET = 1 << KT_GROUPS_DELETE_OFFSETS,
    WATCH = 1 << KT_GROUPS_WATCH,
    PREVIEW = 1 << KT_GROUPS_PREVIEW_ASSIGNMENT,
};

static kt_status choose_action(kt_groups_request *request, kt_error *err)
{
    const char *chosen = NULL;
    for (int action = 0; action < KT_GROUPS_ACTION_COUNT; action++) {
        if (!request->action_flags[action])
            continue;
        if (chosen)
            return kt_fail(err, KT_EINVAL, "--%s and --%s cannot be combined", chosen,
                           action_names[action]);
        chosen = action_names[action];
        request->action = (kt_groups_action)action;
    }
    if (!chosen)
        return kt_fail(err, KT_EINVAL,
                       "give one of --list, --describe, --delete, --reset-offsets, "
                       "--delete-offsets, --watch and --preview-assignment");
    return KT_OK;
}

static kt_status check_flags_belong(const kt_groups_request *r, kt_error *err)
{
    const struct {
        const char *name;
        bool given;
        int actions;
    } flags[] = {
        {"group", r->groups.count > 0, ~LIST},
        {"all-groups", r->all_groups, LIST | DESCRIBE | DELETE | RESET | WATCH},
        {"topic", r->topics.count > 0, RESET | FORGET | PREVIEW},
        {"all-topics", r->all_topics, RESET},
        {"offsets", r->offsets, DESCRIBE},
        {"members", r->members, DESCRIBE},
        {"state", r->state != NULL, LIST | DESCRIBE},
        {"max-lag", r->max_lag != KT_UNSET, DESCRIBE},
        {"json", r->json, LIST | DESCRIBE | WATCH | PREVIEW},
        {"to-earliest", r->to_earliest, RESET},
        {"to-latest", r->to_latest, RESET},
        {"to-current", r->to_current, RESET},
        {"to-offset", r->to_offset != KT_UNSET, RESET},
        {"shift-by", r->shift_by != KT_UNSET, RESET},
        {"to-datetime", r->to_datetime != NULL, RESET},
        {"by-duration", r->by_duration != NULL, RESET},
        {"from-file", r->from_file != NULL, RESET},
        {"execute", r->execute, RESET},
        {"dry-run", r->dry_run, RESET},
        {"export", r->export_csv, RESET},
        {"interval", r->interval != NULL, WATCH},
        {"samples", r->samples != KT_UNSET, WATCH},
        {"consumers", r->consumers != KT_UNSET, PREVIEW},
        {"member", r->preview_members.count > 0, PREVIEW},
        {"assignor", r->assignors.count > 0, PREVIEW},
    };
    for (size_t i = 0; i < KT_COUNT(flags); i++)
        if (flags[i].given && !(flags[i].actions & 1 << r->action))
            return kt_fail(err, KT_EINVAL, "--%s does not go with --%s", flags[i].name,
                           action_names[r->action]);
    return KT_OK;
}

static kt_status check_groups(const kt_groups_request *request, kt_error *err)
{
    const kt_strings *groups = &request->groups;
    if (groups->count && request->all_groups)
        return kt_fail(err, KT_EINVAL, "--group and --all-groups cannot be combined");
    if (!groups->count && !request->all_groups && !(1 << request->action & (LIST | PREVIEW)))
        return kt_fail(err, KT_EINVAL, "--%s needs --group%s", action_names[request->action],
                       request->action == KT_GROUPS_DELETE_OFFSETS ? "" : " or --all-groups");
    for (size_t i = 0; i < groups->count; i++) {
        size_t len = strlen(groups->items[i]);
        if (len == 0 || len > INT16_MAX)
            return kt_fail(err, KT_EINVAL, "--group needs a name of 1 to %d bytes", INT16_MAX);
    }
    return KT_OK;
}

static kt_status check_view(const kt_groups_request *request, kt_error *err)
{
    if (request->offsets + request->members + (request->state != NULL) > 1)
        return kt_fail(err, KT_EINVAL, "give at most one of --offsets, --members and --state");
    if (request->state && *request->state)
        return kt_fail(err, KT_EINVAL, "--state takes no value with --describe, but got '%s'",
                       KT_SHOW(request->state));
    if (request->max_lag != KT_UNSET && (request->members || request->state))
        return kt_fail(err, KT_EINVAL, "--max-lag does not go with --members or --state");
    return KT_OK;
}

kt_status kt_groups_request_check(kt_groups_request *request, kt_error *err)
{
    kt_status rc = choose_action(request, err);
    if (rc == KT_OK)
        rc = check_flags_belong(request, err);
    if (rc == KT_OK)
        rc = check_groups(request, err);
    if (rc != KT_OK || request->action != KT_GROUPS_DESCRIBE)
        return rc;
    request->more_columns = kt_verbose();
    return check_view(request, err);
}
