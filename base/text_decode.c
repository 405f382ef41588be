#include "base/text_decode.h"

#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

static kt_span skip(kt_span span, size_t count)
{
    return (kt_span){span.at + count, span.len - count};
}

static bool starts(kt_span span, const char *prefix)
{
    return span.len >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

kt_span kt_take_line(kt_span *rest)
{
    kt_span line = {rest->at, 0};
    while (line.len < rest->len && line.at[line.len] != '\n' && line.at[line.len] != '\r')
        line.len++;
    *rest = skip(*rest, line.len);
    if (rest->len)
        *rest = skip(*rest, starts(*rest, "\r\n") ? 2 : 1);
    return line;
}

bool kt_utf16_append(kt_buffer *out, uint32_t unit, uint32_t *pending)
{
    bool is_first = unit >= 0xd800 && unit <= 0xdbff, is_second = unit >= 0xdc00 && unit <= 0xdfff;
    if (is_second != (*pending != 0))
        return false;
    if (is_second)
        kt_utf8_append(out, 0x10000 + ((*pending - 0xd800) << 10) + (unit - 0xdc00));
    else if (!is_first)
        kt_utf8_append(out, unit);
    *pending = is_first ? unit : 0;
    return true;
}

static bool decode_utf16(kt_span raw, bool big_endian, kt_buffer *out)
{
    const uint8_t *bytes = (const uint8_t *)raw.at;
    uint32_t pending = 0;
    for (size_t i = 0; i + 1 < raw.len; i += 2) {
        uint32_t high = bytes[big_endian ? i : i + 1], low = bytes[big_endian ? i + 1 : i];
        if (!kt_utf16_append(out, high << 8 | low, &pending))
            return false;
    }
    return raw.len % 2 == 0 && !pending;
}

/* Line by line, so that one Latin-1 comment does not spoil a UTF-8 password. */
static void decode_utf8_or_latin1(kt_span raw, kt_buffer *out)
{
    while (raw.len) {
        kt_span line = kt_take_line(&raw);
        if (kt_utf8_valid(line.at, line.len))
            kt_buffer_append(out, line.at, line.len);
        else
            for (size_t i = 0; i < line.len; i++)
                kt_utf8_append(out, (uint8_t)line.at[i]);
        kt_buffer_putc(out, '\n');
    }
}

bool kt_text_decode(kt_span raw, kt_buffer *out)
{
    bool big_endian = starts(raw, "\xfe\xff") || (raw.len >= 2 && !raw.at[0] && raw.at[1]);
    bool little_endian = starts(raw, "\xff\xfe") || (raw.len >= 2 && raw.at[0] && !raw.at[1]);
    bool is_text = true;
    if (big_endian || little_endian)
        is_text = decode_utf16(raw, big_endian, out);
    else
        decode_utf8_or_latin1(starts(raw, UTF8_BOM) ? skip(raw, 3) : raw, out);
    return is_text && !(out->len && memchr(out->data, '\0', out->len));
}
