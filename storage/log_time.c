#include "base/error.h"
#include "storage/log_private.h"

#include <inttypes.h>

typedef struct {
    int64_t timestamp; /* the least that is of interest */
    bool greatest;     /* go on after a match, for a greater one; finds only its batch */
    kt_timed_offset found;
    kt_codecs codecs;
} search;

static bool is_done(const search *wanted)
{
    return wanted->found.offset >= 0 && (!wanted->greatest || wanted->found.timestamp == INT64_MAX);
}

static kt_status search_batch(search *wanted, kt_scan *scan, const kt_batch *batch,
                              int64_t min_offset, kt_error *err)
{
    if (wanted->greatest && batch->base_offset >= min_offset && batch->count > 0) {
        wanted->found = (kt_timed_offset){batch->base_offset, batch->max_timestamp};
        if (!is_done(wanted))
            wanted->timestamp = batch->max_timestamp + 1;
        return KT_OK;
    }
    const uint8_t *data;
    kt_record_reader reader;
    kt_status rc = kt_scan_bytes(scan, scan->position, batch->size, &data, err);
    if (rc != KT_OK)
        return rc;
    rc = kt_record_reader_open(&reader, &wanted->codecs, batch, data, err);
    kt_batch_record record;
    while (rc == KT_OK && !is_done(wanted) && kt_record_next(&reader, &record)) {
        if (record.offset < min_offset || record.timestamp < wanted->timestamp)
            continue;
        wanted->found = (kt_timed_offset){record.offset, record.timestamp};
        if (!is_done(wanted))
            wanted->timestamp = record.timestamp + 1;
    }
    if (rc == KT_OK && (rc = kt_record_reader_status(&reader, err)) == KT_OK)
        return KT_OK;
    return kt_wrap(err, rc, "%s: batch at offset %" PRId64, scan->path, batch->base_offset);
}

static kt_status search_segment(search *wanted, kt_segment *segment, kt_error *err)
{
    int64_t from, start = segment->log->start_offset;
    kt_status rc = kt_segment_time_floor(segment, wanted->timestamp, &from, err);
    if (rc != KT_OK)
        return rc;
    kt_scan scan;
    kt_batch batch;
    rc = kt_segment_scan_open(segment, &scan, err);
    scan.read_ahead = KT_SCAN_HEADERS;
    if (rc == KT_OK)
        rc = kt_segment_seek_offset(segment, &scan, from > start ? from : start, err);
    while (rc == KT_OK && !is_done(wanted) &&
           (rc = kt_segment_next(segment, &scan, &batch, err)) == KT_OK && batch.size > 0) {
        if (batch.max_timestamp >= wanted->timestamp && kt_batch_last_offset(&batch) >= start)
            rc = search_batch(wanted, &scan, &batch, start, err);
        kt_scan_advance(&scan, &batch);
    }
    kt_segment_scan_close(&scan);
    return rc;
}

static kt_status search_log(kt_seglog *log, int64_t timestamp, bool greatest, kt_timed_offset *out,
                            kt_error *err)
{
    search wanted = {.timestamp = timestamp, .greatest = greatest, .found = {-1, KT_NO_TIMESTAMP}};
    kt_status rc = KT_OK;
    for (size_t i = kt_seglog_locate(log, log->start_offset);
         rc == KT_OK && !is_done(&wanted) && i < log->count; i++) {
        kt_segment *segment = log->segments[i];
        if (segment->now.size > 0 && segment->now.max_timestamp >= wanted.timestamp)
            rc = search_segment(&wanted, segment, err);
    }
    log->expanded_bytes += wanted.codecs.expanded;
    kt_codecs_free(&wanted.codecs);
    *out = wanted.found;
    return rc;
}

kt_status kt_seglog_find_time(kt_seglog *log, int64_t timestamp, kt_timed_offset *out,
                              kt_error *err)
{
    return search_log(log, timestamp, false, out, err);
}

kt_status kt_seglog_find_max_time(kt_seglog *log, kt_timed_offset *out, kt_error *err)
{
    int64_t greatest = 0;
    for (size_t i = kt_seglog_locate(log, log->start_offset); i < log->count; i++)
        if (log->segments[i]->now.max_timestamp > greatest)
            greatest = log->segments[i]->now.max_timestamp;
    kt_status rc = search_log(log, greatest, false, out, err);
    if (rc != KT_OK || out->offset >= 0)
        return rc;
    /* The record that had it is deleted or damaged, and no index knows the runner-up. */
    rc = search_log(log, 0, true, out, err);
    if (rc == KT_OK && out->offset >= 0)
        rc = search_log(log, out->timestamp, false, out, err);
    return rc;
}

uint64_t kt_seglog_expanded_bytes(const kt_seglog *log)
{
    return log->expanded_bytes;
}
