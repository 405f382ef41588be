/*
 * A job syncs the segments, then moves the start marker, then syncs the folder. The marker is an
 * empty file named after the start offset, so that retention can free a full disk. Segments below
 * it are dropped only once it is durable: it may be all that remembers the end offset.
 *
 * After a failed fdatasync Linux marks the pages clean, and a second one would succeed without
 * writing them. So the next job checks those bytes and writes them again.
 */
#include "base/error.h"
#include "storage/log_private.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int64_t base_offset;
    kt_summary summary;
    kt_scan scan; /* pins the file, and stands where its durable part ends */
    bool doubtful;
    bool damaged;
} part;

struct kt_sync {
    kt_seglog *log;
    int64_t start_offset;
    int64_t end_offset;
    int64_t marked_start;
    bool sync_dir;
    bool sync_parent;
    kt_status status;
    kt_error error;
    size_t count;
    part parts[];
};

static bool is_unsynced(const kt_segment *segment)
{
    return segment->file &&
           (!segment->listed || segment->doubtful || segment->durable.size < segment->now.size);
}

static size_t count_obsolete(const kt_seglog *log)
{
    return kt_seglog_locate(log, log->durable_start_offset);
}

bool kt_seglog_needs_sync(const kt_seglog *log)
{
    return log->durable_offset < kt_seglog_end_offset(log) ||
           log->durable_start_offset < log->start_offset || is_unsynced(kt_seglog_active(log)) ||
           count_obsolete(log) > 0;
}

static void free_job(kt_sync *sync)
{
    for (size_t i = 0; i < sync->count; i++)
        kt_segment_scan_close(&sync->parts[i].scan);
    sync->log->syncing = false;
    kt_seglog_release_handle(sync->log);
    free(sync);
}

static kt_status add_part(kt_sync *sync, kt_segment *segment, kt_error *err)
{
    part *added = &sync->parts[sync->count++];
    added->base_offset = segment->base_offset;
    added->summary = segment->now;
    added->doubtful = segment->doubtful;
    sync->sync_dir |= !segment->listed;
    kt_status rc = kt_segment_scan_open(segment, &added->scan, err);
    added->scan.position = segment->durable.size;
    added->scan.next_offset = segment->durable.end_offset;
    return rc;
}

kt_status kt_sync_begin(kt_seglog *log, kt_sync **out, kt_error *err)
{
    *out = NULL;
    if (log->syncing)
        return kt_fail(err, KT_ESTATE, "%s is being synced already", log->dir);
    if (!kt_seglog_needs_sync(log))
        return KT_OK;
    (void)kt_seglog_trim(log, NULL); /* left in place, it is a torn tail to recovery */

    /* Those below the start are about to go, so a failure in them must not hold the job up. */
    size_t first = kt_seglog_locate(log, log->start_offset), count = 0;
    for (size_t i = first; i < log->count; i++)
        count += is_unsynced(log->segments[i]);
    kt_sync *sync = calloc(1, sizeof *sync + count * sizeof(part));
    if (!sync)
        return kt_fail_nomem(err);
    log->syncing = true;
    sync->log = kt_seglog_retain_handle(log);
    sync->start_offset = log->start_offset;
    sync->end_offset = kt_seglog_end_offset(log);
    sync->marked_start = log->marked_start;
    sync->sync_dir = log->durable_start_offset < log->start_offset;
    sync->sync_parent = !log->dir_listed;
    sync->status = KT_ESTATE;

    kt_status rc = KT_OK;
    for (size_t i = first; rc == KT_OK && i < log->count; i++)
        if (is_unsynced(log->segments[i]))
            rc = add_part(sync, log->segments[i], err);
    if (rc == KT_OK)
        *out = sync;
    else
        free_job(sync);
    return rc;
}

/* Running */

static kt_status write_again(kt_scan *scan, kt_error *err)
{
    while (kt_scan_more(scan)) {
        kt_batch batch;
        kt_status rc = kt_scan_batch(scan, true, &batch, err);
        if (rc != KT_OK)
            return rc;
        kt_range range = {scan->position, scan->position + (int64_t)batch.size};
        if ((rc = kt_scan_copy(scan, range, scan->fd, scan->path, range.from, err)) != KT_OK)
            return rc;
        kt_scan_advance(scan, &batch);
    }
    return KT_OK;
}

static kt_status sync_part(part *unsynced, kt_error *err)
{
    kt_scan *scan = &unsynced->scan;
    kt_status rc = unsynced->doubtful ? write_again(scan, err) : KT_OK;
    unsynced->damaged = rc == KT_ECORRUPT;
    if (rc != KT_OK)
        return rc;
    int failure = scan->fs->sync(scan->fs, scan->fd);
    unsynced->doubtful = failure != 0;
    return failure != 0 ? kt_fail_errno(err, -failure, "cannot sync %s", scan->path) : KT_OK;
}

/* An open file syncs well enough after someone has removed it, but no restart would find it. */
static kt_status check_present(const kt_seglog *log, const char *path, kt_error *err)
{
    if (log->fs->stat(log->fs, path, NULL, NULL) != -ENOENT || log->closed)
        return KT_OK;
    return kt_fail(err, KT_EIO, "%s was removed while in use; restart to go on without it", path);
}

static int create_marker(kt_fs *fs, const char *path)
{
    int fd = fs->open(fs, path, O_RDWR | O_CREAT);
    if (fd < 0)
        return fd;
    fs->close(fs, fd);
    return 0;
}

static kt_status move_marker(kt_sync *sync, kt_error *err)
{
    const kt_seglog *log = sync->log;
    char from[PATH_MAX], to[PATH_MAX];
    kt_segment_path(log, sync->marked_start, KT_START_SUFFIX, from);
    kt_segment_path(log, sync->start_offset, KT_START_SUFFIX, to);
    int rc = sync->marked_start >= 0 ? log->fs->rename(log->fs, from, to) : -ENOENT;
    if (rc == -ENOENT)
        rc = create_marker(log->fs, to);
    if (rc != 0)
        return kt_fail_errno(err, -rc, "cannot create %s", to);
    sync->marked_start = sync->start_offset;
    return KT_OK;
}

static kt_status sync_names(kt_sync *sync, kt_error *err)
{
    const kt_seglog *log = sync->log;
    if (log->closed) /* its folder may be another log's by now */
        return kt_fail(err, KT_ECLOSED, "%s was closed before it was synced", log->dir);
    if (sync->sync_dir && sync->start_offset > 0 && sync->start_offset != sync->marked_start) {
        kt_status rc = move_marker(sync, err);
        if (rc != KT_OK)
            return rc;
    }
    int failure = sync->sync_dir ? log->fs->sync_dir(log->fs, log->dir) : 0;
    if (failure == 0 && sync->sync_parent)
        failure = kt_fs_sync_parent(log->fs, log->dir);
    return failure != 0 ? kt_fail_errno(err, -failure, "cannot sync folder %s", log->dir) : KT_OK;
}

void kt_sync_run(kt_sync *sync)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < sync->count; i++)
        if ((rc = sync_part(&sync->parts[i], &sync->error)) == KT_OK)
            rc = check_present(sync->log, sync->parts[i].scan.path, &sync->error);
    if (rc == KT_OK && (sync->sync_dir || sync->sync_parent))
        rc = sync_names(sync, &sync->error);
    sync->status = rc;
}

/* Finishing */

static void settle_part(const kt_sync *sync, const part *done)
{
    kt_segment *segment = kt_seglog_segment_of(sync->log, done->base_offset, done->scan.file);
    segment->doubtful = done->doubtful;
    if (done->damaged)
        kt_segment_inspect(segment, &done->scan);
    if (sync->status != KT_OK)
        return;
    segment->listed = true;
    /* With no append since, the present summary may have gained a closing index entry. */
    segment->durable = segment->now.size == done->summary.size ? segment->now : done->summary;
}

static void drop_obsolete(kt_seglog *log)
{
    size_t count = count_obsolete(log);
    for (size_t i = 0; i < count; i++) {
        int rc = kt_segment_drop(log->segments[i]);
        if (rc == 0)
            continue;
        kt_error why;
        kt_fail_errno(&why, -rc, "%s: cannot remove segment %" PRId64, log->dir,
                      log->segments[i]->base_offset);
        kt_seglog_report(log, KT_LOG_WARNING, "%s; the next start tries again", why.message);
    }
    kt_seglog_forget(log, 0, count);
}

static void settle(const kt_sync *sync)
{
    kt_seglog *log = sync->log;
    log->marked_start = sync->marked_start;
    for (size_t i = 0; i < sync->count; i++)
        settle_part(sync, &sync->parts[i]);
    if (sync->status != KT_OK)
        return;
    log->dir_listed = true;
    log->durable_offset = sync->end_offset;
    log->durable_start_offset = sync->start_offset;
    log->checkpoint_stale = true;
    drop_obsolete(log);
}

kt_status kt_sync_finish(kt_sync *sync, kt_error *err)
{
    if (!sync->log->closed)
        settle(sync);
    kt_status rc = sync->status;
    if (rc == KT_ESTATE)
        kt_fail(err, rc, "the sync of %s did not run", sync->log->dir);
    else if (rc != KT_OK)
        kt_fail(err, rc, "%s", sync->error.message);
    free_job(sync);
    return rc;
}

kt_status kt_seglog_sync(kt_seglog *log, kt_error *err)
{
    kt_sync *sync;
    kt_status rc = kt_sync_begin(log, &sync, err);
    if (!sync)
        return rc;
    kt_sync_run(sync);
    return kt_sync_finish(sync, err);
}
