/* The senders' side of the topic table: finding a topic, waiting for it, choosing partitions. */
#include "producer/topics.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void kt_topics_init(kt_topics *topics, const kt_settings *settings, kt_seats *seats)
{
    *topics = (kt_topics){.settings = settings, .seats = seats};
    pthread_mutex_init(&topics->lock, NULL);
    kt_cond_init(&topics->wanted);
    kt_cond_init(&topics->fetched);
}

void kt_snapshot_release(kt_snapshot *snapshot)
{
    if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) > 1)
        return;
    kt_topology_clear(&snapshot->topology);
    free(snapshot);
}

void kt_topics_destroy(kt_topics *topics)
{
    for (size_t i = 0; i < topics->count; i++) {
        kt_snapshot_release(topics->by_due[i]->snapshot);
        free(topics->by_due[i]->problem);
        free(topics->by_due[i]);
    }
    free(topics->by_due);
    pthread_cond_destroy(&topics->fetched);
    pthread_cond_destroy(&topics->wanted);
    pthread_mutex_destroy(&topics->lock);
}

void kt_topics_close(kt_topics *topics)
{
    pthread_mutex_lock(&topics->lock);
    topics->closed = true;
    pthread_cond_broadcast(&topics->fetched);
    pthread_cond_signal(&topics->wanted);
    pthread_mutex_unlock(&topics->lock);
}

static uint32_t hash_of(const char *name)
{
    return (uint32_t)kt_murmur2(name, strlen(name));
}

kt_topic *kt_topics_find(const kt_topics *topics, const char *name)
{
    uint32_t hash = hash_of(name);
    kt_topic *topic =
        atomic_load_explicit(&topics->buckets[hash % KT_TOPIC_BUCKETS], memory_order_acquire);
    while (topic && (topic->hash != hash || strcmp(topic->name, name) != 0))
        topic = topic->next;
    return topic;
}

/* NULL without memory. */
static kt_topic *insert(kt_topics *topics, const char *name)
{
    size_t name_size = strlen(name) + 1;
    void *memory;
    if (!kt_array_reserve(&topics->by_due, &topics->capacity, topics->count + 1,
                          sizeof(kt_topic *)) ||
        posix_memalign(&memory, alignof(kt_topic), sizeof(kt_topic) + name_size) != 0)
        return NULL;
    kt_topic *topic = memset(memory, 0, sizeof *topic);
    memcpy(topic->name, name, name_size);
    topic->route = (kt_route){.name = topic->name, .index = topics->count};
    topic->hash = hash_of(name);
    topic->next = topics->buckets[topic->hash % KT_TOPIC_BUCKETS];
    topics->buckets[topic->hash % KT_TOPIC_BUCKETS] = topic;
    topic->due = KT_NEVER;
    topic->rank = topics->count++;
    topics->by_due[topic->rank] = topic;
    return topic;
}

static kt_status look_up(kt_topics *topics, const char *name, kt_topic **out, kt_error *err)
{
    if ((*out = kt_topics_find(topics, name)))
        return KT_OK;
    kt_status rc = kt_topic_name_check(name, err);
    if (rc != KT_OK)
        return rc;
    *out = insert(topics, name);
    return *out ? KT_OK : kt_fail_nomem(err);
}

/* The topic has a snapshot. */
static const kt_topic_info *info_of(const kt_topic *topic)
{
    return atomic_load(&topic->snapshot)->cluster.topic;
}

static bool knows(const kt_topic *topic, int32_t partition)
{
    return topic->snapshot && partition < info_of(topic)->partition_count;
}

/* Waiting longer will not mend these. */
static bool refused(const kt_topic *topic)
{
    return topic->problem &&
           (topic->problem->code == KT_EAUTH || topic->problem->code == KT_EDENIED ||
            topic->problem->code == KT_EINVAL);
}

static kt_status explain_wait(const kt_topic *topic, int32_t partition, int64_t timeout_ms,
                              kt_error *err)
{
    if (refused(topic))
        return kt_fail(err, topic->problem->code, "%s", topic->problem->message);
    if (topic->snapshot)
        return kt_fail(err, KT_ENOTFOUND,
                       "topic %s has no partition %" PRId32 ": its last is %" PRId32
                       " (waited %" PRId64 " ms)",
                       topic->name, partition, info_of(topic)->partition_count - 1, timeout_ms);
    if (topic->problem)
        return kt_fail(err, topic->problem->code, "%s (waited %" PRId64 " ms)",
                       topic->problem->message, timeout_ms);
    return kt_fail(err, KT_ETIMEOUT, "no metadata for topic %s within %" PRId64 " ms", topic->name,
                   timeout_ms);
}

static kt_status wait_until_known(kt_topics *topics, kt_topic *topic, int32_t partition,
                                  kt_patience *patience, kt_error *err)
{
    uint64_t fetches_before = topic->fetches;
    topic->waiters++;
    kt_topics_reschedule(topics, topic);
    while (!knows(topic, partition) && !topics->closed &&
           !(topic->fetches > fetches_before && refused(topic)) &&
           kt_cond_wait_until(&topics->fetched, &topics->lock, kt_patience_deadline(patience)))
        continue;
    topic->waiters--;
    if (knows(topic, partition))
        topic->fruitless = 0;
    kt_topics_reschedule(topics, topic);
    if (topics->closed)
        return kt_fail(err, KT_ECLOSED, "the producer was closed while waiting for topic %s",
                       topic->name);
    if (!knows(topic, partition))
        return explain_wait(topic, partition, patience->timeout_ms, err);
    return KT_OK;
}

/* With the lock held. On success the topic's snapshot has that partition. */
static kt_status acquire(kt_topics *topics, const char *name, int32_t partition,
                         kt_patience *patience, kt_topic **out, kt_error *err)
{
    kt_status rc = look_up(topics, name, out, err);
    if (rc != KT_OK)
        return rc;
    kt_topic *topic = *out;
    if (!topic->used) {
        topic->used = true;
        kt_topics_reschedule(topics, topic);
    }
    return knows(topic, partition) ? KT_OK
                                   : wait_until_known(topics, topic, partition, patience, err);
}

kt_status kt_topics_place(kt_topics *topics, const kt_chooser *chooser, kt_parcel *parcels,
                          size_t count, kt_patience *patience, const kt_route **route,
                          size_t *placed, kt_error *err)
{
    kt_record *first = &parcels->record;
    kt_topic *topic = NULL;
    kt_snapshot *for_custom = NULL;
    *placed = 1;

    pthread_mutex_lock(&topics->lock);
    kt_status rc = acquire(topics, first->topic, first->partition, patience, &topic, err);
    if (rc == KT_OK) {
        *route = &topic->route;
        if (kt_chooser_is_builtin(chooser)) {
            *placed = kt_topic_place(topic, info_of(topic), chooser, parcels, count);
        } else if (!(first->flags & KT_RECORD_PARTITION)) {
            for_custom = topic->snapshot;
            atomic_fetch_add(&for_custom->references, 1);
        }
    }
    pthread_mutex_unlock(&topics->lock);

    if (for_custom) {
        int32_t partition = -1;
        rc = kt_choose_custom(chooser, first, &for_custom->cluster, &partition, err);
        first->partition = partition;
        kt_snapshot_release(for_custom);
    }
    return rc;
}

kt_status kt_topics_await(kt_topics *topics, const char *name, kt_patience *patience,
                          int32_t *partition_count, kt_error *err)
{
    kt_topic *topic = NULL;
    pthread_mutex_lock(&topics->lock);
    kt_status rc = acquire(topics, name, 0, patience, &topic, err);
    if (rc == KT_OK && partition_count)
        *partition_count = info_of(topic)->partition_count;
    pthread_mutex_unlock(&topics->lock);
    return rc;
}
