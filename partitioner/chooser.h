/* Which partition gets a record that names none: a built-in rule, or the user's partitioner. */
#pragma once

#include "base/thread.h"
#include "base/topology.h"
#include "partitioner/remainder.h"

#include <kt/partitioner.h>

#include <stdatomic.h>
#include <stdbool.h>

struct kt_cluster {
    const kt_topology *topology;
    const kt_topic_info *topic;
};

/* Where a built-in rule stands in one topic. Starts zeroed; any number of threads may share it. */
typedef struct {
    _Atomic uint32_t start; /* added to each turn */
    kt_divisor_cache for_keys;
    kt_divisor_cache for_turns;

    /* Apart, since records change these. */
    alignas(KT_CACHE_LINE) _Atomic uint32_t turn;
    _Atomic uint64_t stint; /* the sticky rule's turn, above the bytes given out in that turn */
} kt_topic_cursor;

/* Records that lie `stride` bytes apart. */
typedef struct {
    kt_record *first;
    size_t stride;
    size_t count;
} kt_record_run;

/* Immutable once open, so any number of threads may share it. */
typedef struct kt_chooser kt_chooser;

/*
 * `class_name` is the value of partitioner.class; NULL or empty selects classic. `ignore_keys`
 * affects built-in rules only. `config` must outlive the chooser.
 */
kt_status kt_chooser_open(const kt_config *config, const char *class_name, bool ignore_keys,
                          int64_t batch_size, kt_chooser **out, kt_error *err);

/* Says whether the built-in functions below apply, or the custom one. */
bool kt_chooser_is_builtin(const kt_chooser *chooser);

/* The topic has at least one partition. Never blocks. */
int32_t kt_choose_builtin(const kt_chooser *chooser, kt_topic_cursor *cursor,
                          const kt_record *record, const kt_topic_info *topic);

/*
 * The same for each record that names no partition, with one step of the cursor. Returns how many
 * it did: it stops before one that names a partition which the topic lacks.
 */
size_t kt_choose_builtin_run(const kt_chooser *chooser, kt_topic_cursor *cursor, kt_record_run run,
                             const kt_topic_info *topic);

/* Runs the user's code, so hold no lock. Every failure is KT_EPLUGIN, and leaves -1. */
kt_status kt_choose_custom(const kt_chooser *chooser, const kt_record *record,
                           const kt_cluster *cluster, int32_t *partition, kt_error *err);

/* Accepts NULL. */
void kt_chooser_close(kt_chooser *chooser);
