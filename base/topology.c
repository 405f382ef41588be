#include "base/topology.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    TOPIC_NAME_MAX = 249
};

static int compare_brokers(const void *left, const void *right)
{
    int32_t a = ((const kt_broker_info *)left)->id;
    int32_t b = ((const kt_broker_info *)right)->id;
    return (a > b) - (a < b);
}

static int compare_topics(const void *left, const void *right)
{
    return strcmp(((const kt_topic_info *)left)->name, ((const kt_topic_info *)right)->name);
}

static bool list_available(const kt_topology *topology, kt_topic_info *topic)
{
    free(topic->available);
    topic->available_count = 0;
    topic->available = calloc((size_t)topic->partition_count + 1, sizeof *topic->available);
    if (!topic->available)
        return false;
    for (int32_t i = 0; i < topic->partition_count; i++) {
        kt_partition_info *partition = &topic->partitions[i];
        if (partition->leader >= 0 && kt_topology_broker(topology, partition->leader))
            topic->available[topic->available_count++] = i;
        else
            partition->leader = -1;
    }
    return true;
}

kt_status kt_topology_seal(kt_topology *topology, kt_error *err)
{
    if (topology->broker_count)
        qsort(topology->brokers, topology->broker_count, sizeof(kt_broker_info), compare_brokers);
    if (topology->topic_count)
        qsort(topology->topics, topology->topic_count, sizeof(kt_topic_info), compare_topics);
    for (size_t i = 0; i < topology->topic_count; i++) {
        if (!list_available(topology, &topology->topics[i]))
            return kt_fail_nomem(err);
    }
    return KT_OK;
}

const kt_broker_info *kt_topology_broker(const kt_topology *topology, int32_t id)
{
    kt_broker_info key = {.id = id};
    if (!topology->broker_count)
        return NULL;
    return bsearch(&key, topology->brokers, topology->broker_count, sizeof key, compare_brokers);
}

static int compare_name_to_topic(const void *name, const void *topic)
{
    return strcmp(name, ((const kt_topic_info *)topic)->name);
}

const kt_topic_info *kt_topology_topic(const kt_topology *topology, const char *name)
{
    if (!topology->topic_count)
        return NULL;
    return bsearch(name, topology->topics, topology->topic_count, sizeof(kt_topic_info),
                   compare_name_to_topic);
}

static int32_t *copy_ids(const int32_t *ids, size_t count)
{
    int32_t *copy = calloc(count + 1, sizeof *copy);
    if (copy && count)
        memcpy(copy, ids, count * sizeof *copy);
    return copy;
}

bool kt_partition_info_copy(const kt_partition_info *from, kt_partition_info *to)
{
    *to = *from;
    to->replicas = copy_ids(from->replicas, from->replica_count);
    to->isr = copy_ids(from->isr, from->isr_count);
    return to->replicas && to->isr;
}

void kt_topic_info_clear(kt_topic_info *topic)
{
    for (int32_t i = 0; topic->partitions && i < topic->partition_count; i++) {
        free(topic->partitions[i].replicas);
        free(topic->partitions[i].isr);
    }
    free(topic->partitions);
    free(topic->available);
    free(topic->name);
    *topic = (kt_topic_info){0};
}

void kt_topology_clear(kt_topology *topology)
{
    for (size_t i = 0; i < topology->broker_count; i++)
        free(topology->brokers[i].host);
    for (size_t i = 0; i < topology->topic_count; i++)
        kt_topic_info_clear(&topology->topics[i]);
    free(topology->brokers);
    free(topology->topics);
    *topology = (kt_topology){0};
}

kt_status kt_topic_name_check(const char *name, kt_error *err)
{
    static const char legal[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (!name || !*name)
        return kt_fail(err, KT_EINVAL, "the topic name is empty");
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return kt_fail(err, KT_EINVAL, "a topic cannot be named '%s'", name);
    /* Only the legal prefix is quoted, so the message is safe for any terminal. */
    size_t len = strspn(name, legal);
    if (len > TOPIC_NAME_MAX)
        return kt_fail(err, KT_EINVAL, "topic name '%.40s...' is longer than %d characters", name,
                       TOPIC_NAME_MAX);
    if (!name[len])
        return KT_OK;
    unsigned char bad = (unsigned char)name[len];
    return kt_fail(err, KT_EINVAL,
                   "topic name '%.*s%c%s' has an illegal character (byte 0x%02x); use only ASCII "
                   "letters, digits, '.', '_' and '-'",
                   (int)len, name, bad >= ' ' && bad < 0x7f ? bad : '?', name[len + 1] ? "..." : "",
                   bad);
}
