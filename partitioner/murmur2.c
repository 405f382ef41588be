/* MurmurHash2 with Kafka's seed. Every client must agree on it, bit for bit. */
#include <kt/partitioner.h>

#define SEED 0x9747b28cu
#define MULTIPLIER 0x5bd1e995u

static uint32_t little_endian(const uint8_t *at)
{
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

int32_t kt_murmur2(const void *data, size_t len)
{
    const uint8_t *at = data;
    uint32_t hash = SEED ^ (uint32_t)len;

    for (; len >= 4; at += 4, len -= 4) {
        uint32_t word = little_endian(at) * MULTIPLIER;
        word = (word ^ word >> 24) * MULTIPLIER;
        hash = (hash * MULTIPLIER) ^ word;
    }
    if (len > 0) {
        for (size_t i = 0; i < len; i++)
            hash ^= (uint32_t)at[i] << (8 * i);
        hash *= MULTIPLIER;
    }
    hash = (hash ^ hash >> 13) * MULTIPLIER;
    return (int32_t)(hash ^ hash >> 15);
}

int32_t kt_partition_for_key(kt_bytes key, int32_t partition_count)
{
    if (!key.data || partition_count < 1)
        return -1;
    /* Java clears the sign bit. The absolute value would give other partitions. */
    return (kt_murmur2(key.data, key.len) & INT32_MAX) % partition_count;
}
