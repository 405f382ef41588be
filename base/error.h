/* Building error messages as a failure climbs. kt_fail itself is public, in kt/common.h. */
#pragma once

#include <kt/common.h>

#define KT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Puts "<text>: " before the message in `err`, and returns `code`. */
kt_status kt_wrap(kt_error *err, kt_status code, const char *format, ...) KT_PRINTF(3, 4);

/* "<text>: <strerror>", as KT_EIO or KT_ENOMEM. */
kt_status kt_fail_errno(kt_error *err, int errnum, const char *format, ...) KT_PRINTF(3, 4);

/* Inline, so that static analysis sees that it never returns KT_OK. */
static inline kt_status kt_fail_nomem(kt_error *err)
{
    kt_fail(err, KT_ENOMEM, "out of memory");
    return KT_ENOMEM;
}
