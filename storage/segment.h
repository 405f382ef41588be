/* One segment of a log: its file, its indexes, and what is known about them. Private to storage. */
#pragma once

#include "storage/index.h"
#include "storage/log.h"
#include "storage/scan.h"

#include <limits.h>

#define KT_LOG_SUFFIX ".log"
#define KT_INDEX_SUFFIX ".index"
#define KT_TIME_INDEX_SUFFIX ".timeindex"
#define KT_DAMAGED_SUFFIX ".damaged"

/* The sum of a segment's first `size` bytes: all it takes to go on from there without reading. */
typedef struct {
    int64_t size;
    int64_t end_offset; /* after the last batch; the base offset if there is none */
    int64_t first_timestamp;
    int64_t max_timestamp;
    int64_t max_timestamp_offset; /* the last offset of the first batch that has it */
    int64_t last_position;        /* of the last batch, by which the file is recognised; or -1 */
    int64_t last_base_offset;
    int64_t last_crc;
    int64_t indexed_position; /* of the newest entries */
    int64_t indexed_timestamp;
    int64_t offset_entries;
    int64_t offset_crc;
    int64_t time_entries;
    int64_t time_crc;
} kt_summary;

/* No batch before `position` reaches `offset`, and none from there on starts below it. */
typedef struct {
    int64_t offset;
    int64_t position;
} kt_log_place;

typedef struct {
    kt_seglog *log;
    int64_t base_offset;
    kt_file *file; /* NULL for an active segment that has not needed one yet */
    kt_summary now;
    kt_summary durable;
    bool listed;         /* its folder entry is durable */
    bool doubtful;       /* a sync failed, so the bytes past `durable` must be written again */
    bool overlong;       /* a failed append has left bytes past the end */
    bool unsaved_damage; /* a hole has no copy yet */
    bool was_damaged;    /* some of its bytes were set aside, now or before a restart */
    int64_t swap_end;    /* while its file is still a .swap: the offset that it replaces up to */

    kt_index offsets;
    kt_index times;
    bool indexes_unverified;

    kt_ranges verified;    /* written or checksummed by this process */
    kt_ranges holes;       /* damage */
    kt_log_place bookmark; /* where the latest read ended */
} kt_segment;

/* <dir>/<offset, in 20 digits><suffix>. A log's folder is short enough for any of them. */
void kt_segment_path(const kt_seglog *log, int64_t offset, const char *suffix, char path[PATH_MAX]);

/* Empty, and without a file. NULL when out of memory. */
kt_segment *kt_segment_new(kt_seglog *log, int64_t base_offset);
void kt_segment_free(kt_segment *segment); /* accepts NULL */

/* Renames its files aside, for a sweep. Gives 0 or a negative errno. */
int kt_segment_drop(kt_segment *segment);

/* Starts a scan at byte 0. Both calls are the owner's; `close` accepts a zeroed or failed scan. */
kt_status kt_segment_scan_open(kt_segment *segment, kt_scan *scan, kt_error *err);
void kt_segment_scan_close(kt_scan *scan);

void kt_segment_mark_verified(kt_segment *segment, int64_t from, int64_t to);
int64_t kt_segment_verified_until(const kt_segment *segment, int64_t position);

/* segment_index.c. The first three touch only the segment's memory. */

/* Makes room for one `note`. False when out of memory. */
bool kt_segment_reserve(kt_segment *segment);

/* Takes the batch at `position` into the summary and the indexes. */
void kt_segment_note(kt_segment *segment, const kt_batch *batch, int64_t position,
                     int32_t index_interval);

/* Ends the time index with the greatest timestamp, as Kafka expects of a closed segment. */
bool kt_segment_seal(kt_segment *segment);

kt_status kt_segment_flush_indexes(kt_segment *segment, kt_error *err);
void kt_segment_spill_indexes(kt_segment *segment); /* if they hold much in memory */
int kt_segment_drop_indexes(kt_segment *segment);

/* Move a scan forward, to a batch at or before the one sought. */
kt_status kt_segment_seek_offset(kt_segment *segment, kt_scan *scan, int64_t offset, kt_error *err);
kt_status kt_segment_seek_position(kt_segment *segment, kt_scan *scan, int64_t position,
                                   kt_error *err);

/* An offset below which every timestamp is less than `timestamp`. */
kt_status kt_segment_time_floor(kt_segment *segment, int64_t timestamp, int64_t *offset,
                                kt_error *err);

/* segment_damage.c */

/*
 * The header of the next intact batch, which the scan is left at; `batch->size` is 0 at the end.
 * Damage on the way is set aside.
 */
kt_status kt_segment_next(kt_segment *segment, kt_scan *scan, kt_batch *batch, kt_error *err);

/* Makes a hole of the damage from the scan's position to `end`, saves a copy and reports it. */
kt_status kt_segment_set_aside(kt_segment *segment, kt_scan *scan, int64_t end, kt_error *err);

/* Sets aside what another thread's scan of the segment has stopped at. */
void kt_segment_inspect(kt_segment *segment, const kt_scan *stopped);

/* Copies a range durably into a file of its own, whose name `path` gets. */
kt_status kt_segment_save_range(kt_segment *segment, kt_scan *scan, kt_range range,
                                char path[PATH_MAX], kt_error *err);

/* Saves the holes that have no copy yet. */
kt_status kt_segment_save_damage(kt_segment *segment, kt_error *err);
