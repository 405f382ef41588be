/*
 * Kafka's two indexes. Offsets in them are relative to the segment's base offset.
 *
 *     .index      last offset of a batch:u32  position of that batch:u32
 *     .timeindex  greatest timestamp so far:i64  last offset of the batch that has it:u32
 */
#include "base/error.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"
#include "storage/file.h"
#include "storage/log_private.h"

#include <errno.h>

enum {
    SPILL_BYTES = 4096
};

static const kt_index_field entry_offset = {0, 4}, entry_position = {4, 4};
static const kt_index_field entry_timestamp = {0, 8}, entry_timed_offset = {8, 4};

/* Adding entries */

static bool reserve_entry(kt_index *index)
{
    index->tail.failed = false;
    return kt_buffer_reserve(&index->tail, index->entry_size) != NULL;
}

bool kt_segment_reserve(kt_segment *segment)
{
    return reserve_entry(&segment->offsets) && reserve_entry(&segment->times);
}

static void add_time_entry(kt_segment *segment)
{
    kt_summary *now = &segment->now;
    if (now->max_timestamp <= now->indexed_timestamp)
        return;
    uint8_t entry[KT_TIME_ENTRY_SIZE];
    kt_store_be64(entry + entry_timestamp.at, (uint64_t)now->max_timestamp);
    kt_store_be32(entry + entry_timed_offset.at,
                  (uint32_t)(now->max_timestamp_offset - segment->base_offset));
    kt_buffer_append(&segment->times.tail, entry, sizeof entry);
    now->time_crc = kt_crc32c((uint32_t)now->time_crc, entry, sizeof entry);
    now->time_entries++;
    now->indexed_timestamp = now->max_timestamp;
}

static void add_offset_entry(kt_segment *segment)
{
    kt_summary *now = &segment->now;
    uint8_t entry[KT_OFFSET_ENTRY_SIZE];
    kt_store_be32(entry + entry_offset.at, (uint32_t)(now->end_offset - 1 - segment->base_offset));
    kt_store_be32(entry + entry_position.at, (uint32_t)now->last_position);
    kt_buffer_append(&segment->offsets.tail, entry, sizeof entry);
    now->offset_crc = kt_crc32c((uint32_t)now->offset_crc, entry, sizeof entry);
    now->offset_entries++;
    now->indexed_position = now->last_position;
}

void kt_segment_note(kt_segment *segment, const kt_batch *batch, int64_t position,
                     int32_t index_interval)
{
    kt_summary *now = &segment->now;
    if (now->last_position < 0)
        now->first_timestamp = batch->max_timestamp;
    if (batch->max_timestamp > now->max_timestamp) {
        now->max_timestamp = batch->max_timestamp;
        now->max_timestamp_offset = kt_batch_last_offset(batch);
    }
    now->size = position + (int64_t)batch->size;
    now->end_offset = kt_batch_last_offset(batch) + 1;
    now->last_position = position;
    now->last_base_offset = batch->base_offset;
    now->last_crc = batch->crc;
    if (position - now->indexed_position > index_interval) {
        add_offset_entry(segment);
        add_time_entry(segment);
    }
}

bool kt_segment_seal(kt_segment *segment)
{
    if (segment->now.max_timestamp > segment->now.indexed_timestamp &&
        !reserve_entry(&segment->times))
        return false;
    add_time_entry(segment);
    if (segment->durable.size == segment->now.size)
        segment->durable = segment->now;
    return true;
}

/* The files */

static bool name_file(kt_segment *segment, kt_index *index, const char *suffix)
{
    if (!index->file) {
        char path[PATH_MAX];
        kt_segment_path(segment->log, segment->base_offset, suffix, path);
        index->file = kt_file_new(segment->log->storage, path);
    }
    return index->file != NULL;
}

static bool name_files(kt_segment *segment)
{
    return name_file(segment, &segment->offsets, KT_INDEX_SUFFIX) &&
           name_file(segment, &segment->times, KT_TIME_INDEX_SUFFIX);
}

kt_status kt_segment_flush_indexes(kt_segment *segment, kt_error *err)
{
    if (!kt_index_needs_flush(&segment->offsets) && !kt_index_needs_flush(&segment->times))
        return KT_OK;
    if (!name_files(segment))
        return kt_fail_nomem(err);
    kt_status rc = kt_index_flush(&segment->offsets, err);
    return rc == KT_OK ? kt_index_flush(&segment->times, err) : rc;
}

/* A failure is reported by the next checkpoint, which tries again. */
void kt_segment_spill_indexes(kt_segment *segment)
{
    if (segment->offsets.tail.len >= SPILL_BYTES)
        (void)kt_segment_flush_indexes(segment, NULL);
}

int kt_segment_drop_indexes(kt_segment *segment)
{
    if (!name_files(segment))
        return -ENOMEM;
    int rc = kt_file_drop(segment->offsets.file);
    return rc != 0 ? rc : kt_file_drop(segment->times.file);
}

/* Verifying and rebuilding */

static kt_status index_again(kt_segment *segment, kt_segment *fresh, kt_error *err)
{
    kt_scan scan;
    kt_batch batch;
    kt_status rc = kt_segment_scan_open(segment, &scan, err);
    while (rc == KT_OK && (rc = kt_segment_next(segment, &scan, &batch, err)) == KT_OK &&
           batch.size > 0) {
        if (kt_segment_reserve(fresh))
            kt_segment_note(fresh, &batch, scan.position,
                            segment->log->config.index_interval_bytes);
        else
            rc = kt_fail_nomem(err);
        kt_scan_advance(&scan, &batch);
    }
    kt_segment_scan_close(&scan);
    if (rc == KT_OK && segment != kt_seglog_active(segment->log) && !kt_segment_seal(fresh))
        return kt_fail_nomem(err);
    return rc;
}

static void exchange(kt_index *left, kt_index *right)
{
    kt_index former = *left;
    *left = *right;
    *right = former;
}

static kt_status rebuild(kt_segment *segment, kt_error *err)
{
    kt_segment *fresh = kt_segment_new(segment->log, segment->base_offset);
    kt_status rc = fresh ? index_again(segment, fresh, err) : kt_fail_nomem(err);
    if (rc == KT_OK) {
        /* Damage at the end keeps its bytes and its offsets. */
        fresh->now.size = segment->now.size;
        fresh->now.end_offset = segment->now.end_offset;
        segment->now = fresh->now;
        if (segment->durable.size == segment->now.size)
            segment->durable = segment->now;
        exchange(&segment->offsets, &fresh->offsets);
        exchange(&segment->times, &fresh->times);
        segment->log->checkpoint_stale = true;
        (void)kt_segment_flush_indexes(segment, NULL);
    }
    kt_segment_free(fresh);
    return rc;
}

static kt_status verify_once(kt_segment *segment, kt_error *err)
{
    if (!segment->indexes_unverified)
        return KT_OK;
    if (!name_files(segment))
        return kt_fail_nomem(err);
    kt_error why;
    kt_status rc = kt_index_verify(&segment->offsets, (uint32_t)segment->now.offset_crc, &why);
    if (rc == KT_OK)
        rc = kt_index_verify(&segment->times, (uint32_t)segment->now.time_crc, &why);
    if (rc != KT_OK && (rc = rebuild(segment, err)) == KT_OK)
        kt_seglog_report(segment->log, KT_LOG_WARNING, "%s; rebuilt the segment's indexes",
                         why.message);
    segment->indexes_unverified = rc != KT_OK;
    return rc;
}

/* Looking up */

/* KT_ECORRUPT if the batch that `entry` names is not there. */
static kt_status go_to_entry(kt_segment *segment, kt_scan *scan, const uint8_t *entry,
                             kt_error *err)
{
    int64_t former = scan->position, position = kt_index_value(entry, entry_position);
    if (position <= former)
        return KT_OK;
    kt_batch batch;
    scan->position = position;
    kt_status rc = kt_scan_batch(scan, false, &batch, err);
    if (rc == KT_OK &&
        kt_batch_last_offset(&batch) - segment->base_offset != kt_index_value(entry, entry_offset))
        rc = KT_ECORRUPT;
    if (rc == KT_OK)
        scan->next_offset = batch.base_offset;
    else
        scan->position = former;
    return rc;
}

static kt_status seek(kt_segment *segment, kt_scan *scan, kt_index_field field, int64_t value,
                      kt_error *err)
{
    kt_status rc = verify_once(segment, err);
    uint8_t entry[KT_OFFSET_ENTRY_SIZE];
    while (rc == KT_OK &&
           (rc = kt_index_floor(&segment->offsets, field, value, entry, err)) == KT_OK) {
        if ((rc = go_to_entry(segment, scan, entry, err)) != KT_ECORRUPT)
            return rc;
        /* Come at the damage from an earlier batch, to learn where it starts. */
        value = kt_index_value(entry, field) - 1;
        rc = KT_OK;
    }
    return rc == KT_ENOTFOUND ? KT_OK : rc;
}

kt_status kt_segment_seek_offset(kt_segment *segment, kt_scan *scan, int64_t offset, kt_error *err)
{
    if (offset <= scan->next_offset)
        return KT_OK;
    return seek(segment, scan, entry_offset, offset - segment->base_offset, err);
}

kt_status kt_segment_seek_position(kt_segment *segment, kt_scan *scan, int64_t position,
                                   kt_error *err)
{
    return seek(segment, scan, entry_position, position, err);
}

kt_status kt_segment_time_floor(kt_segment *segment, int64_t timestamp, int64_t *offset,
                                kt_error *err)
{
    *offset = segment->base_offset;
    if (timestamp <= segment->now.first_timestamp || timestamp <= 0)
        return KT_OK;
    uint8_t entry[KT_TIME_ENTRY_SIZE];
    kt_status rc = verify_once(segment, err);
    if (rc == KT_OK)
        rc = kt_index_floor(&segment->times, entry_timestamp, timestamp - 1, entry, err);
    if (rc == KT_OK)
        *offset += kt_index_value(entry, entry_timed_offset);
    return rc == KT_ENOTFOUND ? KT_OK : rc;
}
