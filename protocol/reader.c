#include "protocol/reader.h"

#include "base/error.h"

#include <endian.h>
#include <string.h>

static const char no_memory[] = "does not fit in memory";

void kt_reader_fail(kt_reader *reader, const char *field, const char *reason)
{
    if (reader->failed)
        return;
    reader->failed = field;
    reader->reason = reason;
}

kt_status kt_reader_check(const kt_reader *reader, kt_error *err)
{
    if (!reader->failed)
        return KT_OK;
    return kt_fail(err, reader->reason == no_memory ? KT_ENOMEM : KT_ECORRUPT, "%s %s",
                   reader->failed, reader->reason);
}

void *kt_reader_alloc(kt_reader *reader, kt_arena *arena, size_t count, size_t item_size,
                      const char *field)
{
    void *items = reader->failed ? NULL : kt_arena_alloc(arena, count, item_size);
    if (!items)
        kt_reader_fail(reader, field, no_memory);
    return items;
}

const uint8_t *kt_read_raw(kt_reader *reader, size_t len, const char *field)
{
    if (len > reader->left)
        kt_reader_fail(reader, field, "is cut short");
    if (reader->failed)
        return NULL;
    const uint8_t *start = reader->at;
    if (len) {
        reader->at += len;
        reader->left -= len;
    }
    return start;
}

static inline void read_into(kt_reader *reader, void *value, size_t size, const char *field)
{
    const uint8_t *bytes = kt_read_raw(reader, size, field);
    if (bytes)
        memcpy(value, bytes, size);
}

bool kt_read_bool(kt_reader *reader, const char *field)
{
    return kt_read_i8(reader, field) != 0;
}

int8_t kt_read_i8(kt_reader *reader, const char *field)
{
    int8_t value = 0;
    read_into(reader, &value, sizeof value, field);
    return value;
}

int16_t kt_read_i16(kt_reader *reader, const char *field)
{
    uint16_t value = 0;
    read_into(reader, &value, sizeof value, field);
    return (int16_t)be16toh(value);
}

int32_t kt_read_i32(kt_reader *reader, const char *field)
{
    return (int32_t)kt_read_u32(reader, field);
}

uint32_t kt_read_u32(kt_reader *reader, const char *field)
{
    uint32_t value = 0;
    read_into(reader, &value, sizeof value, field);
    return be32toh(value);
}

int64_t kt_read_i64(kt_reader *reader, const char *field)
{
    uint64_t value = 0;
    read_into(reader, &value, sizeof value, field);
    return (int64_t)be64toh(value);
}

uint32_t kt_read_uvarint(kt_reader *reader, const char *field)
{
    uint32_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)kt_read_i8(reader, field);
        if (shift == 28 && byte > 0x0f)
            kt_reader_fail(reader, field, "has a varint of more than 32 bits");
        if (reader->failed)
            return 0;
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

kt_uuid kt_read_uuid(kt_reader *reader, const char *field)
{
    kt_uuid value = {0};
    read_into(reader, &value, sizeof value, field);
    return value;
}

size_t kt_read_count(kt_reader *reader, size_t item_size, const char *field)
{
    int32_t count = kt_read_i32(reader, field);
    if (count < 0)
        kt_reader_fail(reader, field, "has a negative length");
    else if ((size_t)count > reader->left / (item_size ? item_size : 1))
        kt_reader_fail(reader, field, "is cut short");
    return reader->failed ? 0 : (size_t)count;
}

kt_bytes kt_read_bytes(kt_reader *reader, const char *field)
{
    size_t len = kt_read_count(reader, 1, field);
    return (kt_bytes){kt_read_raw(reader, len, field), len};
}

const char *kt_read_string(kt_reader *reader, kt_arena *arena, const char *field)
{
    int16_t len = kt_read_i16(reader, field);
    return len < 0 ? NULL : kt_read_text(reader, (size_t)len, arena, field);
}

const char *kt_read_text(kt_reader *reader, size_t len, kt_arena *arena, const char *field)
{
    const uint8_t *bytes = kt_read_raw(reader, len, field);
    if (reader->failed)
        return NULL;
    if (len == 0)
        return "";

    size_t nuls = 0;
    for (size_t i = 0; i < len; i++)
        nuls += bytes[i] == 0;
    uint8_t *text = kt_reader_alloc(reader, arena, len + nuls + 1, 1, field);
    if (!text)
        return NULL;

    uint8_t *out = text;
    for (size_t i = 0; i < len; i++) {
        if (bytes[i] == 0) {
            *out++ = KT_NUL_LEAD;
            *out++ = KT_NUL_TRAIL;
        } else {
            /* A stray lead byte must not pass for a NUL: it becomes another invalid byte. */
            *out++ = bytes[i] == KT_NUL_LEAD ? 0xff : bytes[i];
        }
    }
    return (const char *)text;
}
