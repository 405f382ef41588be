/* A keyed log in memory, beside a list of all that was ever appended to it. */
#pragma once

#include "memory_fs.h"
#include "storage/compact.h"

#define MODEL_DIR "/data/t-0"
#define MODEL_KEYS 40
#define MODEL_RECORDS 8192

typedef struct {
    int key;
    bool tombstone;
    int64_t timestamp;
} model_record;

typedef struct {
    uint64_t seed;
    kt_memory_fs *memory;
    kt_storage *storage;
    kt_seglog *log;
    kt_compaction_state state;
    kt_compaction_rules rules; /* its now_ms is the clock */
    model_record records[MODEL_RECORDS];
} model;

/* What a reader of the whole log finds. */
typedef struct {
    int records;
    int tombstones;
    int keys;
    int empty_batches;
    int64_t end_offset; /* after the last batch */
} model_view;

model *model_new(uint64_t seed);
void model_free(model *m);
void model_open(model *m);
void model_close(model *m);

/* Appends a batch of these keys; a negative one is a tombstone for its opposite. */
void model_append(model *m, const int *keys, int count);
void model_append_random(model *m, int batches);

/* Closes and syncs the active segment. */
void model_settle(model *m);

/* Runs passes until none is due. */
void model_compact(model *m);

/*
 * Fails the test unless every record is the one appended at its offset, and every key has its
 * newest record, or has no record at all after a tombstone that is old enough.
 */
model_view model_check(model *m);
