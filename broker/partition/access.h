/* What request handlers do with a partition. An int16_t result is Kafka's error code, or 0. */
#pragma once

#include "broker/partition/partition.h"
#include "broker/partition/syncer.h"
#include "protocol/batch_validate.h"

/* One node never changes leader. */
#define KT_LEADER_EPOCH 0

/* Each batch has a limit, but a small request could hold or name thousands that reach it. */
#define KT_REQUEST_MAX_EXPANDED_BYTES (UINT64_C(256) << 20)

/* Finds the partition that a request names, and checks the client's epoch unless that is -1. */
int16_t kt_partition_lookup(const kt_broker *broker, const char *topic, int32_t index,
                            int32_t leader_epoch, kt_partition **out);

kt_seglog *kt_partition_log(kt_partition *partition);
const kt_topic_settings *kt_partition_settings(const kt_partition *partition);

/* Logs a failure of the disk, though not at every retry, and gives the code for the client. */
int16_t kt_partition_storage_error(kt_partition *partition, const kt_error *err);

/* The code for what a kt_sync_waiter or kt_trim_waiter was told. */
int16_t kt_partition_wait_error(kt_status status);

/* Appending */

typedef struct {
    int64_t base_offset; /* of the original, for a duplicate */
    int64_t end_offset;
    int64_t append_time_ms; /* -1 but for LogAppendTime and, as in Kafka, for a duplicate */

    /* After a refusal; valid until the next append to any partition. */
    const char *message;
    const kt_record_error *record_errors;
    size_t record_error_count;
} kt_appended;

/* Validates the batch at `data`, which it may change, and appends it unless it is a duplicate. */
int16_t kt_partition_append(kt_partition *partition, int16_t produce_version, void *data,
                            size_t len, kt_appended *out);

/* For a batch that is refused unread: its producer's later batches must not overtake the retry. */
void kt_partition_await_retry(kt_partition *partition, const void *data, size_t len);

/* A running total of what appends have decompressed. */
uint64_t kt_partitions_expanded_bytes(const kt_partitions *partitions);

/*
 * Waits for whatever sync the answer to an append needs, by acks=all or by the topic's flush
 * settings. False if none, as with kt_sync_wait.
 */
bool kt_partition_await_sync(kt_partition *partition, int64_t end_offset, bool acks_all,
                             kt_sync_waiter *waiter);

/* Waiting for records */

typedef struct kt_watcher kt_watcher;

/* The caller owns it, and keeps it in place while it watches. */
struct kt_watcher {
    /* `bytes` is SIZE_MAX when the partition is deleted. Must not watch or unwatch. */
    void (*grown)(kt_watcher *watcher, size_t bytes);
    void *context;

    bool watching; /* private from here on */
    LIST_ENTRY(kt_watcher) link;
};

void kt_partition_watch(kt_partition *partition, kt_watcher *watcher);
void kt_partition_unwatch(kt_watcher *watcher); /* harmless if it is not watching */

/*
 * Counts descriptors that unsent responses keep open. False, counting nothing, when the broker
 * cannot spare one.
 */
bool kt_partitions_take_descriptor(kt_partitions *partitions);
void kt_partitions_return_descriptor(kt_partitions *partitions);

/* Removing records */

typedef struct kt_trim_waiter kt_trim_waiter;

/* Like kt_sync_waiter. After KT_OK, `offset` is the partition's start offset. */
struct kt_trim_waiter {
    void (*done)(kt_trim_waiter *waiter, kt_status status);
    void *context;
    int64_t offset;

    bool waiting; /* private from here on */
    LIST_ENTRY(kt_trim_waiter) link;
};

/*
 * Durably moves the start up to `offset`, which is not beyond the end. False if it is there
 * already; otherwise `waiter`, unless NULL, is told later.
 */
bool kt_partition_trim(kt_partition *partition, int64_t offset, kt_trim_waiter *waiter);
void kt_trim_cancel(kt_trim_waiter *waiter); /* the records still go */

struct kt_producer_ids *kt_partitions_producer_ids(kt_partitions *partitions);
