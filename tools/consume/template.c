#include "tools/consume/template.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "tools/consume/digits.h"

/*
 * Reads the escape at `*text` and moves past it. As in kcat, a number takes every digit that
 * follows, and a backslash that escapes nothing is itself. Over UCHAR_MAX if it is no byte.
 */
static unsigned long take_escape(const char **text)
{
    const char *at = ++*text;
    if (*at == '\0' || *at == '%')
        return '\\';
    ++*text;
    if (*at == 'x' && !isxdigit((unsigned char)at[1]))
        return ULONG_MAX;
    if (*at == 'x' || isdigit((unsigned char)*at)) {
        char *end;
        unsigned long byte = *at == 'x' ? strtoul(at + 1, &end, 16) : strtoul(at, &end, 0);
        *text = end;
        return byte;
    }
    return *at == 'n' ? '\n' : *at == 'r' ? '\r' : *at == 't' ? '\t' : (unsigned char)*at;
}

kt_status kt_template_check(const char *text, kt_error *err)
{
    if (!strchr(text, '%') && !strchr(text, '\\'))
        return kt_fail(err, KT_EINVAL,
                       "--format '%s' prints nothing of a record; it takes a template such as "
                       "'%%k %%s\\n', and JSON is --json",
                       KT_SHOW(text));
    while ((text = strpbrk(text, "%\\"))) {
        const char *start = text;
        if (*text == '%') {
            if (!text[1] || !strchr("sSRkKThtpo%", text[1]))
                return kt_fail(err, KT_EINVAL,
                               "--format: no token at '%s'; they are %%t %%p %%o %%T %%k %%K %%s "
                               "%%S %%R %%h and %%%%",
                               KT_SHOW(start));
            text += 2;
        } else if (take_escape(&text) > UCHAR_MAX) {
            return kt_fail(err, KT_EINVAL,
                           "--format: '%.*s' is not a byte; an escape takes every digit after it, "
                           "so write a following digit as an escape too",
                           (int)(text - start), start);
        }
    }
    return KT_OK;
}

static int64_t length_of(kt_bytes bytes)
{
    return bytes.data ? (int64_t)bytes.len : -1;
}

static void put_big_endian(kt_buffer *out, uint32_t number)
{
    for (int shift = 24; shift >= 0; shift -= CHAR_BIT)
        kt_buffer_putc(out, (char)(number >> shift));
}

static kt_status put_headers(const kt_consumed *record, kt_buffer *out, kt_error *err)
{
    kt_header header;
    kt_status rc;
    for (size_t i = 0; (rc = kt_consumed_header(record, i, &header, err)) == KT_OK; i++) {
        kt_bytes value = header.value.data ? header.value : kt_text("NULL");
        if (i > 0)
            kt_buffer_putc(out, ',');
        kt_buffer_puts(out, header.name);
        kt_buffer_putc(out, '=');
        kt_buffer_append(out, value.data, value.len);
    }
    return rc == KT_ENOTFOUND ? KT_OK : rc;
}

static kt_status put_token(const kt_formatter *formatter, char token, const kt_consumed *record,
                           kt_buffer *out, kt_error *err)
{
    switch (token) {
    case 'k':
        return kt_formatter_put_data(formatter, formatter->key_type, record->key, out, err);
    case 's':
        return kt_formatter_put_data(formatter, formatter->value_type, record->value, out, err);
    case 'h':
        return put_headers(record, out, err);
    case 'K':
        kt_put_number(out, "", length_of(record->key));
        break;
    case 'S':
        kt_put_number(out, "", length_of(record->value));
        break;
    case 'R':
        put_big_endian(out, (uint32_t)length_of(record->value));
        break;
    case 't':
        kt_buffer_puts(out, record->topic);
        break;
    case 'p':
        kt_put_number(out, "", record->partition);
        break;
    case 'o':
        kt_put_number(out, "", record->offset);
        break;
    case 'T':
        kt_put_number(out, "", record->timestamp_ms);
        break;
    default:
        kt_buffer_putc(out, '%');
    }
    return KT_OK;
}

kt_status kt_template_write(const kt_formatter *formatter, const kt_consumed *record,
                            kt_buffer *out, kt_error *err)
{
    for (const char *at = formatter->template_text; *at;) {
        if (*at == '%') {
            kt_status rc = put_token(formatter, at[1], record, out, err);
            if (rc != KT_OK)
                return kt_wrap(err, rc, "%%%c", at[1]);
            at += 2;
        } else if (*at == '\\') {
            kt_buffer_putc(out, (char)take_escape(&at));
        } else {
            size_t len = strcspn(at, "%\\");
            kt_buffer_append(out, at, len);
            at += len;
        }
    }
    return KT_OK;
}
