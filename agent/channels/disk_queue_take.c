/* Takes are served from a window of decoded batches, which they share by holding its chunk. */
#include "agent/channels/disk_queue_private.h"
#include "agent/channels/stored_events.h"
#include "base/error.h"
#include "storage/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    WINDOW_BYTES = 256 << 10
};

typedef struct {
    kt_range offsets;
    kt_chunk *chunk;
} claim;

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Reading: with both locks, though `lock` is let go meanwhile */

static void drop_window(kt_disk_queue *queue)
{
    kt_chunk_done(queue->window.chunk);
    queue->window = (kt_queue_window){0};
}

/* Reads the region into `data`, which is the window's memory. */
static kt_status decode_region(kt_disk_queue *queue, const kt_region *region, void *data,
                               kt_error *err)
{
    kt_queue_window *window = &queue->window;
    int fd = kt_file_pin(region->file);
    if (fd < 0)
        return kt_fail_errno(err, -fd, "cannot open %s", kt_file_path(region->file));
    pthread_mutex_unlock(&queue->lock);
    int failure = kt_fs_read_all(queue->opts.fs, fd, data, region->size, region->position);
    kt_status rc =
        failure ? KT_EIO : kt_events_decode(data, region->size, window->chunk, &window->events);
    pthread_mutex_lock(&queue->lock);
    kt_file_unpin(region->file);
    if (failure == -ENODATA)
        return kt_fail(err, KT_EIO, "%s was cut short while in use; restart to go on with the rest",
                       kt_file_path(region->file));
    if (failure != 0)
        return kt_fail_errno(err, -failure, "cannot read %s", kt_file_path(region->file));
    return rc == KT_ENOMEM ? kt_fail_nomem(err) : rc;
}

/* For a batch that storage finds intact, and yet holds no events of ours. */
static kt_status set_aside(kt_disk_queue *queue, const kt_region *region, const void *data,
                           kt_error *err)
{
    kt_fs *fs = queue->opts.fs;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/before-%" PRId64 ".damaged", kt_seglog_dir(queue->log),
                   region->next_offset);
    int fd = fs->open(fs, path, O_RDWR | O_CREAT | O_TRUNC);
    int failure = fd < 0 ? fd : kt_fs_write_all(fs, fd, data, region->size, 0);
    if (failure == 0)
        failure = fs->sync(fs, fd);
    if (fd >= 0)
        fs->close(fs, fd);
    if (failure != 0 || (failure = kt_fs_sync_parent(fs, path)) != 0)
        return kt_fail_errno(err, -failure, "cannot set a damaged batch aside in %s", path);
    kt_log(&queue->opts.logger, KT_LOG_ERROR,
           "%s: the batch at byte %" PRId64 " is damaged, and is skipped; set aside in %s",
           kt_file_path(region->file), region->position, path);
    queue->window.events = (kt_range){region->next_offset, region->next_offset};
    return KT_OK;
}

/* Unless `careful`, anything out of the ordinary is KT_ECORRUPT. */
static kt_status read_window(kt_disk_queue *queue, int64_t offset, bool careful, kt_error *err)
{
    kt_queue_window *window = &queue->window;
    kt_region region;
    drop_window(queue);
    kt_status rc =
        kt_seglog_read(queue->log, offset, careful ? 0 : WINDOW_BYTES, true, &region, err);
    if (rc != KT_OK)
        return rc;
    window->events = (kt_range){region.next_offset, region.next_offset};
    if (region.size > 0) {
        window->chunk = kt_chunk_new(0, region.size);
        void *data = window->chunk ? kt_chunk_alloc(window->chunk, region.size) : NULL;
        rc = data ? decode_region(queue, &region, data, err) : kt_fail_nomem(err);
        if (rc == KT_OK &&
            (window->events.to != region.next_offset || (!careful && window->events.from > offset)))
            rc = KT_ECORRUPT;
        if (rc == KT_ECORRUPT && careful)
            rc = set_aside(queue, &region, data, err);
        kt_file_release(region.file);
    }
    window->from = lesser(offset, window->events.from);
    if (rc == KT_OK && window->events.to <= offset)
        rc = kt_fail(err, KT_ECORRUPT, "%s: cannot find offset %" PRId64, kt_seglog_dir(queue->log),
                     offset);
    if (rc != KT_OK)
        drop_window(queue);
    return rc;
}

static kt_status move_window(kt_disk_queue *queue, int64_t offset, kt_error *err)
{
    kt_status rc = read_window(queue, offset, false, err);
    if (rc != KT_ECORRUPT)
        return rc;
    kt_seglog_distrust(queue->log); /* so that storage finds the damage, and sets it aside */
    return read_window(queue, offset, true, err);
}

/* Claiming: with both locks */

static kt_range oldest_free(kt_disk_queue *queue)
{
    if (queue->returned.count > 0)
        return queue->returned.items[0];
    queue->cursor = kt_ranges_skip(&queue->done, queue->cursor);
    int64_t next_done = kt_ranges_next(&queue->done, queue->cursor).from;
    return (kt_range){queue->cursor, lesser(next_done, queue->visible)};
}

/* Takes what is below `to` out of the oldest free range. */
static void use_free(kt_disk_queue *queue, int64_t to)
{
    kt_ranges *returned = &queue->returned;
    if (returned->count == 0)
        queue->cursor = to;
    else if (to < returned->items[0].to)
        returned->items[0].from = to;
    else
        memmove(returned->items, returned->items + 1, --returned->count * sizeof(kt_range));
}

static void skip_missing(kt_disk_queue *queue, kt_range offsets)
{
    kt_log(&queue->opts.logger, KT_LOG_ERROR,
           "%s: %" PRId64 " events, from offset %" PRId64 ", are damaged or missing; going on "
           "with those after them",
           kt_seglog_dir(queue->log), offsets.to - offsets.from, offsets.from);
    use_free(queue, offsets.to);
    (void)kt_ranges_add(&queue->done, offsets.from, offsets.to);
    kt_disk_queue_note_done(queue);
}

static kt_status claim_events(kt_disk_queue *queue, kt_range offsets, kt_take *take, kt_error *err)
{
    const kt_queue_window *window = &queue->window;
    size_t count = (size_t)(offsets.to - offsets.from);
    if (!kt_buffer_reserve(&take->claim, sizeof(claim)) ||
        !kt_array_reserve(&take->events, &take->capacity, take->count + count, sizeof(kt_event)))
        return kt_fail_nomem(err);
    memcpy(take->events + take->count,
           kt_chunk_events(window->chunk) + (offsets.from - window->events.from),
           count * sizeof(kt_event));
    take->count += count;
    claim made = {offsets, kt_chunk_hold(window->chunk)};
    kt_buffer_append(&take->claim, &made, sizeof made);
    queue->claims++;
    use_free(queue, offsets.to);
    if (offsets.to == window->events.to)
        drop_window(queue);
    return KT_OK;
}

/* One step towards taking from `range`: a read lets go of the lock, so the caller looks again. */
static kt_status take_step(kt_disk_queue *queue, kt_range range, kt_take *take, size_t wanted,
                           kt_error *err)
{
    const kt_queue_window *window = &queue->window;
    if (range.from < window->from || range.from >= window->events.to)
        return move_window(queue, range.from, err);
    if (!kt_disk_queue_reserve(queue))
        return kt_fail_nomem(err);
    if (range.from < window->events.from) {
        skip_missing(queue, (kt_range){range.from, lesser(range.to, window->events.from)});
        return KT_OK;
    }
    range.to = lesser(range.to, window->events.to);
    if ((size_t)(range.to - range.from) > wanted)
        range.to = range.from + (int64_t)wanted;
    return claim_events(queue, range, take, err);
}

kt_status kt_disk_queue_take(kt_disk_queue *queue, size_t most, kt_take *take, kt_error *err)
{
    kt_status rc = KT_OK;
    pthread_mutex_lock(&queue->taking);
    pthread_mutex_lock(&queue->lock);
    while (rc == KT_OK && take->count < most) {
        kt_range range = oldest_free(queue);
        if (range.from >= range.to)
            break;
        rc = take_step(queue, range, take, most - take->count, err);
    }
    pthread_mutex_unlock(&queue->lock);
    pthread_mutex_unlock(&queue->taking);
    return take->count > 0 ? KT_OK : rc; /* a lasting failure meets the next take */
}

/* Ending */

static void end_take(kt_disk_queue *queue, const kt_take *take, bool delivered)
{
    const claim *claims = (const void *)take->claim.data;
    size_t count = take->claim.len / sizeof *claims;
    pthread_mutex_lock(&queue->lock);
    for (size_t i = 0; i < count; i++)
        (void)kt_ranges_add(delivered ? &queue->done : &queue->returned, claims[i].offsets.from,
                            claims[i].offsets.to);
    queue->claims -= count;
    if (delivered)
        kt_disk_queue_note_done(queue);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < count; i++)
        kt_chunk_done(claims[i].chunk);
}

void kt_disk_queue_commit(kt_disk_queue *queue, const kt_take *take)
{
    end_take(queue, take, true);
}

void kt_disk_queue_rollback(kt_disk_queue *queue, const kt_take *take)
{
    end_take(queue, take, false);
}
