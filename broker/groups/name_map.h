/* Items in order of name. Unlike a hash table, it has no slow names for a client to choose. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. Each item is a struct whose first member is its name, a `char *`. */
typedef struct {
    void **items;
    size_t count;
    size_t capacity;
} kt_name_map;

void *kt_name_map_find(const kt_name_map *map, const char *name);

/* The index of the first item whose name is not below `name`. */
size_t kt_name_map_position(const kt_name_map *map, const char *name);

/* The name must be absent. False when out of memory, which cannot happen just after a removal. */
bool kt_name_map_add(kt_name_map *map, void *item);

/* The name must be present. Later items move down, so remove while walking backwards. */
void kt_name_map_remove(kt_name_map *map, const char *name);

/* Leaves the items to the caller. */
void kt_name_map_free(kt_name_map *map);
