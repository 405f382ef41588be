/* Spacing out a message that a failing peer or disk could provoke without end. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

/* True at most once in `quiet_ms`. `*quiet_until` starts at 0, and is when it is next true. */
static inline bool kt_throttle_allows(int64_t *quiet_until, int64_t quiet_ms)
{
    int64_t now = kt_now_ms();
    if (now < *quiet_until)
        return false;
    *quiet_until = now + quiet_ms;
    return true;
}
