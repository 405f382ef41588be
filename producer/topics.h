/*
 * The producer's own view of its topics, from which partitions are chosen.
 *
 * Senders never fetch metadata: one thread does (topics_refresh.c), and they wait for it only when
 * a topic, or an explicit partition, is not known yet. A seated sender reads the table without its
 * lock: topics are never removed, and a replaced snapshot is kept until the seats have turned over.
 */
#pragma once

#include "partitioner/chooser.h"
#include "producer/engine.h"
#include "producer/patience.h"
#include "producer/seats.h"

#include <pthread.h>
#include <stdatomic.h>

/* One answer about one topic. Immutable, and counted so that a custom partitioner needs no lock. */
typedef struct {
    atomic_int references;
    kt_topology topology;
    kt_cluster cluster;
} kt_snapshot;

typedef struct kt_topic {
    kt_topic_cursor cursor;
    kt_route route;
    struct kt_topic *next; /* in its bucket */
    uint32_t hash;

    /* The rest changes only under the lock. */
    _Atomic(kt_snapshot *) snapshot; /* NULL while unknown */
    kt_error *problem;               /* why the last fetch gave none; NULL if it did */
    uint64_t fetches;                /* finished so far */
    int64_t fetched_at;
    int64_t used_at; /* as of the last fetch */
    int64_t due;     /* of the next fetch, or KT_NEVER */
    size_t rank;     /* its place in `by_due` */
    int waiters;
    int fruitless;    /* fetches in a row that left a sender waiting */
    atomic_bool used; /* since the last fetch */
    char name[];
} kt_topic;

enum {
    KT_TOPIC_BUCKETS = 512
};

typedef struct {
    const kt_settings *settings;
    kt_seats *seats;
    const kt_engine_type *engine_type;
    kt_engine *engine;
    pthread_t refresher;
    bool refreshing;

    pthread_mutex_t lock;   /* guards changes to what follows */
    pthread_cond_t wanted;  /* for the refresher */
    pthread_cond_t fetched; /* for senders */
    kt_topic **by_due;      /* a heap; entries stay until destroy, as engines hold their routes */
    size_t count;
    size_t capacity;
    _Atomic(kt_topic *) buckets[KT_TOPIC_BUCKETS];
    int64_t suspect_until;
    bool closed;
} kt_topics;

void kt_topics_init(kt_topics *topics, const kt_settings *settings, kt_seats *seats);
void kt_topics_destroy(kt_topics *topics);

/*
 * Chooses partitions for parcels of one topic. On success `*placed` counts those done, at least
 * the first: it stops before one whose explicit partition needs a wait of its own.
 */
kt_status kt_topics_place(kt_topics *topics, const kt_chooser *chooser, kt_parcel *parcels,
                          size_t count, kt_patience *patience, const kt_route **route,
                          size_t *placed, kt_error *err);

/* Any thread, without the lock. NULL if nothing has been sent to it. */
kt_topic *kt_topics_find(const kt_topics *topics, const char *name);

/* Seated; `*info` lasts until the seat is left. NULL if the send must go through kt_topics_place.
 */
static inline kt_topic *kt_topics_peek(const kt_topics *topics, kt_seat *seat, const char *name,
                                       const kt_topic_info **info)
{
    if (!seat->topic || strcmp(seat->topic->name, name) != 0)
        seat->topic = kt_topics_find(topics, name);
    kt_topic *topic = seat->topic;
    /* The first send after each fetch must tell the refresher. */
    if (!topic || !atomic_load_explicit(&topic->used, memory_order_relaxed))
        return NULL;
    const kt_snapshot *snapshot = atomic_load_explicit(&topic->snapshot, memory_order_acquire);
    if (!snapshot)
        return NULL;
    *info = snapshot->cluster.topic;
    return topic;
}

/* Applies a built-in partitioner, up to the first parcel that names an unknown partition. */
static inline size_t kt_topic_place(kt_topic *topic, const kt_topic_info *info,
                                    const kt_chooser *chooser, kt_parcel *parcels, size_t count)
{
    kt_record *first = &parcels->record;
    if (count > 1)
        return kt_choose_builtin_run(chooser, &topic->cursor,
                                     (kt_record_run){first, sizeof *parcels, count}, info);
    if (first->flags & KT_RECORD_PARTITION)
        return first->partition < info->partition_count;
    first->partition = kt_choose_builtin(chooser, &topic->cursor, first, info);
    return 1;
}

/* Waits as a send would, and gives the partition count. */
kt_status kt_topics_await(kt_topics *topics, const char *name, kt_patience *patience,
                          int32_t *partition_count, kt_error *err);

/* Turns away the senders who wait, and lets the refresher end. */
void kt_topics_close(kt_topics *topics);

void kt_snapshot_release(kt_snapshot *snapshot);

/* In topics_refresh.c. The engine is borrowed until kt_topics_join, which follows a close. */
kt_status kt_topics_start(kt_topics *topics, const kt_engine_type *engine_type, kt_engine *engine,
                          kt_error *err);
void kt_topics_join(kt_topics *topics);

/* In topics_schedule.c. Under the lock, after any change to a topic. */
void kt_topics_reschedule(kt_topics *topics, kt_topic *topic);

/* Watches the topics in use closely for a while, since elections take seconds. */
void kt_topics_suspect(kt_topics *topics);
