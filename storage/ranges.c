#include "storage/ranges.h"

#include "base/buffer.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

static bool ends_by(const void *item, const void *key)
{
    return ((const kt_range *)item)->to <= *(const int64_t *)key;
}

static size_t first_ending_after(const kt_ranges *ranges, int64_t position)
{
    return kt_lower_bound(&position, ranges->items, ranges->count, sizeof *ranges->items, ends_by);
}

bool kt_ranges_add(kt_ranges *ranges, int64_t from, int64_t to)
{
    size_t first = first_ending_after(ranges, from - 1), after = first;
    for (; after < ranges->count && ranges->items[after].from <= to; after++) {
        kt_range touched = ranges->items[after];
        from = touched.from < from ? touched.from : from;
        to = touched.to > to ? touched.to : to;
    }
    size_t rest = ranges->count - after;
    if (!kt_array_reserve(&ranges->items, &ranges->capacity, first + 1 + rest, sizeof(kt_range)))
        return false;
    memmove(ranges->items + first + 1, ranges->items + after, rest * sizeof(kt_range));
    ranges->items[first] = (kt_range){from, to};
    ranges->count = first + 1 + rest;
    return true;
}

bool kt_ranges_copy(kt_ranges *empty, const kt_ranges *ranges)
{
    if (ranges->count == 0)
        return true;
    if (!kt_array_reserve(&empty->items, &empty->capacity, ranges->count, sizeof(kt_range)))
        return false;
    memcpy(empty->items, ranges->items, ranges->count * sizeof(kt_range));
    empty->count = ranges->count;
    return true;
}

kt_range kt_ranges_next(const kt_ranges *ranges, int64_t position)
{
    size_t at = first_ending_after(ranges, position);
    return at < ranges->count ? ranges->items[at] : (kt_range){INT64_MAX, INT64_MAX};
}

int64_t kt_ranges_skip(const kt_ranges *ranges, int64_t position)
{
    kt_range range = kt_ranges_next(ranges, position);
    return range.from <= position ? range.to : position;
}

void kt_ranges_free(kt_ranges *ranges)
{
    free(ranges->items);
    *ranges = (kt_ranges){0};
}
