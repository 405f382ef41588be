/*
 * A segmented log of record batches in Kafka's file formats. docs/storage.md has the layout and
 * the promises; storage/storage.h has the rule on threads.
 *
 *     start offset <= end offset, durable offset <= end offset, and none ever goes back.
 *
 * Offsets can have gaps, left by compaction or by damage, and a batch can hold no records.
 */
#pragma once

#include "protocol/record.h"
#include "storage/storage.h"

typedef struct kt_seglog kt_seglog;

typedef struct {
    int64_t segment_bytes;        /* 0 selects 1 GiB */
    int64_t segment_ms;           /* 0 never rolls by age */
    int32_t index_interval_bytes; /* 0 indexes every batch; Kafka's default is 4096 */
    int32_t index_max_bytes;      /* 0 selects 10 MiB */
} kt_seglog_config;

/*
 * Opens and recovers the log in `dir`. A missing folder is an empty log: the first append creates
 * it (but not its parent). Damage is reported to the logger, and does not fail this call.
 */
kt_status kt_seglog_open(kt_storage *storage, const char *dir, const kt_seglog_config *config,
                         kt_seglog **out, kt_error *err);

void kt_seglog_configure(kt_seglog *log, const kt_seglog_config *config);

/*
 * Frees the log and writes nothing: for a quick restart, sync and checkpoint first. Jobs under
 * way must still be finished, and regions stay readable. Accepts NULL.
 *
 * To delete a log: close it, rename its folder, and kt_fs_remove_dir that on any thread.
 */
void kt_seglog_close(kt_seglog *log);

kt_storage *kt_seglog_storage(const kt_seglog *log);
const char *kt_seglog_dir(const kt_seglog *log);
int64_t kt_seglog_start_offset(const kt_seglog *log);
int64_t kt_seglog_end_offset(const kt_seglog *log);     /* the next to be written */
int64_t kt_seglog_durable_offset(const kt_seglog *log); /* all below it survives a power cut */
int64_t kt_seglog_size(const kt_seglog *log);           /* bytes of all segments */

/* Where the segment that takes appends begins. Compaction leaves that one alone. */
int64_t kt_seglog_active_base_offset(const kt_seglog *log);

/*
 * Appends one valid batch, stamping its base offset in place; `base_offset` may be NULL. After a
 * failure (KT_EIO) the log is as it was, and can be read and appended to.
 */
kt_status kt_seglog_append(kt_seglog *log, void *batch, size_t size, int64_t *base_offset,
                           kt_error *err);

/* Starts a new segment, unless the active one is empty. */
kt_status kt_seglog_roll(kt_seglog *log, kt_error *err);

/* Reading */

/* Whole, intact batches that lie side by side in one file. */
typedef struct {
    kt_file *file; /* a reference for the caller to release; NULL when `size` is 0 */
    int64_t position;
    size_t size;
    int64_t next_offset; /* where to read on; below the end offset if there is more already */
} kt_region;

/*
 * Up to `max_bytes`, from the batch that holds `offset` or else the next one. A first batch larger
 * than that is given only if `at_least_one`. An offset outside start..end is KT_EINVAL.
 */
kt_status kt_seglog_read(kt_seglog *log, int64_t offset, size_t max_bytes, bool at_least_one,
                         kt_region *out, kt_error *err);

/* Whether bytes of the segment that `offset` belongs to are known to have been set aside. */
bool kt_seglog_segment_was_damaged(const kt_seglog *log, int64_t offset);

/* For a reader that found a region damaged: later reads check every batch again. */
void kt_seglog_distrust(kt_seglog *log);

/* Anything but KT_OK ends the replay, which returns it. `batch` is valid during the call. */
typedef kt_status kt_replay_fn(void *context, const uint8_t *batch, size_t size, kt_error *err);

/* Visits every batch from `offset`, or from the start offset if that is greater. */
kt_status kt_seglog_replay(kt_seglog *log, int64_t offset, kt_replay_fn *visit, void *context,
                           kt_error *err);

/* The first record whose timestamp is at least `timestamp`; both fields are -1 for none. */
kt_status kt_seglog_find_time(kt_seglog *log, int64_t timestamp, kt_timed_offset *out,
                              kt_error *err);

/* The first record that has the greatest timestamp. */
kt_status kt_seglog_find_max_time(kt_seglog *log, kt_timed_offset *out, kt_error *err);

/* A running total of what those two have decompressed, for bounding a series of calls. */
uint64_t kt_seglog_expanded_bytes(const kt_seglog *log);

/* Removing. Both calls only move the start offset: the next sync stores it and drops the segments
 * below it, and the next kt_sweep unlinks them. */

/* Does nothing for an offset below the start; one beyond the end is KT_EINVAL. */
kt_status kt_seglog_advance_start(kt_seglog *log, int64_t offset, kt_error *err);

/* The start offset that Kafka's retention.ms and retention.bytes call for; -1 is no limit. */
int64_t kt_seglog_retention_offset(const kt_seglog *log, int64_t retention_ms,
                                   int64_t retention_bytes, int64_t now_ms);

int64_t kt_seglog_durable_start_offset(const kt_seglog *log);

/* Syncing */

typedef struct kt_sync kt_sync;

/* Whether records, or a new start offset, are not yet durable. */
bool kt_seglog_needs_sync(const kt_seglog *log);

/*
 * A job that makes all that was done so far durable; `*out` is NULL when it already is. A log has
 * one at a time, and takes appends meanwhile. A job pins a descriptor for each segment that it
 * syncs, so bound the number of jobs.
 */
kt_status kt_sync_begin(kt_seglog *log, kt_sync **out, kt_error *err);
void kt_sync_run(kt_sync *sync);

/*
 * Frees the job and moves the durable offset. After a failure, fail everyone who waits on this
 * log, also for appends made since `begin`. The next job writes the doubtful bytes again. A job
 * that never ran fails with KT_ESTATE.
 */
kt_status kt_sync_finish(kt_sync *sync, kt_error *err);

kt_status kt_seglog_sync(kt_seglog *log, kt_error *err); /* all three */

/*
 * Stores the recovery point: what is durable now is not scanned by the next open. It waits for no
 * disk, and makes no file call when nothing was synced since the last time.
 */
kt_status kt_seglog_checkpoint(kt_seglog *log, kt_error *err);

/* The bytes that the next open would scan. */
int64_t kt_seglog_unchecked_bytes(const kt_seglog *log);
