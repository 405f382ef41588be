/* --watch: samples the groups' lag at an interval, until told to stop. */
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/moment.h"
#include "tools/common/output.h"
#include "tools/common/signals.h"
#include "tools/groups/actions.h"
#include "tools/groups/watch_view.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_INTERVAL_MS = 100,
    MOST_INTERVAL_MS = 24 * 3600 * 1000
};

static kt_watch_view *view_for(const kt_groups_request *request)
{
    if (request->json)
        return kt_watch_json;
    const char *terminal = getenv("TERM");
    bool redraws = isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    return redraws ? kt_watch_screen : kt_watch_log;
}

static kt_status take_sample(kt_groups_session *session, kt_watched_group *group, kt_error *err)
{
    kt_lag_sample sample;
    kt_status rc = kt_groups_session_ensure_client(session, err);
    if (rc == KT_OK)
        rc = kt_lag_sample_take(session, group->name, &sample, err);
    if (rc == KT_OK)
        kt_trend_add(&group->trend, &sample);
    else if (rc != KT_ENOTFOUND && rc != KT_EDENIED)
        kt_groups_session_drop_client(session);
    return rc;
}

/* Returns how many groups could not be sampled. */
static size_t take_samples(kt_groups_session *session, kt_watched_group *groups)
{
    size_t failed = 0;
    for (size_t i = 0; i < session->group_count && !kt_stop_requested(); i++) {
        kt_watched_group *group = &groups[i];
        group->name = session->groups[i];
        group->failure.code = take_sample(session, group, &group->failure);
        failed += group->failure.code != KT_OK;
    }
    return failed;
}

static void pause_until(int64_t deadline)
{
    struct pollfd stop = {.fd = kt_stop_fd(), .events = POLLIN};
    for (int left; !kt_stop_requested() && (left = kt_time_left(deadline, MOST_INTERVAL_MS)) > 0;)
        poll(&stop, 1, left);
}

/* An outage is shown and outlasted, unless there was never anything to watch. */
static int watch(kt_groups_session *session, const kt_groups_request *request, int64_t interval_ms,
                 kt_watched_group *groups)
{
    kt_watch_view *view = view_for(request);
    size_t count = session->group_count;
    int status = KT_EXIT_OK;
    for (int64_t round = 1;; round++) {
        int64_t next = kt_deadline(interval_ms);
        size_t failed = take_samples(session, groups);
        if (kt_stop_requested())
            return status;
        status = failed ? KT_EXIT_FAILURE : KT_EXIT_OK;
        if (round == 1 && failed == count) {
            for (size_t i = 0; i < count; i++)
                kt_failure(&groups[i].failure);
            return status;
        }
        kt_error err;
        if (view(groups, count, round == 1, &err) != KT_OK)
            return kt_failure(&err);
        if (!kt_output_flush() || round == request->samples)
            return status;
        pause_until(next);
    }
}

int kt_groups_watch(kt_groups_session *session, const kt_groups_request *request)
{
    kt_error err;
    int64_t interval_ms;
    const char *interval = request->interval ? request->interval : "2s";
    if (kt_duration_parse(interval, &interval_ms, &err) != KT_OK)
        return kt_usage_error("--interval: %s", err.message);
    if (interval_ms < LEAST_INTERVAL_MS || interval_ms > MOST_INTERVAL_MS)
        return kt_usage_error("--interval is '%s', but must be from 100ms to 1d",
                              KT_SHOW(interval));
    if (kt_groups_session_open(session, request, &err) != KT_OK)
        return kt_setup_failure(&err);
    if (!session->group_count) {
        kt_say_error("the cluster has no groups to watch");
        return KT_EXIT_FAILURE;
    }
    if (kt_stop_catch_signals(&err) != KT_OK)
        return kt_failure(&err);

    kt_watched_group *groups = calloc(session->group_count, sizeof *groups);
    if (!groups) {
        kt_fail_nomem(&err);
        return kt_failure(&err);
    }
    int status = watch(session, request, interval_ms, groups);
    for (size_t i = 0; i < session->group_count; i++)
        kt_trend_clear(&groups[i].trend);
    free(groups);
    return status;
}
