/* The catalog's two sorted indexes: finding topics, and letting them in and out. */
#include "base/search.h"
#include "broker/topics/catalog_private.h"

#include <stdlib.h>
#include <string.h>

typedef int order_fn(const void *left, const void *right);

/* Names are ordered first with '.' read as '_', so that one index also finds colliding names. */
static int compare_alike(kt_span name, const char *other)
{
    for (size_t i = 0; i < name.len; i++) {
        if (!other[i])
            return 1;
        int difference =
            (name.at[i] == '.' ? '_' : name.at[i]) - (other[i] == '.' ? '_' : other[i]);
        if (difference)
            return difference;
    }
    return other[name.len] ? -1 : 0;
}

static int match_alike(const void *name, const void *topic)
{
    return compare_alike(*(const kt_span *)name, (*(kt_topic *const *)topic)->name);
}

static int match_name(const void *name, const void *topic)
{
    const kt_span *span = name;
    int order = match_alike(name, topic);
    return order ? order : memcmp(span->at, (*(kt_topic *const *)topic)->name, span->len);
}

static int match_id(const void *id, const void *topic)
{
    return memcmp(id, (*(kt_topic *const *)topic)->id, KT_TOPIC_ID_BYTES);
}

static int order_names(const void *left, const void *right)
{
    kt_span name = kt_span_of((*(kt_topic *const *)left)->name);
    return match_name(&name, right);
}

static int order_ids(const void *left, const void *right)
{
    return match_id((*(kt_topic *const *)left)->id, right);
}

bool kt_catalog_reserve(kt_catalog *catalog, size_t arrivals)
{
    size_t needed = catalog->count + arrivals;
    size_t item = sizeof(kt_topic *);
    return kt_array_reserve(&catalog->arrivals, &catalog->arrival_capacity, arrivals, item) &&
           kt_array_reserve(&catalog->by_name, &catalog->name_capacity, needed, item) &&
           kt_array_reserve(&catalog->by_id, &catalog->id_capacity, needed, item);
}

typedef struct {
    kt_topic *const *topic;
    order_fn *order;
} newcomer;

static bool precedes(const void *item, const void *key)
{
    const newcomer *who = key;
    return who->order(item, who->topic) < 0;
}

/* Goes from the back, so that no topic of the index moves twice. */
static void merge_arrivals(kt_catalog *catalog, kt_topic **index, order_fn *order)
{
    qsort(catalog->arrivals, catalog->arrival_count, sizeof(kt_topic *), order);
    size_t end = catalog->count;
    for (size_t left = catalog->arrival_count; left > 0; left--) {
        newcomer who = {&catalog->arrivals[left - 1], order};
        size_t at = kt_lower_bound(&who, index, end, sizeof(kt_topic *), precedes);
        memmove(index + at + left, index + at, (end - at) * sizeof(kt_topic *));
        index[at + left - 1] = *who.topic;
        end = at;
    }
}

void kt_catalog_admit(kt_catalog *catalog)
{
    if (!catalog->arrival_count)
        return;
    merge_arrivals(catalog, catalog->by_name, order_names);
    merge_arrivals(catalog, catalog->by_id, order_ids);
    catalog->count += catalog->arrival_count;
    catalog->arrival_count = 0;
}

/* Returns how many are left. */
static size_t drop_changing(kt_topic **index, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!index[i]->changing)
            index[kept++] = index[i];
    }
    return kept;
}

void kt_catalog_drop_changing(kt_catalog *catalog)
{
    drop_changing(catalog->by_id, catalog->count);
    catalog->count = drop_changing(catalog->by_name, catalog->count);
}

static kt_topic *search(const void *key, kt_topic *const *index, size_t count, order_fn *match)
{
    kt_topic *const *found = count ? bsearch(key, index, count, sizeof(kt_topic *), match) : NULL;
    return found ? *found : NULL;
}

kt_topic *kt_catalog_find(const kt_catalog *catalog, kt_span name)
{
    return search(&name, catalog->by_name, catalog->count, match_name);
}

kt_topic *kt_catalog_find_alike(const kt_catalog *catalog, kt_span name)
{
    return search(&name, catalog->by_name, catalog->count, match_alike);
}

kt_topic *kt_catalog_find_id(const kt_catalog *catalog, const uint8_t id[KT_TOPIC_ID_BYTES])
{
    return search(id, catalog->by_id, catalog->count, match_id);
}

kt_partition *kt_catalog_partition(const kt_catalog *catalog, kt_span topic, int32_t index)
{
    const kt_topic *found = kt_catalog_find(catalog, topic);
    return found && index >= 0 && index < found->partition_count ? found->partitions[index] : NULL;
}

size_t kt_catalog_count(const kt_catalog *catalog)
{
    return catalog->count;
}

kt_topic *kt_catalog_at(const kt_catalog *catalog, size_t index)
{
    return catalog->by_name[index];
}
