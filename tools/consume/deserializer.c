#include "tools/consume/deserializer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"

#define PACKAGE "org.apache.kafka.common.serialization."

/* The significant digits of a positive number, and the power of ten of the first. */
typedef struct {
    char digits[DBL_DECIMAL_DIG + 1];
    int count;
    int exponent;
} decimal;

/* The fewest digits, but at least two, that read back as the same number. */
static decimal shortest_decimal(double value, bool single)
{
    char text[32];
    for (int precision = 1; precision < DBL_DECIMAL_DIG; precision++) {
        snprintf(text, sizeof text, "%.*e", precision, value);
        if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    decimal number = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at != '.')
            number.digits[number.count++] = *at;
    number.exponent = (int)strtol(at + 1, NULL, 10);
    while (number.count > 1 && number.digits[number.count - 1] == '0')
        number.digits[--number.count] = '\0';
    return number;
}

static void print_without_exponent(const decimal *number, kt_buffer *out)
{
    int first = number->exponent < 0 ? number->exponent : 0;
    for (int i = first; i < number->count || i <= number->exponent + 1; i++) {
        kt_buffer_putc(out, (char)(i >= 0 && i < number->count ? number->digits[i] : '0'));
        if (i == number->exponent)
            kt_buffer_putc(out, '.');
    }
}

/* As Java's Double.toString: plain from 0.001 up to 10^7, and always with a fraction. */
static void print_real(double value, bool single, kt_buffer *out)
{
    if (isnan(value)) {
        kt_buffer_puts(out, "NaN");
        return;
    }
    if (signbit(value)) {
        kt_buffer_putc(out, '-');
        value = -value;
    }
    if (isinf(value)) {
        kt_buffer_puts(out, "Infinity");
        return;
    }
    decimal number = shortest_decimal(value, single);
    if (number.exponent >= -3 && number.exponent < 7)
        print_without_exponent(&number, out);
    else
        kt_buffer_printf(out, "%c.%sE%d", number.digits[0],
                         number.count > 1 ? number.digits + 1 : "0", number.exponent);
}

static bool print_double(uint64_t bits, kt_buffer *out)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    print_real(value, false, out);
    return true;
}

static bool print_float(uint64_t bits, kt_buffer *out)
{
    uint32_t low = (uint32_t)bits;
    float value;
    memcpy(&value, &low, sizeof value);
    print_real((double)value, true, out);
    return true;
}

static bool print_integer(uint64_t bits, kt_buffer *out)
{
    kt_buffer_printf(out, "%" PRId64, (int64_t)bits);
    return true;
}

static bool print_boolean(uint64_t bits, kt_buffer *out)
{
    if (bits > 1)
        return false;
    kt_buffer_puts(out, bits ? "true" : "false");
    return true;
}

static const kt_deserializer types[] = {
    {"String", 0, NULL},         {"ByteArray", 0, NULL},        {"UUID", 0, NULL},
    {"Short", 2, print_integer}, {"Integer", 4, print_integer}, {"Long", 8, print_integer},
    {"Float", 4, print_float},   {"Double", 8, print_double},   {"Boolean", 1, print_boolean},
};

kt_status kt_deserializer_find(const char *name, const kt_deserializer **out, kt_error *err)
{
    const char *bare = strncmp(name, PACKAGE, strlen(PACKAGE)) == 0 ? name + strlen(PACKAGE) : name;
    for (size_t i = 0; i < KT_COUNT(types); i++) {
        size_t len = strlen(types[i].name);
        if (strncasecmp(bare, types[i].name, len) == 0 &&
            (!bare[len] || strcasecmp(bare + len, "Deserializer") == 0)) {
            *out = &types[i];
            return KT_OK;
        }
    }
    return kt_fail(err, KT_ECONFIG,
                   "cannot run the Java class '%s'; use String, ByteArray, UUID, Short, Integer, "
                   "Long, Float, Double or Boolean, or decode the raw output in a pipe",
                   name);
}

kt_status kt_deserialize(const kt_deserializer *type, kt_bytes bytes, kt_buffer *out, kt_error *err)
{
    if (type->width == 0) {
        kt_buffer_append(out, bytes.data, bytes.len);
        return KT_OK;
    }
    if (bytes.len != type->width)
        return kt_fail(err, KT_ECORRUPT, "%sDeserializer needs %zu bytes, not %zu", type->name,
                       type->width, bytes.len);

    const uint8_t *data = bytes.data;
    uint64_t bits = data[0] & 0x80 ? UINT64_MAX : 0; /* big-endian, sign extended */
    for (size_t i = 0; i < bytes.len; i++)
        bits = bits << 8 | data[i];
    if (!type->print(bits, out))
        return kt_fail(err, KT_ECORRUPT, "0x%02x is not a %s", data[0], type->name);
    return KT_OK;
}
