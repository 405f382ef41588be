#include "tools/groups/session.h"

#include "base/error.h"
#include "tools/common/admin.h"
#include "tools/common/messages.h"

#include <stdlib.h>
#include <string.h>

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static kt_status choose_groups(kt_groups_session *session, const kt_groups_request *request,
                               kt_error *err)
{
    bool all = request->all_groups || request->action == KT_GROUPS_LIST;
    if (all) {
        kt_status rc =
            kt_admin_list_groups(session->client, session->timeout_ms, &session->listed, err);
        if (rc != KT_OK)
            return kt_wrap(err, rc, "cannot list the groups");
    }

    size_t count = all ? session->listed.count : request->groups.count;
    const char **names = (const char **)calloc(count + 1, sizeof *names);
    if (!names)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < count; i++)
        names[i] = all ? session->listed.items[i].name : request->groups.items[i];
    qsort((void *)names, count, sizeof *names, by_text);

    session->groups = names;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(names[i], names[session->group_count - 1]) != 0)
            names[session->group_count++] = names[i];
    return KT_OK;
}

kt_status kt_groups_session_open(kt_groups_session *session, const kt_groups_request *request,
                                 kt_error *err)
{
    session->timeout_ms = (int)request->timeout_ms;
    kt_status rc = kt_admin_settings(&request->cluster, &session->settings, err);
    if (rc == KT_OK)
        rc = kt_admin_connect(session->settings, &session->client, err);
    return rc == KT_OK ? choose_groups(session, request, err) : rc;
}

void kt_groups_session_drop_client(kt_groups_session *session)
{
    kt_client_close(session->client);
    session->client = NULL;
}

kt_status kt_groups_session_ensure_client(kt_groups_session *session, kt_error *err)
{
    if (session->client)
        return KT_OK;
    return kt_client_open(session->settings, NULL, NULL, &session->client, err);
}

bool kt_groups_session_survives(kt_groups_session *session, kt_status outcome)
{
    if (outcome != KT_ETIMEOUT && outcome != KT_EUNREACHABLE)
        return true;
    kt_error err;
    kt_groups_session_drop_client(session);
    if (kt_groups_session_ensure_client(session, &err) == KT_OK)
        return true;
    kt_say_error("no further groups were tried: %s", err.message);
    return false;
}

void kt_groups_session_close(kt_groups_session *session)
{
    free((void *)session->groups);
    kt_group_list_clear(&session->listed);
    kt_client_close(session->client);
    kt_settings_free(session->settings);
}
