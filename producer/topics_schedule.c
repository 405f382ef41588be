/* When each topic's metadata is due, and the heap that keeps the earliest on top. */
#include "producer/topics.h"

#include "base/clock.h"

enum {
    WATCH_INTERVAL_MS = 1000, /* while a leader is missing or metadata is suspect */
    SUSPECT_FOR_MS = 45000,   /* longer than a broker's session timeout */
    FIRST_RETRY_MS = 10,      /* an auto-created topic is ready within a few of these */
};

static int64_t retry_delay(const kt_topic *topic)
{
    if (!topic->fruitless)
        return 0;
    return topic->fruitless > 7 ? WATCH_INTERVAL_MS : FIRST_RETRY_MS << (topic->fruitless - 1);
}

static int64_t due_at(const kt_topics *topics, const kt_topic *topic)
{
    if (topic->waiters || (!topic->snapshot && topic->used))
        return topic->fetched_at + retry_delay(topic);
    const kt_snapshot *snapshot = topic->snapshot;
    if (!snapshot)
        return KT_NEVER;
    const kt_topic_info *info = snapshot->cluster.topic;
    bool unsettled = topic->problem || topic->fetched_at < topics->suspect_until ||
                     info->available_count < (size_t)info->partition_count;
    int64_t age = topics->settings->producer.metadata_max_age_ms;
    if (age > INT32_MAX)
        age = INT32_MAX;
    if (unsettled && topic->used && age > WATCH_INTERVAL_MS)
        age = WATCH_INTERVAL_MS;
    return topic->fetched_at + (age > FIRST_RETRY_MS ? age : FIRST_RETRY_MS);
}

/* New topics are all due at once, and are fetched in the order of their first sends. */
static bool is_before(const kt_topic *a, const kt_topic *b)
{
    return a->due != b->due ? a->due < b->due : a->route.index < b->route.index;
}

static void swap_ranks(kt_topics *topics, kt_topic *a, kt_topic *b)
{
    size_t rank = a->rank;
    a->rank = b->rank;
    b->rank = rank;
    topics->by_due[a->rank] = a;
    topics->by_due[b->rank] = b;
}

static void rise(kt_topics *topics, kt_topic *topic)
{
    while (topic->rank > 0) {
        kt_topic *parent = topics->by_due[(topic->rank - 1) / 2];
        if (!is_before(topic, parent))
            return;
        swap_ranks(topics, topic, parent);
    }
}

static void sink(kt_topics *topics, kt_topic *topic)
{
    for (size_t left; (left = 2 * topic->rank + 1) < topics->count;) {
        kt_topic *child = topics->by_due[left];
        if (left + 1 < topics->count && is_before(topics->by_due[left + 1], child))
            child = topics->by_due[left + 1];
        if (!is_before(child, topic))
            return;
        swap_ranks(topics, topic, child);
    }
}

void kt_topics_reschedule(kt_topics *topics, kt_topic *topic)
{
    topic->due = due_at(topics, topic);
    rise(topics, topic);
    sink(topics, topic);
    if (topic->rank == 0)
        pthread_cond_signal(&topics->wanted);
}

void kt_topics_suspect(kt_topics *topics)
{
    pthread_mutex_lock(&topics->lock);
    bool all_watched = kt_now_ms() < topics->suspect_until;
    topics->suspect_until = kt_deadline(SUSPECT_FOR_MS);
    /* From the leaves up, as a heap is built. */
    for (size_t rank = all_watched ? 0 : topics->count; rank-- > 0;) {
        kt_topic *topic = topics->by_due[rank];
        topic->due = due_at(topics, topic);
        sink(topics, topic);
    }
    pthread_cond_signal(&topics->wanted);
    pthread_mutex_unlock(&topics->lock);
}
