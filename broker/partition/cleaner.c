/*
 * Schedules compaction. Every log.cleaner.backoff.ms each compacted partition gets a turn: first a
 * checkpoint, which syncs its segments and saves its producers, then a pass if one is due. Passes
 * run one at a time, since each holds a large table of keys.
 */
#include "base/clock.h"
#include "base/error.h"
#include "broker/partition/fence.h"
#include "broker/partition/state.h"
#include "broker/partition/timer.h"
#include "broker/settings.h"
#include "storage/rewrite.h"

#include <stdlib.h>

#define MIN_BACKOFF_MS 10

struct kt_cleaner {
    kt_job job;
    kt_partitions *set;
    struct event *timer;
    struct kt_partition_list queue;
    bool stopped;

    kt_compaction *pass;
    kt_partition *partition; /* the pass's; NULL once cancelled */
    kt_fence fence;
};

static bool is_compacted(const kt_partition *partition)
{
    return (partition->settings.cleanup_policy & KT_CLEANUP_COMPACT) != 0;
}

static kt_status begin_pass(kt_cleaner *cleaner, kt_partition *partition, kt_error *err)
{
    const kt_sequences *sequences = &partition->sequences;
    int64_t *last_offsets = calloc(sequences->count + 1, sizeof *last_offsets);
    if (!last_offsets)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < sequences->count; i++) {
        const kt_sequenced_batch *last = &sequences->producers[i].batches[0];
        last_offsets[i] = last->base_offset + last->last_offset_delta;
    }
    const kt_topic_settings *settings = &partition->settings;
    kt_compaction_rules rules = {
        .now_ms = kt_epoch_ms(),
        .segment_bytes = settings->segment_bytes,
        .delete_retention_ms = settings->delete_retention_ms,
        .min_lag_ms = settings->min_compaction_lag_ms,
        .max_lag_ms = settings->max_compaction_lag_ms,
        .min_dirty_ratio = settings->min_cleanable_dirty_ratio,
        .map_bytes = (size_t)cleaner->set->broker->settings->log_cleaner_dedupe_buffer_size,
        .producer_offsets = last_offsets,
        .producer_count = sequences->count,
    };
    kt_status rc =
        kt_compaction_begin(partition->log, &partition->compaction, &rules, &cleaner->pass, err);
    free(last_offsets);
    return rc;
}

static void report_failure(kt_partition *partition, kt_error *err)
{
    kt_wrap(err, err->code, "compaction is put off");
    kt_partition_storage_error(partition, err);
}

static void leave_queue(kt_cleaner *cleaner, kt_partition *partition)
{
    if (partition->cleaner_stage == KT_CLEANER_QUEUED)
        TAILQ_REMOVE(&cleaner->queue, partition, cleaner_link);
    partition->cleaner_stage = KT_CLEANER_IDLE;
}

static void start_next(kt_cleaner *cleaner)
{
    while (!cleaner->pass && !cleaner->stopped && !TAILQ_EMPTY(&cleaner->queue)) {
        kt_partition *partition = TAILQ_FIRST(&cleaner->queue);
        leave_queue(cleaner, partition);
        kt_error err;
        if (is_compacted(partition) && begin_pass(cleaner, partition, &err) != KT_OK)
            report_failure(partition, &err);
        if (cleaner->pass) {
            cleaner->partition = partition;
            atomic_store(&cleaner->fence.shut, false);
            kt_workers_submit(cleaner->set->broker->workers, &cleaner->job);
        }
    }
}

static void run_step(kt_job *job)
{
    kt_cleaner *cleaner = (kt_cleaner *)job;
    if (kt_fence_enter(&cleaner->fence)) {
        kt_compaction_run(cleaner->pass);
        kt_fence_leave(&cleaner->fence);
    }
}

static void finish_step(kt_job *job)
{
    kt_cleaner *cleaner = (kt_cleaner *)job;
    if (cleaner->partition && kt_compaction_advance(cleaner->pass)) {
        kt_workers_submit(cleaner->set->broker->workers, job);
    } else {
        kt_error err;
        if (kt_compaction_finish(cleaner->pass, &err) != KT_OK && cleaner->partition)
            report_failure(cleaner->partition, &err);
        cleaner->pass = NULL;
        cleaner->partition = NULL;
        start_next(cleaner);
    }
    kt_syncer_sweep(cleaner->set->syncer);
}

static void join_queue(kt_cleaner *cleaner, kt_partition *partition)
{
    partition->cleaner_stage = KT_CLEANER_QUEUED;
    TAILQ_INSERT_TAIL(&cleaner->queue, partition, cleaner_link);
}

static void give_turn(kt_cleaner *cleaner, kt_partition *partition)
{
    if (!is_compacted(partition) || partition->cleaner_stage != KT_CLEANER_IDLE)
        return;
    bool has_closed_segments = kt_seglog_segment_count(partition->log) > 1;
    bool has_changed = partition->sequences_unsaved || kt_seglog_needs_sync(partition->log);
    if (partition->checkpoint || (has_closed_segments && has_changed)) {
        partition->cleaner_stage = KT_CLEANER_AWAITS_CHECKPOINT;
        kt_checkpoint_request(partition, false);
    } else {
        join_queue(cleaner, partition);
    }
}

static void on_backoff_over(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    kt_cleaner *cleaner = context;
    for (kt_partition *each = TAILQ_FIRST(&cleaner->set->all); each; each = TAILQ_NEXT(each, link))
        give_turn(cleaner, each);
    start_next(cleaner);
}

void kt_cleaner_checkpointed(kt_cleaner *cleaner, kt_partition *partition, kt_status status)
{
    if (partition->cleaner_stage != KT_CLEANER_AWAITS_CHECKPOINT)
        return;
    partition->cleaner_stage = KT_CLEANER_IDLE;
    if (status == KT_OK) {
        join_queue(cleaner, partition);
        start_next(cleaner);
    }
}

static void cancel_pass(kt_cleaner *cleaner)
{
    kt_compaction_cancel(cleaner->pass);
    kt_fence_shut(&cleaner->fence);
    cleaner->partition = NULL;
}

void kt_cleaner_forget(kt_cleaner *cleaner, kt_partition *partition)
{
    if (!cleaner)
        return;
    leave_queue(cleaner, partition);
    if (cleaner->partition == partition)
        cancel_pass(cleaner);
}

kt_status kt_cleaner_open(kt_partitions *set, kt_cleaner **out, kt_error *err)
{
    kt_cleaner *cleaner = malloc(sizeof *cleaner);
    struct event *timer =
        cleaner ? event_new(set->broker->loop, -1, EV_PERSIST, on_backoff_over, cleaner) : NULL;
    if (!timer) {
        free(cleaner);
        return kt_fail_nomem(err);
    }
    *cleaner = (kt_cleaner){.job = {.run = run_step, .finish = finish_step},
                            .set = set,
                            .timer = timer,
                            .fence = KT_FENCE_OPEN};
    TAILQ_INIT(&cleaner->queue);
    int64_t backoff_ms = set->broker->settings->log_cleaner_backoff_ms;
    kt_timer_start(timer, backoff_ms > MIN_BACKOFF_MS ? backoff_ms : MIN_BACKOFF_MS);
    *out = cleaner;
    return KT_OK;
}

void kt_cleaner_stop(kt_cleaner *cleaner)
{
    if (!cleaner)
        return;
    cleaner->stopped = true;
    if (cleaner->partition)
        cancel_pass(cleaner);
}

void kt_cleaner_close(kt_cleaner *cleaner)
{
    if (cleaner)
        event_free(cleaner->timer);
    free(cleaner);
}
