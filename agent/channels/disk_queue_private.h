/*
 * What disk_queue.c (life, puts, syncs) and disk_queue_take.c share.
 *
 * An event is known by its offset in the log. One below `visible` is in `done`, in an open take, in
 * `returned`, or else at or after `cursor`. Those from `visible` on await their sync.
 *
 * Whoever holds `lock` is storage's owner thread. It is let go for syncs, reads, encoding and
 * decoding. `taking` comes before it.
 */
#pragma once

#include "agent/channels/disk_queue.h"
#include "agent/channels/receipts.h"
#include "storage/log.h"

#include <pthread.h>

/* What was last read from the log. */
typedef struct {
    int64_t from;    /* the log has nothing from here to the events */
    kt_range events; /* the offsets of the chunk's */
    kt_chunk *chunk;
} kt_queue_window;

struct kt_disk_queue {
    kt_disk_queue_opts opts;

    pthread_mutex_t taking;
    kt_queue_window window;

    pthread_mutex_t lock;
    kt_storage *storage;
    kt_seglog *log;
    kt_receipts receipts;
    int64_t visible;
    int64_t cursor;
    kt_ranges done; /* delivered, lost to damage, or of a put that failed */
    kt_ranges returned;
    size_t claims; /* ranges in open takes */
    int64_t due;

    pthread_cond_t sync_ended;
    struct kt_pending_put *pending;
    bool syncing;
    bool sync_failed;
    bool receipts_reset;   /* until then it may name offsets that a put would use again */
    bool receipts_failing; /* and that is reported */
};

/* These need `lock`. */

/* Makes room in both sets for every claim and two more ranges, so that no ending can fail. */
bool kt_disk_queue_reserve(kt_disk_queue *queue);

/* Stores `done`, which has grown. */
void kt_disk_queue_note_done(kt_disk_queue *queue);
