/*
 * The notation in which this folder's .c files describe messages.
 *
 *     MESSAGE(heartbeat_response,
 *         (throttle_time_ms, SINCE(1)),
 *         (error_code, ALL));
 *
 * defines kt_heartbeat_response_schema for the struct kt_heartbeat_response. A row gives a member,
 * the versions that carry it, and any options. The type on the wire follows from the member's C
 * type, so the two cannot disagree. STRUCT does the same for a part of a message.
 */
#pragma once

#include "base/error.h"
#include "protocol/schema.h"

/* Versions. ALL is every version in which the enclosing struct appears. */
#define BETWEEN(first, last) .first_version = (first), .last_version = (last)
#define SINCE(first) BETWEEN(first, INT16_MAX)
#define UNTIL(last) BETWEEN(0, last)
#define ALL SINCE(0)

/* Options. Without a DEFAULT, a member starts out as zero, false or empty. */
#define ARRAY_OF(item) .schema = (&kt_##item##_schema)
#define NESTED(part) .schema = (&kt_##part##_schema)
#define NULLABLE .nullable = true
#define NULLABLE_SINCE(first) .nullable = true, .nullable_since = (first)
#define DEFAULT(value) .fallback = (value)
#define DEFAULT_NULL .null_by_default = true
#define TAG(number) .tagged = true, .tag = (number)

#define MESSAGE(name, ...) SCHEMA(, name, __VA_ARGS__)
#define STRUCT(name, ...) SCHEMA(static, name, __VA_ARGS__)

/* The rest is how the notation expands. */

#define SCHEMA(linkage, name, ...)                                                                 \
    static const kt_field name##_fields[] = {EACH(kt_##name, __VA_ARGS__)};                        \
    linkage const kt_schema kt_##name##_schema = {.fields = name##_fields,                         \
                                                  .field_count = KT_COUNT(name##_fields),          \
                                                  .size = sizeof(kt_##name)}

/* A file that uses NESTED first lists those types, each as `type: KT_FIELD_STRUCT,`. */
#ifndef NESTED_TYPES
#define NESTED_TYPES
#endif

// clang-format off
#define TYPE_OF(value) _Generic((value),     \
    bool: KT_FIELD_BOOL,                     \
    int8_t: KT_FIELD_INT8,                   \
    int16_t: KT_FIELD_INT16,                 \
    int32_t: KT_FIELD_INT32,                 \
    int64_t: KT_FIELD_INT64,                 \
    kt_uuid: KT_FIELD_UUID,                  \
    const char *: KT_FIELD_STRING,           \
    kt_bytes: KT_FIELD_BYTES,                \
    kt_records: KT_FIELD_RECORDS,            \
    NESTED_TYPES                             \
    default: KT_FIELD_ARRAY)

#define FIELD(c_type, member, ...) \
    {.name = #member, .offset = offsetof(c_type, member), \
     .type = TYPE_OF(((c_type *)0)->member), __VA_ARGS__}
// clang-format on

#define UNWRAP(...) __VA_ARGS__
#define EXPAND_FIELD(...) FIELD(__VA_ARGS__)
#define ROW(c_type, row) EXPAND_FIELD(c_type, UNWRAP row)

#define EACH_1(c_type, row) ROW(c_type, row)
#define EACH_2(c_type, row, ...) ROW(c_type, row), EACH_1(c_type, __VA_ARGS__)
#define EACH_3(c_type, row, ...) ROW(c_type, row), EACH_2(c_type, __VA_ARGS__)
#define EACH_4(c_type, row, ...) ROW(c_type, row), EACH_3(c_type, __VA_ARGS__)
#define EACH_5(c_type, row, ...) ROW(c_type, row), EACH_4(c_type, __VA_ARGS__)
#define EACH_6(c_type, row, ...) ROW(c_type, row), EACH_5(c_type, __VA_ARGS__)
#define EACH_7(c_type, row, ...) ROW(c_type, row), EACH_6(c_type, __VA_ARGS__)
#define EACH_8(c_type, row, ...) ROW(c_type, row), EACH_7(c_type, __VA_ARGS__)
#define EACH_9(c_type, row, ...) ROW(c_type, row), EACH_8(c_type, __VA_ARGS__)
#define EACH_10(c_type, row, ...) ROW(c_type, row), EACH_9(c_type, __VA_ARGS__)
#define EACH_11(c_type, row, ...) ROW(c_type, row), EACH_10(c_type, __VA_ARGS__)
#define EACH_12(c_type, row, ...) ROW(c_type, row), EACH_11(c_type, __VA_ARGS__)
#define THIRTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, chosen, ...) chosen
#define EACH(c_type, ...)                                                                          \
    THIRTEENTH(__VA_ARGS__, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, EACH_7, EACH_6, EACH_5,     \
               EACH_4, EACH_3, EACH_2, EACH_1, )                                                   \
    (c_type, __VA_ARGS__)
