#include "tools/produce/text_parser.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/prop_table.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

typedef struct {
    kt_parser base;
    bool parse_key;
    bool parse_headers;
    bool ignore_error;
    kt_bytes key_separator;
    kt_bytes headers_delimiter;
    kt_bytes headers_separator;
    kt_bytes headers_key_separator;
    kt_bytes null_marker; /* null when unset */

    pcre2_code *separator_pattern; /* NULL when headers_separator is plain text */
    pcre2_match_data *match;
    kt_bytes *pairs; /* the current line's headers, still unparsed */
    size_t pair_count;
    size_t pair_capacity;
} text_parser;

/* The separators are not here: a table trims its values, and a separator may be a space. */
static const kt_prop switches[] = {
    {.name = "parse.key", .type = KT_PROP_BOOL, .offset = offsetof(text_parser, parse_key)},
    {.name = "parse.headers", .type = KT_PROP_BOOL, .offset = offsetof(text_parser, parse_headers)},
    {.name = "ignore.error", .type = KT_PROP_BOOL, .offset = offsetof(text_parser, ignore_error)},
    {0},
};

static bool equal(kt_bytes a, kt_bytes b)
{
    return a.data && b.data && a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

static kt_bytes slice(kt_bytes text, size_t start, size_t end)
{
    return (kt_bytes){(const char *)text.data + start, end - start};
}

static kt_bytes or_null(const text_parser *parser, kt_bytes text)
{
    return equal(text, parser->null_marker) ? (kt_bytes){0} : text;
}

/* Moves what precedes the first `separator` from `rest` to `field`. False if there is none. */
static bool take_field(kt_bytes *rest, kt_bytes separator, kt_bytes *field)
{
    const char *found = memmem(rest->data, rest->len, separator.data, separator.len);
    if (!found)
        return false;
    size_t len = (size_t)(found - (const char *)rest->data);
    *field = slice(*rest, 0, len);
    *rest = slice(*rest, len + separator.len, rest->len);
    return true;
}

static kt_status fail_missing(const char *what, kt_bytes separator, kt_bytes text, kt_error *err)
{
    bool looks_escaped = *(const char *)separator.data == '\\';
    return kt_fail(err, KT_EINVAL, "no %s '%s'%s found in '%s'; ignore.error=true allows that",
                   what, KT_SHOW(separator.data),
                   looks_escaped ? " (its backslash is literal)" : "",
                   kt_show((kt_span){text.data, text.len}).text);
}

/* As take_field, for headers.separator. `*found` is false at the last header. */
static kt_status take_pair(text_parser *parser, kt_bytes all, kt_bytes *rest, kt_bytes *pair,
                           bool *found, kt_error *err)
{
    if (!parser->separator_pattern) {
        *found = take_field(rest, parser->headers_separator, pair);
        return KT_OK;
    }
    size_t start = all.len - rest->len;
    int rc = pcre2_match(parser->separator_pattern, all.data, all.len, start,
                         PCRE2_NOTEMPTY_ATSTART, parser->match, NULL);
    *found = rc >= 0;
    if (rc == PCRE2_ERROR_NOMATCH)
        return KT_OK;
    if (rc < 0)
        return kt_fail(err, KT_EINVAL, "headers.separator is too costly to match on this line");
    const size_t *span = pcre2_get_ovector_pointer(parser->match);
    *pair = slice(all, start, span[0]);
    *rest = slice(all, span[1], all.len);
    return KT_OK;
}

/* As Java's Pattern.split: empty pieces at the end are dropped, unless nothing was split. */
static kt_status split_pairs(text_parser *parser, kt_bytes all, kt_error *err)
{
    kt_bytes rest = all;
    parser->pair_count = 0;
    for (bool more = true; more;) {
        if (!kt_array_reserve(&parser->pairs, &parser->pair_capacity, parser->pair_count + 1,
                              sizeof *parser->pairs))
            return kt_fail_nomem(err);
        kt_bytes *pair = &parser->pairs[parser->pair_count++];
        *pair = rest;
        kt_status rc = take_pair(parser, all, &rest, pair, &more, err);
        if (rc != KT_OK)
            return rc;
        if (parser->pair_count > KT_MAX_LINE_HEADERS)
            return kt_fail(err, KT_ETOOLARGE, "it has more than %d headers", KT_MAX_LINE_HEADERS);
    }
    while (all.len > 0 && parser->pair_count > 0 && parser->pairs[parser->pair_count - 1].len == 0)
        parser->pair_count--;
    return KT_OK;
}

static kt_status parse_header(const text_parser *parser, kt_bytes pair, kt_block *block,
                              kt_header *header, kt_error *err)
{
    kt_bytes name = pair;
    kt_bytes value = pair;
    if (take_field(&value, parser->headers_key_separator, &name)) {
        if (equal(name, parser->null_marker))
            return kt_fail(err, KT_EINVAL,
                           "a header's name is the null.marker '%s'; names cannot be null",
                           (const char *)parser->null_marker.data);
        header->value = or_null(parser, value);
    } else if (parser->ignore_error) {
        header->value = (kt_bytes){0};
    } else {
        return fail_missing("header key separator", parser->headers_key_separator, pair, err);
    }
    if (memchr(name.data, '\0', name.len))
        return kt_fail(err, KT_EINVAL, "a header's name contains a NUL byte");

    char *text = kt_block_alloc(block, name.len + 1);
    if (!text)
        return kt_fail_nomem(err);
    memcpy(text, name.data, name.len);
    text[name.len] = '\0';
    header->name = text;
    return KT_OK;
}

static kt_status parse_headers(text_parser *parser, kt_bytes text, kt_block *block,
                               kt_record *record, kt_error *err)
{
    kt_status rc = split_pairs(parser, text, err);
    if (rc != KT_OK || parser->pair_count == 0)
        return rc;
    kt_header *headers = kt_block_alloc(block, parser->pair_count * sizeof *headers);
    if (!headers)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < parser->pair_count; i++) {
        if ((rc = parse_header(parser, parser->pairs[i], block, &headers[i], err)) != KT_OK)
            return rc;
    }
    record->headers = headers;
    record->header_count = parser->pair_count;
    record->header_size = sizeof *headers;
    return KT_OK;
}

static kt_status parse(kt_parser *base, kt_bytes line, kt_block *block, kt_record *record,
                       kt_error *err)
{
    text_parser *parser = (text_parser *)base;
    kt_bytes rest = line;
    kt_bytes headers = {0};
    kt_bytes key = {0};
    if (parser->parse_headers && !take_field(&rest, parser->headers_delimiter, &headers) &&
        !parser->ignore_error)
        return fail_missing("headers delimiter", parser->headers_delimiter, line, err);
    if (parser->parse_key && !take_field(&rest, parser->key_separator, &key) &&
        !parser->ignore_error)
        return fail_missing("key separator", parser->key_separator, line, err);

    record->key = or_null(parser, key);
    record->value = or_null(parser, rest);
    return or_null(parser, headers).data ? parse_headers(parser, headers, block, record, err)
                                         : KT_OK;
}

static void free_parser(kt_parser *base)
{
    text_parser *parser = (text_parser *)base;
    pcre2_match_data_free(parser->match);
    pcre2_code_free(parser->separator_pattern);
    free(parser->pairs);
    free(parser);
}

static kt_status read_separators(text_parser *parser, const kt_config *properties, kt_error *err)
{
    const struct {
        const char *name;
        const char *fallback;
        kt_bytes *value;
        bool of_headers;
    } separators[] = {
        {"key.separator", "\t", &parser->key_separator, false},
        {"headers.delimiter", "\t", &parser->headers_delimiter, true},
        {"headers.separator", ",", &parser->headers_separator, true},
        {"headers.key.separator", ":", &parser->headers_key_separator, true},
    };
    parser->null_marker = kt_text(kt_config_get(properties, "null.marker"));
    for (size_t i = 0; i < KT_COUNT(separators); i++) {
        const char *name = separators[i].name;
        const char *given = kt_config_get(properties, name);
        kt_bytes value = *separators[i].value = kt_text(given ? given : separators[i].fallback);
        if (value.len == 0)
            return kt_fail(err, KT_ECONFIG, "%s is empty; in a shell, quote a space or a tab",
                           name);
        if (equal(value, parser->null_marker))
            return kt_fail(err, KT_ECONFIG, "null.marker and %s may not be equal", name);
        for (size_t j = 0; j < i; j++) {
            if (separators[j].of_headers && equal(value, *separators[j].value))
                return kt_fail(err, KT_ECONFIG, "%s and %s may not be equal", separators[j].name,
                               name);
        }
    }
    return KT_OK;
}

/* Not a kt_regex, which matches characters: a line is bytes in any encoding, and is cut as such. */
static kt_status compile_separator(text_parser *parser, kt_error *err)
{
    const char *pattern = parser->headers_separator.data;
    if (!parser->parse_headers || !strpbrk(pattern, "\\^$.|?*+()[{"))
        return KT_OK;

    int code = 0;
    size_t offset = 0;
    parser->separator_pattern =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
    if (!parser->separator_pattern) {
        PCRE2_UCHAR reason[128];
        pcre2_get_error_message(code, reason, sizeof reason);
        return kt_fail(err, KT_ECONFIG, "headers.separator '%s' is not a regular expression: %s",
                       pattern, (const char *)reason);
    }
    parser->match = pcre2_match_data_create(1, NULL);
    if (!parser->match)
        return kt_fail_nomem(err);
    if (pcre2_match(parser->separator_pattern, (PCRE2_SPTR) "", 0, 0, 0, parser->match, NULL) >= 0)
        return kt_fail(err, KT_ECONFIG,
                       "headers.separator is a regular expression, and '%s' matches between any "
                       "two characters; put a backslash before a literal | * or ?",
                       pattern);
    return KT_OK;
}

/* Kafka ignores unknown names, and old scripts pass some, so only a near miss is an error. */
static kt_status check_unread(const kt_config *properties, kt_error *err)
{
    static const char *const known[] = {
        "parse.key",         "key.separator",     "parse.headers",
        "headers.delimiter", "headers.separator", "headers.key.separator",
        "ignore.error",      "null.marker",       NULL,
    };
    kt_config_entry entry;
    for (size_t i = 0; kt_config_entry_at(properties, i, &entry); i++) {
        if (entry.was_read)
            continue;
        const char *nearest = kt_suggest(entry.name, known);
        if (nearest)
            return kt_entry_fail(err, &entry, "no such reader property; did you mean %s?", nearest);
        kt_entry_warn(kt_config_logger(properties), &entry,
                      "not a reader property, so ignored; the producer's go in --command-property");
    }
    return KT_OK;
}

kt_status kt_text_parser_open(const kt_config *properties, kt_parser **out, kt_error *err)
{
    *out = NULL;
    text_parser *parser = calloc(1, sizeof *parser);
    if (!parser)
        return kt_fail_nomem(err);
    parser->base = (kt_parser){parse, free_parser};

    kt_status rc;
    if ((rc = kt_props_parse(switches, properties, "", parser, err)) != KT_OK ||
        (rc = read_separators(parser, properties, err)) != KT_OK ||
        (rc = compile_separator(parser, err)) != KT_OK ||
        (rc = check_unread(properties, err)) != KT_OK) {
        free_parser(&parser->base);
        return rc;
    }
    *out = &parser->base;
    return KT_OK;
}
