/*
 * Opening a folder. What the checkpoint vouches for is not read; the rest is scanned. Nothing that
 * is scanned counts as durable, since after a kill it may be in the page cache only.
 *
 * Bad bytes with intact batches after them may be rot in acknowledged records, or a power cut that
 * wrote pages out of order. The two look alike, so the later batches are always kept.
 */
#include "base/error.h"
#include "storage/file.h"
#include "storage/log_private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OFFSET_DIGITS = 20
};

#define MAX_NAMED_OFFSET (INT64_MAX - INT32_MAX - 1)

const char *kt_parse_offset_name(const char *name, int64_t *offset)
{
    *offset = 0;
    for (int i = 0; i < OFFSET_DIGITS; i++) {
        int digit = name[i] - '0';
        if (digit < 0 || digit > 9 || *offset > (MAX_NAMED_OFFSET - digit) / 10)
            return NULL;
        *offset = *offset * 10 + digit;
    }
    return name + OFFSET_DIGITS;
}

/* The folder */

static const char *next_name(const kt_buffer *names, const char *name)
{
    size_t at = name ? (size_t)(name - names->data) + strlen(name) + 1 : 0;
    return at < names->len ? names->data + at : NULL;
}

static kt_status list_names(kt_seglog *log, kt_buffer *names, kt_error *err)
{
    kt_buffer_clear(names);
    int rc = kt_fs_names(log->fs, log->dir, names);
    log->dir_exists = rc == 0;
    if (rc != 0 && rc != -ENOENT)
        return kt_fail_errno(err, -rc, "cannot list folder %s", log->dir);
    return KT_OK;
}

static int compare_segments(const void *left, const void *right)
{
    int64_t a = (*(kt_segment *const *)left)->base_offset;
    int64_t b = (*(kt_segment *const *)right)->base_offset;
    return (a > b) - (a < b);
}

static kt_status find_segments(kt_seglog *log, const kt_buffer *names, kt_error *err)
{
    for (const char *name = NULL; (name = next_name(names, name));) {
        int64_t offset;
        const char *suffix = kt_parse_offset_name(name, &offset);
        if (suffix && strcmp(suffix, KT_START_SUFFIX) == 0 && offset > log->marked_start)
            log->marked_start = offset;
        if (!suffix || strcmp(suffix, KT_LOG_SUFFIX) != 0)
            continue;
        char path[PATH_MAX];
        kt_segment_path(log, offset, suffix, path);
        kt_segment *segment = kt_seglog_add_segment(log, offset);
        if (!segment || !(segment->file = kt_file_new(log->storage, path)))
            return kt_fail_nomem(err);
    }
    if (log->count > 1)
        qsort(log->segments, log->count, sizeof(kt_segment *), compare_segments);
    return KT_OK;
}

static bool has_segment(const kt_seglog *log, int64_t base_offset)
{
    return log->count > 0 &&
           log->segments[kt_seglog_locate(log, base_offset)]->base_offset == base_offset;
}

static bool ends_with(const char *text, const char *end)
{
    size_t len = strlen(text), end_len = strlen(end);
    return len >= end_len && strcmp(text + len - end_len, end) == 0;
}

static void note_earlier_damage(kt_seglog *log, const kt_buffer *names)
{
    for (const char *name = NULL; (name = next_name(names, name));) {
        int64_t offset;
        if (kt_parse_offset_name(name, &offset) && ends_with(name, KT_DAMAGED_SUFFIX) &&
            has_segment(log, offset))
            log->segments[kt_seglog_locate(log, offset)]->was_damaged = true;
    }
}

static bool is_litter(const kt_seglog *log, const char *name)
{
    int64_t offset;
    const char *suffix = kt_parse_offset_name(name, &offset);
    if (!suffix)
        return false;
    if (strcmp(suffix, KT_INDEX_SUFFIX) == 0 || strcmp(suffix, KT_TIME_INDEX_SUFFIX) == 0)
        return !has_segment(log, offset);
    if (strcmp(suffix, KT_START_SUFFIX) == 0)
        return offset < log->marked_start;
    return ends_with(suffix, KT_DROPPED_SUFFIX) || ends_with(suffix, KT_DRAFT_SUFFIX);
}

static void remove_litter(const kt_seglog *log, const kt_buffer *names)
{
    for (const char *name = NULL; (name = next_name(names, name));) {
        char path[PATH_MAX];
        if (is_litter(log, name) && snprintf(path, sizeof path, "%s/%s", log->dir, name) < PATH_MAX)
            (void)log->fs->remove(log->fs, path); /* it does no harm, and the next start retries */
    }
}

/* One segment */

/* Whether the file is still the one that `known` sums up, and not a compacted or a cut one. */
static kt_status recognise(kt_scan *scan, const kt_summary *known, bool *same, kt_error *err)
{
    *same = known->size == 0;
    if (known->last_position < 0 || known->size > scan->size ||
        known->end_offset > scan->offset_limit)
        return KT_OK;
    kt_batch batch;
    scan->position = known->last_position;
    scan->read_ahead = 0;
    kt_status rc = kt_scan_batch(scan, false, &batch, err);
    *same = rc == KT_OK && batch.base_offset == known->last_base_offset &&
            batch.crc == known->last_crc && scan->position + (int64_t)batch.size <= known->size;
    return rc == KT_ECORRUPT ? KT_OK : rc;
}

static void adopt(kt_segment *segment, const kt_summary *known, int64_t file_size)
{
    segment->now = segment->durable = *known;
    segment->listed = true;
    segment->offsets.stored = known->offset_entries;
    segment->times.stored = known->time_entries;
    segment->offsets.untidy = segment->times.untidy = file_size > known->size;
    segment->indexes_unverified = known->offset_entries > 0 || known->time_entries > 0;
}

/* Whether the bad bytes at the end are the mere beginning of a batch. */
static bool is_unfinished(kt_scan *scan)
{
    const uint8_t *data;
    kt_batch batch;
    int64_t left = scan->size - scan->position;
    if (left < KT_BATCH_HEADER_SIZE)
        return true;
    if (kt_scan_bytes(scan, scan->position, KT_BATCH_HEADER_SIZE, &data, NULL) != KT_OK ||
        !kt_batch_parse(data, &batch) || (int64_t)batch.size <= left)
        return false;
    uint32_t crc = 0; /* a match means a whole batch with a damaged length */
    int64_t from = scan->position + KT_BATCH_CRC_FROM;
    return kt_scan_checksum(scan, from, scan->size, &crc, NULL) == KT_OK && crc != batch.crc;
}

/* Cuts off bad bytes that no batch follows. They are kept unless they never were a batch. */
static kt_status cut_tail(kt_segment *segment, kt_scan *scan, int64_t synced_size, kt_error *err)
{
    kt_range tail = {scan->position, scan->size};
    bool synced = tail.from < synced_size;
    bool keep = synced || !scan->open_ended || scan->distrusted_a_batch || !is_unfinished(scan);
    char copy[PATH_MAX] = "";
    if (keep && kt_segment_save_range(segment, scan, tail, copy, NULL) != KT_OK) {
        segment->now.size = scan->size;
        return kt_segment_set_aside(segment, scan, scan->size, err);
    }
    int rc = kt_file_truncate(segment->file, tail.from);
    if (rc != 0)
        return kt_fail_errno(err, -rc, "cannot cut the torn tail off %s", scan->path);
    scan->size = segment->now.size = tail.from;
    segment->listed = false; /* so that the next sync takes in the cut */
    kt_seglog_report(segment->log, synced ? KT_LOG_ERROR : KT_LOG_WARNING,
                     "%s: cut a %s tail of %" PRId64 " bytes at byte %" PRId64 ", offset %" PRId64
                     "%s%s",
                     scan->path, synced ? "damaged" : "torn", tail.to - tail.from, tail.from,
                     scan->next_offset, keep ? "; set aside in " : "", copy);
    return KT_OK;
}

static kt_status scan_rest(kt_segment *segment, kt_scan *scan, int64_t synced_size, kt_error *err)
{
    kt_status rc = KT_OK;
    scan->position = segment->now.size;
    scan->next_offset = segment->now.end_offset;
    scan->read_ahead = KT_SCAN_BULK;
    while (rc == KT_OK && kt_scan_more(scan)) {
        kt_batch batch;
        int64_t end;
        if ((rc = kt_scan_batch(scan, true, &batch, err)) == KT_OK) {
            if (!kt_segment_reserve(segment))
                return kt_fail_nomem(err);
            kt_segment_note(segment, &batch, scan->position,
                            segment->log->config.index_interval_bytes);
            kt_segment_mark_verified(segment, scan->position, segment->now.size);
            kt_segment_spill_indexes(segment);
            kt_scan_advance(scan, &batch);
        } else if (rc == KT_ECORRUPT && (rc = kt_scan_damage_end(scan, &end, err)) == KT_OK) {
            rc = end < scan->size ? kt_segment_set_aside(segment, scan, end, err)
                                  : cut_tail(segment, scan, synced_size, err);
        }
    }
    return rc;
}

static kt_status open_whole(kt_seglog *log, size_t index, kt_scan *scan, kt_error *err)
{
    kt_segment *segment = log->segments[index];
    kt_status rc = kt_segment_scan_open(segment, scan, err);
    if (rc != KT_OK)
        return rc;
    int failure = log->fs->stat(log->fs, scan->path, &scan->size, NULL);
    if (failure == 0 && scan->size > INT32_MAX)
        failure = -EFBIG;
    if (failure != 0)
        return kt_fail_errno(err, -failure, "cannot open %s", scan->path);
    scan->offset_limit = segment->base_offset + INT32_MAX + 1;
    scan->open_ended = index + 1 == log->count;
    if (!scan->open_ended && log->segments[index + 1]->base_offset < scan->offset_limit)
        scan->offset_limit = log->segments[index + 1]->base_offset;
    return KT_OK;
}

/* `known` is NULL for a segment that the checkpoint lacks. */
static kt_status recover_segment(kt_seglog *log, size_t index, const kt_summary *known,
                                 kt_error *err)
{
    kt_segment *segment = log->segments[index];
    kt_scan scan;
    bool same = false;
    kt_status rc = open_whole(log, index, &scan, err);
    if (rc == KT_OK && known)
        rc = recognise(&scan, known, &same, err);
    if (rc == KT_OK && same)
        adopt(segment, known, scan.size);
    if (rc == KT_OK)
        rc = scan_rest(segment, &scan, known ? known->size : 0, err);
    kt_segment_scan_close(&scan);
    if (rc != KT_OK)
        return rc;
    if (!scan.open_ended && !kt_segment_seal(segment))
        return kt_fail_nomem(err);
    (void)kt_segment_flush_indexes(segment, NULL); /* the next checkpoint tries again */
    /* A sync may have failed in the previous process, and left these pages clean but unwritten. */
    segment->doubtful = segment->durable.size < segment->now.size;
    log->unchecked_bytes += segment->now.size - segment->durable.size;
    return KT_OK;
}

/* The log as a whole */

static kt_status recover_segments(kt_seglog *log, const kt_recovery_point *checkpoint,
                                  kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0, at = 0; rc == KT_OK && i < log->count; i++) {
        int64_t base = log->segments[i]->base_offset;
        while (at < checkpoint->count && checkpoint->segments[at].base_offset < base)
            at++;
        bool known = at < checkpoint->count && checkpoint->segments[at].base_offset == base;
        rc = recover_segment(log, i, known ? &checkpoint->segments[at].summary : NULL, err);
    }
    return rc;
}

/* Synced records that are in no file any more. Their offsets are never given out again. */
static void report_missing(const kt_seglog *log, const kt_recovery_point *checkpoint)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        const kt_checked_segment *known = &checkpoint->segments[i];
        int64_t from = known->base_offset, to = known->summary.end_offset;
        size_t index = kt_seglog_locate(log, from);
        if (log->count > 0 && log->segments[index]->base_offset <= from &&
            log->segments[index]->now.end_offset > from)
            from = log->segments[index]->now.end_offset;
        if (from >= to || to <= log->marked_start)
            continue;
        bool closed = log->count > 0 && kt_seglog_active(log)->base_offset >= to;
        kt_seglog_report(log, KT_LOG_ERROR,
                         "%s: offsets %" PRId64 " to %" PRId64 " were synced, and are missing%s",
                         log->dir, from, to - 1,
                         closed ? " (unless a compaction just before a crash removed them)" : "");
    }
}

static int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static kt_status settle_offsets(kt_seglog *log, const kt_recovery_point *checkpoint, kt_error *err)
{
    int64_t start = greater(log->marked_start, checkpoint->start_offset);
    int64_t end = greater(start, checkpoint->end_offset);
    if (log->count == 0 || kt_seglog_end_offset(log) < end) {
        if ((log->count > 0 && !kt_segment_seal(kt_seglog_active(log))) ||
            !kt_seglog_add_segment(log, end))
            return kt_fail_nomem(err);
    }
    log->start_offset = greater(start, log->segments[0]->base_offset);
    log->durable_start_offset = checkpoint->start_offset;
    log->dir_listed = checkpoint->found;

    log->durable_offset = checkpoint->end_offset;
    for (size_t i = 0; i < log->count; i++) {
        const kt_segment *segment = log->segments[i];
        if (segment->file && (!segment->listed || segment->durable.size < segment->now.size) &&
            segment->durable.end_offset < log->durable_offset)
            log->durable_offset = greater(segment->durable.end_offset, checkpoint->start_offset);
    }
    return KT_OK;
}

static kt_status recover_files(kt_seglog *log, kt_buffer *names, kt_error *err)
{
    kt_status rc = KT_OK;
    bool swapped = false;
    for (const char *name = NULL; rc == KT_OK && (name = next_name(names, name));)
        rc = kt_swap_recover(log, name, &swapped, err);
    if (rc == KT_OK && swapped)
        rc = list_names(log, names, err);
    if (rc != KT_OK || (rc = find_segments(log, names, err)) != KT_OK)
        return rc;
    remove_litter(log, names);
    note_earlier_damage(log, names);

    kt_recovery_point checkpoint;
    rc = kt_recovery_point_load(log, &checkpoint, err);
    if (rc == KT_OK)
        rc = recover_segments(log, &checkpoint, err);
    if (rc == KT_OK && !swapped)
        report_missing(log, &checkpoint);
    if (rc == KT_OK)
        rc = settle_offsets(log, &checkpoint, err);
    free(checkpoint.segments);
    return rc;
}

kt_status kt_seglog_recover(kt_seglog *log, kt_error *err)
{
    kt_buffer names = {0};
    kt_status rc = list_names(log, &names, err);
    if (rc == KT_OK && names.len > 0)
        rc = recover_files(log, &names, err);
    kt_buffer_free(&names);
    return rc;
}
