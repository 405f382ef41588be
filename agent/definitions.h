/* The command line's -D options, which are system properties to Flume. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *const *pairs; /* name=value, or a name alone for an empty value */
    size_t count;
} kt_definitions;

/* The last value given; NULL when there is none. */
const char *kt_definition(kt_definitions definitions, const char *name);
