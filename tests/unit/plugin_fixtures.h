/* What the tests of partitioners, interceptors and plugins share. */
#pragma once

#include <kt/kt.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

/* On failure cmocka shows both strings. */
#define assert_contains(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

static inline void assert_bytes(kt_bytes bytes, const char *expected)
{
    assert_non_null(bytes.data);
    assert_int_equal(bytes.len, strlen(expected));
    assert_memory_equal(bytes.data, expected, bytes.len);
}

static inline int new_config(void **state)
{
    *state = kt_config_new();
    return *state ? 0 : -1;
}

static inline int free_config(void **state)
{
    kt_config_free(*state);
    return 0;
}

/* A test whose state is an empty kt_config. */
#define CONFIG_TEST(test) cmocka_unit_test_setup_teardown(test, new_config, free_config)
