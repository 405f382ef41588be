#include "broker/groups/name_map.h"

#include "base/buffer.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

static const char *name_of(const void *item)
{
    return *(char *const *)item;
}

static bool has_earlier_name(const void *item, const void *key)
{
    return strcmp(name_of(*(void *const *)item), key) < 0;
}

size_t kt_name_map_position(const kt_name_map *map, const char *name)
{
    return kt_lower_bound(name, (const void *)map->items, map->count, sizeof *map->items,
                          has_earlier_name);
}

void *kt_name_map_find(const kt_name_map *map, const char *name)
{
    size_t at = kt_name_map_position(map, name);
    return at < map->count && strcmp(name_of(map->items[at]), name) == 0 ? map->items[at] : NULL;
}

bool kt_name_map_add(kt_name_map *map, void *item)
{
    if (!kt_array_reserve(&map->items, &map->capacity, map->count + 1, sizeof *map->items))
        return false;
    size_t at = kt_name_map_position(map, name_of(item));
    memmove(map->items + at + 1, map->items + at, (map->count - at) * sizeof *map->items);
    map->items[at] = item;
    map->count++;
    return true;
}

void kt_name_map_remove(kt_name_map *map, const char *name)
{
    size_t at = kt_name_map_position(map, name);
    map->count--;
    memmove(map->items + at, map->items + at + 1, (map->count - at) * sizeof *map->items);
}

void kt_name_map_free(kt_name_map *map)
{
    free(map->items);
    *map = (kt_name_map){0};
}
