/* Sorting queries by leader, and asking the leaders side by side so that none waits for another. */
#include "cluster/offsets.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "cluster/client_private.h"
#include "cluster/offsets_leader.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRIES = 5,
    FIRST_PAUSE_MS = 50 /* doubles with each try */
};

typedef struct {
    kt_leader_work work;
    pthread_t thread;
    bool started;
} worker;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_partition(const void *left, const void *right)
{
    const kt_offset_query *a = ((const kt_offset_lookup *)left)->query;
    const kt_offset_query *b = ((const kt_offset_lookup *)right)->query;
    int order = strcmp(a->topic, b->topic);
    return order ? order : COMPARE(a->partition, b->partition);
}

static int by_request(const void *left, const void *right)
{
    const kt_offset_lookup *a = left, *b = right;
    if (a->leader != b->leader)
        return COMPARE(a->leader, b->leader);
    return a->repeat != b->repeat ? COMPARE(a->repeat, b->repeat) : by_partition(a, b);
}

static void start_lookups(kt_offset_lookup *lookups, kt_offset_query *queries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        kt_offset_query *query = &queries[i];
        query->status = KT_OK;
        query->reason = NULL;
        query->offset = -1;
        lookups[i] = (kt_offset_lookup){
            .query = query,
            .time = query->time == KT_TIME_MAX_TIMESTAMP ? 0 : query->time,
            .high = INT64_MAX,
        };
    }
    qsort(lookups, count, sizeof *lookups, by_partition);
    for (size_t i = 1; i < count; i++) {
        if (by_partition(&lookups[i - 1], &lookups[i]) == 0)
            lookups[i].repeat = lookups[i - 1].repeat + 1;
    }
}

static void find_leader(kt_offset_lookup *lookup, const kt_topology *topology)
{
    int32_t partition = lookup->query->partition;
    const kt_topic_info *topic = kt_topology_topic(topology, lookup->query->topic);
    if (!topic || topic->status == KT_ENOTFOUND)
        kt_offset_lookup_fail(lookup, KT_ENOTFOUND, "the topic does not exist");
    else if (topic->status == KT_EDENIED)
        kt_offset_lookup_fail(lookup, KT_EDENIED, "access to the topic is denied");
    else if (topic->status != KT_OK && topic->partition_count == 0)
        kt_offset_lookup_fail(lookup, topic->status, "the cluster cannot describe the topic");
    else if (partition < 0 || partition >= topic->partition_count)
        kt_offset_lookup_fail(lookup, KT_ENOTFOUND, "the topic has no such partition");
    else if (topic->partitions[partition].leader < 0)
        kt_offset_lookup_fail(lookup, KT_EREPLICAS, "it has no leader");
    else
        lookup->leader = topic->partitions[partition].leader;
}

/* Returns how many are left. */
static size_t drop_done(kt_offset_lookup *lookups, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!lookups[i].done)
            lookups[kept++] = lookups[i];
    }
    return kept;
}

/* NULL if there are several. */
static const char *only_topic(const kt_offset_lookup *lookups, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (strcmp(lookups[i].query->topic, lookups[0].query->topic) != 0)
            return NULL;
    }
    return lookups[0].query->topic;
}

static void *run_worker(void *work)
{
    kt_leader_work_run(work);
    return NULL;
}

/* The last leader is asked on this thread, as is any for which no thread can be had. */
static void ask_leaders(const kt_leader_work *all, worker *workers)
{
    size_t used = 0;
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        int32_t leader = all->lookups[first].leader;
        while (end < all->count && all->lookups[end].leader == leader)
            end++;
        worker *each = &workers[used++];
        each->work = *all;
        each->work.lookups += first;
        each->work.count = end - first;
        each->started = end < all->count && kt_thread_start(&each->thread, "kt-offsets", run_worker,
                                                            &each->work, NULL) == KT_OK;
        if (!each->started)
            kt_leader_work_run(&each->work);
    }
    for (size_t i = 0; i < used; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
    }
}

/* Leaves in `all` the lookups that need another try. */
static kt_status try_once(kt_client *client, kt_leader_work *all, int timeout_ms, kt_error *err)
{
    kt_topology topology;
    kt_status rc = kt_client_metadata(client, only_topic(all->lookups, all->count), timeout_ms,
                                      &topology, err);
    if (rc != KT_OK)
        return rc;
    for (size_t i = 0; i < all->count; i++)
        find_leader(&all->lookups[i], &topology);
    worker *workers = calloc(topology.broker_count + 1, sizeof *workers);
    kt_topology_clear(&topology);
    if (!workers)
        return kt_fail_nomem(err);

    all->count = drop_done(all->lookups, all->count);
    qsort(all->lookups, all->count, sizeof *all->lookups, by_request);
    ask_leaders(all, workers);
    all->count = drop_done(all->lookups, all->count);
    free(workers);
    kt_client_drain(client);
    return KT_OK;
}

static kt_status look_up(kt_client *client, kt_leader_work *all, int timeout_ms, kt_error *err)
{
    kt_status rc = try_once(client, all, timeout_ms, err);
    if (rc != KT_OK)
        return rc;
    /* From here on some answers are in, and a failure costs only the rest. */
    for (int tries = 1; rc == KT_OK && all->count > 0; tries++) {
        poll(NULL, 0, kt_time_left(all->deadline, FIRST_PAUSE_MS << (tries - 1)));
        all->last_try = tries + 1 == TRIES;
        rc = try_once(client, all, kt_time_left(all->deadline, INT_MAX), NULL);
    }
    for (size_t i = 0; i < all->count; i++)
        kt_offset_lookup_fail(&all->lookups[i], rc, "its leader does not answer");
    return KT_OK;
}

kt_status kt_offsets_list(kt_client *client, kt_offset_query *queries, size_t count, int timeout_ms,
                          kt_error *err)
{
    if (count == 0)
        return KT_OK;
    kt_leader_work all = {.handle = client->handle,
                          .lookups = calloc(count, sizeof *all.lookups),
                          .count = count,
                          .deadline = kt_deadline(timeout_ms)};
    if (all.lookups)
        start_lookups(all.lookups, queries, count);
    kt_status rc = all.lookups ? look_up(client, &all, timeout_ms, err) : kt_fail_nomem(err);
    free(all.lookups);
    for (size_t i = 0; rc != KT_OK && i < count; i++)
        kt_offset_lookup_fail(&(kt_offset_lookup){.query = &queries[i]}, rc,
                              "the cluster cannot be asked");
    return rc;
}
