/* The insides of partitions, for the files of this folder. */
#pragma once

#include "broker/partition/access.h"
#include "broker/partition/sequences.h"
#include "storage/compact.h"

typedef struct kt_checkpoint kt_checkpoint;
typedef struct kt_cleaner kt_cleaner;

struct kt_partition {
    kt_partitions *set;
    TAILQ_ENTRY(kt_partition) link;
    int32_t index;
    kt_topic_settings settings;
    kt_seglog *log;
    kt_sync_queue *syncs;
    LIST_HEAD(, kt_watcher) watchers;
    int64_t quiet_until_ms; /* about failures of the disk */

    kt_sequences sequences;
    bool sequences_unsaved; /* they differ from the snapshot's */
    int64_t unsaved_bytes;  /* what a restart would replay */

    struct event *flush_timer; /* for flush.ms; made when first needed */
    kt_sync_waiter flush;

    kt_checkpoint *checkpoint; /* the one under way */
    bool checkpoint_wanted;
    TAILQ_ENTRY(kt_partition) checkpoint_link; /* while wanted and none is under way */
    int64_t trim_offset;                       /* where the next checkpoint moves the start */
    LIST_HEAD(, kt_trim_waiter) trim_waiters;

    kt_compaction_state compaction;
    enum {
        KT_CLEANER_IDLE,
        KT_CLEANER_AWAITS_CHECKPOINT,
        KT_CLEANER_QUEUED
    } cleaner_stage;
    TAILQ_ENTRY(kt_partition) cleaner_link;

    char *topic;
    char name[]; /* <topic>-<index>; `topic` follows it in the same block */
};

TAILQ_HEAD(kt_partition_list, kt_partition);

struct kt_partitions {
    kt_broker *broker;
    kt_storage *storage;
    kt_syncer *syncer;
    struct kt_producer_ids *producer_ids;
    kt_cleaner *cleaner; /* NULL with log.cleaner.enable=false */
    struct kt_partition_list all;
    kt_batch_validator validator;
    size_t producer_count;
    size_t spare_descriptors;
    uint64_t deleted_count;

    struct kt_partition_list checkpoint_queue;
    size_t checkpoints_running;
    struct event *checkpoint_kick;
    struct event *checkpoint_timer;
    int64_t bytes_since_checkpoints;
    struct event *retention_timer;
};

/* partition.c */

/* Ends its waiters and jobs, and frees it. Writes nothing. */
void kt_partition_free(kt_partition *partition);

/* append.c */

/* Remembers a batch that is in the log. kt_sequences_reserve must have succeeded. */
void kt_partition_note_batch(kt_partition *partition, const kt_batch *batch, int64_t now_ms);

/* Starts the clock of flush.ms, if that is set and something is not durable. */
void kt_partition_schedule_flush(kt_partition *partition);

/* checkpoint.c */

kt_status kt_checkpoints_open(kt_partitions *set, kt_error *err);
void kt_checkpoints_note_append(kt_partition *partition, size_t bytes);

/* Asks for one in the background. An urgent one goes before the rest. */
void kt_checkpoint_request(kt_partition *partition, bool urgent);

void kt_checkpoint_abandon(kt_partition *partition);

/* Without the loop: checkpoints every partition that has changed, and blocks until that is done. */
void kt_checkpoints_drain(kt_partitions *set);
void kt_checkpoints_close(kt_partitions *set);

/* cleaner.c */

kt_status kt_cleaner_open(kt_partitions *set, kt_cleaner **out, kt_error *err);

/* Each accepts NULL. */
void kt_cleaner_checkpointed(kt_cleaner *cleaner, kt_partition *partition, kt_status status);
void kt_cleaner_forget(kt_cleaner *cleaner, kt_partition *partition);
void kt_cleaner_stop(kt_cleaner *cleaner);
void kt_cleaner_close(kt_cleaner *cleaner);

/* trash.c */

/* Renames a closed partition's folder out of the way, and has a worker remove it. */
void kt_trash_folder(kt_partitions *set, const char *dir);

/* Has a worker remove what an earlier run left. */
void kt_trash_empty(kt_partitions *set);
