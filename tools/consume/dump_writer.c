/* The shape is fixed, so it is written straight to the buffer, with no tree for each record. */
#include "tools/consume/dump_writer.h"

#include <openssl/evp.h>

#include "base/text.h"
#include "cluster/consumed_headers.h"
#include "tools/common/dump_format.h"
#include "tools/consume/digits.h"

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

/* `opening` runs up to the last letter of the member's name. */
static void put_bytes(kt_buffer *out, const char *opening, kt_bytes bytes)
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

static void put_timestamp(kt_buffer *out, const kt_consumed *record)
{
    if (record->timestamp_type == KT_TIME_NONE || record->timestamp_ms == -1)
        kt_buffer_puts(out, ",\"timestamp\":null");
    else
        kt_put_number(out, ",\"timestamp\":", record->timestamp_ms);
    static const char *const types[] = {
        [KT_TIME_NONE] = "null",
        [KT_TIME_CREATE] = "\"CreateTime\"",
        [KT_TIME_LOG_APPEND] = "\"LogAppendTime\"",
    };
    kt_buffer_puts(out, ",\"timestamp_type\":");
    kt_buffer_puts(out, types[record->timestamp_type]);
}

static kt_status put_headers(kt_buffer *out, const kt_consumed *record, kt_error *err)
{
    kt_header header;
    kt_status rc;
    kt_buffer_puts(out, ",\"headers\":[");
    for (size_t i = 0; (rc = kt_consumed_exact_header(record, i, &header, err)) == KT_OK; i++) {
        put_bytes(out, i ? ",{\"name" : "{\"name", kt_text(header.name));
        put_bytes(out, ",\"value", header.value);
        kt_buffer_putc(out, '}');
    }
    kt_buffer_putc(out, ']');
    return rc == KT_ENOTFOUND ? KT_OK : rc;
}

kt_status kt_dump_write(const kt_consumed *record, kt_buffer *out, kt_error *err)
{
    kt_put_number(out, "{\"version\":", KT_DUMP_VERSION);
    put_bytes(out, ",\"topic", kt_text(record->topic));
    kt_put_number(out, ",\"partition\":", record->partition);
    kt_put_number(out, ",\"offset\":", record->offset);
    put_timestamp(out, record);
    put_bytes(out, ",\"key", record->key);
    put_bytes(out, ",\"value", record->value);
    kt_status rc = put_headers(out, record, err);
    kt_buffer_puts(out, "}\n");
    return rc;
}
