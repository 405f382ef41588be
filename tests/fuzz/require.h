/* A property that must hold for any input. The fuzzer keeps the input that breaks it. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

static inline void require(bool condition)
{
    if (!condition)
        abort();
}
