/*
 * Group commit. Whoever needs a log to be durable up to an offset waits here. Each log has at most
 * one sync running, on a worker; it serves everyone who was waiting when it began, and the next
 * begins when it ends. Different logs sync in parallel. Everything here runs on the event loop.
 */
#pragma once

#include "base/log.h"

#include <stdbool.h>
#include <sys/queue.h>

struct event_base;
struct kt_workers;
struct kt_storage_log;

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
    int64_t end_offset;
    TAILQ_ENTRY(kt_sync_waiter) link;
};

/* `name` is for messages; it and `log` are borrowed. NULL when out of memory. */
kt_sync_queue *kt_sync_queue_open(kt_syncer *syncer, struct kt_storage_log *log, const char *name);

/*
 * Fails the waiters, and frees the queue. `released` (may be NULL) is called once no sync uses the
 * log any more: before this returns, if none is running, as is the case once workers are drained.
 */
void kt_sync_queue_close(kt_sync_queue *queue, void (*released)(void *context), void *context);

/*
 * Waits until every offset below `end_offset` is durable. False if there is nothing to wait for,
 * because they are or because of kt.sync=never; then `done` is not called. Otherwise it is called
 * once, later, in the order of waiting.
 */
bool kt_sync_wait(kt_sync_queue *queue, int64_t end_offset, kt_sync_waiter *waiter);

/* The same, even with kt.sync=never. */
bool kt_sync_force(kt_sync_queue *queue, int64_t end_offset, kt_sync_waiter *waiter);

/* `done` will not be called. Harmless if it is not waiting. */
void kt_sync_cancel(kt_sync_waiter *waiter);
