/* Numbers for the layouts. printf would cost more than the rest of the record. */
#pragma once

#include "base/buffer.h"

static inline void kt_put_number(kt_buffer *out, const char *label, int64_t number)
{
    char text[sizeof "-9223372036854775808"];
    char *at = text + sizeof text;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    kt_buffer_puts(out, label);
    kt_buffer_append(out, at, (size_t)(text + sizeof text - at));
}
