/* Big-endian integers at any alignment. The caller has checked the bounds. */
#pragma once

#include <stdint.h>

static inline uint16_t kt_load_be16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t kt_load_be32(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static inline uint64_t kt_load_be64(const uint8_t *at)
{
    return (uint64_t)kt_load_be32(at) << 32 | kt_load_be32(at + 4);
}

static inline void kt_store_be16(uint8_t *at, uint16_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static inline void kt_store_be32(uint8_t *at, uint32_t value)
{
    kt_store_be16(at, (uint16_t)(value >> 16));
    kt_store_be16(at + 2, (uint16_t)value);
}

static inline void kt_store_be64(uint8_t *at, uint64_t value)
{
    kt_store_be32(at, (uint32_t)(value >> 32));
    kt_store_be32(at + 4, (uint32_t)value);
}
