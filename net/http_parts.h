/* What the files of the HTTP server share. */
#pragma once

#include "net/http.h"
#include "net/http_parser.h"

#include <sys/queue.h>

typedef enum {
    KT_HTTP_READING,
    KT_HTTP_IN_HAND, /* the handler's: the connection waits for nothing, and is not freed */
    KT_HTTP_WRITING,
    KT_HTTP_LEAVING, /* closing over unread input would reset the answer away, so it is drained */
} kt_http_state;

typedef struct kt_http_connection {
    kt_http_request request; /* first: a request is its connection */
    kt_http_server *server;
    TAILQ_ENTRY(kt_http_connection) link;
    int fd;
    struct ssl_st *tls;
    struct event *event;
    short waits_for; /* EV_READ or EV_WRITE */
    kt_http_state state;
    int64_t deadline;
    kt_http_parser parser;
    kt_buffer ahead; /* what came after the request in hand */
    kt_buffer out;
    size_t sent; /* of `out` */
    size_t held; /* its share of the server's */
    bool last;   /* no request follows this one */
} kt_http_connection;

struct kt_http_server {
    kt_http_options options;
    struct event_base *loop;
    kt_listener *listener; /* NULL once stopped */
    kt_endpoint endpoint;
    TAILQ_HEAD(, kt_http_connection) connections; /* the one answered longest ago first */
    size_t connection_count;
    size_t held;
    int64_t quiet_until;
};

/* Owns `fd`, even when it fails. */
void kt_http_connection_open(kt_http_server *server, int fd, const kt_endpoint *peer);

/* Does what can be done without waiting. False if that freed the connection. */
bool kt_http_connection_advance(kt_http_connection *connection);

bool kt_http_connection_idle(const kt_http_connection *connection);
void kt_http_connection_free(kt_http_connection *connection);

/* Warns of a client, unless there was a warning a moment ago. */
void kt_http_complain(kt_http_server *server, const kt_endpoint *peer, const char *what,
                      const char *why);

void kt_http_format(kt_buffer *out, const kt_http_response *response, bool with_body, bool last);
