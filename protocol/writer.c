#include "protocol/writer.h"

#include "base/buffer.h"
#include "base/error.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256
};

static const char no_memory[] = "out of memory";
static const char held_nul[] = {(char)KT_NUL_LEAD, (char)KT_NUL_TRAIL, '\0'};

void kt_writer_fail(kt_writer *writer, const char *reason)
{
    if (!writer->failed)
        writer->failed = reason;
}

kt_status kt_writer_check(const kt_writer *writer, kt_error *err)
{
    if (!writer->failed)
        return KT_OK;
    return kt_fail(err, writer->failed == no_memory ? KT_ENOMEM : KT_ETOOLARGE, "%s",
                   writer->failed);
}

void kt_writer_clear(kt_writer *writer)
{
    writer->len = writer->gap_count = writer->gap_bytes = 0;
    writer->failed = NULL;
}

void kt_writer_free(kt_writer *writer)
{
    free(writer->data);
    free(writer->gaps);
    *writer = (kt_writer){0};
}

static bool grow(kt_writer *writer, size_t extra)
{
    uint8_t *data = NULL;
    size_t capacity = writer->capacity * 2;
    if (extra < SIZE_MAX / 4) {
        if (capacity < writer->len + extra)
            capacity = writer->len + extra + FIRST_CAPACITY;
        data = realloc(writer->data, capacity);
    }
    if (!data) {
        kt_writer_fail(writer, no_memory);
        return false;
    }
    writer->data = data;
    writer->capacity = capacity;
    return true;
}

static inline void append(kt_writer *writer, const void *data, size_t len)
{
    if (writer->failed || (len > writer->capacity - writer->len && !grow(writer, len)))
        return;
    memcpy(writer->data + writer->len, data, len);
    writer->len += len;
}

void kt_write_raw(kt_writer *writer, const void *data, size_t len)
{
    if (len)
        append(writer, data, len);
}

void kt_write_gap(kt_writer *writer, void *region, size_t len)
{
    if (writer->failed || len == 0)
        return;
    if (!kt_array_reserve(&writer->gaps, &writer->gap_capacity, writer->gap_count + 1,
                          sizeof *writer->gaps)) {
        kt_writer_fail(writer, no_memory);
        return;
    }
    writer->gaps[writer->gap_count++] = (kt_gap){.at = writer->len, .len = len, .region = region};
    writer->gap_bytes += len;
}

void kt_write_bool(kt_writer *writer, bool value)
{
    kt_write_i8(writer, value ? 1 : 0);
}

void kt_write_i8(kt_writer *writer, int8_t value)
{
    append(writer, &value, sizeof value);
}

void kt_write_i16(kt_writer *writer, int16_t value)
{
    uint16_t big = htobe16((uint16_t)value);
    append(writer, &big, sizeof big);
}

void kt_write_i32(kt_writer *writer, int32_t value)
{
    kt_write_u32(writer, (uint32_t)value);
}

void kt_write_u32(kt_writer *writer, uint32_t value)
{
    uint32_t big = htobe32(value);
    append(writer, &big, sizeof big);
}

void kt_write_i64(kt_writer *writer, int64_t value)
{
    uint64_t big = htobe64((uint64_t)value);
    append(writer, &big, sizeof big);
}

void kt_write_uvarint(kt_writer *writer, uint32_t value)
{
    for (; value >= 0x80; value >>= 7)
        kt_write_i8(writer, (int8_t)(value | 0x80));
    kt_write_i8(writer, (int8_t)value);
}

void kt_write_uuid(kt_writer *writer, kt_uuid value)
{
    append(writer, &value, sizeof value);
}

void kt_write_count(kt_writer *writer, size_t count)
{
    if (count > INT32_MAX)
        kt_writer_fail(writer, "a length is over 2147483647");
    kt_write_i32(writer, (int32_t)count);
}

void kt_write_bytes(kt_writer *writer, const void *data, size_t len)
{
    kt_write_count(writer, len);
    kt_write_raw(writer, data, len);
}

void kt_write_string(kt_writer *writer, const char *text)
{
    if (!text) {
        kt_write_i16(writer, -1);
        return;
    }
    size_t len = kt_text_wire_len(text);
    if (len > INT16_MAX)
        kt_writer_fail(writer, "a string is longer than 32767 bytes");
    kt_write_i16(writer, (int16_t)len);
    kt_write_text(writer, text);
}

void kt_write_text(kt_writer *writer, const char *text)
{
    for (const char *nul; (nul = strstr(text, held_nul)); text = nul + 2) {
        kt_write_raw(writer, text, (size_t)(nul - text));
        kt_write_i8(writer, 0);
    }
    kt_write_raw(writer, text, strlen(text));
}

size_t kt_text_wire_len(const char *text)
{
    size_t len = strlen(text);
    for (const char *nul; (nul = strstr(text, held_nul)); text = nul + 2)
        len--;
    return len;
}

void kt_writer_patch_u32(kt_writer *writer, size_t at, uint32_t value)
{
    uint32_t big = htobe32(value);
    if (!writer->failed)
        memcpy(writer->data + at, &big, sizeof big);
}
