/* What the tests of text, properties and settings share. */
#pragma once

#include "base/config.h"
#include "base/error.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("expected '%s' in '%s'", part, text);                                         \
    } while (0)

/* A kt_log_fn that appends each line to the kt_buffer in `context`. */
static inline void log_to_buffer(void *context, kt_log_level level, const char *message)
{
    (void)level;
    kt_buffer_printf(context, "%s\n", message);
}
