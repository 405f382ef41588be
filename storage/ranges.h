/* A set of byte ranges of a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t from;
    int64_t to; /* exclusive */
} kt_range;

/* Starts zeroed. The items are in order, and no two touch. */
typedef struct {
    kt_range *items;
    size_t count;
    size_t capacity;
} kt_ranges;

/* False, with nothing changed, when out of memory. */
bool kt_ranges_add(kt_ranges *ranges, int64_t from, int64_t to);
bool kt_ranges_copy(kt_ranges *empty, const kt_ranges *ranges);

/* The range that holds `position`, or else the next one; both ends are INT64_MAX for none. */
kt_range kt_ranges_next(const kt_ranges *ranges, int64_t position);

/* The first position, from `position` on, that no range holds. */
int64_t kt_ranges_skip(const kt_ranges *ranges, int64_t position);

void kt_ranges_free(kt_ranges *ranges);
