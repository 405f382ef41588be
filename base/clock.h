/* Time. A deadline is a kt_now_ms value, so the wall clock cannot move it. */
#pragma once

#include <stdint.h>
#include <sys/time.h>

#define KT_NEVER INT64_MAX

int64_t kt_now_ns(void); /* monotonic */
int64_t kt_now_ms(void); /* monotonic */
int64_t kt_epoch_ms(void);

/* The same answer at half the cost, for a thread that asks many times a millisecond. */
int64_t kt_epoch_ms_often(void);

/* KT_NEVER for a negative timeout. */
int64_t kt_deadline(int64_t timeout_ms);

static inline int64_t kt_sooner(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Milliseconds left, between 0 and `most`. */
int kt_time_left(int64_t deadline, int most);

/* A delay as libevent takes it; a negative one counts as none. */
static inline struct timeval kt_timeval_of(int64_t delay_ms)
{
    if (delay_ms < 0)
        delay_ms = 0;
    return (struct timeval){.tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000};
}
