/* The zigzag varints of records. Inline, because validation reads six for each record. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KT_VARINT_MAX 5
#define KT_VARLONG_MAX 10

static inline uint64_t kt_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

/* Advances `*at` past a number of at most `most` bytes. False if it is longer, or passes `end`. */
static inline bool kt_zigzag_read(const uint8_t **at, const uint8_t *end, unsigned most,
                                  int64_t *value)
{
    const uint8_t *p = *at;
    if (p == end)
        return false;
    uint64_t bits = *p++;
    if (bits & 0x80) {
        bits &= 0x7f;
        uint64_t byte = 0x80;
        for (unsigned shift = 7; byte & 0x80; shift += 7) {
            if (p == end || shift == 7 * most)
                return false;
            byte = *p++;
            bits |= (byte & 0x7f) << shift;
        }
    }
    *at = p;
    *value = (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
    return true;
}

static inline bool kt_varlong_read(const uint8_t **at, const uint8_t *end, int64_t *value)
{
    return kt_zigzag_read(at, end, KT_VARLONG_MAX, value);
}

static inline bool kt_varint_read(const uint8_t **at, const uint8_t *end, int32_t *value)
{
    int64_t wide;
    if (!kt_zigzag_read(at, end, KT_VARINT_MAX, &wide) || wide != (int32_t)wide)
        return false;
    *value = (int32_t)wide;
    return true;
}

/* A varint is written just as the varlong of the same value is. */
static inline size_t kt_varlong_size(int64_t value)
{
    size_t size = 1;
    for (uint64_t bits = kt_zigzag(value); bits >= 0x80; bits >>= 7)
        size++;
    return size;
}

/* Returns the byte after the number. */
static inline uint8_t *kt_varlong_write(uint8_t *at, int64_t value)
{
    uint64_t bits = kt_zigzag(value);
    for (; bits >= 0x80; bits >>= 7)
        *at++ = (uint8_t)(bits | 0x80);
    *at++ = (uint8_t)bits;
    return at;
}
