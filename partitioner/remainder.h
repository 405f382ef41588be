/* Remainders by a divisor that seldom changes, without the cost of a division for each. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    uint32_t value;
    uint32_t inverse; /* 2^32 / value, rounded down and less than 2^32 */
} kt_divisor;

/* The last divisor, which threads may share. Starts zeroed. */
typedef _Atomic uint64_t kt_divisor_cache;

/* `value` is at least 1. */
static inline kt_divisor kt_divisor_of(kt_divisor_cache *cache, uint32_t value)
{
    uint64_t packed = atomic_load_explicit(cache, memory_order_relaxed);
    if ((uint32_t)packed != value) {
        packed = (uint64_t)(UINT32_MAX / value) << 32 | value;
        atomic_store_explicit(cache, packed, memory_order_relaxed);
    }
    return (kt_divisor){value, (uint32_t)(packed >> 32)};
}

/* (number & 0x7fffffff) % divisor, as Java has it. Below 2^31 the quotient is at most 1 short. */
static inline uint32_t kt_remainder(uint32_t number, kt_divisor divisor)
{
    number &= INT32_MAX;
    uint32_t rest = number - (uint32_t)((uint64_t)number * divisor.inverse >> 32) * divisor.value;
    return rest < divisor.value ? rest : rest - divisor.value;
}
