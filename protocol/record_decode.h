/* The body of kt_record_next, inline for validation's loop, which is the broker's hottest. */
#pragma once

#include "protocol/record.h"
#include "protocol/varint.h"

#define KT_ALWAYS_INLINE static inline __attribute__((always_inline))

KT_ALWAYS_INLINE bool kt_decode_bytes(const uint8_t **at, const uint8_t *end, kt_record_bytes *out)
{
    int32_t len;
    if (!kt_varint_read(at, end, &len) || len < -1 || len > end - *at)
        return false;
    *out = (kt_record_bytes){0};
    if (len >= 0) {
        *out = (kt_record_bytes){*at, (size_t)len};
        *at += len;
    }
    return true;
}

KT_ALWAYS_INLINE bool kt_decode_header(const uint8_t **at, const uint8_t *end,
                                       kt_record_bytes *name, kt_record_bytes *value)
{
    return kt_decode_bytes(at, end, name) && name->data && kt_decode_bytes(at, end, value);
}

/* Decodes the record at `*next` and advances. Returns what is wrong with it, or NULL. */
KT_ALWAYS_INLINE const char *kt_decode_record(const uint8_t **next, const uint8_t *limit,
                                              const kt_batch *batch, kt_batch_record *record)
{
    kt_record_bytes body;
    if (!kt_decode_bytes(next, limit, &body) || body.len == 0)
        return "its length does not fit the batch";
    const uint8_t *at = body.data + 1; /* past the attributes, which have no meaning yet */
    const uint8_t *end = body.data + body.len;

    int64_t timestamp_delta;
    int32_t offset_delta;
    if (!kt_varlong_read(&at, end, &timestamp_delta) || !kt_varint_read(&at, end, &offset_delta))
        return "its timestamp or offset is malformed";
    /* The sums wrap, as they do in Java. */
    record->offset = (int64_t)((uint64_t)batch->base_offset + (uint64_t)offset_delta);
    record->timestamp = (int64_t)((uint64_t)batch->base_timestamp + (uint64_t)timestamp_delta);

    if (!kt_decode_bytes(&at, end, &record->key))
        return "its key does not fit it";
    if (!kt_decode_bytes(&at, end, &record->value))
        return "its value does not fit it";
    if (!kt_varint_read(&at, end, &record->header_count) || record->header_count < 0)
        return "its count of headers is malformed";
    record->headers = (kt_record_bytes){at, (size_t)(end - at)};
    for (int32_t i = 0; i < record->header_count; i++) {
        kt_record_bytes name, value;
        if (!kt_decode_header(&at, end, &name, &value))
            return "one of its headers is malformed";
    }
    return at == end ? NULL : "it is longer than its fields";
}
