/*
 * One of a segment's two index files: entries of one size, rising in every field. The newest wait
 * in memory. The file is never synced: its owner keeps a checksum, and rebuilds it on a mismatch.
 */
#pragma once

#include "storage/storage.h"

enum {
    KT_OFFSET_ENTRY_SIZE = 8,
    KT_TIME_ENTRY_SIZE = 12
};

typedef struct {
    size_t entry_size;
    kt_file *file;  /* set by the owner before the first call that needs it */
    int64_t stored; /* entries in the file */
    kt_buffer tail; /* those that follow them */
    bool untidy;    /* the file may be missing, or longer than `stored` */
} kt_index;

/* A big-endian field of an entry. */
typedef struct {
    size_t at;
    size_t size; /* 4 or 8 */
} kt_index_field;

int64_t kt_index_value(const uint8_t *entry, kt_index_field field);

static inline bool kt_index_needs_flush(const kt_index *index)
{
    return index->untidy || index->tail.len > 0;
}

/* After a failure the entries stay in memory, and the index works as before. */
kt_status kt_index_flush(kt_index *index, kt_error *err);

/* Copies out the last entry whose `field` is at most `value`. KT_ENOTFOUND leaves `err` alone. */
kt_status kt_index_floor(kt_index *index, kt_index_field field, int64_t value, uint8_t *entry,
                         kt_error *err);

/* KT_ECORRUPT if the file is missing or short, or its entries and the tail do not sum to `crc`. */
kt_status kt_index_verify(kt_index *index, uint32_t crc, kt_error *err);

void kt_index_free(kt_index *index);
