/*
 * Reads a segment file batch by batch, and tells batches from damage. It touches only a pinned
 * descriptor and its own fields, so it runs on any thread.
 */
#pragma once

#include "protocol/batch.h"
#include "storage/ranges.h"
#include "storage/storage.h"

enum {
    KT_SCAN_HEADERS = 4096 + 2 * KT_BATCH_HEADER_SIZE,
    KT_SCAN_BULK = 128 * 1024
};

typedef struct {
    kt_fs *fs;
    kt_file *file;
    int fd;
    char *path;
    int64_t size;
    int64_t offset_limit; /* every offset is below it */
    bool open_ended;      /* the limit is only what a segment can hold, not where this one ends */
    kt_ranges holes;      /* known damage, which is stepped over */
    size_t read_ahead;

    int64_t position;
    int64_t next_offset; /* the lowest that the next batch may have */
    bool after_hole;
    bool distrusted_a_batch; /* the last search for the end of damage did */

    kt_buffer window;
    int64_t window_at;
} kt_scan;

/* Whether `position`, moved past any hole, is short of the end. */
bool kt_scan_more(kt_scan *scan);

/*
 * The header at `position`, without moving. KT_ECORRUPT if no batch can be there or, given
 * `verify`, if its checksum or its offsets are wrong.
 */
kt_status kt_scan_batch(kt_scan *scan, bool verify, kt_batch *batch, kt_error *err);

void kt_scan_advance(kt_scan *scan, const kt_batch *batch);

/* Where the damage at `position` ends: at the next intact batch, or else at `size`. */
kt_status kt_scan_damage_end(kt_scan *scan, int64_t *end, kt_error *err);

/* Bytes within `size`, valid until the next call on the scan. */
kt_status kt_scan_bytes(kt_scan *scan, int64_t position, size_t len, const uint8_t **data,
                        kt_error *err);

/* Continues `*crc` over a range of any length. */
kt_status kt_scan_checksum(kt_scan *scan, int64_t from, int64_t to, uint32_t *crc, kt_error *err);

/* Writes a range to `position` of `fd`, which is the file `path`. */
kt_status kt_scan_copy(kt_scan *scan, kt_range range, int fd, const char *path, int64_t position,
                       kt_error *err);
