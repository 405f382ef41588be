/* Checking a Metadata answer, and taking into the map what is not stale. */
#include "producer/direct/directory_map.h"

#include "base/error.h"
#include "cluster/diagnose.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HOST_BYTES = 256 /* one more than any valid name, so that a cut one stays invalid */
};

static kt_status check_topic(const kt_metadata_response_topic *topic, kt_error *err)
{
    if (topic->partitions.count > KT_MAP_MOST_PARTITIONS)
        return kt_fail(err, KT_ECORRUPT, "a topic has %zu partitions, and the limit is %d",
                       topic->partitions.count, KT_MAP_MOST_PARTITIONS);
    for (size_t i = 0; i < topic->partitions.count; i++) {
        const kt_metadata_response_partition *partition = &topic->partitions.items[i];
        if (partition->replica_nodes.count > KT_MAP_MOST_REPLICAS ||
            partition->isr_nodes.count > KT_MAP_MOST_REPLICAS)
            return kt_fail(err, KT_ECORRUPT, "a partition has more than %d replicas",
                           KT_MAP_MOST_REPLICAS);
    }
    return KT_OK;
}

static kt_status check_sizes(const kt_metadata_response *answer, kt_error *err)
{
    if (!answer->brokers.count)
        return kt_fail(err, KT_ECORRUPT, "it lists no live broker, and may still be starting");
    if (answer->brokers.count > KT_MAP_MOST_BROKERS)
        return kt_fail(err, KT_ECORRUPT, "it lists %zu brokers, and the limit is %d",
                       answer->brokers.count, KT_MAP_MOST_BROKERS);
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < answer->topics.count; i++)
        rc = check_topic(&answer->topics.items[i], err);
    return rc;
}

static kt_status read_brokers(const kt_metadata_response *answer, kt_topology *out, kt_error *err)
{
    out->brokers = calloc(answer->brokers.count, sizeof *out->brokers);
    if (!out->brokers)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < answer->brokers.count; i++) {
        const kt_metadata_response_broker *broker = &answer->brokers.items[i];
        char *host = strndup(broker->host, MOST_HOST_BYTES);
        if (!host)
            return kt_fail_nomem(err);
        out->brokers[out->broker_count++] =
            (kt_broker_info){.id = broker->node_id, .port = broker->port, .host = host};
    }
    kt_status rc = kt_topology_seal(out, err);
    for (size_t i = 0; rc == KT_OK && i < out->broker_count; i++)
        if (out->brokers[i].id < 0 || (i && out->brokers[i].id == out->brokers[i - 1].id))
            rc = kt_fail(err, KT_ECORRUPT, "broker id %d is negative or repeated",
                         out->brokers[i].id);
    return rc;
}

static bool same_brokers(const kt_topology *a, const kt_topology *b)
{
    if (a->broker_count != b->broker_count)
        return false;
    for (size_t i = 0; i < a->broker_count; i++)
        if (a->brokers[i].id != b->brokers[i].id || a->brokers[i].port != b->brokers[i].port ||
            strcmp(a->brokers[i].host, b->brokers[i].host) != 0)
            return false;
    return true;
}

/* A topic as one answer has it. */
typedef struct {
    kt_topic_info info; /* without a name */
    int32_t *epochs;
    kt_uuid id;
} sighting;

static kt_status status_of(int16_t error_code)
{
    /* Negative codes would be taken for librdkafka's own. */
    return error_code < 0 ? KT_EBROKER : kt_status_from_rdkafka((rd_kafka_resp_err_t)error_code);
}

/* False without memory. */
static bool read_topic(const kt_metadata_response_topic *from, const kt_topology *brokers,
                       sighting *to)
{
    to->id = from->topic_id;
    to->info.status = status_of(from->error_code);
    if (to->info.status != KT_OK)
        return true;
    size_t count = from->partitions.count;
    to->info.partitions = calloc(count + 1, sizeof *to->info.partitions);
    to->epochs = calloc(count + 1, sizeof *to->epochs);
    if (!to->info.partitions || !to->epochs)
        return false;
    to->info.partition_count = (int32_t)count;
    for (size_t i = 0; i < count; i++) {
        const kt_metadata_response_partition *partition = &from->partitions.items[i];
        int32_t index = partition->partition_index;
        if (index < 0 || (size_t)index >= count || to->info.partitions[index].replicas) {
            /* A broker that is still learning of new partitions lists them with gaps. */
            to->info.status = KT_EREPLICAS;
            break;
        }
        kt_partition_info borrowed = {
            .leader = kt_topology_broker(brokers, partition->leader_id) ? partition->leader_id : -1,
            .replicas = partition->replica_nodes.items,
            .replica_count = partition->replica_nodes.count,
            .isr = partition->isr_nodes.items,
            .isr_count = partition->isr_nodes.count};
        if (!kt_partition_info_copy(&borrowed, &to->info.partitions[index]))
            return false;
        to->epochs[index] = partition->leader_epoch < 0 ? -1 : partition->leader_epoch;
    }
    return true;
}

static bool same_id(const kt_uuid *a, const kt_uuid *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static bool is_id(const kt_uuid *id)
{
    return !same_id(id, &(kt_uuid){0});
}

static bool is_made_again(const kt_map_topic *known, const sighting *seen)
{
    return is_id(&seen->id) && is_id(&known->id) && !same_id(&seen->id, &known->id);
}

static bool looks_stale(const kt_map_topic *known, const sighting *seen)
{
    if (is_id(&seen->id) && same_id(&seen->id, &known->replaced_id))
        return true;
    if (is_made_again(known, seen))
        return false;
    if (seen->info.partition_count < known->info.partition_count)
        return true;
    for (int32_t i = 0; i < known->info.partition_count; i++)
        if (seen->epochs[i] >= 0 && seen->epochs[i] < known->epochs[i])
            return true;
    return false;
}

static bool same_leaders(const kt_topic_info *a, const kt_topic_info *b)
{
    if (a->partition_count != b->partition_count)
        return false;
    for (int32_t i = 0; i < a->partition_count; i++)
        if (a->partitions[i].leader != b->partitions[i].leader)
            return false;
    return true;
}

/* Leaves the old partitions in `seen`, to be freed with it. */
static void take_partitions(kt_map_topic *known, sighting *seen, bool starts_over)
{
    for (int32_t i = 0; !starts_over && i < known->info.partition_count; i++)
        if (seen->epochs[i] < 0)
            seen->epochs[i] = known->epochs[i];
    if (is_id(&seen->id) && !same_id(&seen->id, &known->id)) {
        known->replaced_id = known->id;
        known->id = seen->id;
    }
    sighting old = {.info = known->info, .epochs = known->epochs};
    known->info = seen->info;
    known->info.name = old.info.name;
    known->epochs = seen->epochs;
    old.info.name = NULL;
    *seen = old;
}

/* False if it is doubted. */
static bool believe(kt_map_topic *known, sighting *seen, int64_t now, kt_map_news *news)
{
    bool described = seen->info.status == KT_OK;
    bool stale = described && looks_stale(known, seen);
    if (stale && !known->doubted_since)
        known->doubted_since = now;
    if (stale && now - known->doubted_since < KT_MAP_DOUBT_MS)
        return false;
    known->doubted_since = 0;
    news->changed |= known->info.status != seen->info.status;
    if (described) {
        bool starts_over = stale || is_made_again(known, seen);
        news->changed |= starts_over || !same_leaders(&known->info, &seen->info);
        take_partitions(known, seen, starts_over);
    } else if (seen->info.status == KT_ENOTFOUND && !is_id(&known->id)) {
        take_partitions(known, seen, true); /* nothing else will tell its successor from it */
    } else {
        known->info.status = seen->info.status;
    }
    return true;
}

static kt_status learn_topics(kt_map *map, const kt_metadata_response *answer,
                              const kt_topology *brokers, uint64_t serial, int64_t now,
                              kt_map_news *news, kt_error *err)
{
    for (size_t i = 0; i < answer->topics.count; i++) {
        const kt_metadata_response_topic *topic = &answer->topics.items[i];
        kt_map_topic *known = topic->name ? kt_map_find(map, topic->name) : NULL;
        if (!known || known->answered >= serial)
            continue;
        sighting seen = {0};
        bool was_read = read_topic(topic, brokers, &seen);
        if (was_read && believe(known, &seen, now, news)) {
            known->answered = serial;
            known->answered_at = now;
        } else {
            news->doubtful = true;
        }
        kt_topic_info_clear(&seen.info);
        free(seen.epochs);
        if (!was_read)
            return kt_fail_nomem(err);
    }
    return KT_OK;
}

static void drop_answered_wishes(kt_map *map)
{
    for (kt_map_topic **link = &map->wanted; *link;) {
        if (kt_map_is_wanted(*link))
            link = &(*link)->next_wanted;
        else
            *link = (*link)->next_wanted;
    }
}

static bool leaves_out_a_topic(const kt_map *map, uint64_t serial)
{
    for (const kt_map_topic *topic = map->wanted; topic; topic = topic->next_wanted)
        if (topic->wished <= serial)
            return true;
    return false;
}

kt_status kt_map_learn(kt_map *map, const kt_metadata_response *answer, uint64_t serial,
                       int64_t now, kt_map_news *news, kt_error *err)
{
    *news = (kt_map_news){0};
    kt_topology brokers = {0};
    kt_status rc = check_sizes(answer, err);
    if (rc == KT_OK)
        rc = read_brokers(answer, &brokers, err);
    if (rc == KT_OK)
        rc = learn_topics(map, answer, &brokers, serial, now, news, err);
    if (rc == KT_OK && !news->doubtful && serial > map->answered) {
        news->changed |= !same_brokers(&map->cluster, &brokers);
        kt_topology old = map->cluster;
        map->cluster = brokers;
        map->answered = serial;
        brokers = old;
    }
    drop_answered_wishes(map);
    news->doubtful |= leaves_out_a_topic(map, serial);
    kt_topology_clear(&brokers);
    return rc;
}
