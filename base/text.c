#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    LONGEST_PRINTED_CHARACTER = sizeof "\\xNN\\xNN\\xNN\\xNN"
};

kt_span kt_span_of(const char *text)
{
    return (kt_span){text, strlen(text)};
}

bool kt_span_is(kt_span span, const char *text)
{
    return strlen(text) == span.len && (!span.len || memcmp(span.at, text, span.len) == 0);
}

/* Not tolower, which follows the application's locale. */
static int ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool kt_span_is_nocase(kt_span span, const char *text)
{
    if (strlen(text) != span.len)
        return false;
    for (size_t i = 0; i < span.len; i++)
        if (ascii_lower(span.at[i]) != ascii_lower(text[i]))
            return false;
    return true;
}

char *kt_span_dup(kt_span span)
{
    return strndup(span.len ? span.at : "", span.len);
}

/* The width of the blank that starts the span (or ends it), or 0. */
static size_t blank_width(kt_span span, bool at_end)
{
    if (span.len >= 1 && (unsigned char)span.at[at_end ? span.len - 1 : 0] <= ' ')
        return 1;
    if (span.len >= 2 && memcmp(span.at + (at_end ? span.len - 2 : 0), NO_BREAK_SPACE, 2) == 0)
        return 2;
    return 0;
}

kt_span kt_trim(kt_span span)
{
    size_t width;
    while ((width = blank_width(span, false)) > 0)
        span = (kt_span){span.at + width, span.len - width};
    while ((width = blank_width(span, true)) > 0)
        span.len -= width;
    return span;
}

bool kt_list_next(kt_span *rest, char separator, kt_span *item)
{
    while (rest->len) {
        const char *end = memchr(rest->at, separator, rest->len);
        size_t len = end ? (size_t)(end - rest->at) : rest->len;
        size_t taken = end ? len + 1 : len;
        *item = kt_trim((kt_span){rest->at, len});
        *rest = (kt_span){rest->at + taken, rest->len - taken};
        if (item->len)
            return true;
    }
    return false;
}

bool kt_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool kt_ends_with(const char *text, const char *suffix)
{
    size_t text_len = strlen(text), suffix_len = strlen(suffix);
    return text_len >= suffix_len && strcmp(text + text_len - suffix_len, suffix) == 0;
}

bool kt_parse_int(kt_span span, int64_t min, int64_t max, int64_t *out)
{
    bool negative = span.len && span.at[0] == '-';
    size_t i = negative || (span.len && span.at[0] == '+') ? 1 : 0;
    if (i == span.len)
        return false;
    int64_t value = 0;
    for (; i < span.len; i++) {
        int digit = span.at[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, negative ? -digit : digit, &value))
            return false;
    }
    if (value < min || value > max)
        return false;
    *out = value;
    return true;
}

bool kt_parse_double(kt_span span, double *out)
{
    char text[64];
    if (!span.len || span.len >= sizeof text)
        return false;
    memcpy(text, span.at, span.len);
    text[span.len] = '\0';
    if (strspn(text, "0123456789+-.eE") != span.len)
        return false;

    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return false;
    char *end;
    double value = strtod_l(text, &end, c_locale);
    freelocale(c_locale);
    if (*end || !isfinite(value))
        return false;
    *out = value;
    return true;
}

bool kt_parse_bool(kt_span span, bool *out)
{
    bool is_true = kt_span_is_nocase(span, "true");
    if (!is_true && !kt_span_is_nocase(span, "false"))
        return false;
    *out = is_true;
    return true;
}

size_t kt_utf8_decode(const void *data, size_t len, uint32_t *code_point)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *bytes = data;
    if (!len)
        return 0;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t width = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || width > len)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> width);
    for (size_t i = 1; i < width; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < least[width] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return width;
}

bool kt_utf8_valid(const void *data, size_t len)
{
    const uint8_t *bytes = data;
    uint32_t code_point;
    for (size_t i = 0; i < len;) {
        size_t width = bytes[i] < 0x80 ? 1 : kt_utf8_decode(bytes + i, len - i, &code_point);
        if (!width)
            return false;
        i += width;
    }
    return true;
}

void kt_utf8_append(kt_buffer *out, uint32_t code_point)
{
    static const uint8_t lead[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    size_t width = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    uint8_t bytes[4];
    for (size_t i = width - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code_point & 0x3f));
    bytes[0] = (uint8_t)(lead[width] | code_point);
    kt_buffer_append(out, bytes, width);
}

static bool acts_on_terminal(uint32_t c)
{
    bool control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
    bool line_break_or_direction = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return control || line_break_or_direction;
}

/* Writes the first character's printable form, and returns how many bytes it stands for. */
static size_t print_character(char out[LONGEST_PRINTED_CHARACTER], const char *at, size_t len)
{
    uint32_t code_point;
    size_t width = kt_utf8_decode(at, len, &code_point);
    if (width && !acts_on_terminal(code_point)) {
        memcpy(out, at, width);
        out[width] = '\0';
        return width;
    }
    width = width ? width : 1;
    for (size_t i = 0; i < width; i++)
        snprintf(out + 4 * i, sizeof "\\xNN", "\\x%02x", (unsigned char)at[i]);
    return width;
}

void kt_append_printable(kt_buffer *out, const void *data, size_t len)
{
    char printed[LONGEST_PRINTED_CHARACTER];
    for (size_t i = 0; i < len;) {
        i += print_character(printed, (const char *)data + i, len - i);
        kt_buffer_puts(out, printed);
    }
}

kt_shown kt_show(kt_span span)
{
    kt_shown shown = {""};
    size_t used = 0;
    for (size_t i = 0; i < span.len;) {
        if (used + LONGEST_PRINTED_CHARACTER + sizeof "..." > sizeof shown.text) {
            memcpy(shown.text + used, "...", sizeof "...");
            break;
        }
        i += print_character(shown.text + used, span.at + i, span.len - i);
        used += strlen(shown.text + used);
    }
    return shown;
}
