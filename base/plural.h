#pragma once

#include <stdint.h>

/* The ending of a regular noun after that count, as in "%d event%s". */
static inline const char *kt_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
