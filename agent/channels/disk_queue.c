/*
 * A put appends one batch and waits for a sync, which the first put to find none under way runs for
 * all. A failed sync fails them all, and their offsets count as done, so no take meets them.
 */
#include "agent/channels/disk_queue_private.h"
#include "agent/channels/stored_events.h"
#include "base/clock.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    INDEX_INTERVAL_BYTES = 4096,
    RECLAIM_BYTES = 1 << 20, /* a smaller log can wait for its checkpoint */
    RECLAIM_MS = 1000,
    RETRY_MS = 10000,
};

typedef struct kt_pending_put {
    int64_t end;
    bool ended;
    kt_status status;
    kt_error *err;
    struct kt_pending_put *next;
} pending_put;

/* Bookkeeping, under the lock */

static bool reserve_ranges(kt_ranges *ranges, size_t more)
{
    return kt_array_reserve(&ranges->items, &ranges->capacity, ranges->count + more,
                            sizeof(kt_range));
}

bool kt_disk_queue_reserve(kt_disk_queue *queue)
{
    return reserve_ranges(&queue->done, queue->claims + 2) &&
           reserve_ranges(&queue->returned, queue->claims + 2);
}

static int64_t undelivered_below(const kt_disk_queue *queue, int64_t end)
{
    for (size_t i = 0; i < queue->done.count; i++)
        end -= queue->done.items[i].to - queue->done.items[i].from;
    return end;
}

static void tend_within(kt_disk_queue *queue, int64_t delay_ms)
{
    int64_t due = kt_deadline(delay_ms);
    if (due >= queue->due)
        return;
    queue->due = due;
    if (queue->opts.due_sooner)
        kt_bell_ring(queue->opts.due_sooner);
}

void kt_disk_queue_note_done(kt_disk_queue *queue)
{
    kt_error why;
    bool failed = kt_receipts_write(&queue->receipts, &queue->done, &why) != KT_OK;
    if (failed && !queue->receipts_failing)
        kt_log(&queue->opts.logger, KT_LOG_WARNING,
               "%s; a restart may repeat events that were delivered", why.message);
    if (failed && queue->opts.counters)
        kt_count(queue->opts.counters, KT_CHECKPOINT_ERROR, 1);
    queue->receipts_failing = failed;
    tend_within(queue, queue->opts.checkpoint_interval_ms);
    if (kt_seglog_size(queue->log) >= RECLAIM_BYTES)
        tend_within(queue, RECLAIM_MS);
}

/* Syncing, under the lock */

static void end_puts(kt_disk_queue *queue, kt_status rc, const kt_error *why)
{
    int64_t end =
        rc == KT_OK ? kt_seglog_durable_offset(queue->log) : kt_seglog_end_offset(queue->log);
    if (rc != KT_OK && queue->visible < end) {
        (void)kt_ranges_add(&queue->done, queue->visible, end);
        kt_disk_queue_note_done(queue);
    }
    if (queue->visible < end)
        queue->visible = end;
    for (pending_put **link = &queue->pending, *put; (put = *link);) {
        if (put->end > end) {
            link = &put->next;
            continue;
        }
        *link = put->next;
        put->ended = true;
        put->status = rc == KT_OK ? rc : kt_fail(put->err, rc, "%s", why->message);
    }
}

/* Lets go of the lock while it waits for the disk. */
static kt_status sync_log(kt_disk_queue *queue, kt_error *err)
{
    while (queue->syncing)
        pthread_cond_wait(&queue->sync_ended, &queue->lock);
    kt_sync *sync;
    kt_error why;
    kt_status rc = kt_sync_begin(queue->log, &sync, &why);
    if (sync) {
        queue->syncing = true;
        pthread_mutex_unlock(&queue->lock);
        kt_sync_run(sync);
        pthread_mutex_lock(&queue->lock);
        queue->syncing = false;
        rc = kt_sync_finish(sync, &why);
    }
    queue->sync_failed = rc != KT_OK;
    end_puts(queue, rc, &why);
    pthread_cond_broadcast(&queue->sync_ended);
    return rc == KT_OK ? rc : kt_fail(err, rc, "%s", why.message);
}

static kt_status await_sync(kt_disk_queue *queue, kt_error *err)
{
    pending_put put = {.end = kt_seglog_end_offset(queue->log), .err = err, .next = queue->pending};
    queue->pending = &put;
    while (!put.ended) {
        if (queue->syncing)
            pthread_cond_wait(&queue->sync_ended, &queue->lock);
        else
            (void)sync_log(queue, NULL);
    }
    return put.status; // NOLINT(clang-analyzer-core.StackAddressEscape): end_puts unlinked it
}

/* Nothing is appended while syncs fail, or each retry of a put would leave another dead batch. */
static kt_status mend(kt_disk_queue *queue, kt_error *err)
{
    kt_status rc = queue->sync_failed ? sync_log(queue, err) : KT_OK;
    if (rc == KT_OK && !queue->receipts_reset) {
        rc = kt_receipts_reset(&queue->receipts, &queue->done, err);
        queue->receipts_reset = rc == KT_OK;
    }
    return rc;
}

/* Putting */

static kt_status admit(kt_disk_queue *queue, size_t count, kt_error *err)
{
    kt_status rc = mend(queue, err);
    if (rc != KT_OK)
        return rc;
    int64_t held = undelivered_below(queue, kt_seglog_end_offset(queue->log));
    if (held + (int64_t)count > queue->opts.capacity)
        return KT_ETIMEOUT;
    return kt_disk_queue_reserve(queue) ? KT_OK : kt_fail_nomem(err);
}

static kt_status append(kt_disk_queue *queue, void *batch, size_t size, kt_error *err)
{
    kt_status rc = kt_seglog_append(queue->log, batch, size, NULL, err);
    if (rc != KT_OK)
        return rc;
    tend_within(queue, queue->opts.checkpoint_interval_ms);
    if (queue->opts.sync_each_put)
        return await_sync(queue, err);
    queue->visible = kt_seglog_end_offset(queue->log);
    tend_within(queue, queue->opts.sync_interval_ms);
    return KT_OK;
}

kt_status kt_disk_queue_put(kt_disk_queue *queue, const kt_event *events, size_t count,
                            kt_error *err)
{
    pthread_mutex_lock(&queue->lock);
    kt_status rc = admit(queue, count, err); /* early too, so as not to encode in vain */
    pthread_mutex_unlock(&queue->lock);
    void *batch = NULL;
    size_t size = 0;
    if (rc != KT_OK || (rc = kt_events_encode(events, count, &batch, &size, err)) != KT_OK)
        return rc;

    pthread_mutex_lock(&queue->lock);
    if ((rc = admit(queue, count, err)) == KT_OK)
        rc = append(queue, batch, size, err);
    pthread_mutex_unlock(&queue->lock);
    free(batch);
    return rc;
}

int64_t kt_disk_queue_size(kt_disk_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    int64_t size = undelivered_below(queue, queue->visible);
    pthread_mutex_unlock(&queue->lock);
    return size;
}

/* Upkeep */

int64_t kt_disk_queue_due(kt_disk_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    int64_t due = queue->due;
    pthread_mutex_unlock(&queue->lock);
    return due;
}

static void sweep(kt_disk_queue *queue)
{
    kt_sweep *job = kt_sweep_begin(queue->storage);
    if (!job)
        return;
    pthread_mutex_unlock(&queue->lock);
    kt_sweep_run(job);
    pthread_mutex_lock(&queue->lock);
    kt_sweep_finish(job);
}

void kt_disk_queue_tend(kt_disk_queue *queue)
{
    kt_error why;
    pthread_mutex_lock(&queue->lock);
    queue->due = KT_NEVER;
    kt_status rc = kt_seglog_advance_start(queue->log, kt_ranges_skip(&queue->done, 0), &why);
    if (rc == KT_OK)
        rc = sync_log(queue, &why);
    sweep(queue);
    if (rc == KT_OK)
        rc = mend(queue, &why);
    if (rc == KT_OK) {
        (void)kt_seglog_checkpoint(queue->log, NULL); /* it only shortens the next start */
    } else {
        kt_log(&queue->opts.logger, KT_LOG_ERROR, "%s", why.message);
        tend_within(queue, RETRY_MS);
    }
    pthread_mutex_unlock(&queue->lock);
}

/* Life */

static void free_queue(kt_disk_queue *queue)
{
    kt_chunk_done(queue->window.chunk);
    kt_seglog_close(queue->log);
    kt_storage_close(queue->storage);
    kt_receipts_close(&queue->receipts);
    kt_ranges_free(&queue->done);
    kt_ranges_free(&queue->returned);
    pthread_cond_destroy(&queue->sync_ended);
    pthread_mutex_destroy(&queue->lock);
    pthread_mutex_destroy(&queue->taking);
    free(queue);
}

static kt_status open_log(kt_disk_queue *queue, const char *dir, kt_error *err)
{
    kt_storage_opts opts = {
        .fs = queue->opts.fs, .max_open_files = 8, .logger = queue->opts.logger};
    kt_seglog_config config = {.segment_bytes = queue->opts.segment_bytes,
                               .index_interval_bytes = INDEX_INTERVAL_BYTES};
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/" KT_QUEUE_LOG_NAME, dir); /* the receipts' is longer */
    kt_status rc = kt_storage_open(&opts, &queue->storage, err);
    return rc == KT_OK ? kt_seglog_open(queue->storage, path, &config, &queue->log, err) : rc;
}

/* The log may have lost its tail, to damage or a power cut; those offsets will be used again. */
static kt_status fit_done_to_log(kt_disk_queue *queue, kt_error *err)
{
    kt_ranges *done = &queue->done;
    int64_t start = kt_seglog_start_offset(queue->log);
    queue->visible = kt_seglog_end_offset(queue->log);
    while (done->count > 0 && done->items[done->count - 1].from >= queue->visible)
        done->count--;
    if (done->count > 0 && done->items[done->count - 1].to > queue->visible)
        done->items[done->count - 1].to = queue->visible;
    return start == 0 || kt_ranges_add(done, 0, start) ? KT_OK : kt_fail_nomem(err);
}

kt_status kt_disk_queue_open(const char *dir, const kt_disk_queue_opts *opts, kt_disk_queue **out,
                             kt_error *err)
{
    *out = NULL;
    kt_disk_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return kt_fail_nomem(err);
    queue->opts = *opts;
    pthread_mutex_init(&queue->taking, NULL);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->sync_ended, NULL);

    bool found;
    kt_status rc = kt_receipts_open(&queue->receipts, opts->fs, dir, &queue->done, &found, err);
    if (rc != KT_OK || (rc = open_log(queue, dir, err)) != KT_OK ||
        (rc = fit_done_to_log(queue, err)) != KT_OK) {
        free_queue(queue);
        return rc;
    }
    if (!found && queue->visible > 0)
        kt_log(&opts->logger, KT_LOG_WARNING,
               "%s is missing or damaged; some events that were delivered may come again",
               queue->receipts.path);
    kt_disk_queue_tend(queue); /* a disk that takes no writes can still be drained */
    *out = queue;
    return KT_OK;
}

void kt_disk_queue_close(kt_disk_queue *queue)
{
    if (!queue)
        return;
    queue->receipts_reset = false;
    kt_disk_queue_tend(queue);
    free_queue(queue);
}
