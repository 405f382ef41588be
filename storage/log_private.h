/*
 * What the files of the log share.
 *
 *     log.c             life, appending, rolling, retention
 *     log_read.c        regions and replay
 *     log_time.c        offsets by time
 *     log_sync.c        the sync job
 *     log_checkpoint.c  the file that spares recovery its scan
 *     log_recover.c     opening a folder
 *     log_swap.c        putting a draft in the place of segments
 *     rewrite.c         sources and drafts
 */
#pragma once

#include "storage/segment.h"

#include <stdatomic.h>

#define KT_START_SUFFIX ".start"
#define KT_DRAFT_SUFFIX ".cleaned"
#define KT_SWAP_SUFFIX ".swap"

struct kt_seglog {
    /* Jobs read these on any thread. */
    kt_fs *fs;
    char *dir;
    atomic_bool closed;

    kt_storage *storage;
    unsigned references; /* the opener's, and one for each job */
    kt_seglog_config config;
    kt_segment **segments; /* at least one, until closed */
    size_t count;
    size_t capacity;

    int64_t start_offset;
    int64_t durable_start_offset;
    uint64_t expanded_bytes; /* by searches for a time */
    int64_t durable_offset;
    int64_t marked_start; /* in the name of the start marker; -1 if there is none */
    int64_t unchecked_bytes;
    bool dir_exists;
    bool dir_listed; /* the folder's own entry is durable */
    bool syncing;
    bool checkpoint_stale;
};

#define kt_seglog_report(log, level, ...)                                                          \
    kt_log(kt_storage_logger((log)->storage), level, __VA_ARGS__)

static inline kt_segment *kt_seglog_active(const kt_seglog *log)
{
    return log->segments[log->count - 1];
}

kt_seglog *kt_seglog_retain_handle(kt_seglog *log);
void kt_seglog_release_handle(kt_seglog *log);

/* The last segment whose base offset is at most `offset`, or else the first. */
size_t kt_seglog_locate(const kt_seglog *log, int64_t offset);

/* NULL if the log is closed, or no segment has that file any more. */
kt_segment *kt_seglog_segment_of(const kt_seglog *log, int64_t base_offset, const kt_file *file);

/* Adds an empty segment without a file. NULL when out of memory. */
kt_segment *kt_seglog_add_segment(kt_seglog *log, int64_t base_offset);

/* Frees `count` segments from `index`, and closes the gap. */
void kt_seglog_forget(kt_seglog *log, size_t index, size_t count);

/* Cuts off what a failed append has left. */
kt_status kt_seglog_trim(kt_seglog *log, kt_error *err);

/* log_checkpoint.c */

typedef struct {
    int64_t base_offset;
    kt_summary summary;
} kt_checked_segment;

typedef struct {
    bool found;
    int64_t start_offset;
    int64_t end_offset;
    kt_checked_segment *segments; /* oldest first; the caller frees them */
    size_t count;
} kt_recovery_point;

/* A missing or damaged file gives a zeroed checkpoint. */
kt_status kt_recovery_point_load(const kt_seglog *log, kt_recovery_point *checkpoint,
                                 kt_error *err);

/* log_recover.c */

/* What follows the 20 digits that `name` starts with; NULL if it does not. */
const char *kt_parse_offset_name(const char *name, int64_t *offset);

/* Fills a log that has no segments from its folder. It may be left with none. */
kt_status kt_seglog_recover(kt_seglog *log, kt_error *err);

/* log_swap.c */

/* Takes `*fresh`, a synced draft, unless it fails before anything has changed. */
kt_status kt_swap_in(kt_seglog *log, size_t index, size_t count, kt_segment **fresh, kt_error *err);

/* Completes the swaps that a failure has interrupted. */
kt_status kt_swap_resume(kt_seglog *log, kt_error *err);

/* Completes the swap that a crash has interrupted, if `name` is its file. */
kt_status kt_swap_recover(kt_seglog *log, const char *name, bool *swapped, kt_error *err);
