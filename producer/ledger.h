/*
 * The account of unreported records: it bounds their memory, and tells a flush when it is done.
 *
 * A flush must wait for earlier records but not for later ones, so each record is booked to a
 * generation. At most two are open: a flush waits for the previous one to empty, starts a new one,
 * and waits for the one it began in.
 */
#pragma once

#include "producer/engine.h"
#include "producer/patience.h"

#include <pthread.h>

typedef struct kt_ledger_waiter kt_ledger_waiter;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t capacity;
    uint64_t held[2];        /* bytes, by the generation's lowest bit */
    uint64_t generation;     /* the one that new records join */
    kt_ledger_waiter *queue; /* senders waiting for room, oldest first */
    bool closed;
} kt_ledger;

void kt_ledger_init(kt_ledger *ledger, uint64_t capacity);
void kt_ledger_destroy(kt_ledger *ledger);

/*
 * Waits until the first parcel fits, then books as many as fit. Waiters are served in turn, so
 * small records cannot starve a large one. KT_EFULL or KT_ECLOSED if none was booked.
 */
kt_status kt_ledger_admit(kt_ledger *ledger, kt_parcel *parcels, size_t count,
                          kt_patience *patience, size_t *admitted);

/* Gives the memory back, and zeroes `refund`. */
void kt_ledger_release(kt_ledger *ledger, kt_refund *refund);

/* Stands for every record booked so far. */
uint64_t kt_ledger_mark(kt_ledger *ledger);

/* True once all of those are released; false at the deadline. */
bool kt_ledger_await(kt_ledger *ledger, uint64_t mark, int64_t deadline);

/* Admits nothing more, and turns away those who wait. */
void kt_ledger_close(kt_ledger *ledger);
