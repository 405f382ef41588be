/*
 * The account of unreported records: it bounds their memory, and tells a flush when it is done.
 *
 * A flush must wait for earlier records but not for later ones, so each record is booked to a
 * generation. At most two are open: a flush waits for the previous one to empty, starts a new one,
 * and waits for the one it began in.
 *
 * While there is room and nobody waits, it lends credit to seats: bytes booked ahead, which senders
 * spend without the lock. It recalls all credit before it finds itself full, starts a generation or
 * closes, so each of those is as exact as if every record had been booked singly.
 */
#pragma once

#include "producer/engine.h"
#include "producer/patience.h"
#include "producer/seats.h"

#include <pthread.h>

typedef struct kt_ledger_waiter kt_ledger_waiter;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t capacity;
    uint64_t held[2];        /* bytes, by the generation's lowest bit */
    uint64_t generation;     /* the one that new records join */
    kt_ledger_waiter *queue; /* senders waiting for room, oldest first */
    kt_seats *seats;
    uint32_t lent; /* a bit for each seat that has had credit since the last recall */
    bool closed;
    /* The engine's make_room, if it has one; set before the first record. */
    void (*make_room)(kt_engine *engine);
    kt_engine *engine;
} kt_ledger;

void kt_ledger_init(kt_ledger *ledger, uint64_t capacity, kt_seats *seats);
void kt_ledger_destroy(kt_ledger *ledger);

/*
 * Waits until the first parcel fits, then books as many as fit. Waiters are served in turn, so
 * small records cannot starve a large one. KT_EFULL or KT_ECLOSED if none was booked. With
 * `lend`, it also tops up the credit of the caller's seat, which the caller does not hold.
 */
kt_status kt_ledger_admit(kt_ledger *ledger, kt_parcel *parcels, size_t count, bool lend,
                          kt_patience *patience, size_t *admitted);

/* Seated. How many of the parcels the credit pays for; it books those to its generation. */
static inline size_t kt_credit_cover(const kt_seat *seat, kt_parcel *parcels, size_t count)
{
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++) {
        cost += parcels[i].ticket.charge;
        if (cost > seat->credit)
            return i;
        parcels[i].ticket.generation = seat->generation;
    }
    return count;
}

/* Seated. Pays for parcels that are covered. */
static inline void kt_credit_spend(kt_seat *seat, const kt_parcel *parcels, size_t count)
{
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += parcels[i].ticket.charge;
    seat->credit -= cost;
}

/* Gives the memory back, and zeroes `refund`. */
void kt_ledger_release(kt_ledger *ledger, kt_refund *refund);

/* Stands for every record booked so far. */
uint64_t kt_ledger_mark(kt_ledger *ledger);

/* True once all of those are released; false at the deadline. */
bool kt_ledger_await(kt_ledger *ledger, uint64_t mark, int64_t deadline);

/* Admits nothing more, turns away those who wait, and outwaits those who are spending credit. */
void kt_ledger_close(kt_ledger *ledger);
