#include "partitioner/java_string.h"

#include "base/text.h"

#include <string.h>

typedef struct {
    const char *at;
    int32_t low_surrogate; /* still to be returned, or 0 */
} units;

/* 0 at the end. */
static int32_t next_unit(units *text)
{
    int32_t unit = text->low_surrogate;
    text->low_surrogate = 0;
    if (unit || !*text->at)
        return unit;

    uint32_t point;
    size_t len = kt_utf8_decode(text->at, strnlen(text->at, 4), &point);
    text->at += len ? len : 1;
    if (!len)
        return 0xfffd;
    if (point < 0x10000)
        return (int32_t)point;
    text->low_surrogate = (int32_t)(0xdc00 | (point & 0x3ff));
    return (int32_t)(0xd800 | (point - 0x10000) >> 10);
}

int kt_java_compare(const char *a, const char *b)
{
    units left = {.at = a}, right = {.at = b};
    for (;;) {
        int32_t l = next_unit(&left), r = next_unit(&right);
        if (l != r)
            return l - r;
        if (!l)
            return strcmp(a, b);
    }
}

uint32_t kt_java_hash(uint32_t hash, const char *text)
{
    units rest = {.at = text};
    for (int32_t unit; (unit = next_unit(&rest));)
        hash = 31 * hash + (uint32_t)unit;
    return hash;
}
