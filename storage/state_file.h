/*
 * Small files that are replaced whole and atomically, and carry a kind, a version and a checksum.
 * These calls block, and run on any thread; one path has one writer at a time.
 */
#pragma once

#include "storage/fs.h"

typedef struct {
    char magic[5];    /* four characters that no other format uses */
    uint32_t version; /* the one written, and the newest one read; from 1 */
    const char *name; /* for messages: "topic catalog" */
} kt_state_format;

/* On success the new contents survive a power cut. After a failure the file is old or new. */
kt_status kt_state_write(kt_fs *fs, const char *path, const kt_state_format *format,
                         const void *data, size_t len, kt_error *err);

/* Without syncing, for what can be rebuilt: a power cut may leave it old, missing or damaged. */
kt_status kt_state_write_hint(kt_fs *fs, const char *path, const kt_state_format *format,
                              const void *data, size_t len, kt_error *err);

/*
 * Replaces the contents of `data`. A missing file is KT_OK with `*version` 0, a damaged one
 * KT_ECORRUPT, and one from a newer release KT_EINVAL.
 */
kt_status kt_state_read(kt_fs *fs, const char *path, const kt_state_format *format, kt_buffer *data,
                        uint32_t *version, kt_error *err);
