/*
 * A reader that follows the writer, or goes on where the last read ended, needs no index. If the
 * rest of the segment fits its limit as well, the read makes no file call at all.
 */
#include "base/error.h"
#include "storage/log_private.h"

#include <inttypes.h>

/* The nearest place at or before `offset` that is known without the index. */
static kt_log_place known_place(const kt_segment *segment, int64_t offset)
{
    const kt_summary *now = &segment->now;
    if (now->last_position >= 0 && offset >= now->last_base_offset)
        return (kt_log_place){now->last_base_offset, now->last_position};
    if (offset >= segment->bookmark.offset)
        return segment->bookmark;
    return (kt_log_place){segment->base_offset, 0};
}

/* How far the bytes from `position` are verified and free of holes. */
static int64_t sound_until(const kt_segment *segment, int64_t position)
{
    int64_t verified = kt_segment_verified_until(segment, position);
    int64_t hole = kt_ranges_next(&segment->holes, position).from;
    return hole < verified ? hole : verified;
}

static void give_region(kt_segment *segment, int64_t position, kt_log_place end, kt_region *out)
{
    segment->bookmark = end;
    *out = (kt_region){.file = kt_file_retain(segment->file),
                       .position = position,
                       .size = (size_t)(end.position - position),
                       .next_offset = end.offset};
}

/* Leaves the scan at the first batch that reaches `offset`; `batch->size` is 0 for none. */
static kt_status find_batch(kt_segment *segment, kt_scan *scan, int64_t offset, kt_batch *batch,
                            kt_error *err)
{
    kt_log_place place = known_place(segment, offset);
    scan->position = place.position;
    scan->next_offset = place.offset;
    kt_status rc = kt_segment_seek_offset(segment, scan, offset, err);
    while (rc == KT_OK && (rc = kt_segment_next(segment, scan, batch, err)) == KT_OK &&
           batch->size > 0 && kt_batch_last_offset(batch) < offset)
        kt_scan_advance(scan, batch);
    return rc;
}

/* Where the batches from the scan's position stop being side by side, or pass `limit`. */
static kt_status find_end(kt_segment *segment, kt_scan *scan, int64_t limit, kt_log_place *end,
                          kt_error *err)
{
    int64_t from = scan->position, sound = sound_until(segment, from);
    if (sound >= scan->size && limit >= scan->size) {
        *end = (kt_log_place){segment->now.end_offset, scan->size};
        return KT_OK;
    }
    kt_status rc = KT_OK;
    int64_t leap = sound < limit ? sound : limit;
    if (leap - from > KT_SCAN_HEADERS)
        rc = kt_segment_seek_position(segment, scan, leap, err);
    for (kt_batch batch; rc == KT_OK; kt_scan_advance(scan, &batch)) {
        *end = (kt_log_place){scan->next_offset, scan->position};
        if (limit - scan->position < KT_BATCH_HEADER_SIZE)
            break;
        rc = kt_segment_next(segment, scan, &batch, err);
        if (rc != KT_OK || batch.size == 0 || scan->position != end->position ||
            (int64_t)batch.size > limit - scan->position)
            break;
    }
    return rc;
}

/* KT_ENOTFOUND if the segment has no batch from `offset` on. */
static kt_status scan_region(kt_segment *segment, kt_scan *scan, int64_t offset, int64_t max_bytes,
                             bool at_least_one, kt_region *out, kt_error *err)
{
    kt_batch first;
    scan->read_ahead = KT_SCAN_HEADERS;
    kt_status rc = find_batch(segment, scan, offset, &first, err);
    if (rc != KT_OK)
        return rc;
    if (first.size == 0)
        return KT_ENOTFOUND;
    if ((int64_t)first.size > max_bytes && !at_least_one)
        return KT_OK;
    int64_t position = scan->position;
    kt_log_place end;
    kt_scan_advance(scan, &first);
    if ((rc = find_end(segment, scan, position + max_bytes, &end, err)) == KT_OK)
        give_region(segment, position, end, out);
    return rc;
}

static kt_status read_segment(kt_segment *segment, int64_t offset, int64_t max_bytes,
                              bool at_least_one, kt_region *out, kt_error *err)
{
    const kt_summary *now = &segment->now;
    if (offset >= now->end_offset || now->size == 0)
        return KT_ENOTFOUND;
    kt_log_place place = known_place(segment, offset);
    if (place.offset == offset && place.position < now->size &&
        now->size - place.position <= max_bytes &&
        sound_until(segment, place.position) >= now->size) {
        give_region(segment, place.position, (kt_log_place){now->end_offset, now->size}, out);
        return KT_OK;
    }
    kt_scan scan;
    kt_status rc = kt_segment_scan_open(segment, &scan, err);
    if (rc == KT_OK)
        rc = scan_region(segment, &scan, offset, max_bytes, at_least_one, out, err);
    kt_segment_scan_close(&scan);
    return rc;
}

kt_status kt_seglog_read(kt_seglog *log, int64_t offset, size_t max_bytes, bool at_least_one,
                         kt_region *out, kt_error *err)
{
    *out = (kt_region){.next_offset = offset};
    int64_t end = kt_seglog_end_offset(log);
    if (offset < log->start_offset || offset > end)
        return kt_fail(err, KT_EINVAL, "%s: offset %" PRId64 " is outside %" PRId64 "..%" PRId64,
                       log->dir, offset, log->start_offset, end);
    if (max_bytes < KT_BATCH_HEADER_SIZE && !at_least_one)
        return KT_OK;
    int64_t limit = max_bytes < INT32_MAX ? (int64_t)max_bytes : INT32_MAX;
    for (size_t i = kt_seglog_locate(log, offset); i < log->count; i++) {
        kt_status rc = read_segment(log->segments[i], offset, limit, at_least_one, out, err);
        if (rc != KT_ENOTFOUND)
            return rc;
    }
    out->next_offset = end;
    return KT_OK;
}

bool kt_seglog_segment_was_damaged(const kt_seglog *log, int64_t offset)
{
    return log->segments[kt_seglog_locate(log, offset)]->was_damaged;
}

void kt_seglog_distrust(kt_seglog *log)
{
    for (size_t i = 0; i < log->count; i++)
        log->segments[i]->verified.count = 0;
}

static kt_status replay_segment(kt_segment *segment, int64_t offset, kt_replay_fn *visit,
                                void *context, kt_error *err)
{
    kt_scan scan;
    kt_batch batch;
    kt_status rc = kt_segment_scan_open(segment, &scan, err);
    if (rc == KT_OK)
        rc = find_batch(segment, &scan, offset, &batch, err);
    while (rc == KT_OK && batch.size > 0) {
        const uint8_t *data;
        if ((rc = kt_scan_bytes(&scan, scan.position, batch.size, &data, err)) == KT_OK)
            rc = visit(context, data, batch.size, err);
        kt_scan_advance(&scan, &batch);
        if (rc == KT_OK)
            rc = kt_segment_next(segment, &scan, &batch, err);
    }
    kt_segment_scan_close(&scan);
    return rc;
}

kt_status kt_seglog_replay(kt_seglog *log, int64_t offset, kt_replay_fn *visit, void *context,
                           kt_error *err)
{
    if (offset < log->start_offset)
        offset = log->start_offset;
    kt_status rc = KT_OK;
    for (size_t i = kt_seglog_locate(log, offset); rc == KT_OK && i < log->count; i++)
        if (offset < log->segments[i]->now.end_offset)
            rc = replay_segment(log->segments[i], offset, visit, context, err);
    return rc;
}
