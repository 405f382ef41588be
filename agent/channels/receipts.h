/*
 * The file in which a file channel notes the offsets that are delivered. Writing it is one system
 * call, needs no free space and waits for no disk. It also carries the version of the whole folder.
 */
#pragma once

#include "storage/fs.h"
#include "storage/ranges.h"

#include <limits.h>

#define KT_RECEIPTS_NAME "delivered"

typedef struct {
    kt_fs *fs; /* NULL until it is open */
    int fd;
    uint64_t sequence;
    char path[PATH_MAX];
} kt_receipts;

/*
 * Opens or creates the one in `dir`, and adds its ranges to `done`. `*found` is false if it is new
 * or damaged. One from a newer release is refused.
 */
kt_status kt_receipts_open(kt_receipts *receipts, kt_fs *fs, const char *dir, kt_ranges *done,
                           bool *found, kt_error *err);

/* Notes as many ranges as fit, from the lowest; the events of the others come again. */
kt_status kt_receipts_write(kt_receipts *receipts, const kt_ranges *done, kt_error *err);

/* Blocks. Afterwards not even a power cut brings back anything that was noted earlier. */
kt_status kt_receipts_reset(kt_receipts *receipts, const kt_ranges *done, kt_error *err);

void kt_receipts_close(kt_receipts *receipts); /* accepts a zeroed one */
