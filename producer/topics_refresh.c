/* The metadata thread: fetches each topic through the engine when it is due. */
#include "producer/topics.h"

#include "base/error.h"
#include "base/thread.h"

#include <stdlib.h>

enum {
    FORGET_IDLE_MS = 300000, /* Java's metadata.max.idle.ms */
    /* A fetch cannot be interrupted and close waits for it, so only a slow cluster gets longer. */
    SHORTEST_FETCH_MS = 250,
    LONGEST_FETCH_MS = 8000,
};

static kt_status explain_topic(const char *name, kt_status status, kt_error *err)
{
    switch (status) {
    case KT_ENOTFOUND:
        return kt_fail(err, status,
                       "topic %s does not exist; create it with kt-topics --create --topic %s",
                       name, name);
    case KT_EDENIED:
        return kt_fail(err, status, "topic %s: not authorized; this user needs its Write ACL",
                       name);
    case KT_EINVAL:
        return kt_fail(err, status, "topic %s: the cluster refuses that name", name);
    case KT_OK:
    case KT_EREPLICAS:
        return kt_fail(err, KT_EREPLICAS, "topic %s has no partition with a leader yet", name);
    default:
        return kt_fail(err, status, "topic %s: the cluster cannot describe it (%s)", name,
                       kt_status_name(status));
    }
}

/* NULL, with `err` filled in, when there is no usable answer. */
static kt_snapshot *fetch(const kt_topics *topics, const kt_route *route, bool first_time,
                          int timeout_ms, kt_error *err)
{
    kt_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) {
        kt_fail_nomem(err);
        return NULL;
    }
    atomic_init(&snapshot->references, 1);
    kt_topology *topology = &snapshot->topology;
    if (topics->engine_type->describe(topics->engine, route, first_time, timeout_ms, topology,
                                      err) == KT_OK) {
        const kt_topic_info *info = kt_topology_topic(topology, route->name);
        if (info && info->status == KT_OK && info->partition_count > 0) {
            snapshot->cluster = (kt_cluster){.topology = topology, .topic = info};
            return snapshot;
        }
        explain_topic(route->name, info ? info->status : KT_ENOTFOUND, err);
    }
    kt_snapshot_release(snapshot);
    return NULL;
}

static void replace_snapshot(kt_topics *topics, kt_topic *topic, kt_snapshot *snapshot)
{
    kt_snapshot *old = atomic_exchange(&topic->snapshot, snapshot);
    if (!old)
        return;
    kt_seats_await_turnover(topics->seats);
    kt_snapshot_release(old);
}

/* Through an outage the old snapshot stays, so that records queue instead of blocking senders. */
static void store(kt_topics *topics, kt_topic *topic, kt_snapshot *snapshot,
                  const kt_error *problem)
{
    if (snapshot || problem->code == KT_ENOTFOUND || problem->code == KT_EDENIED)
        replace_snapshot(topics, topic, snapshot);
    free(topic->problem);
    topic->problem = snapshot ? NULL : malloc(sizeof *problem);
    if (topic->problem)
        *topic->problem = *problem;
    if ((topic->waiters || !topic->snapshot) && topic->fruitless < INT16_MAX)
        topic->fruitless++;
    topic->fetched_at = kt_now_ms();
    topic->fetches++;
}

/* Releases the lock while it fetches. Returns the fetch's status. */
static kt_status refresh(kt_topics *topics, kt_topic *topic, int timeout_ms)
{
    if (topic->used || topic->waiters)
        topic->used_at = kt_now_ms();
    topic->used = false;
    if (kt_now_ms() - topic->used_at > FORGET_IDLE_MS) {
        replace_snapshot(topics, topic, NULL);
        return KT_OK;
    }
    kt_error problem = {0};
    bool first_time = !topic->snapshot;
    pthread_mutex_unlock(&topics->lock);
    kt_snapshot *snapshot = fetch(topics, &topic->route, first_time, timeout_ms, &problem);
    pthread_mutex_lock(&topics->lock);
    store(topics, topic, snapshot, &problem);
    pthread_cond_broadcast(&topics->fetched);
    return snapshot ? KT_OK : problem.code;
}

static void *run_refresher(void *arg)
{
    kt_topics *topics = arg;
    int timeout_ms = SHORTEST_FETCH_MS;
    pthread_mutex_lock(&topics->lock);
    while (!topics->closed) {
        int64_t when = topics->count ? topics->by_due[0]->due : KT_NEVER;
        if (when > kt_now_ms()) {
            kt_cond_wait_until(&topics->wanted, &topics->lock, when);
            continue;
        }
        int64_t started = kt_now_ms();
        kt_topic *topic = topics->by_due[0];
        kt_status rc = refresh(topics, topic, timeout_ms);
        kt_topics_reschedule(topics, topic);
        if (rc == KT_ETIMEOUT && timeout_ms < LONGEST_FETCH_MS)
            timeout_ms *= 2;
        else if (rc == KT_EUNREACHABLE || kt_now_ms() - started < SHORTEST_FETCH_MS / 2)
            timeout_ms = SHORTEST_FETCH_MS;
    }
    pthread_mutex_unlock(&topics->lock);
    return NULL;
}

kt_status kt_topics_start(kt_topics *topics, const kt_engine_type *engine_type, kt_engine *engine,
                          kt_error *err)
{
    topics->engine_type = engine_type;
    topics->engine = engine;
    kt_status rc = kt_thread_start(&topics->refresher, "kt-metadata", run_refresher, topics, err);
    topics->refreshing = rc == KT_OK;
    return rc;
}

void kt_topics_join(kt_topics *topics)
{
    if (topics->refreshing)
        pthread_join(topics->refresher, NULL);
    topics->refreshing = false;
}
