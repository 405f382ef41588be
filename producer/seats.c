#include "producer/seats.h"

#include <stdlib.h>
#include <string.h>

/* Dealt in turn, so that threads which start together sit apart. 0 until the first send. */
static _Thread_local unsigned seat_number;
static atomic_uint numbers_dealt;

kt_seats *kt_seats_new(void)
{
    kt_seats *seats = aligned_alloc(alignof(kt_seats), sizeof *seats);
    return seats ? memset(seats, 0, sizeof *seats) : NULL;
}

kt_seat *kt_seats_take(kt_seats *seats)
{
    unsigned number = seat_number;
    if (!number)
        number = seat_number = atomic_fetch_add(&numbers_dealt, 1) + 1;
    kt_seat *seat = &seats->all[number % KT_SEAT_COUNT];
    if (atomic_load_explicit(&seat->claims, memory_order_relaxed))
        return NULL;
    if (kt_latch_try(&seat->taken))
        return seat;
    seat_number = 0; /* it may be shared with another sender, so move */
    return NULL;
}

void kt_seat_claim(kt_seat *seat)
{
    if (kt_latch_try(&seat->taken))
        return;
    atomic_fetch_add(&seat->claims, 1);
    kt_latch_lock(&seat->taken);
    atomic_fetch_sub(&seat->claims, 1);
}

void kt_seats_await_turnover(kt_seats *seats)
{
    for (size_t i = 0; i < KT_SEAT_COUNT; i++) {
        kt_seat_claim(&seats->all[i]);
        kt_seat_leave(&seats->all[i]);
    }
}
