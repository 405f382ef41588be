#include "storage/log.h"

#include "base/error.h"
#include "storage/file.h"
#include "storage/log_private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SEGMENT_BYTES = 1 << 30,
    DEFAULT_INDEX_MAX_BYTES = 10 << 20,
    MAX_DIR_LENGTH = PATH_MAX - NAME_MAX - 2,
};

/* Life */

void kt_seglog_configure(kt_seglog *log, const kt_seglog_config *config)
{
    log->config = *config;
    if (config->segment_bytes <= 0)
        log->config.segment_bytes = DEFAULT_SEGMENT_BYTES;
    if (config->segment_bytes > INT32_MAX) /* the most that an index can point to */
        log->config.segment_bytes = INT32_MAX;
    if (config->index_max_bytes <= 0)
        log->config.index_max_bytes = DEFAULT_INDEX_MAX_BYTES;
}

kt_status kt_seglog_open(kt_storage *storage, const char *dir, const kt_seglog_config *config,
                         kt_seglog **out, kt_error *err)
{
    *out = NULL;
    if (strlen(dir) > MAX_DIR_LENGTH)
        return kt_fail_errno(err, ENAMETOOLONG, "cannot open the log in %.200s...", dir);
    kt_seglog *log = calloc(1, sizeof *log);
    if (!log)
        return kt_fail_nomem(err);
    log->storage = storage;
    log->fs = kt_storage_fs(storage);
    log->references = 1;
    log->marked_start = -1;
    kt_seglog_configure(log, config);

    kt_status rc = (log->dir = strdup(dir)) ? KT_OK : kt_fail_nomem(err);
    if (rc == KT_OK)
        rc = kt_seglog_recover(log, err);
    if (rc == KT_OK && log->count == 0 && !kt_seglog_add_segment(log, 0))
        rc = kt_fail_nomem(err);
    if (rc == KT_OK)
        *out = log;
    else
        kt_seglog_close(log);
    return rc;
}

kt_seglog *kt_seglog_retain_handle(kt_seglog *log)
{
    log->references++;
    return log;
}

void kt_seglog_release_handle(kt_seglog *log)
{
    if (--log->references > 0)
        return;
    free(log->segments);
    free(log->dir);
    free(log);
}

void kt_seglog_close(kt_seglog *log)
{
    if (!log)
        return;
    log->closed = true;
    kt_seglog_forget(log, 0, log->count);
    if (log->dir)
        kt_storage_detach_dropped(log->storage, log->dir);
    kt_seglog_release_handle(log);
}

/* What it holds */

kt_storage *kt_seglog_storage(const kt_seglog *log)
{
    return log->storage;
}

const char *kt_seglog_dir(const kt_seglog *log)
{
    return log->dir;
}

int64_t kt_seglog_start_offset(const kt_seglog *log)
{
    return log->start_offset;
}

int64_t kt_seglog_end_offset(const kt_seglog *log)
{
    return kt_seglog_active(log)->now.end_offset;
}

int64_t kt_seglog_active_base_offset(const kt_seglog *log)
{
    return kt_seglog_active(log)->base_offset;
}

int64_t kt_seglog_durable_offset(const kt_seglog *log)
{
    return log->durable_offset;
}

int64_t kt_seglog_durable_start_offset(const kt_seglog *log)
{
    return log->durable_start_offset;
}

int64_t kt_seglog_size(const kt_seglog *log)
{
    int64_t size = 0;
    for (size_t i = 0; i < log->count; i++)
        size += log->segments[i]->now.size;
    return size;
}

/* The list of segments */

size_t kt_seglog_locate(const kt_seglog *log, int64_t offset)
{
    size_t low = 0, high = log->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (log->segments[middle]->base_offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

kt_segment *kt_seglog_segment_of(const kt_seglog *log, int64_t base_offset, const kt_file *file)
{
    if (log->closed)
        return NULL;
    kt_segment *segment = log->segments[kt_seglog_locate(log, base_offset)];
    return segment->file == file ? segment : NULL;
}

kt_segment *kt_seglog_add_segment(kt_seglog *log, int64_t base_offset)
{
    if (!kt_array_reserve(&log->segments, &log->capacity, log->count + 1, sizeof(kt_segment *)))
        return NULL;
    kt_segment *segment = kt_segment_new(log, base_offset);
    if (segment)
        log->segments[log->count++] = segment;
    return segment;
}

void kt_seglog_forget(kt_seglog *log, size_t index, size_t count)
{
    if (count == 0)
        return;
    for (size_t i = index; i < index + count; i++)
        kt_segment_free(log->segments[i]);
    log->count -= count;
    memmove(log->segments + index, log->segments + index + count,
            (log->count - index) * sizeof(kt_segment *));
}

/* Appending */

/* Creates the active segment's file, and the folder, if they are missing. */
static kt_status create_file(kt_seglog *log, kt_error *err)
{
    kt_segment *active = kt_seglog_active(log);
    if (active->file)
        return KT_OK;
    int rc = log->dir_exists ? 0 : log->fs->make_dir(log->fs, log->dir);
    if (rc != 0 && rc != -EEXIST)
        return kt_fail_errno(err, -rc, "cannot create folder %s", log->dir);
    log->dir_exists = true;

    char path[PATH_MAX];
    kt_segment_path(log, active->base_offset, KT_LOG_SUFFIX, path);
    kt_file *file = kt_file_new(log->storage, path);
    if (!file)
        return kt_fail_nomem(err);
    if ((rc = kt_file_create(file)) != 0) {
        kt_file_release(file);
        return kt_fail_errno(err, -rc, "cannot create %s", path);
    }
    active->file = file;
    return KT_OK;
}

kt_status kt_seglog_trim(kt_seglog *log, kt_error *err)
{
    kt_segment *active = kt_seglog_active(log);
    int rc = active->overlong ? kt_file_truncate(active->file, active->now.size) : 0;
    if (rc != 0)
        return kt_fail_errno(err, -rc, "cannot cut a failed write off %s",
                             kt_file_path(active->file));
    active->overlong = false;
    return KT_OK;
}

/* Leaves the new active segment without a file. */
static kt_status close_active(kt_seglog *log, kt_error *err)
{
    kt_segment *active = kt_seglog_active(log);
    if (!kt_segment_seal(active) || !kt_seglog_add_segment(log, active->now.end_offset))
        return kt_fail_nomem(err);
    (void)kt_segment_flush_indexes(active, NULL); /* the next checkpoint tries again */
    return KT_OK;
}

static bool has_batches(const kt_segment *segment)
{
    return segment->now.end_offset > segment->base_offset;
}

kt_status kt_seglog_roll(kt_seglog *log, kt_error *err)
{
    if (!has_batches(kt_seglog_active(log)))
        return KT_OK;
    kt_status rc = kt_seglog_trim(log, err);
    if (rc == KT_OK)
        rc = close_active(log, err);
    return rc == KT_OK ? create_file(log, err) : rc;
}

static bool needs_roll(const kt_seglog *log, const kt_batch *batch)
{
    const kt_seglog_config *config = &log->config;
    const kt_segment *active = kt_seglog_active(log);
    const kt_summary *now = &active->now;
    bool aged = config->segment_ms > 0 && now->first_timestamp >= 0 &&
                batch->max_timestamp > now->first_timestamp &&
                batch->max_timestamp - now->first_timestamp > config->segment_ms;
    /* The time index keeps room for its closing entry. */
    bool index_full = now->offset_entries >= config->index_max_bytes / KT_OFFSET_ENTRY_SIZE ||
                      now->time_entries >= config->index_max_bytes / KT_TIME_ENTRY_SIZE - 1;
    /* A later scan could take what follows a damaged header for a part of that batch. */
    bool damaged = active->holes.count > 0;
    return aged || index_full || damaged ||
           now->size + (int64_t)batch->size > config->segment_bytes ||
           kt_batch_last_offset(batch) - active->base_offset > INT32_MAX;
}

static kt_status write_batch(kt_seglog *log, const kt_batch *batch, const void *data, kt_error *err)
{
    kt_segment *active = kt_seglog_active(log);
    if (!kt_segment_reserve(active))
        return kt_fail_nomem(err);
    int64_t position = active->now.size;
    int rc = kt_file_write(active->file, data, batch->size, position);
    if (rc != 0) {
        active->overlong = true;
        (void)kt_seglog_trim(log, NULL); /* the next append or sync tries again */
        return kt_fail_errno(err, -rc, "cannot write %s", kt_file_path(active->file));
    }
    kt_segment_note(active, batch, position, log->config.index_interval_bytes);
    kt_segment_mark_verified(active, position, active->now.size);
    kt_segment_spill_indexes(active);
    log->unchecked_bytes += (int64_t)batch->size;
    return KT_OK;
}

kt_status kt_seglog_append(kt_seglog *log, void *batch, size_t size, int64_t *base_offset,
                           kt_error *err)
{
    kt_batch header;
    if (size < KT_BATCH_HEADER_SIZE)
        return kt_fail(err, KT_EINVAL, "%s: %zu bytes are too few for a batch", log->dir, size);
    (void)kt_batch_parse(batch, &header); /* for its epoch: the base offset may be anything yet */
    kt_batch_stamp(batch, kt_seglog_end_offset(log), header.leader_epoch);
    if (!kt_batch_parse(batch, &header) || header.size != size)
        return kt_fail(err, KT_EINVAL, "%s: the %zu bytes to append are not one batch", log->dir,
                       size);

    kt_status rc = kt_seglog_trim(log, err);
    if (rc == KT_OK && needs_roll(log, &header))
        rc = kt_seglog_roll(log, err);
    if (rc == KT_OK)
        rc = create_file(log, err);
    if (rc == KT_OK)
        rc = write_batch(log, &header, batch, err);
    if (rc == KT_OK && base_offset)
        *base_offset = header.base_offset;
    return rc;
}

/* Removing */

kt_status kt_seglog_advance_start(kt_seglog *log, int64_t offset, kt_error *err)
{
    int64_t end = kt_seglog_end_offset(log);
    if (offset > end)
        return kt_fail(err, KT_EINVAL, "%s: offset %" PRId64 " is beyond the end, %" PRId64,
                       log->dir, offset, end);
    if (offset <= log->start_offset)
        return KT_OK;
    /* The start marker will preserve the end offset, so this needs no room on the disk. */
    kt_status rc = KT_OK;
    if (offset == end && has_batches(kt_seglog_active(log)))
        rc = close_active(log, err);
    if (rc == KT_OK)
        log->start_offset = offset;
    return rc;
}

static bool has_expired(const kt_segment *segment, int64_t retention_ms, int64_t now_ms)
{
    if (retention_ms < 0)
        return false;
    kt_fs *fs = segment->log->fs;
    int64_t newest = segment->now.max_timestamp;
    if (segment->now.size == 0)
        return true;
    if (newest < 0 && fs->stat(fs, kt_file_path(segment->file), NULL, &newest) != 0)
        return false;
    return now_ms > newest && now_ms - newest > retention_ms;
}

int64_t kt_seglog_retention_offset(const kt_seglog *log, int64_t retention_ms,
                                   int64_t retention_bytes, int64_t now_ms)
{
    int64_t offset = log->start_offset, left = kt_seglog_size(log);
    for (size_t i = 0; i < log->count; i++) {
        const kt_segment *segment = log->segments[i];
        int64_t end =
            i + 1 < log->count ? log->segments[i + 1]->base_offset : segment->now.end_offset;
        left -= segment->now.size;
        if (end <= offset)
            continue;
        bool surplus = retention_bytes >= 0 && left >= retention_bytes;
        if (!surplus && !has_expired(segment, retention_ms, now_ms))
            break;
        offset = end;
    }
    return offset;
}
