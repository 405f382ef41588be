/* Reads one HTTP/1.x request from bytes as they come. No sockets. */
#pragma once

#include "base/text.h"

enum {
    KT_HTTP_MAX_HEAD = 16384 /* the request line and headers; also the trailers */
};

typedef enum {
    KT_HTTP_HEAD,
    KT_HTTP_BODY,
    KT_HTTP_CHUNK_SIZE,
    KT_HTTP_CHUNK,
    KT_HTTP_CHUNK_END,
    KT_HTTP_TRAILERS,
    KT_HTTP_COMPLETE,
    KT_HTTP_REFUSED,
} kt_http_stage;

/* Starts zeroed but for `max_body`. */
typedef struct {
    size_t max_body;
    kt_http_stage stage;
    kt_buffer head; /* a line each, ending in LF alone */
    kt_buffer line; /* the unfinished one */
    kt_buffer body;
    size_t left;     /* of the body or the chunk */
    size_t overhead; /* bytes of the head, of one chunk's size line, or of the trailers */

    /* Past KT_HTTP_HEAD */
    const char *method;
    const char *path;
    kt_span headers;
    bool keep_alive;
    bool expects_continue;

    /* At KT_HTTP_REFUSED */
    int status;
    char reason[96];
} kt_http_parser;

/* Returns how many bytes it took: all, unless the request is now complete or refused. */
size_t kt_http_parse(kt_http_parser *parser, const char *data, size_t len);

kt_span kt_http_parser_header(const kt_http_parser *parser, const char *wanted);

/* Frees its memory and makes it ready for the next request. */
void kt_http_parser_reset(kt_http_parser *parser);
