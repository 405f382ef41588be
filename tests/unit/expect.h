/* cmocka, with assertions that show a kt_error. */
#pragma once

#include <kt/common.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* `call` reports to a kt_error named `err`, which this declares. */
#define EXPECT_OK(call)                                                                            \
    do {                                                                                           \
        kt_error err = {0};                                                                        \
        if ((call) != KT_OK)                                                                       \
            fail_msg("%s", err.message);                                                           \
    } while (0)

#define EXPECT_ERROR(call, status, text)                                                           \
    do {                                                                                           \
        kt_error err = {0};                                                                        \
        assert_int_equal(call, status);                                                            \
        if (!strstr(err.message, text))                                                            \
            fail_msg("'%s' lacks '%s'", err.message, text);                                        \
    } while (0)
