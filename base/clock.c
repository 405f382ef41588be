#include "base/clock.h"

#include <time.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>
#include <stdbool.h>
#endif

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t kt_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

int64_t kt_now_ms(void)
{
    return kt_now_ns() / 1000000;
}

int64_t kt_epoch_ms(void)
{
    return read_ns(CLOCK_REALTIME) / 1000000;
}

#ifdef __x86_64__

/* Whether the processor's counter keeps its pace through sleep and changes of frequency. */
static bool counter_is_steady(void)
{
    enum {
        UNKNOWN,
        STEADY,
        UNSTEADY
    };
    static atomic_int known;
    if (known == UNKNOWN) {
        unsigned a, b, c, d;
        known = __get_cpuid(0x80000007, &a, &b, &c, &d) && (d & 1u << 8) ? STEADY : UNSTEADY;
    }
    return known == STEADY;
}

/*
 * An answer holds until its millisecond ends. No steady counter ticks as slowly as once in 2 ns, so
 * counting that many ticks needs no calibration and never outlasts the millisecond.
 */
int64_t kt_epoch_ms_often(void)
{
    static _Thread_local struct {
        uint64_t read_at, good_for; /* in ticks */
        int64_t ms;
    } last;
    uint64_t ticks = __builtin_ia32_rdtsc();
    if (ticks - last.read_at >= last.good_for) {
        int64_t ns = read_ns(CLOCK_REALTIME);
        last.read_at = ticks;
        last.good_for = counter_is_steady() ? (uint64_t)(1000000 - ns % 1000000) / 2 : 0;
        last.ms = ns / 1000000;
    }
    return last.ms;
}

#else

int64_t kt_epoch_ms_often(void)
{
    return kt_epoch_ms();
}

#endif

int64_t kt_deadline(int64_t timeout_ms)
{
    int64_t now = kt_now_ms();
    return timeout_ms < 0 || timeout_ms > KT_NEVER - now ? KT_NEVER : now + timeout_ms;
}

int kt_time_left(int64_t deadline, int most)
{
    int64_t left = deadline - kt_now_ms();
    if (left <= 0)
        return 0;
    return left < most ? (int)left : most;
}
