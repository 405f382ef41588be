/* max.block.ms: one allowance that a record's waits share. The clock is read only if it waits. */
#pragma once

#include "base/clock.h"

typedef struct {
    int64_t timeout_ms;
    int64_t deadline; /* 0 until the first wait */
} kt_patience;

static inline int64_t kt_patience_deadline(kt_patience *patience)
{
    if (!patience->deadline)
        patience->deadline = kt_deadline(patience->timeout_ms);
    return patience->deadline;
}
