#include "dump/format.h"

#include "base/text.h"

#include <openssl/evp.h>
#include <string.h>

static void put_utf16_unit(kt_buffer *out, uint32_t unit)
{
    static const char hex[] = "0123456789abcdef";
    const char escape[] = {
        '\\', 'u', hex[unit >> 12], hex[unit >> 8 & 15], hex[unit >> 4 & 15], hex[unit & 15],
    };
    kt_buffer_append(out, escape, sizeof escape);
}

/* False for the control characters that mark data as binary. */
static bool put_escaped(kt_buffer *out, uint32_t code_point)
{
    static const char special[] = "\"\\\n\r\t";
    static const char letters[] = "\"\\nrt";
    if (code_point > 0xffff) {
        put_utf16_unit(out, 0xd800 + ((code_point - 0x10000) >> 10));
        put_utf16_unit(out, 0xdc00 + (code_point & 0x3ff));
    } else if (code_point > 0x7f) {
        put_utf16_unit(out, code_point);
    } else {
        const char *found = memchr(special, (int)code_point, sizeof special - 1);
        if (!found)
            return false;
        kt_buffer_append(out, (const char[]){'\\', letters[found - special]}, 2);
    }
    return true;
}

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/* Gives up, and returns false, on finding that the bytes are not text. */
static bool put_text(kt_buffer *out, kt_bytes bytes)
{
    const unsigned char *at = bytes.data;
    const unsigned char *end = at + bytes.len;
    for (;;) {
        const unsigned char *run = at;
        while (at < end && is_plain(*at))
            at++;
        kt_buffer_append(out, run, (size_t)(at - run));
        if (at == end)
            return true;
        uint32_t code_point;
        size_t width = kt_utf8_decode(at, (size_t)(end - at), &code_point);
        if (width == 0 || !put_escaped(out, code_point))
            return false;
        at += width;
    }
}

static void put_base64(kt_buffer *out, kt_bytes bytes)
{
    enum {
        PIECE = 3 * 16384 /* OpenSSL counts in int */
    };
    for (size_t at = 0; at < bytes.len; at += PIECE) {
        size_t len = bytes.len - at < PIECE ? bytes.len - at : PIECE;
        char *room = kt_buffer_reserve(out, (len + 2) / 3 * 4 + 1);
        if (!room)
            return;
        out->len += (size_t)EVP_EncodeBlock((unsigned char *)room,
                                            (const unsigned char *)bytes.data + at, (int)len);
    }
}

void kt_dump_put_bytes(kt_buffer *out, const char *opening, kt_bytes bytes)
{
    kt_buffer_puts(out, opening);
    if (!bytes.data) {
        kt_buffer_puts(out, "\":null");
        return;
    }
    size_t name_end = out->len;
    kt_buffer_puts(out, "\":\"");
    if (!put_text(out, bytes)) {
        out->len = name_end;
        kt_buffer_puts(out, KT_DUMP_BASE64 "\":\"");
        put_base64(out, bytes);
    }
    kt_buffer_putc(out, '"');
}

void kt_dump_put_header(kt_buffer *out, kt_header header, bool first)
{
    kt_dump_put_bytes(out, first ? "{\"name" : ",{\"name", kt_text(header.name));
    kt_dump_put_bytes(out, ",\"value", header.value);
    kt_buffer_putc(out, '}');
}
