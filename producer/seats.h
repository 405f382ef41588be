/*
 * Seats let a send skip the producer's shared locks. Each thread keeps to one, so taking it is an
 * exchange on a cache line that nobody else writes. Whoever must change what seated senders rely on
 * takes their seats in turn. Seats belong to the producer, so a thread that ends leaves nothing.
 *
 * A seated thread never waits, runs the application's code, or takes a lock but the engine's.
 */
#pragma once

#include "base/thread.h"
#include "producer/latch.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    KT_SEAT_COUNT = 32
};

typedef struct {
    alignas(KT_CACHE_LINE) kt_latch taken;
    atomic_uint claims; /* senders keep off meanwhile, or a busy one would starve the claim */

    /* The rest is for whoever has taken it. */
    uint32_t generation;    /* of the credit */
    uint64_t credit;        /* buffer.memory booked ahead; see producer/ledger.h */
    struct kt_topic *topic; /* most sends repeat the topic of the one before */
} kt_seat;

typedef struct {
    kt_seat all[KT_SEAT_COUNT];
} kt_seats;

/* NULL without memory; free() it. */
kt_seats *kt_seats_new(void);

/* Takes the calling thread's seat; NULL if another has it. Never waits. */
kt_seat *kt_seats_take(kt_seats *seats);

/* Takes that seat, once the sender in it has left. */
void kt_seat_claim(kt_seat *seat);

static inline void kt_seat_leave(kt_seat *seat)
{
    kt_latch_unlock(&seat->taken);
}

/* Returns once every sender who was seated at the call has left. */
void kt_seats_await_turnover(kt_seats *seats);
