#include "base/clock.h"

#include <time.h>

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
