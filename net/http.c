/* The HTTP server's port, its set of connections, and its stop. */
#include "net/http_parts.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/throttle.h"

#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    QUIET_MS = 10000,
    CLOSING_STEP_MS = 5, /* no event tells that a peer has acknowledged everything */
};

void kt_http_complain(kt_http_server *server, const kt_endpoint *peer, const char *what,
                      const char *why)
{
    bool quiet = !kt_throttle_allows(&server->quiet_until, QUIET_MS);
    kt_log(server->options.logger, quiet ? KT_LOG_DEBUG : KT_LOG_WARNING, "%s: %s %s: %s",
           server->options.name, what, kt_format_address(peer->host, peer->port).text, why);
}

static bool make_room(kt_http_server *server)
{
    for (kt_http_connection *c = TAILQ_FIRST(&server->connections); c; c = TAILQ_NEXT(c, link)) {
        if (kt_http_connection_idle(c)) {
            kt_http_connection_free(c);
            return true;
        }
    }
    return false;
}

static void on_accepted(void *context, int fd, const kt_endpoint *peer)
{
    kt_http_server *server = context;
    if (server->connection_count < server->options.max_connections || make_room(server)) {
        kt_http_connection_open(server, fd, peer);
        return;
    }
    kt_http_complain(server, peer, "turned away", "every connection allowed is busy");
    (void)close(fd);
}

kt_status kt_http_open(struct event_base *loop, const kt_http_options *options,
                       kt_http_server **out, kt_error *err)
{
    *out = NULL;
    kt_http_server *server = malloc(sizeof *server);
    if (!server)
        return kt_fail_nomem(err);
    *server = (kt_http_server){.options = *options, .loop = loop};
    TAILQ_INIT(&server->connections);
    if (options->max_held_bytes < options->max_body_bytes + KT_HTTP_MAX_HEAD)
        server->options.max_held_bytes = options->max_body_bytes + KT_HTTP_MAX_HEAD;
    kt_listener_options listening = {.host = options->host,
                                     .port = options->port,
                                     .accepted = on_accepted,
                                     .context = server,
                                     .logger = options->logger};
    kt_status rc = kt_listener_open(loop, &listening, &server->listener, err);
    if (rc != KT_OK) {
        free(server);
        return rc;
    }
    server->endpoint = *kt_listener_endpoint(server->listener);
    *out = server;
    return KT_OK;
}

const kt_endpoint *kt_http_endpoint(const kt_http_server *server)
{
    return &server->endpoint;
}

void kt_http_stop(kt_http_server *server)
{
    kt_listener_close(server->listener);
    server->listener = NULL;
    for (kt_http_connection *c = TAILQ_FIRST(&server->connections); c; c = TAILQ_NEXT(c, link)) {
        c->last = true;
        if (c->state == KT_HTTP_READING) { /* its previous answer may still be on the way */
            c->state = KT_HTTP_LEAVING;
            (void)shutdown(c->fd, SHUT_WR);
        }
    }
}

static bool all_acknowledged(const kt_http_connection *c)
{
    int waiting = 0;
    (void)ioctl(c->fd, SIOCOUTQ, &waiting);
    return c->state == KT_HTTP_LEAVING && waiting <= 1; /* the FIN counts as one */
}

static void close_finished(kt_http_server *server, bool out_of_time)
{
    for (kt_http_connection *c = TAILQ_FIRST(&server->connections), *next; c; c = next) {
        next = TAILQ_NEXT(c, link);
        if (kt_http_connection_advance(c) &&
            (out_of_time || c->state == KT_HTTP_IN_HAND || all_acknowledged(c)))
            kt_http_connection_free(c);
    }
}

void kt_http_close(kt_http_server *server, int64_t wait_ms)
{
    if (!server)
        return;
    kt_http_stop(server);
    int64_t deadline = kt_deadline(wait_ms);
    for (;;) {
        close_finished(server, kt_now_ms() >= deadline);
        if (server->connection_count == 0)
            break;
        (void)poll(NULL, 0, CLOSING_STEP_MS);
    }
    free(server);
}
