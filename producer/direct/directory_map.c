#include "producer/direct/directory_map.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

void kt_map_clear(kt_map *map)
{
    for (size_t i = 0; i < map->topic_count; i++) {
        kt_topic_info_clear(&map->topics[i]->info);
        free(map->topics[i]->epochs);
        free(map->topics[i]);
    }
    free(map->topics);
    kt_topology_clear(&map->cluster);
    *map = (kt_map){0};
}

static bool has_earlier_name(const void *item, const void *key)
{
    return strcmp((*(kt_map_topic *const *)item)->info.name, key) < 0;
}

static size_t position_of(const kt_map *map, const char *name)
{
    return kt_lower_bound(name, (const void *)map->topics, map->topic_count, sizeof(kt_map_topic *),
                          has_earlier_name);
}

kt_map_topic *kt_map_find(const kt_map *map, const char *name)
{
    size_t at = position_of(map, name);
    bool found = at < map->topic_count && strcmp(map->topics[at]->info.name, name) == 0;
    return found ? map->topics[at] : NULL;
}

kt_map_topic *kt_map_enter(kt_map *map, const char *name)
{
    kt_map_topic *topic = kt_map_find(map, name);
    if (topic)
        return topic;
    if (!kt_array_reserve(&map->topics, &map->topic_capacity, map->topic_count + 1,
                          sizeof(kt_map_topic *)))
        return NULL;
    topic = calloc(1, sizeof *topic);
    if (!topic || !(topic->info.name = strdup(name))) {
        free(topic);
        return NULL;
    }
    topic->info.status = KT_EREPLICAS;
    size_t at = position_of(map, name);
    memmove(&map->topics[at + 1], &map->topics[at],
            (map->topic_count++ - at) * sizeof(kt_map_topic *));
    return map->topics[at] = topic;
}

void kt_map_wish(kt_map *map, kt_map_topic *topic, uint64_t serial)
{
    if (!kt_map_is_wanted(topic)) {
        topic->next_wanted = map->wanted;
        map->wanted = topic;
    }
    topic->wished = serial;
}

static bool copy_brokers(const kt_topology *from, kt_topology *to)
{
    to->brokers = calloc(from->broker_count + 1, sizeof *to->brokers);
    for (size_t i = 0; to->brokers && i < from->broker_count; i++) {
        to->brokers[to->broker_count++] = from->brokers[i];
        if (!(to->brokers[i].host = strdup(from->brokers[i].host)))
            return false;
    }
    return to->brokers != NULL;
}

static bool copy_topic(const kt_topic_info *from, kt_topic_info *to)
{
    int32_t count = from->status == KT_OK ? from->partition_count : 0;
    to->status = from->status;
    to->name = strdup(from->name);
    to->partitions = calloc((size_t)count + 1, sizeof *to->partitions);
    if (!to->name || !to->partitions)
        return false;
    to->partition_count = count;
    for (int32_t i = 0; i < count; i++)
        if (!kt_partition_info_copy(&from->partitions[i], &to->partitions[i]))
            return false;
    return true;
}

kt_status kt_map_copy(const kt_map *map, const kt_map_topic *topic, kt_topology *out, kt_error *err)
{
    *out = (kt_topology){.topics = calloc(1, sizeof *out->topics)};
    out->topic_count = out->topics ? 1 : 0;
    bool copied =
        out->topics && copy_brokers(&map->cluster, out) && copy_topic(&topic->info, out->topics);
    kt_status rc = copied ? kt_topology_seal(out, err) : kt_fail_nomem(err);
    if (rc != KT_OK)
        kt_topology_clear(out);
    return rc;
}
