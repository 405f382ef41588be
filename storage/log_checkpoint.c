/*
 * The checkpoint sums up what was durable, so it stays true however late it reaches the disk, and
 * is never synced. Its contents, all big-endian int64:
 *
 *     start offset, end offset, then for each segment: base offset, the fields of `layout`
 */
#include "base/error.h"
#include "protocol/big_endian.h"
#include "storage/log_private.h"
#include "storage/state_file.h"

#include <stdio.h>
#include <stdlib.h>

static const kt_state_format format = {.magic = "KTRP", .version = 1, .name = "recovery point"};

static const size_t layout[] = {
    offsetof(kt_summary, size),
    offsetof(kt_summary, end_offset),
    offsetof(kt_summary, first_timestamp),
    offsetof(kt_summary, max_timestamp),
    offsetof(kt_summary, max_timestamp_offset),
    offsetof(kt_summary, last_position),
    offsetof(kt_summary, last_base_offset),
    offsetof(kt_summary, last_crc),
    offsetof(kt_summary, indexed_position),
    offsetof(kt_summary, indexed_timestamp),
    offsetof(kt_summary, offset_entries),
    offsetof(kt_summary, offset_crc),
    offsetof(kt_summary, time_entries),
    offsetof(kt_summary, time_crc),
};

#define HEAD_BYTES (2 * sizeof(int64_t))
#define SEGMENT_BYTES ((1 + KT_COUNT(layout)) * sizeof(int64_t))

static void locate(const kt_seglog *log, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/recovery-point", log->dir);
}

static int64_t *field(kt_summary *summary, size_t index)
{
    return (int64_t *)(void *)((char *)summary + layout[index]);
}

static void put(kt_buffer *data, int64_t value)
{
    uint8_t bytes[sizeof value];
    kt_store_be64(bytes, (uint64_t)value);
    kt_buffer_append(data, bytes, sizeof bytes);
}

static int64_t take(const uint8_t **at)
{
    *at += sizeof(int64_t);
    return (int64_t)kt_load_be64(*at - sizeof(int64_t));
}

static kt_status store(const kt_seglog *log, kt_error *err)
{
    kt_buffer data = {0};
    put(&data, log->durable_start_offset);
    put(&data, log->durable_offset);
    for (size_t i = 0; i < log->count; i++) {
        kt_segment *segment = log->segments[i];
        if (!segment->listed)
            continue;
        put(&data, segment->base_offset);
        for (size_t j = 0; j < KT_COUNT(layout); j++)
            put(&data, *field(&segment->durable, j));
    }
    char path[PATH_MAX];
    locate(log, path);
    kt_status rc = data.failed
                       ? kt_fail_nomem(err)
                       : kt_state_write_hint(log->fs, path, &format, data.data, data.len, err);
    kt_buffer_free(&data);
    return rc;
}

kt_status kt_seglog_checkpoint(kt_seglog *log, kt_error *err)
{
    if (!log->checkpoint_stale || !log->dir_listed)
        return KT_OK;
    kt_status rc = KT_OK;
    int64_t unchecked = 0;
    for (size_t i = 0; rc == KT_OK && i < log->count; i++) {
        kt_segment *segment = log->segments[i];
        unchecked += segment->now.size - segment->durable.size;
        if (segment->file)
            rc = kt_segment_flush_indexes(segment, err);
    }
    if (rc != KT_OK || (rc = store(log, err)) != KT_OK)
        return rc;
    log->checkpoint_stale = false;
    log->unchecked_bytes = unchecked;
    return KT_OK;
}

int64_t kt_seglog_unchecked_bytes(const kt_seglog *log)
{
    return log->unchecked_bytes;
}

/* Loading */

static bool within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

static bool is_possible(const kt_checked_segment *segment, int64_t least_offset)
{
    const kt_summary *sum = &segment->summary;
    return within(segment->base_offset, least_offset, sum->end_offset) &&
           sum->end_offset - segment->base_offset <= (int64_t)INT32_MAX + 1 &&
           within(sum->size, 0, INT32_MAX) && within(sum->last_position, -1, sum->size - 1) &&
           within(sum->max_timestamp_offset, segment->base_offset, sum->end_offset) &&
           within(sum->indexed_position, 0, sum->size) &&
           within(sum->offset_entries, 0, sum->size) && within(sum->time_entries, 0, sum->size);
}

static kt_status decode(const kt_buffer *data, kt_recovery_point *checkpoint)
{
    if (data->len < HEAD_BYTES || (data->len - HEAD_BYTES) % SEGMENT_BYTES != 0)
        return KT_ECORRUPT;
    const uint8_t *at = (const uint8_t *)data->data;
    checkpoint->start_offset = take(&at);
    checkpoint->end_offset = take(&at);
    checkpoint->count = (data->len - HEAD_BYTES) / SEGMENT_BYTES;
    if (!(checkpoint->segments = calloc(checkpoint->count + 1, sizeof *checkpoint->segments)))
        return KT_ENOMEM;
    int64_t least_offset = 0;
    for (size_t i = 0; i < checkpoint->count; i++) {
        kt_checked_segment *segment = &checkpoint->segments[i];
        segment->base_offset = take(&at);
        for (size_t j = 0; j < KT_COUNT(layout); j++)
            *field(&segment->summary, j) = take(&at);
        if (!is_possible(segment, least_offset))
            return KT_ECORRUPT;
        least_offset = segment->summary.end_offset;
    }
    checkpoint->found = true;
    return within(checkpoint->start_offset, 0, checkpoint->end_offset) ? KT_OK : KT_ECORRUPT;
}

kt_status kt_recovery_point_load(const kt_seglog *log, kt_recovery_point *checkpoint, kt_error *err)
{
    char path[PATH_MAX];
    locate(log, path);
    kt_buffer data = {0};
    uint32_t version;
    *checkpoint = (kt_recovery_point){0};
    kt_status rc = kt_state_read(log->fs, path, &format, &data, &version, err);
    if (rc == KT_OK && version != 0 && (rc = decode(&data, checkpoint)) == KT_ENOMEM)
        kt_fail_nomem(err);
    kt_buffer_free(&data);
    if (rc != KT_ECORRUPT)
        return rc;
    kt_seglog_report(log, KT_LOG_INFO, "%s is unusable, so the whole log is checked", path);
    free(checkpoint->segments);
    *checkpoint = (kt_recovery_point){0};
    return KT_OK;
}
