#include "storage/offset_map.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_SLOT_COUNT 16

/* An entry is an offset, the length of its key, and the key, without padding. */
enum {
    LENGTH_AT = sizeof(int64_t),
    KEY_AT = LENGTH_AT + sizeof(uint32_t),
};

static uint64_t mix(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint32_t kt_offset_map_hash(uint64_t seed, const void *key, size_t len)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const char *at = key;
    uint64_t state = mix(seed ^ len, golden_ratio), word;
    for (; len >= sizeof word; at += sizeof word, len -= sizeof word) {
        memcpy(&word, at, sizeof word);
        state = mix(state ^ word, golden_ratio);
    }
    word = 0;
    memcpy(&word, at, len);
    return (uint32_t)mix(mix(state ^ word, golden_ratio), golden_ratio);
}

static char *entry_of(const kt_offset_map *map, const kt_offset_slot *slot)
{
    return map->entries.data + slot->entry - 1;
}

static bool has_key(const char *entry, const void *key, size_t len)
{
    uint32_t stored;
    memcpy(&stored, entry + LENGTH_AT, sizeof stored);
    return stored == len && memcmp(entry + KEY_AT, key, len) == 0;
}

/* The key's entry, or NULL. */
static char *find(const kt_offset_map *map, uint32_t hash, const void *key, size_t len)
{
    if (map->key_count == 0)
        return NULL;
    size_t mask = map->slot_count - 1;
    for (size_t i = hash & mask; map->slots[i].entry; i = (i + 1) & mask)
        if (map->slots[i].hash == hash && has_key(entry_of(map, &map->slots[i]), key, len))
            return entry_of(map, &map->slots[i]);
    return NULL;
}

static void place(kt_offset_slot *slots, size_t count, kt_offset_slot slot)
{
    size_t i = slot.hash & (count - 1);
    while (slots[i].entry)
        i = (i + 1) & (count - 1);
    slots[i] = slot;
}

static bool resize(kt_offset_map *map, size_t count)
{
    kt_offset_slot *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < map->slot_count; i++)
        if (map->slots[i].entry)
            place(slots, count, map->slots[i]);
    free(map->slots);
    map->slots = slots;
    map->slot_count = count;
    return true;
}

/* With one key more, a quarter of the slots must still be free. */
static size_t slots_needed(const kt_offset_map *map)
{
    if (map->slot_count == 0)
        return FIRST_SLOT_COUNT;
    return map->key_count < map->slot_count / 4 * 3 ? map->slot_count : map->slot_count * 2;
}

static kt_status add(kt_offset_map *map, uint32_t hash, const void *key, size_t len, char **entry)
{
    size_t slot_count = slots_needed(map);
    size_t bytes = slot_count * sizeof(kt_offset_slot) + map->entries.len + KEY_AT + len;
    if (map->key_count > 0 && bytes > map->max_bytes)
        return KT_EFULL;
    *entry = kt_buffer_reserve(&map->entries, KEY_AT + len);
    if (!*entry || (slot_count != map->slot_count && !resize(map, slot_count)))
        return KT_ENOMEM;

    uint32_t stored = (uint32_t)len;
    memcpy(*entry + LENGTH_AT, &stored, sizeof stored);
    memcpy(*entry + KEY_AT, key, len);
    place(map->slots, slot_count, (kt_offset_slot){hash, (uint32_t)map->entries.len + 1});
    map->entries.len += KEY_AT + len;
    map->key_count++;
    return KT_OK;
}

kt_status kt_offset_map_put(kt_offset_map *map, uint32_t hash, const void *key, size_t len,
                            int64_t offset)
{
    char *entry = find(map, hash, key, len);
    kt_status rc = entry ? KT_OK : add(map, hash, key, len, &entry);
    if (rc == KT_OK)
        memcpy(entry, &offset, sizeof offset);
    return rc;
}

int64_t kt_offset_map_get(const kt_offset_map *map, uint32_t hash, const void *key, size_t len)
{
    int64_t offset = -1;
    const char *entry = find(map, hash, key, len);
    if (entry)
        memcpy(&offset, entry, sizeof offset);
    return offset;
}

void kt_offset_map_free(kt_offset_map *map)
{
    kt_buffer_free(&map->entries);
    free(map->slots);
    *map = (kt_offset_map){.max_bytes = map->max_bytes};
}
