/*
 * Compaction: a pass over a log's closed segments that keeps the newest record of each key.
 *
 * A pass comes in steps, so that it holds few descriptors however many segments there are:
 *
 *     kt_compaction_begin                  on the owner's thread
 *     do kt_compaction_run                 on any thread, while appends and reads go on
 *     while (kt_compaction_advance)        on the owner's
 *     kt_compaction_finish                 on the owner's
 *
 * A log has one pass at a time. Only synced segments take part.
 */
#pragma once

#include "storage/log.h"

typedef struct {
    int64_t now_ms;
    int64_t segment_bytes;       /* neighbours are merged up to this size */
    int64_t delete_retention_ms; /* how long a tombstone outlives its first pass */
    int64_t min_lag_ms;
    int64_t max_lag_ms; /* INT64_MAX for no limit */
    double min_dirty_ratio;
    size_t map_bytes; /* the memory for one pass's keys; 0 selects 32 MiB */

    /* The last offset of each active producer's last batch, in any order. Copied. */
    const int64_t *producer_offsets;
    size_t producer_count;
} kt_compaction_rules;

/* How far a log is compacted. Starts zeroed, and lives as long as the log. */
typedef struct {
    bool loaded;
    int64_t clean_below;  /* no key occurs twice below this offset */
    int64_t next_horizon; /* when the first tombstone may go; INT64_MAX if there is none */
} kt_compaction_state;

typedef struct kt_compaction kt_compaction;

/*
 * `*out` is NULL when no pass is due. An active segment older than max_lag_ms is rolled, so that a
 * call after the next sync takes it in.
 */
kt_status kt_compaction_begin(kt_seglog *log, kt_compaction_state *state,
                              const kt_compaction_rules *rules, kt_compaction **out, kt_error *err);
void kt_compaction_run(kt_compaction *pass);

/* Swaps in what the last run wrote. True if there is more to run. */
bool kt_compaction_advance(kt_compaction *pass);

/*
 * Makes a run return soon, and the pass let go of its log and state: call it before closing the
 * log. On the owner's thread, also during a run. The pass must still be finished.
 */
void kt_compaction_cancel(kt_compaction *pass);

/* Frees the pass. A failure has lost nothing, and a later pass tries again. Sweep afterwards. */
kt_status kt_compaction_finish(kt_compaction *pass, kt_error *err);
