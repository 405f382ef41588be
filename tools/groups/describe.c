/* --describe. Stdout has only Kafka's tables, which scripts add up; totals go to stderr. */
#include "tools/groups/describe.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/groups/actions.h"

#include <inttypes.h>
#include <string.h>

static bool wants_lag(const kt_groups_request *request)
{
    return !request->members && !request->state;
}

static kt_status look_up(const kt_groups_session *session, const kt_groups_request *request,
                         const char *group, kt_lag_sample *sample, kt_error *err)
{
    if (wants_lag(request))
        return kt_lag_sample_take(session, group, sample, err);
    kt_status rc =
        kt_admin_describe_group(session->client, group, session->timeout_ms, &sample->group, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "cannot describe group '%s'", KT_SHOW(group));
    if (sample->group.state == KT_GROUP_STATE_DEAD)
        return kt_fail(err, KT_ENOTFOUND, "Consumer group '%s' does not exist.", KT_SHOW(group));
    return KT_OK;
}

static void remark_on_state(const kt_group_description *group)
{
    kt_shown name = kt_show(kt_span_of(group->name));
    if (group->members_hidden)
        kt_say_warning("group '%s' uses the consumer protocol, whose members cannot be shown",
                       name.text);
    else if (group->state == KT_GROUP_STATE_EMPTY)
        kt_say_plain("Consumer group '%s' has no active members.", name.text);
    else if (group->state == KT_GROUP_STATE_PREPARING_REBALANCE ||
             group->state == KT_GROUP_STATE_COMPLETING_REBALANCE)
        kt_say_plain("Warning: Consumer group '%s' is rebalancing.", name.text);
}

/* Adds up the topic that starts at `*at`, and moves past it. False if no lag in it is known. */
static bool topic_total(const kt_lag_sample *sample, size_t *at, int64_t *total)
{
    const char *topic = sample->rows[*at].topic;
    bool known = false;
    *total = 0;
    for (; *at < sample->row_count && strcmp(sample->rows[*at].topic, topic) == 0; ++*at) {
        int64_t lag;
        known |= kt_lag_of(&sample->rows[*at], &lag);
        if (lag > 0 && __builtin_add_overflow(*total, lag, total))
            *total = INT64_MAX;
    }
    return known;
}

static void say_totals(const kt_lag_sample *sample)
{
    size_t count = sample->row_count;
    kt_shown name = kt_show(kt_span_of(sample->group.name));
    if (sample->unknown_count)
        kt_say_plain("Total lag of '%s': at least %" PRId64 " (unknown for %zu of %zu partitions)",
                     name.text, sample->total, sample->unknown_count, count);
    else
        kt_say_plain("Total lag of '%s': %" PRId64, name.text, sample->total);

    if (!count || strcmp(sample->rows[0].topic, sample->rows[count - 1].topic) == 0)
        return;
    for (size_t at = 0; at < count;) {
        const char *topic = sample->rows[at].topic;
        int64_t total;
        if (topic_total(sample, &at, &total))
            kt_say_plain("  %s: %" PRId64, topic, total);
        else
            kt_say_plain("  %s: unknown", topic);
    }
}

static kt_status show(const kt_groups_request *request, const kt_lag_sample *sample, kt_error *err)
{
    remark_on_state(&sample->group);
    kt_status rc;
    if (request->members)
        rc = kt_describe_members(&sample->group, request->more_columns, err);
    else if (request->state)
        rc = kt_describe_state(&sample->group, request->more_columns, err);
    else
        rc = kt_describe_offsets(sample, request->more_columns, err);
    kt_output_flush();
    if (rc == KT_OK && wants_lag(request))
        say_totals(sample);
    return rc;
}

/* Names the rows that could not be read. A deleted topic has no backlog, so it is no failure. */
static int report_problems(const kt_lag_sample *sample)
{
    int status = KT_EXIT_OK;
    const char *gone = "";
    for (size_t i = 0; i < sample->row_count; i++) {
        const kt_lag_row *row = &sample->rows[i];
        if (row->status == KT_ENOTFOUND) {
            if (strcmp(row->topic, gone) != 0)
                kt_say_warning("no lag for %s-%d: %s", row->topic, row->partition, row->problem);
            gone = row->topic;
        } else if (row->status != KT_OK) {
            kt_say_error("no lag for %s-%d: %s", row->topic, row->partition, row->problem);
            status = KT_EXIT_FAILURE;
        }
    }
    return status;
}

static int judge(const kt_groups_request *request, const kt_lag_sample *sample)
{
    int status = report_problems(sample);
    if (request->max_lag != KT_UNSET && sample->total > request->max_lag) {
        kt_say_error("group '%s' lags by %" PRId64 ", more than --max-lag %" PRId64,
                     KT_SHOW(sample->group.name), sample->total, request->max_lag);
        return KT_EXIT_LAGGING;
    }
    return request->members && sample->group.members_hidden ? KT_EXIT_FAILURE : status;
}

static int describe_group(kt_groups_session *session, const kt_groups_request *request,
                          const char *group, json_t **array)
{
    kt_error err;
    kt_lag_sample sample = {0};
    kt_status rc = look_up(session, request, group, &sample, &err);
    /* It has expired or been deleted since it was listed. */
    bool vanished = rc == KT_ENOTFOUND && request->all_groups;

    if (rc == KT_OK && request->json)
        kt_json_append(array, kt_describe_json(&sample, wants_lag(request)));
    else if (rc == KT_OK)
        rc = show(request, &sample, &err);
    else if (request->json && !vanished)
        kt_json_append(array, json_pack("{s:o, s:o}", "group", kt_json_text(group), "error",
                                        kt_json_text(err.message)));

    int status = KT_EXIT_OK;
    if (!vanished)
        status = rc == KT_OK ? judge(request, &sample) : kt_failure(&err);
    kt_lag_sample_clear(&sample);
    return kt_groups_session_survives(session, rc) ? status : KT_EXIT_FAILURE;
}

int kt_groups_describe(kt_groups_session *session, const kt_groups_request *request)
{
    kt_error err;
    if (kt_groups_session_open(session, request, &err) != KT_OK)
        return kt_setup_failure(&err);

    json_t *array = request->json ? json_array() : NULL;
    int worst = KT_EXIT_OK;
    for (size_t i = 0; i < session->group_count && session->client; i++) {
        int status = describe_group(session, request, session->groups[i], &array);
        if (status > worst)
            worst = status;
    }
    if (request->json && kt_json_print(array, &err) != KT_OK)
        return kt_failure(&err);
    return worst;
}
