#include "producer/direct/lane_table.h"

#include <stdlib.h>

#define FIRST_COUNT 16

static kt_lane_slots *grow(kt_lane_slots *old, size_t index)
{
    size_t count = FIRST_COUNT;
    while (count <= index)
        count *= 2;
    kt_lane_slots *slots = calloc(1, sizeof *slots + count * sizeof slots->items[0]);
    if (!slots)
        return NULL;
    slots->count = count;
    slots->outgrown = old;
    for (size_t i = 0; old && i < old->count; i++)
        atomic_init(&slots->items[i], atomic_load(&old->items[i]));
    return slots;
}

bool kt_lane_table_set(kt_lane_table *table, size_t index, void *item)
{
    kt_lane_slots *slots = atomic_load(&table->slots);
    if ((!slots || index >= slots->count) && !(slots = grow(slots, index)))
        return false;
    atomic_store(&slots->items[index], item);
    atomic_store(&table->slots, slots);
    return true;
}

void kt_lane_table_free(kt_lane_table *table, void (*free_item)(void *item, void *context),
                        void *context)
{
    kt_lane_slots *slots = atomic_exchange(&table->slots, NULL);
    for (size_t i = 0; slots && i < slots->count; i++) {
        void *item = atomic_load(&slots->items[i]);
        if (item)
            free_item(item, context);
    }
    for (kt_lane_slots *outgrown; slots; slots = outgrown) {
        outgrown = slots->outgrown;
        free(slots);
    }
}
