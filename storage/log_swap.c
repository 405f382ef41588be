/*
 * A synced draft replaces the segments from offset B up to E in three steps, with a sync of the
 * folder between them:
 *
 *     1. rename it to B-E.swap     from here on, recovery completes the swap
 *     2. remove the old segments
 *     3. rename it to B.log        made durable by the next draft's seal, at the latest
 *
 * A swap that fails after step 1 is served from its .swap file, and completed before any other.
 */
#include "base/error.h"
#include "storage/file.h"
#include "storage/log_private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void swap_path(const kt_seglog *log, int64_t base, int64_t end, char path[PATH_MAX])
{
    char suffix[64];
    snprintf(suffix, sizeof suffix, "-%020" PRId64 KT_SWAP_SUFFIX, end);
    kt_segment_path(log, base, suffix, path);
}

static kt_status swapped_or_not(int rc, const kt_seglog *log, int64_t base, kt_error *err)
{
    if (rc == 0)
        return KT_OK;
    return kt_fail_errno(err, -rc, "%s: cannot swap in the compacted segment %" PRId64, log->dir,
                         base);
}

/* Step 2, for files that no segment in memory stands for. */
static int remove_replaced(const kt_seglog *log, int64_t base, int64_t end)
{
    kt_buffer names = {0};
    int rc = log->fs->sync_dir(log->fs, log->dir);
    if (rc == 0)
        rc = kt_fs_names(log->fs, log->dir, &names);
    for (size_t at = 0; rc == 0 && at < names.len; at += strlen(names.data + at) + 1) {
        int64_t offset;
        const char *suffix = kt_parse_offset_name(names.data + at, &offset);
        if (!suffix || strcmp(suffix, KT_LOG_SUFFIX) != 0 || offset < base || offset >= end)
            continue;
        char path[PATH_MAX];
        kt_segment_path(log, offset, suffix, path);
        rc = log->fs->remove(log->fs, path);
    }
    kt_buffer_free(&names);
    return rc;
}

static int take_final_name(kt_segment *segment)
{
    const kt_seglog *log = segment->log;
    char path[PATH_MAX];
    kt_segment_path(log, segment->base_offset, KT_LOG_SUFFIX, path);
    int rc = log->fs->sync_dir(log->fs, log->dir);
    if (rc == 0 && (rc = kt_file_rename(segment->file, path)) == 0)
        segment->swap_end = 0;
    return rc;
}

kt_status kt_swap_in(kt_seglog *log, size_t index, size_t count, kt_segment **fresh, kt_error *err)
{
    kt_segment *segment = *fresh;
    int64_t end = log->segments[index + count]->base_offset;
    char path[PATH_MAX];
    swap_path(log, segment->base_offset, end, path);
    int rc = kt_file_rename(segment->file, path);
    if (rc != 0)
        return swapped_or_not(rc, log, segment->base_offset, err);
    *fresh = NULL;
    segment->swap_end = end;

    rc = log->fs->sync_dir(log->fs, log->dir);
    for (size_t i = index; rc == 0 && i < index + count; i++)
        rc = kt_segment_drop(log->segments[i]);
    kt_seglog_forget(log, index + 1, count - 1);
    kt_segment_free(log->segments[index]);
    log->segments[index] = segment;
    log->checkpoint_stale = true;

    if (rc == 0)
        rc = take_final_name(segment);
    if (rc == 0) /* after a failure, the next start scans the segment */
        (void)kt_seglog_checkpoint(log, NULL);
    return swapped_or_not(rc, log, segment->base_offset, err);
}

kt_status kt_swap_resume(kt_seglog *log, kt_error *err)
{
    for (size_t i = 0; i < log->count; i++) {
        kt_segment *segment = log->segments[i];
        if (segment->swap_end == 0)
            continue;
        int rc = remove_replaced(log, segment->base_offset, segment->swap_end);
        if (rc != 0 || (rc = take_final_name(segment)) != 0)
            return swapped_or_not(rc, log, segment->base_offset, err);
    }
    return KT_OK;
}

kt_status kt_swap_recover(kt_seglog *log, const char *name, bool *swapped, kt_error *err)
{
    int64_t base, end;
    const char *rest = kt_parse_offset_name(name, &base);
    if (!rest || *rest != '-' || !(rest = kt_parse_offset_name(rest + 1, &end)) ||
        strcmp(rest, KT_SWAP_SUFFIX) != 0 || end <= base)
        return KT_OK;
    char from[PATH_MAX], to[PATH_MAX];
    swap_path(log, base, end, from);
    kt_segment_path(log, base, KT_LOG_SUFFIX, to);
    int rc = remove_replaced(log, base, end);
    if (rc == 0)
        rc = log->fs->sync_dir(log->fs, log->dir);
    if (rc == 0)
        rc = log->fs->rename(log->fs, from, to);
    *swapped = true;
    return swapped_or_not(rc, log, base, err);
}
