/*
 * The producer's own view of its topics, from which partitions are chosen.
 *
 * Senders never fetch metadata: one thread does (topics_refresh.c), and they wait for it only when
 * a topic, or an explicit partition, is not known yet.
 */
#pragma once

#include "partitioner/chooser.h"
#include "producer/engine.h"
#include "producer/patience.h"

#include <pthread.h>
#include <stdatomic.h>

/* One answer about one topic. Immutable, and counted so that a custom partitioner needs no lock. */
typedef struct {
    atomic_int references;
    kt_topology topology;
    kt_cluster cluster;
} kt_snapshot;

typedef struct {
    kt_route route;
    kt_topic_cursor cursor;
    kt_snapshot *snapshot; /* NULL while unknown */
    kt_error *problem;     /* why the last fetch gave none; NULL if it did */
    uint64_t fetches;      /* finished so far */
    int64_t fetched_at;
    int64_t used_at; /* as of the last fetch */
    int waiters;
    int fruitless; /* fetches in a row that left a sender waiting */
    bool used;     /* since the last fetch */
    char name[];
} kt_topic;

typedef struct {
    const kt_settings *settings;
    const kt_engine_type *engine_type;
    kt_engine *engine;
    pthread_t refresher;
    bool refreshing;

    pthread_mutex_t lock;   /* guards what follows, and every kt_topic but its route */
    pthread_cond_t wanted;  /* for the refresher */
    pthread_cond_t fetched; /* for senders */
    kt_topic **sorted;      /* by name; entries stay until destroy, as engines hold their routes */
    size_t count;
    size_t capacity;
    kt_topic *latest; /* most sends repeat the topic of the one before */
    int64_t suspect_until;
    bool closed;
} kt_topics;

void kt_topics_init(kt_topics *topics, const kt_settings *settings);
void kt_topics_destroy(kt_topics *topics);

/*
 * Chooses partitions for parcels of one topic. On success `*placed` counts those done, at least
 * the first: it stops before one whose explicit partition needs a wait of its own.
 */
kt_status kt_topics_place(kt_topics *topics, const kt_chooser *chooser, kt_parcel *parcels,
                          size_t count, kt_patience *patience, const kt_route **route,
                          size_t *placed, kt_error *err);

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

/* Watches the topics in use closely for a while, since elections take seconds. */
void kt_topics_suspect(kt_topics *topics);
