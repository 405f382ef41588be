/*
 * Writes big-endian values to growing memory. It remembers the first failure, so write everything
 * and check `failed` once.
 */
#pragma once

#include "protocol/types.h"

/* Bytes that belong in the output before data[at], but that the sender takes from elsewhere. */
typedef struct {
    size_t at;
    size_t len;
    void *region; /* from kt_records */
} kt_gap;

/* Starts zeroed. `data` and `gaps` come from malloc. */
typedef struct {
    uint8_t *data;
    size_t len;
    size_t capacity;
    kt_gap *gaps; /* in order */
    size_t gap_count;
    size_t gap_capacity;
    size_t gap_bytes;
    const char *failed; /* why, such as "out of memory" */
} kt_writer;

void kt_writer_fail(kt_writer *writer, const char *reason);

/* KT_OK, KT_ENOMEM, or KT_ETOOLARGE for a value that its length field cannot describe. */
kt_status kt_writer_check(const kt_writer *writer, kt_error *err);

/* Empties it and forgets a failure, keeping the memory. */
void kt_writer_clear(kt_writer *writer);
void kt_writer_free(kt_writer *writer);

void kt_write_raw(kt_writer *writer, const void *data, size_t len);
void kt_write_gap(kt_writer *writer, void *region, size_t len);

void kt_write_bool(kt_writer *writer, bool value);
void kt_write_i8(kt_writer *writer, int8_t value);
void kt_write_i16(kt_writer *writer, int16_t value);
void kt_write_i32(kt_writer *writer, int32_t value);
void kt_write_u32(kt_writer *writer, uint32_t value);
void kt_write_i64(kt_writer *writer, int64_t value);
void kt_write_uvarint(kt_writer *writer, uint32_t value);
void kt_write_uuid(kt_writer *writer, kt_uuid value);

/* The counterparts of kt_read_count, kt_read_bytes and kt_read_string. */
void kt_write_count(kt_writer *writer, size_t count);
void kt_write_bytes(kt_writer *writer, const void *data, size_t len);
void kt_write_string(kt_writer *writer, const char *text);

/* Text without its length, and the number of bytes that it takes. */
void kt_write_text(kt_writer *writer, const char *text);
size_t kt_text_wire_len(const char *text);

/* Overwrites four bytes written earlier at data[at]: a length or a checksum. */
void kt_writer_patch_u32(kt_writer *writer, size_t at, uint32_t value);
