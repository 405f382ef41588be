/* What catalog.c, catalog_index.c and changes.c share. */
#pragma once

#include "broker/topics/changes.h"
#include "storage/fs.h"

#include <limits.h>

typedef struct {
    kt_topic *current; /* NULL for a creation */
    kt_topic *draft;   /* what it will be; NULL for a deletion */
    kt_verdict verdict;
} kt_edit;

typedef struct kt_turn {
    kt_catalog *catalog;
    kt_request *request;
    kt_change_fn *plan;
    kt_change_fn *answer;
    TAILQ_ENTRY(kt_turn) link;
} kt_turn;

struct kt_catalog {
    kt_job job; /* writes `next_text` */
    kt_broker *broker;
    kt_fs *fs;
    const char *folder;

    kt_topic **by_name, **by_id;
    size_t count, name_capacity, id_capacity;
    kt_topic **arrivals; /* on their way into both */
    size_t arrival_count, arrival_capacity;
    int64_t partition_total; /* with those that are staged */

    TAILQ_HEAD(, kt_turn) waiting;
    bool writing;
    kt_turn *turn; /* whose edits are being written; NULL once its request is cancelled */
    kt_edit *edits;
    size_t edit_count, edit_capacity;

    /* The job's while `writing`. */
    kt_buffer text, next_text;
    bool folders_moved; /* since the data folder was last synced */
    kt_status status;
    kt_error error;
};

/* Without partitions. NULL when out of memory. */
kt_topic *kt_topic_new(kt_span name, const uint8_t id[KT_TOPIC_ID_BYTES], kt_span overrides);
void kt_topic_free(kt_topic *topic);

/* Opens partitions until it has `count`. After a failure it holds those that were opened. */
kt_status kt_topic_grow(kt_catalog *catalog, kt_topic *topic, int32_t count, kt_error *err);

void kt_catalog_partition_path(const kt_catalog *catalog, kt_span topic, int32_t index,
                               char path[PATH_MAX]);

/* Room for that many arrivals, in their array and in both indexes. */
bool kt_catalog_reserve(kt_catalog *catalog, size_t arrivals);

/* Moves the arrivals into both indexes. */
void kt_catalog_admit(kt_catalog *catalog);

/* Takes the topics that are marked `changing` out of both indexes. */
void kt_catalog_drop_changing(kt_catalog *catalog);
