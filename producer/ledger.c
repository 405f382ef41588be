#include "producer/ledger.h"

#include "base/thread.h"

struct kt_ledger_waiter {
    kt_ledger_waiter *next;
};

void kt_ledger_init(kt_ledger *ledger, uint64_t capacity)
{
    *ledger = (kt_ledger){.capacity = capacity};
    pthread_mutex_init(&ledger->lock, NULL);
    kt_cond_init(&ledger->changed);
}

void kt_ledger_destroy(kt_ledger *ledger)
{
    pthread_cond_destroy(&ledger->changed);
    pthread_mutex_destroy(&ledger->lock);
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
    while (!(ready = ledger->queue == &self && fits(ledger, parcel)) && !ledger->closed &&
           kt_cond_wait_until(&ledger->changed, &ledger->lock, deadline))
        continue;
    *link_to(ledger, &self) = self.next;
    if (ledger->queue)
        pthread_cond_broadcast(&ledger->changed);
    return ready;
}

kt_status kt_ledger_admit(kt_ledger *ledger, kt_parcel *parcels, size_t count,
                          kt_patience *patience, size_t *admitted)
{
    pthread_mutex_lock(&ledger->lock);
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
    if (ledger->generation == mark && ledger->held[(mark + 1) & 1] == 0)
        ledger->generation++;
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
    pthread_cond_broadcast(&ledger->changed);
    pthread_mutex_unlock(&ledger->lock);
}
