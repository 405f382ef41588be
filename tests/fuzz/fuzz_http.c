/* A request is read alike whether it comes whole or in pieces, and stays within its limits. */
#include "net/http_parser.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BODY = 300
};

static size_t read_request(kt_span text, size_t step, kt_buffer *out)
{
    kt_http_parser parser = {.max_body = MAX_BODY};
    size_t at = 0;
    while (at < text.len && parser.stage < KT_HTTP_COMPLETE)
        at += kt_http_parse(&parser, text.at + at, text.len - at < step ? text.len - at : step);
    if (parser.body.len > MAX_BODY || parser.head.len + parser.line.len > 2L * KT_HTTP_MAX_HEAD)
        abort();
    kt_buffer_printf(out, "%d %d ", (int)parser.stage, parser.status);
    if (parser.stage == KT_HTTP_COMPLETE) {
        kt_span host = kt_http_parser_header(&parser, "host");
        kt_buffer_printf(out, "%zu %s %s %.*s ", at, parser.method, parser.path, (int)host.len,
                         host.at ? host.at : "");
        kt_buffer_append(out, parser.body.data, parser.body.len + 1);
    }
    kt_http_parser_reset(&parser);
    return out->len;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1)
        return 0;
    kt_span text = {(const char *)data + 1, size - 1};
    kt_buffer whole = {0}, pieces = {0};
    if (read_request(text, SIZE_MAX, &whole) != read_request(text, data[0] % 16 + 1U, &pieces) ||
        memcmp(whole.data, pieces.data, whole.len) != 0)
        abort();
    kt_buffer_free(&whole);
    kt_buffer_free(&pieces);
    return 0;
}
