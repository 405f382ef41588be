/*
 * The server's connections, from accepting to hanging up. Unfinished calls share a budget of
 * memory, so that clients which stop halfway cannot use it all up between them.
 */
#include "agent/avro/server.h"

#include "agent/avro/server_private.h"
#include "base/error.h"
#include "base/throttle.h"

#include <event2/event.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    QUIET_MS = 1000, /* between warnings about clients */
    BUDGET_FRAMES = 8,
    LEAST_BUDGET_BYTES = 32 << 20,
};

/* A client that keeps failing must not flood the log. */
static void warn_of(kt_avro_server *server, const char *outcome, const char *peer, const char *why)
{
    bool due = kt_throttle_allows(&server->quiet_until, QUIET_MS);
    kt_log(&server->context->logger, due ? KT_LOG_WARNING : KT_LOG_DEBUG, "%s %s: %s", outcome,
           peer, why);
}

void kt_avro_peer_complain(const kt_avro_peer *c, const char *outcome, const kt_error *err)
{
    warn_of(c->server, outcome, c->peer.text, err->message);
}

static void hang_up(kt_avro_peer *c)
{
    LIST_REMOVE(c, siblings);
    c->server->bulk -= c->bulk;
    kt_count(c->server->context->counters, KT_OPEN_CONNECTIONS, -1);
    if (c->readable)
        event_free(c->readable);
    if (c->writable)
        event_free(c->writable);
    if (c->again)
        event_free(c->again);
    kt_avro_wire_free(c->wire);
    (void)close(c->fd);
    free(c);
}

static void weigh(kt_avro_peer *c)
{
    c->server->bulk -= c->bulk;
    c->bulk = kt_avro_wire_bulk(c->wire);
    c->server->bulk += c->bulk;
}

/* Takes back spare memory, and returns the client that has been silent longest with the rest. */
static kt_avro_peer *trim_all(kt_avro_server *server)
{
    kt_avro_peer *stalest = NULL;
    for (kt_avro_peer *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, siblings)) {
        if (!c->bulk)
            continue;
        kt_avro_wire_trim(c->wire);
        weigh(c);
        if (c->bulk)
            stalest = c;
    }
    return stalest;
}

static void keep_to_budget(kt_avro_peer *served)
{
    kt_avro_server *server = served->server;
    LIST_REMOVE(served, siblings);
    LIST_INSERT_HEAD(&server->connections, served, siblings);
    weigh(served);
    size_t budget = BUDGET_FRAMES * server->options.wire.max_frame_bytes;
    if (budget < LEAST_BUDGET_BYTES)
        budget = LEAST_BUDGET_BYTES;
    while (server->bulk > budget) {
        kt_avro_peer *stalest = trim_all(server);
        if (!stalest || server->bulk <= budget)
            return;
        kt_error err;
        (void)kt_fail(&err, KT_ETOOLARGE,
                      "unfinished calls hold over %zu bytes, a limit that grows with "
                      "kt.maxFrameBytes, and this client has been silent the longest",
                      budget);
        kt_count(server->context->counters, KT_EVENT_READ_FAIL, 1);
        kt_avro_peer_complain(stalest, "dropped the connection from", &err);
        hang_up(stalest);
    }
}

static void on_ready(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    kt_avro_peer *c = arg;
    kt_error err;
    kt_status rc = kt_avro_peer_serve(c, &err);
    if (rc == KT_OK) {
        keep_to_budget(c);
        return;
    }
    if (rc == KT_ETOOLARGE)
        (void)kt_wrap(&err, rc, "kt.maxFrameBytes");
    if (rc != KT_ECLOSED || kt_avro_wire_mid_frame(c->wire)) {
        kt_count(c->server->context->counters, KT_EVENT_READ_FAIL, 1);
        kt_avro_peer_complain(c, "dropped the connection from", &err);
    }
    (void)kt_avro_wire_send(c->wire, c->fd, &err); /* held-back refusals, or TLS's alert */
    hang_up(c);
}

static void on_accepted(void *context, int fd, const kt_endpoint *peer)
{
    kt_avro_server *server = context;
    kt_avro_peer *c = malloc(sizeof *c);
    if (!c) {
        (void)close(fd);
        return;
    }
    *c = (kt_avro_peer){
        .server = server,
        .fd = fd,
        .peer = kt_format_address(peer->host, peer->port),
        .wire = kt_avro_wire_new(server->options.wire),
        .readable = event_new(server->loop.base, fd, EV_READ | EV_PERSIST, on_ready, c),
        .writable = event_new(server->loop.base, fd, EV_WRITE | EV_PERSIST, on_ready, c),
        .again = evtimer_new(server->loop.base, on_ready, c),
    };
    LIST_INSERT_HEAD(&server->connections, c, siblings);
    kt_count(server->context->counters, KT_OPEN_CONNECTIONS, 1);
    if (!c->wire || !c->readable || !c->writable || !c->again || event_add(c->readable, NULL) != 0)
        hang_up(c);
}

static void on_refused(void *server, const kt_endpoint *peer, const char *reason)
{
    warn_of(server, "refused the connection from", kt_format_address(peer->host, peer->port).text,
            reason);
}

static kt_status listen_on_loop(kt_avro_server *server, kt_error *err)
{
    const kt_component *context = server->context;
    kt_status rc = kt_source_loop_open(&server->loop, context, err);
    if (rc != KT_OK)
        return rc;
    kt_ip_filter_options filter = {server->options.ip_rules, on_accepted, on_refused, server};
    if (filter.rules &&
        (rc = kt_ip_filter_open(server->loop.base, &filter, &server->filter, err)) != KT_OK)
        return rc;
    kt_listener_options options = {.host = server->options.host,
                                   .port = server->options.port,
                                   .accepted = server->filter ? kt_ip_filter_accept : on_accepted,
                                   .context = server->filter ? (void *)server->filter : server,
                                   .logger = &context->logger};
    rc = kt_listener_open(server->loop.base, &options, &server->listener, err);
    if (rc != KT_OK)
        return rc;
    kt_source_announce(context, kt_listener_endpoint(server->listener));
    return KT_OK;
}

kt_status kt_avro_server_open(const kt_avro_server_options *options, const kt_component *context,
                              kt_outlet *outlet, kt_avro_server **out, kt_error *err)
{
    *out = NULL;
    kt_avro_server *server = malloc(sizeof *server);
    if (!server)
        return kt_fail_nomem(err);
    *server = (kt_avro_server){.options = *options, .context = context, .outlet = outlet};
    if (options->wire.tls)
        (void)SSL_CTX_up_ref(options->wire.tls);
    kt_status rc = listen_on_loop(server, err);
    if (rc == KT_OK)
        *out = server;
    else
        kt_avro_server_close(server);
    return rc;
}

static void stop_serving(kt_avro_server *server)
{
    kt_listener_close(server->listener);
    server->listener = NULL;
    for (kt_avro_peer *c = LIST_FIRST(&server->connections), *next; c; c = next) {
        next = LIST_NEXT(c, siblings);
        hang_up(c);
    }
    kt_ip_filter_close(server->filter);
    server->filter = NULL;
}

kt_status kt_avro_server_run(kt_avro_server *server, kt_error *err)
{
    kt_status rc = kt_source_loop_run(&server->loop, err);
    stop_serving(server);
    return rc;
}

void kt_avro_server_close(kt_avro_server *server)
{
    if (!server)
        return;
    stop_serving(server);
    kt_source_loop_close(&server->loop);
    SSL_CTX_free(server->options.wire.tls);
    free(server);
}
