#include "tools/groups/reset_target.h"

#include "base/clock.h"
#include "base/error.h"
#include "cluster/offsets.h"
#include "tools/common/messages.h"
#include "tools/common/moment.h"

#include <inttypes.h>
#include <stdlib.h>

static kt_status read_time(const kt_groups_request *request, int64_t *epoch_ms, kt_error *err)
{
    int64_t now_ms = kt_epoch_ms();
    if (request->to_datetime) {
        kt_status rc = kt_moment_parse(request->to_datetime, KT_ZONE_UTC, now_ms, epoch_ms, err);
        return rc == KT_OK ? rc : kt_wrap(err, rc, "--to-datetime");
    }
    int64_t ago_ms;
    kt_status rc = kt_duration_parse(request->by_duration, &ago_ms, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "--by-duration");
    *epoch_ms = ago_ms < now_ms ? now_ms - ago_ms : 0;
    return KT_OK;
}

kt_status kt_reset_target_choose(const kt_groups_request *request, kt_reset_target *out,
                                 kt_error *err)
{
    const struct {
        const char *name;
        bool given;
        kt_reset_target target;
    } flags[] = {
        {"to-earliest", request->to_earliest, {KT_TARGET_EARLIEST, 0}},
        {"to-latest", request->to_latest, {KT_TARGET_LATEST, 0}},
        {"to-current", request->to_current, {KT_TARGET_CURRENT, 0}},
        {"to-offset", request->to_offset != KT_UNSET, {KT_TARGET_OFFSET, request->to_offset}},
        {"shift-by", request->shift_by != KT_UNSET, {KT_TARGET_SHIFT, request->shift_by}},
        {"to-datetime", request->to_datetime != NULL, {KT_TARGET_TIME, 0}},
        {"by-duration", request->by_duration != NULL, {KT_TARGET_TIME, 0}},
        {"from-file", request->from_file != NULL, {KT_TARGET_FILE, 0}},
    };
    const char *chosen = NULL;
    for (size_t i = 0; i < KT_COUNT(flags); i++) {
        if (!flags[i].given)
            continue;
        if (chosen)
            return kt_fail(err, KT_EINVAL, "give exactly one target, not both --%s and --%s",
                           chosen, flags[i].name);
        chosen = flags[i].name;
        *out = flags[i].target;
    }
    if (!chosen)
        return kt_fail(err, KT_EINVAL,
                       "--reset-offsets needs a target: --to-earliest, --to-latest, --to-current, "
                       "--to-offset, --shift-by, --to-datetime, --by-duration or --from-file");
    return out->kind == KT_TARGET_TIME ? read_time(request, &out->value, err) : KT_OK;
}

/* One partition of the plan. */
typedef struct {
    kt_group_offset *item;
    int64_t committed, first, end, at_time;
    const char *problem;
} placing;

typedef struct {
    const kt_groups_session *session;
    placing *rows;
    kt_offset_query *queries;
    size_t count;
} survey;

/* Leaves out rows that have failed, so that a silent leader is waited for only once. */
static kt_status ask(const survey *s, int64_t time, kt_error *err)
{
    size_t asked = 0;
    for (size_t i = 0; i < s->count; i++) {
        const kt_group_offset *item = s->rows[i].item;
        if (!s->rows[i].problem)
            s->queries[asked++] =
                (kt_offset_query){.topic = item->topic, .partition = item->partition, .time = time};
    }
    kt_status rc =
        kt_offsets_list(s->session->client, s->queries, asked, s->session->timeout_ms, err);
    const kt_offset_query *answer = s->queries;
    for (placing *row = s->rows; row < s->rows + s->count; row++) {
        if (row->problem)
            continue;
        if (time == KT_TIME_EARLIEST)
            row->first = answer->offset;
        else if (time == KT_TIME_LATEST)
            row->end = answer->offset;
        else
            row->at_time = answer->offset;
        row->problem = answer++->reason;
    }
    return rc;
}

static int64_t clamp(const placing *row, const char *group, int64_t wanted)
{
    if (wanted >= row->first && wanted <= row->end)
        return wanted;
    bool early = wanted < row->first;
    int64_t offset = early ? row->first : row->end;
    kt_say_warning("group '%s', %s-%" PRId32 ": offset %" PRId64
                   " is %s of the log; using %" PRId64,
                   group, row->item->topic, row->item->partition, wanted,
                   early ? "before the start" : "past the end", offset);
    return offset;
}

static int64_t destination(const placing *row, const kt_reset_target *target, const char *group)
{
    int64_t shifted;
    switch (target->kind) {
    case KT_TARGET_EARLIEST:
        return row->first;
    case KT_TARGET_LATEST:
        return row->end;
    case KT_TARGET_CURRENT:
        return row->committed >= 0 ? row->committed : row->end;
    case KT_TARGET_OFFSET:
        return clamp(row, group, target->value);
    case KT_TARGET_SHIFT:
        if (__builtin_add_overflow(row->committed, target->value, &shifted))
            shifted = INT64_MAX;
        return clamp(row, group, shifted);
    case KT_TARGET_TIME:
        return row->at_time >= 0 ? row->at_time : row->end;
    case KT_TARGET_FILE:
        return clamp(row, group, row->item->offset);
    }
    return KT_NO_OFFSET;
}

static kt_status place_rows(const survey *s, const kt_reset_target *target, const char *group,
                            kt_error *err)
{
    kt_status rc = ask(s, KT_TIME_EARLIEST, err);
    if (rc == KT_OK)
        rc = ask(s, KT_TIME_LATEST, err);
    /* After the end, or falling back to that could skip a record that arrived in between. */
    if (rc == KT_OK && target->kind == KT_TARGET_TIME)
        rc = ask(s, target->value, err);
    for (const placing *row = s->rows; rc == KT_OK && row < s->rows + s->count; row++) {
        if (row->problem)
            kt_say_error("group '%s', %s-%" PRId32 ": not reset: %s", group, row->item->topic,
                         row->item->partition, row->problem);
        row->item->offset = row->problem ? KT_NO_OFFSET : destination(row, target, group);
    }
    return rc;
}

kt_status kt_reset_target_place(const kt_groups_session *session, const kt_reset_target *target,
                                const char *group, const kt_group_offsets *committed,
                                kt_group_offsets *plan, kt_error *err)
{
    survey s = {.session = session,
                .rows = calloc(plan->count + 1, sizeof *s.rows),
                .queries = calloc(plan->count + 1, sizeof *s.queries),
                .count = plan->count};
    kt_status rc = s.rows && s.queries ? KT_OK : kt_fail_nomem(err);
    for (size_t i = 0; rc == KT_OK && i < s.count; i++) {
        kt_group_offset *item = &plan->items[i];
        const kt_group_offset *commit =
            kt_group_offsets_find(committed, item->topic, item->partition);
        s.rows[i] = (placing){.item = item, .committed = commit ? commit->offset : KT_NO_OFFSET};
        if (target->kind == KT_TARGET_SHIFT && s.rows[i].committed < 0)
            s.rows[i].problem = "there is no committed offset to shift";
    }
    if (rc == KT_OK)
        rc = place_rows(&s, target, group, err);
    free(s.rows);
    free(s.queries);
    return rc;
}
