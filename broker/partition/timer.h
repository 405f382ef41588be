/* libevent's timers, in milliseconds. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

static inline void kt_timer_start(struct event *timer, int64_t ms)
{
    const int64_t most = INT32_MAX * INT64_C(500); /* decades; libevent does not check its sums */
    ms = ms < most ? ms : most;
    struct timeval delay = {.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000};
    event_add(timer, &delay);
}

static inline void kt_timer_free(struct event *timer)
{
    if (timer)
        event_free(timer);
}
