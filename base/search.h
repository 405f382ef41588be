/* Searching a sorted array for a place, where bsearch finds only an item. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How many items come before `key`: the index at which it is, or belongs. */
static inline size_t kt_lower_bound(const void *key, const void *items, size_t count,
                                    size_t item_size,
                                    bool (*is_before)(const void *item, const void *key))
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before((const char *)items + middle * item_size, key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
