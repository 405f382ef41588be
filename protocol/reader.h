/*
 * Reads big-endian values from memory. It remembers the first failure and gives zeros from then
 * on, so read everything and check `failed` once, before acting on any value.
 */
#pragma once

#include "protocol/types.h"

typedef struct {
    const uint8_t *at;
    size_t left;
    const char *failed; /* the first field that could not be read */
    const char *reason; /* why, such as "is cut short" */
} kt_reader;

static inline kt_reader kt_reader_of(const void *data, size_t len)
{
    return (kt_reader){.at = data, .left = len};
}

/* Does nothing after an earlier failure. Both texts must outlive the reader. */
void kt_reader_fail(kt_reader *reader, const char *field, const char *reason);

/* KT_OK, or KT_ECORRUPT or KT_ENOMEM with "<field> <reason>". */
kt_status kt_reader_check(const kt_reader *reader, kt_error *err);

/* kt_arena_alloc, with running out of memory as the reader's failure. */
void *kt_reader_alloc(kt_reader *reader, kt_arena *arena, size_t count, size_t item_size,
                      const char *field);

/* The next `len` bytes, in place; NULL on failure. */
const uint8_t *kt_read_raw(kt_reader *reader, size_t len, const char *field);

bool kt_read_bool(kt_reader *reader, const char *field);
int8_t kt_read_i8(kt_reader *reader, const char *field);
int16_t kt_read_i16(kt_reader *reader, const char *field);
int32_t kt_read_i32(kt_reader *reader, const char *field);
uint32_t kt_read_u32(kt_reader *reader, const char *field);
int64_t kt_read_i64(kt_reader *reader, const char *field);
uint32_t kt_read_uvarint(kt_reader *reader, const char *field);
kt_uuid kt_read_uuid(kt_reader *reader, const char *field);

/* An int32 count, refused unless that many items of at least `item_size` bytes can follow. */
size_t kt_read_count(kt_reader *reader, size_t item_size, const char *field);

/* An int32 length and that many bytes, in place. */
kt_bytes kt_read_bytes(kt_reader *reader, const char *field);

/* An int16 length and that much text, copied to the arena. NULL for null, and on failure. */
const char *kt_read_string(kt_reader *reader, kt_arena *arena, const char *field);

/* `len` bytes of text, copied to the arena. NULL on failure. */
const char *kt_read_text(kt_reader *reader, size_t len, kt_arena *arena, const char *field);
