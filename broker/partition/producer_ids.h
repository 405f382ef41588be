/*
 * Producer ids that are never given twice. A block of them is reserved on disk, off the loop,
 * before any of it is handed out; a restart skips what was left of the last block.
 */
#pragma once

#include "broker/broker.h"
#include "storage/fs.h"

typedef struct kt_producer_ids kt_producer_ids;
typedef struct kt_id_waiter kt_id_waiter;

/* The caller owns it, and keeps it in place while it waits. */
struct kt_id_waiter {
    void (*done)(kt_id_waiter *waiter, int64_t id); /* -1 if the disk failed, which is logged */
    void *context;
    TAILQ_ENTRY(kt_id_waiter) link;
};

kt_status kt_producer_ids_open(kt_broker *broker, kt_fs *fs, kt_producer_ids **out, kt_error *err);

/* Once the pools are drained. Accepts NULL. */
void kt_producer_ids_close(kt_producer_ids *ids);

/* A new id; or -1, and then `waiter` gets one later unless it is cancelled. */
int64_t kt_producer_ids_take(kt_producer_ids *ids, kt_id_waiter *waiter);
void kt_producer_ids_cancel(kt_producer_ids *ids, kt_id_waiter *waiter);
