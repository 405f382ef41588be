#include "storage/compact_plan.h"

#include "base/error.h"
#include "protocol/big_endian.h"
#include "storage/rewrite.h"
#include "storage/state_file.h"

#include <limits.h>
#include <stdio.h>

#define STATE_SIZE (2 * sizeof(int64_t))

static const kt_state_format format = {.magic = "KTCS", .version = 1, .name = "compaction state"};

static kt_fs *locate_state(kt_seglog *log, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/compaction.state", kt_seglog_dir(log));
    return kt_storage_fs(kt_seglog_storage(log));
}

kt_status kt_compaction_state_save(kt_seglog *log, const kt_compaction_state *state, kt_error *err)
{
    uint8_t data[STATE_SIZE];
    kt_store_be64(data, (uint64_t)state->clean_below);
    kt_store_be64(data + sizeof(int64_t), (uint64_t)state->next_horizon);
    char path[PATH_MAX];
    kt_fs *fs = locate_state(log, path);
    return kt_state_write_hint(fs, path, &format, data, sizeof data, err);
}

/* A missing or damaged file costs only a pass over the whole log. */
static kt_status load_state(kt_seglog *log, kt_compaction_state *state, kt_error *err)
{
    char path[PATH_MAX];
    kt_fs *fs = locate_state(log, path);
    kt_buffer data = {0};
    uint32_t version;
    kt_status rc = kt_state_read(fs, path, &format, &data, &version, err);
    *state = (kt_compaction_state){.loaded = rc == KT_OK || rc == KT_ECORRUPT,
                                   .next_horizon = INT64_MAX};
    const uint8_t *at = (const uint8_t *)data.data;
    if (rc == KT_OK && data.len == STATE_SIZE &&
        kt_load_be64(at) <= (uint64_t)kt_seglog_end_offset(log)) {
        state->clean_below = (int64_t)kt_load_be64(at);
        state->next_horizon = (int64_t)kt_load_be64(at + sizeof(int64_t));
    }
    kt_buffer_free(&data);
    return state->loaded ? KT_OK : rc;
}

static bool is_overdue(const kt_segment_info *segment, const kt_compaction_rules *rules)
{
    return segment->first_timestamp >= 0 &&
           rules->now_ms - segment->first_timestamp > rules->max_lag_ms;
}

static bool is_too_young(const kt_segment_info *segment, const kt_compaction_rules *rules)
{
    return rules->min_lag_ms > 0 && segment->max_timestamp > rules->now_ms - rules->min_lag_ms;
}

static int64_t due_limit(const kt_seglog *log, const kt_compaction_state *state,
                         const kt_compaction_rules *rules)
{
    int64_t limit = -1, bytes = 0, dirty_bytes = 0;
    bool urgent = state->next_horizon <= rules->now_ms;
    for (size_t i = 0; i + 1 < kt_seglog_segment_count(log); i++) {
        kt_segment_info segment = kt_seglog_segment(log, i);
        bool dirty = segment.end_offset > state->clean_below;
        if (!segment.durable || (dirty && is_too_young(&segment, rules)))
            break;
        limit = segment.end_offset;
        bytes += segment.size;
        dirty_bytes += dirty ? segment.size : 0;
        urgent |= dirty && is_overdue(&segment, rules);
    }
    return urgent || (double)dirty_bytes > rules->min_dirty_ratio * (double)bytes ? limit : -1;
}

kt_status kt_compaction_plan(kt_seglog *log, kt_compaction_state *state,
                             const kt_compaction_rules *rules, int64_t *limit, kt_error *err)
{
    kt_status rc;
    *limit = -1;
    size_t count = kt_seglog_segment_count(log);
    if (count == 0)
        return KT_OK;
    kt_segment_info active = kt_seglog_segment(log, count - 1);
    if (is_overdue(&active, rules) && (rc = kt_seglog_roll(log, err)) != KT_OK)
        return rc;
    if (kt_seglog_segment_count(log) == 1)
        return KT_OK;
    if (!state->loaded && (rc = load_state(log, state, err)) != KT_OK)
        return rc;
    *limit = due_limit(log, state, rules);
    return KT_OK;
}
