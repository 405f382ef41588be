#include "storage/segment.h"

#include "base/error.h"
#include "storage/file.h"
#include "storage/log_private.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_VERIFIED_RANGES = 256
};

void kt_segment_path(const kt_seglog *log, int64_t offset, const char *suffix, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%020" PRId64 "%s", log->dir, offset, suffix);
}

kt_segment *kt_segment_new(kt_seglog *log, int64_t base_offset)
{
    kt_segment *segment = malloc(sizeof *segment);
    if (!segment)
        return NULL;
    kt_summary empty = {
        .end_offset = base_offset,
        .first_timestamp = KT_NO_TIMESTAMP,
        .max_timestamp = KT_NO_TIMESTAMP,
        .max_timestamp_offset = base_offset,
        .last_position = -1,
        .indexed_timestamp = KT_NO_TIMESTAMP,
    };
    *segment = (kt_segment){
        .log = log,
        .base_offset = base_offset,
        .now = empty,
        .durable = empty,
        .offsets = {.entry_size = KT_OFFSET_ENTRY_SIZE, .untidy = true},
        .times = {.entry_size = KT_TIME_ENTRY_SIZE, .untidy = true},
        .bookmark = {.offset = base_offset},
    };
    return segment;
}

void kt_segment_free(kt_segment *segment)
{
    if (!segment)
        return;
    kt_file_detach(segment->file);
    kt_index_free(&segment->offsets);
    kt_index_free(&segment->times);
    kt_ranges_free(&segment->verified);
    kt_ranges_free(&segment->holes);
    free(segment);
}

int kt_segment_drop(kt_segment *segment)
{
    if (!segment->file)
        return 0;
    int rc;
    if (kt_segment_save_damage(segment, NULL) == KT_OK) {
        if ((rc = kt_file_drop(segment->file)) == 0) {
            /* Its readers can open it by its new name, so it needs no descriptor held. */
            kt_file_release(segment->file);
            segment->file = NULL;
        }
    } else { /* with no room for a copy of the damage, the whole file stays */
        char path[PATH_MAX];
        kt_segment_path(segment->log, segment->base_offset, KT_DAMAGED_SUFFIX, path);
        rc = kt_file_rename(segment->file, path);
    }
    return rc != 0 ? rc : kt_segment_drop_indexes(segment);
}

kt_status kt_segment_scan_open(kt_segment *segment, kt_scan *scan, kt_error *err)
{
    *scan = (kt_scan){
        .fs = segment->log->fs,
        .size = segment->now.size,
        .offset_limit = segment->now.end_offset,
        .read_ahead = KT_SCAN_BULK,
        .next_offset = segment->base_offset,
    };
    if (!segment->file)
        return KT_OK;
    scan->path = strdup(kt_file_path(segment->file));
    if (!scan->path || !kt_ranges_copy(&scan->holes, &segment->holes))
        return kt_fail_nomem(err);
    if ((scan->fd = kt_file_pin(segment->file)) < 0)
        return kt_fail_errno(err, -scan->fd, "cannot open %s", scan->path);
    scan->file = kt_file_retain(segment->file);
    return KT_OK;
}

void kt_segment_scan_close(kt_scan *scan)
{
    if (scan->file)
        kt_file_unpin(scan->file);
    kt_file_release(scan->file);
    kt_ranges_free(&scan->holes);
    kt_buffer_free(&scan->window);
    free(scan->path);
}

/* Forgetting costs only a second check. */
void kt_segment_mark_verified(kt_segment *segment, int64_t from, int64_t to)
{
    if (segment->verified.count >= MAX_VERIFIED_RANGES)
        segment->verified.count = 0;
    (void)kt_ranges_add(&segment->verified, from, to);
}

/* The pages of a failed sync count as clean, so the kernel may discard them at any time. */
int64_t kt_segment_verified_until(const kt_segment *segment, int64_t position)
{
    int64_t until = kt_ranges_skip(&segment->verified, position);
    if (!segment->doubtful || until <= segment->durable.size)
        return until;
    return position > segment->durable.size ? position : segment->durable.size;
}
