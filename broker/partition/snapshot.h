/* The file that holds a partition's producers as they were at one offset: see
 * docs/broker-durability.md. */
#pragma once

#include "broker/partition/sequences.h"
#include "storage/log.h"

/* The producers at one moment, ready for any thread to store. */
typedef struct {
    char *path;
    kt_writer body;
    bool has_producers;
} kt_snapshot;

/* Free `snapshot` afterwards, also on failure. */
kt_status kt_snapshot_take(kt_snapshot *snapshot, const kt_seglog *log,
                           const kt_sequences *sequences, kt_error *err);

/* Blocks. The log must be durable as far as it reached when the snapshot was taken. */
kt_status kt_snapshot_store(const kt_snapshot *snapshot, kt_fs *fs, kt_error *err);

/* Blocks. Durably removes the stored one, which takes no space on the disk. */
kt_status kt_snapshot_discard(const kt_snapshot *snapshot, kt_fs *fs, kt_error *err);

void kt_snapshot_free(kt_snapshot *snapshot);

/* Fills the empty `sequences`; `*offset` is where to replay from, 0 without a usable file. */
kt_status kt_snapshot_load(const kt_seglog *log, kt_fs *fs, kt_sequences *sequences,
                           int64_t *offset, kt_error *err);

/* The same, given the file's contents. */
kt_status kt_snapshot_decode(const void *data, size_t len, kt_sequences *sequences, int64_t *offset,
                             kt_error *err);
