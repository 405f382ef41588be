/*
 * The offset table, kept in a log of its changes. Making the log durable is the owner's job.
 *
 * So that the log stays short, the table is now and then restated at its end, a few groups at a
 * time, between other changes. Every entry sets a value outright, so replay gives the same table
 * with or without what precedes a complete restatement. Once that is durable, the past is dropped.
 */
#pragma once

#include "broker/groups/offset_table.h"
#include "protocol/batch_builder.h"
#include "storage/log.h"

typedef struct {
    size_t max_bytes;   /* of the table */
    size_t slack_bytes; /* the log is rewritten when it exceeds twice the table plus this */
    size_t step_bytes;  /* restated by one call */
} kt_offset_store_limits;

typedef enum {
    KT_REWRITE_IDLE,
    KT_REWRITE_COPYING, /* call kt_offset_store_copy */
    KT_REWRITE_COPIED,  /* sync up to `restated_to`, then call kt_offset_store_drop_past */
} kt_rewrite_phase;

typedef struct {
    kt_offset_table table;
    kt_seglog *log;
    kt_rewrite_phase phase;
    int64_t restated_to; /* the log's end when the latest restatement was complete */

    kt_offset_store_limits limits; /* private from here on */
    size_t log_bytes;              /* from the start offset on */
    size_t past_bytes;             /* of those, before the restatement */
    int64_t restated_from;         /* -1 before the first step */
    char *next_group;
} kt_offset_store;

/* Replays the log in `dir`. Close the store afterwards, also on failure. */
kt_status kt_offset_store_open(kt_offset_store *store, kt_storage *storage, const char *dir,
                               const kt_offset_store_limits *limits, kt_error *err);
void kt_offset_store_close(kt_offset_store *store);

/* Appends the change, applies it, and in any case frees it. KT_EFULL beyond `max_bytes`. */
kt_status kt_offset_store_write(kt_offset_store *store, kt_change *change, kt_error *err);

/* One step of a rewrite. After a failure it can be called again. */
kt_status kt_offset_store_copy(kt_offset_store *store, kt_error *err);

/* Moves the log's start offset; its next sync and the next sweep free the space. */
kt_status kt_offset_store_drop_past(kt_offset_store *store, kt_error *err);
