/*
 * A checkpoint shortens the next restart, and is the only way that records are removed:
 *
 *   1. take a snapshot of the producers, as of the log's end;
 *   2. sync the log that far, and store its recovery point;
 *   3. store the snapshot;
 *   4. move the start offset, if asked to, and sync that.
 *
 * In this order a stored snapshot never speaks of records that a power cut can take, and a batch
 * never leaves the log before a snapshot holds its sequence.
 */
#include "base/error.h"
#include "broker/partition/fence.h"
#include "broker/partition/snapshot.h"
#include "broker/partition/state.h"
#include "broker/partition/timer.h"
#include "broker/settings.h"

#include <stdlib.h>

#define INTERVAL_MS 30000
#define MAX_RUNNING 4 /* leaves most of the pool to the syncs that clients wait for */
#define MAX_RUNNING_AT_STOP 32

/* After so many bytes, over all partitions, a round of checkpoints starts ahead of time. */
#define ROUND_BYTES (INT64_C(256) << 20)
#define ROUND_BYTES_UNSYNCED (INT64_C(1) << 30) /* with kt.sync=never */

/* Less than this is as quick to replay as a snapshot is to read. */
#define WORTH_A_SNAPSHOT (INT64_C(16) << 10)

struct kt_checkpoint {
    kt_job job;
    kt_partitions *set;
    kt_partition *partition; /* NULL once abandoned */
    kt_sync_waiter sync;
    int64_t trim_offset;
    bool trims;

    kt_snapshot snapshot; /* its path is NULL if none is needed */
    int64_t snapshot_bytes;
    bool storing; /* the members below are the worker's */
    kt_fence fence;
    kt_fs *fs;
    bool stored;
    kt_status status;
    kt_error error;
};

static void enqueue(kt_partition *partition, bool urgent)
{
    kt_partitions *set = partition->set;
    if (urgent)
        TAILQ_INSERT_HEAD(&set->checkpoint_queue, partition, checkpoint_link);
    else
        TAILQ_INSERT_TAIL(&set->checkpoint_queue, partition, checkpoint_link);
    event_active(set->checkpoint_kick, 0, 0);
}

static void dequeue(kt_partition *partition)
{
    if (partition->checkpoint_wanted && !partition->checkpoint)
        TAILQ_REMOVE(&partition->set->checkpoint_queue, partition, checkpoint_link);
    partition->checkpoint_wanted = false;
}

void kt_checkpoint_request(kt_partition *partition, bool urgent)
{
    if (partition->checkpoint_wanted && !urgent)
        return;
    dequeue(partition);
    partition->checkpoint_wanted = true;
    if (!partition->checkpoint)
        enqueue(partition, urgent);
}

static void free_checkpoint(kt_checkpoint *checkpoint)
{
    checkpoint->set->checkpoints_running--;
    event_active(checkpoint->set->checkpoint_kick, 0, 0);
    kt_snapshot_free(&checkpoint->snapshot);
    free(checkpoint);
}

static void tell_trim_waiters(kt_partition *partition, kt_status status)
{
    kt_trim_waiter *next = LIST_FIRST(&partition->trim_waiters);
    for (kt_trim_waiter *waiter; (waiter = next);) {
        next = LIST_NEXT(waiter, link);
        if (status == KT_OK) {
            int64_t start = kt_seglog_durable_start_offset(partition->log);
            if (start < waiter->offset)
                continue;
            waiter->offset = start;
        }
        kt_trim_cancel(waiter);
        waiter->done(waiter, status);
    }
}

static void conclude(kt_partition *partition, kt_status status)
{
    if (status != KT_OK)
        partition->trim_offset = 0; /* its client is told; retention will ask again */
    tell_trim_waiters(partition, status);
    kt_cleaner_checkpointed(partition->set->cleaner, partition, status);
}

static void end(kt_checkpoint *checkpoint, kt_status status)
{
    kt_partition *partition = checkpoint->partition;
    if (checkpoint->snapshot.path && !checkpoint->stored)
        partition->sequences_unsaved = true;
    free_checkpoint(checkpoint);
    partition->checkpoint = NULL;
    if (partition->checkpoint_wanted)
        enqueue(partition, !LIST_EMPTY(&partition->trim_waiters));
    conclude(partition, status);
}

static void sync_then(kt_checkpoint *checkpoint, int64_t end_offset, kt_sync_done_fn *next)
{
    checkpoint->sync = (kt_sync_waiter){.done = next, .context = checkpoint};
    if (!kt_sync_force(checkpoint->partition->syncs, end_offset, &checkpoint->sync))
        next(&checkpoint->sync, KT_OK);
}

static void on_start_synced(kt_sync_waiter *waiter, kt_status status)
{
    end(waiter->context, status);
}

static void move_start(kt_checkpoint *checkpoint)
{
    kt_partition *partition = checkpoint->partition;
    kt_error err;
    kt_status status = KT_OK;
    if (checkpoint->trims)
        status = kt_seglog_advance_start(partition->log, checkpoint->trim_offset, &err);
    if (status == KT_OK) {
        sync_then(checkpoint, 0, on_start_synced);
        return;
    }
    kt_partition_storage_error(partition, &err);
    end(checkpoint, status);
}

static void store_snapshot(kt_job *job)
{
    kt_checkpoint *checkpoint = (kt_checkpoint *)job;
    if (!kt_fence_enter(&checkpoint->fence))
        return;
    checkpoint->status =
        kt_snapshot_store(&checkpoint->snapshot, checkpoint->fs, &checkpoint->error);
    checkpoint->stored = checkpoint->status == KT_OK;
    /* Retention must be able to free a full disk. Without a snapshot the rest of the log is
     * replayed, where an outdated one would refuse a producer's next batch. */
    if (!checkpoint->stored && checkpoint->trims)
        checkpoint->status = kt_snapshot_discard(&checkpoint->snapshot, checkpoint->fs, NULL);
    kt_fence_leave(&checkpoint->fence);
}

static void on_snapshot_stored(kt_job *job)
{
    kt_checkpoint *checkpoint = (kt_checkpoint *)job;
    checkpoint->storing = false;
    if (!checkpoint->partition) {
        free_checkpoint(checkpoint);
        return;
    }
    if (checkpoint->stored)
        checkpoint->partition->unsaved_bytes -= checkpoint->snapshot_bytes;
    else
        kt_partition_storage_error(checkpoint->partition, &checkpoint->error);
    if (checkpoint->status == KT_OK)
        move_start(checkpoint);
    else
        end(checkpoint, checkpoint->status);
}

static void on_log_synced(kt_sync_waiter *waiter, kt_status status)
{
    kt_checkpoint *checkpoint = waiter->context;
    if (status != KT_OK) {
        end(checkpoint, status);
        return;
    }
    kt_error err;
    if (kt_seglog_checkpoint(checkpoint->partition->log, &err) != KT_OK)
        kt_partition_storage_error(checkpoint->partition, &err); /* costs only a longer scan */
    if (checkpoint->snapshot.path) {
        checkpoint->storing = true;
        kt_workers_submit(checkpoint->set->broker->syncers, &checkpoint->job);
    } else {
        move_start(checkpoint);
    }
}

static bool needs_snapshot(const kt_partition *partition, bool trims)
{
    bool loses_batches = trims || (partition->settings.cleanup_policy & KT_CLEANUP_COMPACT);
    return partition->unsaved_bytes >= WORTH_A_SNAPSHOT ||
           (partition->sequences_unsaved && loses_batches);
}

static void begin(kt_partition *partition)
{
    kt_checkpoint *checkpoint = malloc(sizeof *checkpoint);
    if (!checkpoint) {
        conclude(partition, KT_ENOMEM);
        return;
    }
    *checkpoint = (kt_checkpoint){
        .job = {.run = store_snapshot, .finish = on_snapshot_stored},
        .set = partition->set,
        .partition = partition,
        .trim_offset = partition->trim_offset,
        .trims = partition->trim_offset > kt_seglog_start_offset(partition->log),
        .snapshot_bytes = partition->unsaved_bytes,
        .fence = KT_FENCE_OPEN,
        .fs = kt_storage_fs(partition->set->storage),
    };
    partition->checkpoint = checkpoint;
    partition->set->checkpoints_running++;

    if (needs_snapshot(partition, checkpoint->trims)) {
        kt_status status =
            kt_snapshot_take(&checkpoint->snapshot, partition->log, &partition->sequences, NULL);
        if (status != KT_OK) {
            end(checkpoint, status);
            return;
        }
        partition->sequences_unsaved = false;
    }
    sync_then(checkpoint, kt_seglog_end_offset(partition->log), on_log_synced);
}

static void begin_queued(kt_partitions *set, size_t max_running)
{
    while (set->checkpoints_running < max_running && !TAILQ_EMPTY(&set->checkpoint_queue)) {
        kt_partition *partition = TAILQ_FIRST(&set->checkpoint_queue);
        dequeue(partition);
        begin(partition);
    }
}

static void on_kick(evutil_socket_t fd, short what, void *set)
{
    (void)fd, (void)what;
    begin_queued(set, MAX_RUNNING);
}

static bool has_changed(const kt_partition *partition)
{
    return kt_seglog_needs_sync(partition->log) || kt_seglog_unchecked_bytes(partition->log) > 0 ||
           needs_snapshot(partition, false);
}

static void request_round(kt_partitions *set)
{
    set->bytes_since_checkpoints = 0;
    for (kt_partition *each = TAILQ_FIRST(&set->all); each; each = TAILQ_NEXT(each, link))
        if (has_changed(each))
            kt_checkpoint_request(each, false);
}

static void on_interval(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    kt_partitions *set = context;
    request_round(set);
    kt_syncer_sweep(set->syncer); /* files that a slow reader held on to */
}

void kt_checkpoints_note_append(kt_partition *partition, size_t bytes)
{
    kt_partitions *set = partition->set;
    bool unsynced = set->broker->settings->sync == KT_SYNC_NEVER;
    set->bytes_since_checkpoints += (int64_t)bytes;
    if (set->bytes_since_checkpoints >= (unsynced ? ROUND_BYTES_UNSYNCED : ROUND_BYTES))
        request_round(set);
}

bool kt_partition_trim(kt_partition *partition, int64_t offset, kt_trim_waiter *waiter)
{
    if (offset <= kt_seglog_durable_start_offset(partition->log))
        return false;
    if (offset > partition->trim_offset)
        partition->trim_offset = offset;
    if (waiter) {
        waiter->offset = offset;
        waiter->waiting = true;
        LIST_INSERT_HEAD(&partition->trim_waiters, waiter, link);
    }
    kt_checkpoint_request(partition, waiter != NULL);
    return true;
}

void kt_trim_cancel(kt_trim_waiter *waiter)
{
    if (waiter->waiting)
        LIST_REMOVE(waiter, link);
    waiter->waiting = false;
}

void kt_checkpoint_abandon(kt_partition *partition)
{
    dequeue(partition);
    tell_trim_waiters(partition, KT_ENOTFOUND);
    kt_checkpoint *checkpoint = partition->checkpoint;
    if (!checkpoint)
        return;
    partition->checkpoint = NULL;
    checkpoint->partition = NULL;
    kt_sync_cancel(&checkpoint->sync);
    kt_fence_shut(&checkpoint->fence);
    if (!checkpoint->storing)
        free_checkpoint(checkpoint);
}

kt_status kt_checkpoints_open(kt_partitions *set, kt_error *err)
{
    set->checkpoint_kick = event_new(set->broker->loop, -1, 0, on_kick, set);
    set->checkpoint_timer = event_new(set->broker->loop, -1, EV_PERSIST, on_interval, set);
    if (!set->checkpoint_kick || !set->checkpoint_timer)
        return kt_fail_nomem(err);
    kt_timer_start(set->checkpoint_timer, INTERVAL_MS);
    return KT_OK;
}

void kt_checkpoints_drain(kt_partitions *set)
{
    request_round(set);
    while (set->checkpoints_running > 0 || !TAILQ_EMPTY(&set->checkpoint_queue)) {
        begin_queued(set, MAX_RUNNING_AT_STOP);
        kt_syncer_drain(set->syncer);
    }
}

void kt_checkpoints_close(kt_partitions *set)
{
    kt_timer_free(set->checkpoint_kick);
    kt_timer_free(set->checkpoint_timer);
}
