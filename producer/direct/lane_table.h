/*
 * An array of pointers that any thread reads without a lock, while one at a time adds to it. It
 * grows by copying, and keeps the old copies for whoever is still reading them.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct kt_lane_slots {
    size_t count;
    struct kt_lane_slots *outgrown;
    void *_Atomic items[];
} kt_lane_slots;

/* Starts zeroed. */
typedef struct {
    kt_lane_slots *_Atomic slots;
} kt_lane_table;

static inline void *kt_lane_table_get(kt_lane_table *table, size_t index)
{
    kt_lane_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    if (!slots || index >= slots->count)
        return NULL;
    return atomic_load_explicit(&slots->items[index], memory_order_acquire);
}

/* False without memory. */
bool kt_lane_table_set(kt_lane_table *table, size_t index, void *item);

void kt_lane_table_free(kt_lane_table *table, void (*free_item)(void *item, void *context),
                        void *context);
