/*
 * The events of a file channel: a log, and receipts for what is delivered. It has no thread of its
 * own. Every call but open and close is for any thread, and behaves as channel.h says.
 */
#pragma once

#include "agent/channels/channel.h"
#include "storage/fs.h"

#define KT_QUEUE_LOG_NAME "events"

typedef struct kt_disk_queue kt_disk_queue;

typedef struct {
    kt_fs *fs;
    kt_logger logger;
    int64_t capacity;
    int64_t segment_bytes;
    bool sync_each_put;
    int64_t sync_interval_ms; /* without that */
    int64_t checkpoint_interval_ms;
    kt_bell *due_sooner;   /* optional: rung when kt_disk_queue_due moves up */
    kt_counters *counters; /* optional: for KT_CHECKPOINT_ERROR */
} kt_disk_queue_opts;

/* `dir` exists, and the caller keeps others out of it. */
kt_status kt_disk_queue_open(const char *dir, const kt_disk_queue_opts *opts, kt_disk_queue **out,
                             kt_error *err);
void kt_disk_queue_close(kt_disk_queue *queue); /* accepts NULL */

kt_status kt_disk_queue_put(kt_disk_queue *queue, const kt_event *events, size_t count,
                            kt_error *err);
kt_status kt_disk_queue_take(kt_disk_queue *queue, size_t most, kt_take *take, kt_error *err);
void kt_disk_queue_commit(kt_disk_queue *queue, const kt_take *take);
void kt_disk_queue_rollback(kt_disk_queue *queue, const kt_take *take);
int64_t kt_disk_queue_size(kt_disk_queue *queue);

/* Syncs, gives back the space of delivered events, and checkpoints. Blocks; logs its failures. */
void kt_disk_queue_tend(kt_disk_queue *queue);

/* The deadline for that, or KT_NEVER. */
int64_t kt_disk_queue_due(kt_disk_queue *queue);
