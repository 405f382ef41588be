/*
 * Damage stays where it is, as a hole that readers step over, so no position changes. A copy goes
 * into a file that retention and compaction leave alone. Holes are not stored: after a restart the
 * bytes are unverified again, and whoever reads them first finds the same hole.
 */
#include "base/error.h"
#include "storage/log_private.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

kt_status kt_segment_save_range(kt_segment *segment, kt_scan *scan, kt_range range,
                                char path[PATH_MAX], kt_error *err)
{
    segment->was_damaged = true;
    /* With the checksum in the name, a copy is only ever overwritten by the same bytes. */
    uint32_t crc = 0;
    kt_status rc = kt_scan_checksum(scan, range.from, range.to, &crc, err);
    if (rc != KT_OK)
        return rc;
    char suffix[64];
    snprintf(suffix, sizeof suffix, "-%" PRId64 "-%08" PRIx32 KT_DAMAGED_SUFFIX, range.from, crc);
    kt_segment_path(segment->log, segment->base_offset, suffix, path);

    kt_fs *fs = scan->fs;
    int fd = fs->open(fs, path, O_RDWR | O_CREAT);
    if (fd < 0)
        return kt_fail_errno(err, -fd, "cannot create %s", path);
    rc = kt_scan_copy(scan, range, fd, path, 0, err);
    int failure = rc == KT_OK ? fs->sync(fs, fd) : 0;
    fs->close(fs, fd);
    if (rc == KT_OK && failure == 0)
        failure = fs->sync_dir(fs, segment->log->dir);
    return failure != 0 ? kt_fail_errno(err, -failure, "cannot sync %s", path) : rc;
}

kt_status kt_segment_save_damage(kt_segment *segment, kt_error *err)
{
    if (!segment->unsaved_damage)
        return KT_OK;
    kt_scan scan;
    char path[PATH_MAX];
    kt_status rc = kt_segment_scan_open(segment, &scan, err);
    for (size_t i = 0; rc == KT_OK && i < segment->holes.count; i++)
        rc = kt_segment_save_range(segment, &scan, segment->holes.items[i], path, err);
    kt_segment_scan_close(&scan);
    segment->unsaved_damage = rc != KT_OK;
    return rc;
}

kt_status kt_segment_set_aside(kt_segment *segment, kt_scan *scan, int64_t end, kt_error *err)
{
    kt_range range = {scan->position, end};
    if (!kt_ranges_add(&scan->holes, range.from, range.to) ||
        !kt_ranges_add(&segment->holes, range.from, range.to))
        return kt_fail_nomem(err);
    char path[PATH_MAX];
    kt_error why;
    bool saved = kt_segment_save_range(segment, scan, range, path, &why) == KT_OK;
    segment->unsaved_damage |= !saved;
    kt_seglog_report(segment->log, KT_LOG_ERROR,
                     "%s: %" PRId64 " bytes at byte %" PRId64 " are damaged, and the records in "
                     "them, from offset %" PRId64 ", are skipped; %s %s",
                     scan->path, range.to - range.from, range.from, scan->next_offset,
                     saved ? "set aside in" : "they stay in place:", saved ? path : why.message);
    return KT_OK;
}

static kt_status find_and_set_aside(kt_segment *segment, kt_scan *scan, kt_error *err)
{
    int64_t end;
    kt_status rc = kt_scan_damage_end(scan, &end, err);
    return rc == KT_OK ? kt_segment_set_aside(segment, scan, end, err) : rc;
}

kt_status kt_segment_next(kt_segment *segment, kt_scan *scan, kt_batch *batch, kt_error *err)
{
    while (kt_scan_more(scan)) {
        bool verify = kt_segment_verified_until(segment, scan->position) == scan->position;
        if (verify)
            scan->read_ahead = KT_SCAN_BULK;
        kt_status rc = kt_scan_batch(scan, verify, batch, err);
        if (rc == KT_OK && verify)
            kt_segment_mark_verified(segment, scan->position,
                                     scan->position + (int64_t)batch->size);
        if (rc != KT_ECORRUPT || (rc = find_and_set_aside(segment, scan, err)) != KT_OK)
            return rc;
    }
    batch->size = 0;
    return KT_OK;
}

void kt_segment_inspect(kt_segment *segment, const kt_scan *stopped)
{
    kt_scan scan;
    kt_batch batch;
    kt_error why;
    kt_status rc = kt_segment_scan_open(segment, &scan, &why);
    scan.position = stopped->position;
    scan.next_offset = stopped->next_offset;
    segment->verified.count = 0; /* what was intact earlier has proved not to be */
    if (rc == KT_OK)
        rc = kt_segment_next(segment, &scan, &batch, &why);
    if (rc != KT_OK)
        kt_seglog_report(segment->log, KT_LOG_ERROR, "cannot set damage aside: %s", why.message);
    kt_segment_scan_close(&scan);
}
