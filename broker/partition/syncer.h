/*
 * Group commit. Whoever needs a log to be durable up to an offset waits here. Each log has at most
 * one sync running, on a worker; it serves everyone who was waiting when it began, and the next
 * begins when it ends. Different logs sync in parallel. Everything here runs on the event loop.
 */
#pragma once

#include "broker/broker.h"
#include "storage/log.h"

typedef struct kt_syncer kt_syncer;
typedef struct kt_sync_queue kt_sync_queue; /* the waiters of one log */
typedef struct kt_sync_waiter kt_sync_waiter;

/* KT_OK, KT_ENOTFOUND if the queue was closed, or why the sync failed (which has been logged). */
typedef void kt_sync_done_fn(kt_sync_waiter *waiter, kt_status status);

/* The caller owns it, zeroes it, and keeps it in place while it waits. */
struct kt_sync_waiter {
    kt_sync_done_fn *done;
    void *context;

    kt_sync_queue *queue; /* private from here on; NULL unless waiting */
    int64_t start_offset;
    int64_t end_offset;
    TAILQ_ENTRY(kt_sync_waiter) link;
};

kt_status kt_syncer_open(kt_broker *broker, kt_storage *storage, kt_syncer **out, kt_error *err);

/* Has a worker unlink the segments that logs have dropped. Every sync ends with this. */
void kt_syncer_sweep(kt_syncer *syncer);

/* Without the loop: blocks until nobody waits, and no job is left in the broker's sync pool. */
void kt_syncer_drain(kt_syncer *syncer);

/* After every queue is closed. Accepts NULL. */
void kt_syncer_close(kt_syncer *syncer);

/* `name` is for messages; it and `log` are borrowed. NULL when out of memory. */
kt_sync_queue *kt_sync_queue_open(kt_syncer *syncer, kt_seglog *log, const char *name);

/* Fails the waiters, waits for a sync that is on the disk, and frees the queue. Accepts NULL. */
void kt_sync_queue_close(kt_sync_queue *queue);

/*
 * Waits until every offset below `end_offset` is durable. False if there is nothing to wait for,
 * because they are or because of kt.sync=never; then `done` is not called. Otherwise it is called
 * once, later. It may wait again and cancel others, but not close the queue.
 */
bool kt_sync_wait(kt_sync_queue *queue, int64_t end_offset, kt_sync_waiter *waiter);

/* The same, but even with kt.sync=never, and for the log's present start offset too. */
bool kt_sync_force(kt_sync_queue *queue, int64_t end_offset, kt_sync_waiter *waiter);

/* `done` will not be called. Harmless if it is not waiting. */
void kt_sync_cancel(kt_sync_waiter *waiter);
