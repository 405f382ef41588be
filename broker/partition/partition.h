/*
 * A partition: its log, its producers' sequences, and the requests that wait on it. All partitions
 * belong to one kt_partitions, which syncs, checkpoints, trims and compacts them in the background.
 * Everything here runs on the event loop.
 */
#pragma once

#include "base/log.h"

#include <stdbool.h>

struct event_base;
struct kt_workers;

typedef struct kt_partitions kt_partitions;
typedef struct kt_partition kt_partition;
typedef struct kt_syncer kt_syncer;

/* compression.type=producer; any other value is a codec's number in a batch's attributes. */
#define KT_KEEP_PRODUCER_CODEC (-1)

/* A topic's effective configuration, under Kafka's names and with Kafka's ways to say "never". */
typedef struct {
    bool cleanup_delete;
    bool cleanup_compact;
    bool log_append_time;
    int compression;
    int64_t max_message_bytes;
    int64_t min_insync_replicas;
    int64_t segment_bytes;
    int64_t segment_ms;
    int64_t segment_index_bytes;
    int64_t index_interval_bytes;
    int64_t retention_ms;
    int64_t retention_bytes;
    int64_t delete_retention_ms;
    int64_t min_compaction_lag_ms;
    int64_t max_compaction_lag_ms;
    double min_cleanable_dirty_ratio;
    int64_t flush_messages;
    int64_t flush_ms;
    int64_t timestamp_before_max_ms;
    int64_t timestamp_after_max_ms;
} kt_partition_config;

typedef struct {
    const char *data_dir; /* exists and is locked; copied */
    struct event_base *loop;
    struct kt_workers *workers;
    const kt_logger *logger;
    bool sync_never;                   /* kt.sync=never */
    bool cleaner_enabled;              /* log.cleaner.enable */
    int64_t retention_check_ms;        /* log.retention.check.interval.ms */
    int64_t cleaner_backoff_ms;        /* log.cleaner.backoff.ms */
    int64_t producer_id_expiration_ms; /* producer.id.expiration.ms */
} kt_partitions_options;

/* Before the first kt_partition_open. */
kt_status kt_partitions_open(const kt_partitions_options *options, kt_partitions **out,
                             kt_error *err);

/* Tells long background jobs to give up, and starts no more. Call it before draining workers. */
void kt_partitions_stop(kt_partitions *partitions);

/*
 * Syncs, checkpoints and frees every partition that is still open, then `partitions` (which may be
 * NULL). No request may be parked and no job running. Fails if something could not be made durable.
 */
kt_status kt_partitions_close(kt_partitions *partitions, kt_error *err);

/* For other logs that want to share syncs: see broker/partition/syncer.h. */
kt_syncer *kt_partitions_syncer(kt_partitions *partitions);

/*
 * Opens and recovers <data_dir>/<topic>-<index>, or starts an empty log if there is no such folder.
 * `config` is copied. The partition belongs to `partitions`, which closes it.
 */
kt_status kt_partition_open(kt_partitions *partitions, const char *topic, int32_t index,
                            const kt_partition_config *config, kt_partition **out, kt_error *err);

void kt_partition_configure(kt_partition *partition, const kt_partition_config *config);

/*
 * Ends the partition, which the catalog must have stopped handing out. Requests that wait on it
 * get UNKNOWN_TOPIC_OR_PARTITION. Its folder is at once renamed to end in "-delete", so the name
 * can be used again, and removed in the background; kt_partitions_open removes such leftovers.
 */
void kt_partition_delete(kt_partition *partition);

int64_t kt_partition_start_offset(const kt_partition *partition);
int64_t kt_partition_end_offset(const kt_partition *partition);
int64_t kt_partition_size_bytes(const kt_partition *partition);
