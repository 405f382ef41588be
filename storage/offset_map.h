/*
 * The newest offset of each key, in bounded memory. It stores whole keys, not digests, so that no
 * collision can make compaction drop a record.
 */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef struct {
    uint32_t hash;
    uint32_t entry; /* 1 + its position in `entries`; 0 in a free slot */
} kt_offset_slot;

/* Starts zeroed, but for `max_bytes`. */
typedef struct {
    size_t max_bytes; /* at most 1 GiB */
    kt_buffer entries;
    kt_offset_slot *slots;
    size_t slot_count; /* a power of two */
    size_t key_count;
} kt_offset_map;

/* KT_EFULL, with nothing changed, if a new key does not fit; the first always does. KT_ENOMEM. */
kt_status kt_offset_map_put(kt_offset_map *map, uint32_t hash, const void *key, size_t len,
                            int64_t offset);

/* -1 for an unknown key. */
int64_t kt_offset_map_get(const kt_offset_map *map, uint32_t hash, const void *key, size_t len);

/* A hash for the calls above. With a secret `seed`, a producer cannot choose keys that collide. */
uint32_t kt_offset_map_hash(uint64_t seed, const void *key, size_t len);

void kt_offset_map_free(kt_offset_map *map);
