/*
 * A log on a memory_fs, beside what it has promised. Every step may fail, as faults are injected;
 * history_check then holds the log to its promises.
 */
#pragma once

#include "memory_fs.h"
#include "storage/compact.h"

#define HISTORY_DIR "/data/t-0"
#define HISTORY_RECORDS 4096
#define HISTORY_KEYS 16
#define HISTORY_MAX_OPEN 3

typedef struct {
    kt_memory_fs *memory;
    kt_storage *storage;
    kt_seglog *log; /* NULL after a failed open; steps then try again first */
    kt_seglog_config config;
    kt_compaction_state compaction;
    kt_buffer reports; /* the warnings and errors, a line each */
    char label[160];   /* starts every failure message */

    int ids[HISTORY_RECORDS];      /* of the record at each offset; no two appends share one */
    bool exposed[HISTORY_RECORDS]; /* may have been lost, before it was acknowledged */
    int last_id;
    int64_t acked;       /* every record below was called durable */
    int64_t acked_start; /* and so was this start offset */
    int64_t asked_start; /* nothing from here on may be removed */
    bool compacted;
    bool evicting; /* the fault loses the pages of a failed sync */
    int failures;  /* of steps */
} history;

history *history_new(void);
void history_free(history *h);

/* Steps */

typedef void history_step(history *h);

void history_open(history *h);
void history_append(history *h);
void history_roll(history *h);
void history_sync(history *h);
void history_sync_while_appending(history *h);
void history_checkpoint(history *h);
void history_delete_some(history *h);
void history_delete_all(history *h);
void history_retain(history *h);
void history_compact(history *h);
void history_sweep(history *h);
void history_read(history *h);
void history_restart(history *h); /* as after a kill: nothing is synced, and nothing is lost */

void history_close(history *h);

/* Closes the log and cuts the power. */
void history_power_off(history *h, uint64_t seed);

/* Closes the log, ends the fault, cuts the power and opens the log again. */
void history_cut_power(history *h, uint64_t seed);

/* Checks, which need a working disk */

/*
 * Marks in `served` what readers get from the start offset on. Fails the test if that is ever not
 * the record that was appended at its offset, or is out of order.
 */
void history_fetch(history *h, bool served[HISTORY_RECORDS]);

/* The same, and nothing acknowledged is missing, unless compaction left a newer one of its key. */
void history_check(history *h);

/* The log takes new records, and they survive a power cut along with the rest. */
void history_check_usable(history *h);

bool history_reported(history *h, const char *word);

#define HISTORY_REQUIRE(h, condition)                                                              \
    ((condition) ? (void)0 : history_fail(h, #condition, __FILE__, __LINE__))

void history_fail(history *h, const char *what, const char *file, int line);
