#include "producer/ledger.h"

#include "base/thread.h"

enum {
    MOST_CREDIT = 256 * 1024,
    SHARE_OF_ROOM =
        4, /* a seat gets at most 1 part in this many, or threads would keep recalling */
};

_Static_assert(KT_SEAT_COUNT <= 32, "kt_ledger.lent has a bit for each seat");

struct kt_ledger_waiter {
    kt_ledger_waiter *next;
};

void kt_ledger_init(kt_ledger *ledger, uint64_t capacity, kt_seats *seats)
{
    *ledger = (kt_ledger){.capacity = capacity, .seats = seats};
    pthread_mutex_init(&ledger->lock, NULL);
    kt_cond_init(&ledger->changed);
}

void kt_ledger_destroy(kt_ledger *ledger)
{
    pthread_cond_destroy(&ledger->changed);
    pthread_mutex_destroy(&ledger->lock);
}

static void lend_credit(kt_ledger *ledger)
{
    uint64_t held = ledger->held[0] + ledger->held[1];
    if (ledger->queue || held >= ledger->capacity)
        return;
    kt_seat *seat = kt_seats_take(ledger->seats);
    if (!seat)
        return;
    uint64_t share = (ledger->capacity - held) / SHARE_OF_ROOM;
    uint64_t loan = share < MOST_CREDIT - seat->credit ? share : MOST_CREDIT - seat->credit;
    seat->generation = ledger->generation & 1;
    seat->credit += loan;
    ledger->held[seat->generation] += loan;
    ledger->lent |= 1u << (seat - ledger->seats->all);
    kt_seat_leave(seat);
}

/* It need wake nobody: there is no credit while a sender waits, nor in a generation being flushed.
 */
static void recall_credit(kt_ledger *ledger)
{
    for (; ledger->lent; ledger->lent &= ledger->lent - 1) {
        kt_seat *seat = &ledger->seats->all[__builtin_ctz(ledger->lent)];
        kt_seat_claim(seat);
        ledger->held[seat->generation] -= seat->credit;
        seat->credit = 0;
        kt_seat_leave(seat);
    }
}

/* An empty ledger takes any record, since overhead must not bar one that passed the size check. */
static bool fits(const kt_ledger *ledger, const kt_parcel *parcel)
{
    uint64_t held = ledger->held[0] + ledger->held[1];
    return held == 0 || held + parcel->ticket.charge <= ledger->capacity;
}

static kt_ledger_waiter **link_to(kt_ledger *ledger, const kt_ledger_waiter *waiter)
{
    kt_ledger_waiter **link = &ledger->queue;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

static bool wait_for_turn(kt_ledger *ledger, const kt_parcel *parcel, int64_t deadline)
{
    kt_ledger_waiter self = {0};
    *link_to(ledger, NULL) = &self;
    bool ready;
    while (!(ready = ledger->queue == &self && fits(ledger, parcel)) && !ledger->closed) {
        if (ledger->make_room)
            ledger->make_room(ledger->engine);
        if (!kt_cond_wait_until(&ledger->changed, &ledger->lock, deadline))
            break;
    }
    *link_to(ledger, &self) = self.next;
    if (ledger->queue)
        pthread_cond_broadcast(&ledger->changed);
    return ready;
}

kt_status kt_ledger_admit(kt_ledger *ledger, kt_parcel *parcels, size_t count, bool lend,
                          kt_patience *patience, size_t *admitted)
{
    pthread_mutex_lock(&ledger->lock);
    if (!fits(ledger, parcels))
        recall_credit(ledger);
    bool ready = (!ledger->queue && fits(ledger, parcels)) ||
                 wait_for_turn(ledger, parcels, kt_patience_deadline(patience));
    kt_status rc = ready ? KT_OK : KT_EFULL;
    if (ledger->closed)
        rc = KT_ECLOSED;
    uint32_t generation = ledger->generation & 1;
    size_t booked = 0;
    for (; rc == KT_OK && booked < count && fits(ledger, &parcels[booked]); booked++) {
        parcels[booked].ticket.generation = generation;
        ledger->held[generation] += parcels[booked].ticket.charge;
    }
    if (lend && booked == count)
        lend_credit(ledger);
    pthread_mutex_unlock(&ledger->lock);
    *admitted = booked;
    return rc;
}

void kt_ledger_release(kt_ledger *ledger, kt_refund *refund)
{
    if (!refund->bytes[0] && !refund->bytes[1])
        return;
    pthread_mutex_lock(&ledger->lock);
    ledger->held[0] -= refund->bytes[0];
    ledger->held[1] -= refund->bytes[1];
    pthread_mutex_unlock(&ledger->lock);
    pthread_cond_broadcast(&ledger->changed);
    *refund = (kt_refund){0};
}

uint64_t kt_ledger_mark(kt_ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    uint64_t mark = ledger->generation;
    pthread_mutex_unlock(&ledger->lock);
    return mark;
}

/* Starts the generation after `mark` as soon as its slot is free. */
static bool drained(kt_ledger *ledger, uint64_t mark)
{
    if (ledger->generation == mark && ledger->held[(mark + 1) & 1] == 0) {
        recall_credit(ledger);
        ledger->generation++;
    }
    if (ledger->generation == mark + 1)
        return ledger->held[mark & 1] == 0;
    return ledger->generation > mark + 1;
}

bool kt_ledger_await(kt_ledger *ledger, uint64_t mark, int64_t deadline)
{
    pthread_mutex_lock(&ledger->lock);
    while (!drained(ledger, mark) && kt_cond_wait_until(&ledger->changed, &ledger->lock, deadline))
        continue;
    bool done = drained(ledger, mark);
    pthread_mutex_unlock(&ledger->lock);
    return done;
}

void kt_ledger_close(kt_ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->closed = true;
    recall_credit(ledger);
    pthread_cond_broadcast(&ledger->changed);
    pthread_mutex_unlock(&ledger->lock);
}
