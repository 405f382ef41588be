/*
 * A small HTTP/1.1 server on the caller's event loop. Call everything here on the loop's thread.
 * libevent's evhttp can bound neither its connections nor the memory that they hold together.
 */
#pragma once

#include "base/text.h"
#include "net/listener.h"

struct ssl_ctx_st;

typedef struct kt_http_server kt_http_server;

/* A whole request. It stays valid, even if the client leaves, until it is answered. */
typedef struct {
    const char *method;
    const char *path; /* without the query; not decoded */
    kt_span body;     /* chunks joined; followed by a NUL */
    kt_endpoint peer;
} kt_http_request;

typedef struct {
    int status;
    const char *content_type; /* NULL for plain UTF-8 text */
    const char *headers;      /* further lines, each ending in CRLF; may be NULL */
    kt_span body;             /* left out for HEAD */
} kt_http_response;

/* Answer each request exactly once, here or later. A connection has one in hand at a time. */
typedef void kt_http_fn(void *context, kt_http_request *request);

typedef struct {
    const char *name;       /* starts each log line; must outlive the server */
    const char *host;       /* as for a listener */
    int32_t port;           /* 0 picks a free one */
    struct ssl_ctx_st *tls; /* NULL for none; must outlive the server. Ignore or block SIGPIPE */
    size_t max_body_bytes;  /* a longer one gets 413 */
    size_t max_held_bytes;  /* of all unanswered requests; then 503. Raised to fit one request */
    size_t max_connections; /* then the longest idle one makes room, or the new one is closed */
    int64_t timeout_ms;     /* for a silent client, or one that sends under 1 kB a second */
    kt_http_fn *handle;
    void (*refused)(void *context, int status); /* the server answered by itself; may be NULL */
    void *context;
    const kt_logger *logger; /* must outlive the server */
} kt_http_options;

kt_status kt_http_open(struct event_base *loop, const kt_http_options *options,
                       kt_http_server **out, kt_error *err);

/* What was bound. */
const kt_endpoint *kt_http_endpoint(const kt_http_server *server);

/* The first header of that name, in any case, trimmed. `at` is NULL if there is none. */
kt_span kt_http_header(const kt_http_request *request, const char *name);

/* Copies the response and ends the request. Never calls `handle` from inside. */
void kt_http_respond(kt_http_request *request, const kt_http_response *response);

/* The same, with a line of text. */
void kt_http_respond_text(kt_http_request *request, int status, const char *text);

/* Frees the port and hands over no more requests. Those in hand can still be answered. */
void kt_http_stop(kt_http_server *server);

/*
 * Blocks for at most `wait_ms`, without running the loop, while answers already given reach their
 * clients. Requests still unanswered end with their connections. Not from `handle`. Accepts NULL.
 */
void kt_http_close(kt_http_server *server, int64_t wait_ms);
