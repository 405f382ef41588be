/* Whatever would let a proxy and this parser disagree on where a request ends is refused. */
#include "net/http_parser.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void refuse(kt_http_parser *parser, int status, const char *reason)
{
    parser->stage = KT_HTTP_REFUSED;
    parser->status = status;
    (void)snprintf(parser->reason, sizeof parser->reason, "%s", reason);
}

static void refuse_size(kt_http_parser *parser, int status, const char *part, size_t limit)
{
    char reason[sizeof parser->reason];
    (void)snprintf(reason, sizeof reason, "the %s is over the limit of %zu bytes", part, limit);
    refuse(parser, status, reason);
}

static bool is_token(kt_span text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.at[i];
        if (c <= ' ' || c > '~' || strchr("\"(),/:;<=>?@[\\]{}", c))
            return false;
    }
    return text.len > 0;
}

static bool has_control(kt_span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.at[i] < ' ' && text.at[i] != '\t')
            return true;
    }
    return false;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Takes a line off `rest`. Each has a colon: take_head_line saw to that. */
static bool next_header(kt_span *rest, kt_span *name, kt_span *value)
{
    if (rest->len == 0)
        return false;
    const char *end = memchr(rest->at, '\n', rest->len);
    const char *colon = memchr(rest->at, ':', rest->len);
    *name = (kt_span){rest->at, (size_t)(colon - rest->at)};
    *rest = (kt_span){end + 1, rest->len - (size_t)(end + 1 - rest->at)};
    const char *start = colon + 1;
    while (is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    *value = (kt_span){start, (size_t)(end - start)};
    return true;
}

kt_span kt_http_parser_header(const kt_http_parser *parser, const char *wanted)
{
    for (kt_span rest = parser->headers, name, value; next_header(&rest, &name, &value);) {
        if (kt_span_is_nocase(name, wanted))
            return value;
    }
    return (kt_span){0};
}

static bool lists(kt_span list, const char *word)
{
    for (kt_span item; kt_list_next(&list, ',', &item);) {
        if (kt_span_is_nocase(item, word))
            return true;
    }
    return false;
}

/* Proxies send "http://host/path". */
static const char *path_of(char *target)
{
    target[strcspn(target, "?")] = '\0';
    const char *scheme_end = target[0] == '/' ? NULL : strstr(target, "://");
    if (!scheme_end)
        return target;
    const char *path = strchr(scheme_end + 3, '/');
    return path ? path : "/";
}

/* Cuts the line up in place. Returns the version, or NULL. */
static const char *split_request_line(kt_http_parser *parser)
{
    char *line = parser->head.data;
    char *end = memchr(line, '\n', parser->head.len);
    *end = '\0';
    parser->headers = (kt_span){end + 1, parser->head.len - (size_t)(end + 1 - line)};
    char *target = strchr(line, ' ');
    char *version = target ? strchr(target + 1, ' ') : NULL;
    if (!version || version == target + 1 || !is_token((kt_span){line, (size_t)(target - line)}))
        return NULL;
    *target++ = *version++ = '\0';
    parser->method = line;
    parser->path = path_of(target);
    return version;
}

static void choose_framing(kt_http_parser *parser, bool http_1_1)
{
    int framings = 0;
    for (kt_span rest = parser->headers, name, value; next_header(&rest, &name, &value);)
        framings += kt_span_is_nocase(name, "Content-Length") ||
                    kt_span_is_nocase(name, "Transfer-Encoding");
    kt_span coding = kt_http_parser_header(parser, "Transfer-Encoding");
    kt_span length = kt_http_parser_header(parser, "Content-Length");
    int64_t bytes = 0;
    if (framings > 1) {
        refuse(parser, 400, "more than one Content-Length or Transfer-Encoding");
    } else if (coding.at && http_1_1 && kt_span_is_nocase(coding, "chunked")) {
        parser->stage = KT_HTTP_CHUNK_SIZE;
    } else if (coding.at) {
        refuse(parser, 501, "the only Transfer-Encoding is HTTP/1.1's chunked");
    } else if (length.at && (!isdigit((unsigned char)length.at[0]) ||
                             !kt_parse_int(length, 0, INT64_MAX, &bytes))) {
        refuse(parser, 400, "Content-Length is not a number of bytes");
    } else if ((uint64_t)bytes > parser->max_body) {
        refuse_size(parser, 413, "body", parser->max_body);
    } else {
        parser->left = (size_t)bytes;
        parser->stage = bytes > 0 ? KT_HTTP_BODY : KT_HTTP_COMPLETE;
    }
}

static void finish_head(kt_http_parser *parser)
{
    const char *version = split_request_line(parser);
    bool http_1_1 = version && strcmp(version, "HTTP/1.1") == 0;
    if (!version || (!http_1_1 && strcmp(version, "HTTP/1.0") != 0)) {
        refuse(parser, 400, "expected a first line like GET / HTTP/1.1");
        return;
    }
    kt_span connection = kt_http_parser_header(parser, "Connection");
    parser->keep_alive =
        !lists(connection, "close") && (http_1_1 || lists(connection, "keep-alive"));
    parser->expects_continue =
        http_1_1 && lists(kt_http_parser_header(parser, "Expect"), "100-continue");
    parser->overhead = 0;
    choose_framing(parser, http_1_1);
}

static void take_head_line(kt_http_parser *parser, kt_span line)
{
    bool first = parser->head.len == 0;
    const char *colon = memchr(line.at, ':', line.len);
    if (line.len == 0) {
        if (!first)
            finish_head(parser);
    } else if (!first && (!colon || !is_token((kt_span){line.at, (size_t)(colon - line.at)}))) {
        refuse(parser, 400, "expected a header like Name: value");
    } else {
        kt_buffer_append(&parser->head, line.at, line.len);
        kt_buffer_putc(&parser->head, '\n');
    }
}

static void take_chunk_size(kt_http_parser *parser, kt_span line)
{
    uint64_t size = 0;
    size_t i = 0;
    for (; i < line.len && i < 16 && isxdigit((unsigned char)line.at[i]); i++)
        size = size * 16 + (uint64_t)((line.at[i] & 15) + (line.at[i] > '9' ? 9 : 0));
    size_t digits = i;
    while (i < line.len && is_blank(line.at[i]))
        i++;
    if (digits == 0 || (i < line.len && line.at[i] != ';')) {
        refuse(parser, 400, "expected a chunk's size in hexadecimal");
    } else if (size > parser->max_body - parser->body.len) {
        refuse_size(parser, 413, "body", parser->max_body);
    } else {
        parser->left = (size_t)size;
        parser->overhead = 0;
        parser->stage = size > 0 ? KT_HTTP_CHUNK : KT_HTTP_TRAILERS;
    }
}

static void take_line(kt_http_parser *parser, kt_span line)
{
    bool had_cr = line.len > 0 && line.at[line.len - 1] == '\r';
    line.len -= had_cr;
    if (has_control(line))
        refuse(parser, 400, "a control character outside the body");
    else if (parser->stage == KT_HTTP_HEAD)
        take_head_line(parser, line);
    else if (!had_cr)
        refuse(parser, 400, "the lines around a chunk must end in CRLF");
    else if (parser->stage == KT_HTTP_CHUNK_SIZE)
        take_chunk_size(parser, line);
    else if (line.len == 0)
        parser->stage = parser->stage == KT_HTTP_TRAILERS ? KT_HTTP_COMPLETE : KT_HTTP_CHUNK_SIZE;
    else if (parser->stage == KT_HTTP_CHUNK_END)
        refuse(parser, 400, "a chunk is longer than its size");
}

static size_t gather_line(kt_http_parser *parser, const char *data, size_t len)
{
    if (parser->overhead == 0 && parser->stage == KT_HTTP_HEAD && data[0] == 0x16) {
        refuse(parser, 400, "this port speaks HTTP without TLS");
        return 0;
    }
    const char *end = memchr(data, '\n', len);
    size_t taken = end ? (size_t)(end + 1 - data) : len;
    parser->overhead += taken;
    if (parser->overhead > KT_HTTP_MAX_HEAD) {
        refuse_size(parser, 431, "header", KT_HTTP_MAX_HEAD);
        return 0;
    }
    kt_buffer_append(&parser->line, data, taken);
    if (end && !parser->line.failed) {
        take_line(parser, (kt_span){parser->line.data, parser->line.len - 1});
        kt_buffer_clear(&parser->line);
    }
    return taken;
}

static size_t gather_body(kt_http_parser *parser, const char *data, size_t len)
{
    size_t taken = len < parser->left ? len : parser->left;
    kt_buffer_append(&parser->body, data, taken);
    parser->left -= taken;
    if (parser->left == 0)
        parser->stage = parser->stage == KT_HTTP_BODY ? KT_HTTP_COMPLETE : KT_HTTP_CHUNK_END;
    return taken;
}

size_t kt_http_parse(kt_http_parser *parser, const char *data, size_t len)
{
    size_t taken = 0;
    while (taken < len && parser->stage < KT_HTTP_COMPLETE) {
        bool in_body = parser->stage == KT_HTTP_BODY || parser->stage == KT_HTTP_CHUNK;
        taken += (in_body ? gather_body : gather_line)(parser, data + taken, len - taken);
        if (parser->stage == KT_HTTP_COMPLETE)
            (void)kt_buffer_text(&parser->body);
        if (parser->head.failed || parser->line.failed || parser->body.failed)
            refuse(parser, 503, "out of memory");
    }
    return taken;
}

void kt_http_parser_reset(kt_http_parser *parser)
{
    kt_buffer_free(&parser->head);
    kt_buffer_free(&parser->line);
    kt_buffer_free(&parser->body);
    *parser = (kt_http_parser){.max_body = parser->max_body};
}
