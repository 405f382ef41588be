/* Replacing closed segments by a rewritten one: what compaction is built on. */
#pragma once

#include "storage/log.h"

typedef struct {
    int64_t base_offset;
    int64_t end_offset; /* the next segment's base offset, or the log's end offset */
    int64_t size;
    int64_t first_timestamp; /* the greatest of its first batch; -1 for none */
    int64_t max_timestamp;   /* -1 for none */
    bool durable;            /* closed and synced, so that it can be replaced */
} kt_segment_info;

/* Oldest first; the last one is the active segment. */
size_t kt_seglog_segment_count(const kt_seglog *log);
kt_segment_info kt_seglog_segment(const kt_seglog *log, size_t index);

/*
 * Reads a segment as it was when opened, skipping known damage. Open and close it on the owner's
 * thread; it pins one descriptor. The calls between run on any thread.
 */
typedef struct kt_segment_source kt_segment_source;

kt_status kt_segment_source_open(kt_seglog *log, size_t index, kt_segment_source **out,
                                 kt_error *err);

/*
 * The next batch, checksum verified and valid until the next call; NULL at the end. New damage is
 * KT_ECORRUPT: give up, and closing the source sets it aside, so that a later attempt succeeds.
 */
kt_status kt_segment_source_next(kt_segment_source *source, const uint8_t **batch, size_t *size,
                                 kt_error *err);
void kt_segment_source_close(kt_segment_source *source); /* accepts NULL */

/*
 * The replacement for `count` durable segments from `index`, which together must span no more
 * than INT32_MAX offsets and bytes. `append` and `seal` run on any thread, the rest on the owner's.
 */
typedef struct kt_segment_draft kt_segment_draft;

kt_status kt_segment_draft_open(kt_seglog *log, size_t index, size_t count, kt_segment_draft **out,
                                kt_error *err);

/* Batches keep their offsets, and come in order. */
kt_status kt_segment_draft_append(kt_segment_draft *draft, const void *batch, size_t size,
                                  kt_error *err);

/* Writes out and syncs the draft, which may be empty. */
kt_status kt_segment_draft_seal(kt_segment_draft *draft, kt_error *err);

/*
 * Swaps a sealed draft in; a crash leaves either the old segments or the new one. If the log was
 * closed meanwhile, or retention took one of the segments, it does nothing: KT_ESTATE. After
 * any other failure the log holds either, too. It syncs the folder twice.
 */
kt_status kt_segment_draft_commit(kt_segment_draft *draft, kt_error *err);

/* Frees it, and removes its files unless it was committed. Accepts NULL. */
void kt_segment_draft_close(kt_segment_draft *draft);
