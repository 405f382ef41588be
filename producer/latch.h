/*
 * A lock for sections of a few nanoseconds. A mutex must learn of its waiters when it unlocks,
 * which stalls until the record just written has left the store buffer; this is a plain store.
 */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

typedef atomic_bool kt_latch;

/* A long wait means that the holder is off its processor; sleeping lets even a lowly one run. */
static inline __attribute__((cold)) void kt_latch_wait(kt_latch *latch)
{
    enum {
        SPINS = 64,
        YIELDS = 4,
        NAP_NS = 50000
    };
    for (unsigned tries = 0; atomic_load_explicit(latch, memory_order_relaxed); tries++) {
        if (tries >= SPINS + YIELDS)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        else if (tries >= SPINS)
            sched_yield();
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
}

static inline bool kt_latch_try(kt_latch *latch)
{
    return !atomic_exchange_explicit(latch, true, memory_order_acquire);
}

static inline void kt_latch_lock(kt_latch *latch)
{
    while (!kt_latch_try(latch))
        kt_latch_wait(latch);
}

static inline void kt_latch_unlock(kt_latch *latch)
{
    atomic_store_explicit(latch, false, memory_order_release);
}
