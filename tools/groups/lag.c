#include "tools/groups/lag.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cluster/admin.h"
#include "cluster/offsets.h"

#include <stdlib.h>
#include <string.h>

/* Adds the assigned partitions that have no commit, each once. */
static kt_status add_uncommitted(kt_lag_sample *sample, kt_error *err)
{
    kt_group_offsets *all = &sample->partitions;
    kt_group_offsets missing = {0};
    kt_status rc = KT_OK;
    for (size_t m = 0; m < sample->group.member_count; m++) {
        const kt_group_offsets *assigned = &sample->group.members[m].assignment;
        for (size_t i = 0; rc == KT_OK && i < assigned->count; i++) {
            const kt_group_offset *item = &assigned->items[i];
            if (!kt_group_offsets_find(all, item->topic, item->partition))
                rc =
                    kt_group_offsets_add(&missing, item->topic, item->partition, KT_NO_OFFSET, err);
        }
    }
    kt_group_offsets_sort(&missing);
    for (size_t i = 0; rc == KT_OK && i < missing.count; i++) {
        const kt_group_offset *item = &missing.items[i];
        bool repeated = i > 0 && item->partition == item[-1].partition &&
                        strcmp(item->topic, item[-1].topic) == 0;
        if (!repeated)
            rc = kt_group_offsets_add(all, item->topic, item->partition, KT_NO_OFFSET, err);
    }
    kt_group_offsets_clear(&missing);
    kt_group_offsets_sort(all);
    return rc;
}

static kt_status make_rows(kt_lag_sample *sample, kt_error *err)
{
    const kt_group_offsets *all = &sample->partitions;
    sample->rows = calloc(all->count + 1, sizeof *sample->rows);
    if (!sample->rows)
        return kt_fail_nomem(err);
    sample->row_count = all->count;
    for (size_t i = 0; i < all->count; i++) {
        const kt_group_offset *item = &all->items[i];
        kt_error ignored;
        sample->rows[i] = (kt_lag_row){
            .topic = item->topic,
            .partition = item->partition,
            .committed = item->offset,
            .status = kt_admin_outcome(item->code, NULL, &ignored),
            .problem = item->code ? rd_kafka_err2str(item->code) : NULL,
        };
    }

    for (size_t m = 0; m < sample->group.member_count; m++) {
        const kt_group_member *member = &sample->group.members[m];
        for (size_t i = 0; i < member->assignment.count; i++) {
            const kt_group_offset *item = &member->assignment.items[i];
            sample->rows[kt_group_offsets_find(all, item->topic, item->partition) - all->items]
                .owner = member;
        }
    }
    return KT_OK;
}

static kt_status find_ends(const kt_groups_session *session, kt_lag_sample *sample, kt_error *err)
{
    size_t count = sample->row_count;
    if (!count)
        return KT_OK;
    kt_offset_query *queries = calloc(count, sizeof *queries);
    if (!queries)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < count; i++)
        queries[i] = (kt_offset_query){.topic = sample->rows[i].topic,
                                       .partition = sample->rows[i].partition,
                                       .time = KT_TIME_LATEST};
    kt_status rc = kt_offsets_list(session->client, queries, count, session->timeout_ms, err);
    for (size_t i = 0; i < count; i++) {
        kt_lag_row *row = &sample->rows[i];
        row->end = queries[i].offset;
        if (row->status == KT_OK) {
            row->status = queries[i].status;
            row->problem = queries[i].reason;
        }
    }
    free(queries);
    return rc;
}

static void add_up(kt_lag_sample *sample)
{
    for (size_t i = 0; i < sample->row_count; i++) {
        int64_t lag;
        if (!kt_lag_of(&sample->rows[i], &lag))
            sample->unknown_count++;
        else if (lag > 0 && __builtin_add_overflow(sample->total, lag, &sample->total))
            sample->total = INT64_MAX;
    }
}

/* The ends are read after the commits, so that a busy group never seems to be ahead of the log. */
static kt_status take(const kt_groups_session *session, const char *group, kt_lag_sample *sample,
                      kt_error *err)
{
    kt_status rc =
        kt_admin_describe_group(session->client, group, session->timeout_ms, &sample->group, err);
    if (rc == KT_OK)
        rc = kt_admin_committed_offsets(session->client, group, session->timeout_ms,
                                        &sample->partitions, err);
    sample->taken_ms = kt_now_ms();
    if (rc == KT_OK)
        rc = add_uncommitted(sample, err);
    if (rc == KT_OK)
        rc = make_rows(sample, err);
    return rc == KT_OK ? find_ends(session, sample, err) : rc;
}

kt_status kt_lag_sample_take(const kt_groups_session *session, const char *group,
                             kt_lag_sample *out, kt_error *err)
{
    *out = (kt_lag_sample){0};
    kt_status rc = take(session, group, out, err);
    if (rc != KT_OK)
        kt_wrap(err, rc, "cannot describe group '%s'", KT_SHOW(group));
    else if (out->group.state == KT_GROUP_STATE_DEAD && !out->row_count)
        rc = kt_fail(err, KT_ENOTFOUND, "Consumer group '%s' does not exist.", KT_SHOW(group));

    if (rc == KT_OK)
        add_up(out);
    else
        kt_lag_sample_clear(out);
    return rc;
}

void kt_lag_sample_clear(kt_lag_sample *sample)
{
    kt_group_description_clear(&sample->group);
    kt_group_offsets_clear(&sample->partitions);
    free(sample->rows);
    *sample = (kt_lag_sample){0};
}
