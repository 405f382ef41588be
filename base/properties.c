/* Three steps: bytes to UTF-8; lines joined at final backslashes; a name and a value unescaped. */
#include "base/properties.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text_decode.h"

#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct {
    const char *source;
    const kt_logger *logger;
    kt_span rest;
    size_t lines_read;
    size_t line; /* where the current property starts */
    kt_buffer joined, name, value;
} parser;

static kt_span skip(kt_span span, size_t count)
{
    return (kt_span){span.at + count, span.len - count};
}

static bool starts(kt_span span, const char *prefix)
{
    return span.len >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

static kt_status decode(kt_span raw, const char *source, kt_buffer *out, kt_error *err)
{
    bool is_text = kt_text_decode(raw, out);
    if (out->failed)
        return kt_fail_nomem(err);
    if (!is_text)
        return kt_fail(err, KT_ECONFIG,
                       "%s is not a properties file: expected text in UTF-8, Latin-1 or UTF-16",
                       KT_SHOW(source));
    return KT_OK;
}

/* A byte-order mark counts, as files joined with cat have one in the middle. */
static size_t blank_width(kt_span text)
{
    if (text.len && strchr(" \t\f", text.at[0]))
        return 1;
    return starts(text, NO_BREAK_SPACE) ? 2 : starts(text, UTF8_BOM) ? 3 : 0;
}

static kt_span skip_blanks(kt_span text)
{
    while (blank_width(text))
        text = skip(text, blank_width(text));
    return text;
}

static kt_span next_line(parser *p)
{
    p->lines_read++;
    return skip_blanks(kt_take_line(&p->rest));
}

static bool is_comment(const parser *p, kt_span line)
{
    if (!starts(line, "//"))
        return starts(line, "#") || starts(line, "!");
    kt_log(p->logger, KT_LOG_WARNING, "%s:%zu: line ignored; a comment starts with #, not //",
           KT_SHOW(p->source), p->line);
    return true;
}

static bool continues(kt_span line)
{
    size_t backslashes = 0;
    while (backslashes < line.len && line.at[line.len - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

/* The result never ends in half an escape. */
static kt_span join_continued(parser *p, kt_span line)
{
    kt_buffer_clear(&p->joined);
    for (; continues(line); line = next_line(p))
        kt_buffer_append(&p->joined, line.at, line.len - 1);
    kt_buffer_append(&p->joined, line.at, line.len);
    return kt_span_of(kt_buffer_text(&p->joined));
}

static bool take_hex4(kt_span *text, uint32_t *value)
{
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    if (text->len < 4)
        return false;
    *value = 0;
    for (size_t i = 0; i < 4; i++) {
        const char *digit = strchr(digits, text->at[i]);
        if (!digit)
            return false;
        *value = *value << 4 | (uint32_t)(digit - digits) % 16;
    }
    *text = skip(*text, 4);
    return true;
}

/* Takes \uXXXX, or the two of them that make a pair. A C string cannot hold \u0000. */
static bool take_unicode_escape(kt_span *text, kt_buffer *out)
{
    uint32_t unit, pending = 0;
    do {
        if (!starts(*text, "\\u"))
            return false;
        *text = skip(*text, 2);
        if (!take_hex4(text, &unit) || !unit || !kt_utf16_append(out, unit, &pending))
            return false;
    } while (pending);
    return true;
}

static char escaped(char c)
{
    static const char letters[] = "tnrf", meanings[] = "\t\n\r\f";
    const char *letter = strchr(letters, c);
    return *(letter ? &meanings[letter - letters] : &c);
}

static bool at_separator(kt_span text)
{
    return starts(text, "=") || starts(text, ":");
}

/* Takes a name, which ends at a separator or blank, or else all of `text`. */
static bool take_unescaped(kt_span *text, bool is_name, kt_buffer *out)
{
    kt_buffer_clear(out);
    while (text->len && !(is_name && (at_separator(*text) || blank_width(*text)))) {
        if (starts(*text, "\\u")) {
            if (!take_unicode_escape(text, out))
                return false;
        } else if (text->at[0] == '\\' && text->len > 1) {
            kt_buffer_putc(out, escaped(text->at[1]));
            *text = skip(*text, 2);
        } else {
            kt_buffer_putc(out, text->at[0]);
            *text = skip(*text, 1);
        }
    }
    return true;
}

static kt_status split(parser *p, kt_span text, kt_property *out, kt_error *err)
{
    bool well_formed = take_unescaped(&text, true, &p->name);
    text = skip_blanks(text);
    if (at_separator(text))
        text = skip_blanks(skip(text, 1));
    well_formed = well_formed && take_unescaped(&text, false, &p->value);
    *out = (kt_property){kt_buffer_text(&p->name), kt_buffer_text(&p->value), p->source, p->line};
    if (p->joined.failed || p->name.failed || p->value.failed)
        return kt_fail_nomem(err);
    if (!well_formed)
        return kt_fail(err, KT_ECONFIG,
                       "%s:%zu: \\u must be followed by the four hex digits of a character; "
                       "write a backslash as \\\\",
                       KT_SHOW(p->source), p->line);
    return KT_OK;
}

static kt_status parse_line(parser *p, kt_property_fn *found, void *context, kt_error *err)
{
    kt_span line = next_line(p);
    p->line = p->lines_read;
    if (!line.len || kt_span_is(line, "\\") || is_comment(p, line))
        return KT_OK;
    kt_property property;
    kt_status rc = split(p, join_continued(p, line), &property, err);
    if (rc != KT_OK)
        return rc;
    if (*property.name)
        return found(context, &property, err);
    if (*property.value)
        kt_log(p->logger, KT_LOG_WARNING, "%s:%zu: line ignored; it has a value but no name",
               KT_SHOW(p->source), p->line);
    return KT_OK;
}

kt_status kt_properties_parse(const void *data, size_t len, const char *source,
                              const kt_logger *logger, kt_property_fn *found, void *context,
                              kt_error *err)
{
    kt_buffer text = {.secret = true};
    kt_status rc = decode((kt_span){data, len}, source, &text, err);
    parser p = {.source = source, .logger = logger, .rest = {text.data, text.len}};
    p.joined.secret = p.value.secret = true;
    while (rc == KT_OK && p.rest.len)
        rc = parse_line(&p, found, context, err);
    kt_buffer_free(&p.joined);
    kt_buffer_free(&p.name);
    kt_buffer_free(&p.value);
    kt_buffer_free(&text);
    return rc;
}

kt_status kt_properties_load(const char *path, const kt_logger *logger, kt_property_fn *found,
                             void *context, kt_error *err)
{
    kt_buffer raw = {.secret = true};
    kt_status rc = kt_file_read(path, KT_PROPERTIES_MAX_BYTES, &raw, err);
    if (rc == KT_OK)
        rc = kt_properties_parse(raw.data, raw.len, path, logger, found, context, err);
    kt_buffer_free(&raw);
    return rc;
}
