/*
 * A call is answered OK only after its events are in the channels.
 *
 * A client may send calls without waiting. If one is refused and the next stored, its events change
 * order. So a refusal is held back until the client pauses, and whatever comes until then, which
 * was sent in ignorance of it, is refused too.
 *
 * A client that does not read its replies is not read from either. Unfinished calls share a budget
 * of memory, so that clients which stop halfway cannot use it all up between them.
 */
#include "agent/avro/server.h"

#include "agent/avro/rpc.h"
#include "agent/sources/ip_filter.h"
#include "base/error.h"
#include "base/throttle.h"
#include "net/listener.h"

#include <event2/event.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    MAX_UNSENT_BYTES = 64 << 10,
    QUIET_MS = 1000, /* between warnings about clients */
    TYPICAL_EVENT_BYTES = 128,
    BUDGET_FRAMES = 8,
    LEAST_BUDGET_BYTES = 32 << 20,
};

typedef struct connection {
    LIST_ENTRY(connection) siblings;
    kt_avro_server *server;
    int fd;
    kt_address_text peer;
    kt_avro_wire *wire;
    struct event *readable, *writable, *again;
    size_t bulk; /* its part of the server's */
    bool greeted;
    bool refusing;
    bool stalled; /* waiting to write, not to read */
} connection;

struct kt_avro_server {
    kt_avro_server_options options;
    const kt_component *context;
    kt_outlet *outlet;
    struct event_base *loop;
    struct event *stop;
    kt_listener *listener;
    kt_ip_filter *filter;
    LIST_HEAD(, connection) connections; /* the last one served comes first */
    size_t bulk;
    int64_t quiet_until;
};

/* A client that keeps failing must not flood the log. */
static void warn_of(kt_avro_server *server, const char *outcome, const char *peer, const char *why)
{
    bool due = kt_throttle_allows(&server->quiet_until, QUIET_MS);
    kt_log(&server->context->logger, due ? KT_LOG_WARNING : KT_LOG_DEBUG, "%s %s: %s", outcome,
           peer, why);
}

static void complain(const connection *c, const char *outcome, const kt_error *err)
{
    warn_of(c->server, outcome, c->peer.text, err->message);
}

static void hang_up(connection *c)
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

/* Takes over the hold on the chunk. */
static kt_avro_status store(connection *c, const kt_avro_call *call, kt_chunk *chunk)
{
    kt_avro_server *server = c->server;
    kt_counters *counters = server->context->counters;
    bool single = call->method == KT_AVRO_APPEND;
    kt_count(counters, single ? KT_APPEND_RECEIVED : KT_APPEND_BATCH_RECEIVED, 1);
    if (c->refusing) {
        kt_chunk_abandon(chunk);
        return KT_AVRO_FAILED;
    }
    kt_error err;
    kt_status rc = KT_OK;
    if (call->too_many) {
        kt_chunk_abandon(chunk);
        kt_count(counters, KT_CHANNEL_WRITE_FAIL, 1);
        rc = kt_fail(&err, KT_ETOOLARGE,
                     "it has more than %zu events; raise the channel's transactionCapacity, or "
                     "lower the sender's batch-size",
                     server->options.max_batch_events);
    } else if (kt_chunk_count(chunk) == 0) {
        kt_chunk_done(chunk);
    } else {
        rc = kt_outlet_offer(server->outlet, chunk, &err);
    }
    if (rc != KT_OK) {
        complain(c, "refused a batch from", &err);
        c->refusing = true;
        return KT_AVRO_FAILED;
    }
    kt_count(counters, single ? KT_APPEND_ACCEPTED : KT_APPEND_BATCH_ACCEPTED, 1);
    return KT_AVRO_OK;
}

static kt_status answer(connection *c, const kt_avro_frame *frame, kt_error *err)
{
    size_t most = c->server->options.max_batch_events;
    size_t likely = frame->len / TYPICAL_EVENT_BYTES + 1;
    kt_chunk *chunk = kt_chunk_new(likely < most ? likely : most, frame->len + 1);
    char *message = chunk ? kt_chunk_alloc(chunk, frame->len + 1) : NULL;
    if (!message) {
        kt_chunk_abandon(chunk);
        return kt_fail_nomem(err);
    }
    kt_avro_frame_copy(frame, message);

    kt_avro_call call;
    kt_avro_status status = KT_AVRO_OK;
    kt_status rc =
        kt_avro_read_call((kt_span){message, frame->len}, &c->greeted, chunk, most, &call, err);
    if (rc == KT_OK && (call.method == KT_AVRO_APPEND || call.method == KT_AVRO_APPEND_BATCH))
        status = store(c, &call, chunk);
    else
        kt_chunk_abandon(chunk);
    if (rc != KT_OK)
        return rc;
    kt_avro_put_reply(kt_avro_wire_begin(c->wire, frame->serial), &call, status);
    return kt_avro_wire_end(c->wire, err);
}

static kt_status send_replies(connection *c, kt_error *err)
{
    c->refusing = false;
    kt_status rc = kt_avro_wire_send(c->wire, c->fd, err);
    bool stalled = kt_avro_wire_unsent(c->wire).len > 0;
    if (rc != KT_OK || stalled == c->stalled)
        return rc;
    c->stalled = stalled;
    if (event_del(stalled ? c->readable : c->writable) != 0 ||
        event_add(stalled ? c->writable : c->readable, NULL) != 0)
        return kt_fail_nomem(err);
    return KT_OK;
}

static kt_status answer_all(connection *c, kt_error *err)
{
    while (!c->stalled && !kt_bell_rung(c->server->context->stop)) {
        kt_avro_frame frame;
        kt_status rc = kt_avro_wire_next(c->wire, &frame, err);
        if (rc != KT_OK)
            return rc;
        if (!frame.start) /* TLS may have a handshake to answer */
            return c->refusing ? KT_OK : send_replies(c, err);
        rc = answer(c, &frame, err);
        if (rc == KT_OK && (!c->refusing || kt_avro_wire_unsent(c->wire).len > MAX_UNSENT_BYTES))
            rc = send_replies(c, err);
        if (rc != KT_OK)
            return rc;
    }
    return KT_OK;
}

static kt_status serve(connection *c, kt_error *err)
{
    bool arrived = true;
    kt_status rc =
        c->stalled ? send_replies(c, err) : kt_avro_wire_receive(c->wire, c->fd, &arrived, err);
    if (rc == KT_OK)
        rc = answer_all(c, err);
    if (rc != KT_OK || !c->refusing || kt_avro_wire_mid_frame(c->wire))
        return rc;
    if (!arrived)
        return send_replies(c, err);
    /* Looks again, after the other clients, to see whether it has paused. */
    return event_add(c->again, &(struct timeval){0}) == 0 ? KT_OK : kt_fail_nomem(err);
}

static void weigh(connection *c)
{
    c->server->bulk -= c->bulk;
    c->bulk = kt_avro_wire_bulk(c->wire);
    c->server->bulk += c->bulk;
}

/* Takes back spare memory, and returns the client that has been silent longest with the rest. */
static connection *trim_all(kt_avro_server *server)
{
    connection *stalest = NULL;
    for (connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, siblings)) {
        if (!c->bulk)
            continue;
        kt_avro_wire_trim(c->wire);
        weigh(c);
        if (c->bulk)
            stalest = c;
    }
    return stalest;
}

static void keep_to_budget(connection *served)
{
    kt_avro_server *server = served->server;
    LIST_REMOVE(served, siblings);
    LIST_INSERT_HEAD(&server->connections, served, siblings);
    weigh(served);
    size_t budget = BUDGET_FRAMES * server->options.wire.max_frame_bytes;
    if (budget < LEAST_BUDGET_BYTES)
        budget = LEAST_BUDGET_BYTES;
    while (server->bulk > budget) {
        connection *stalest = trim_all(server);
        if (!stalest || server->bulk <= budget)
            return;
        kt_error err;
        (void)kt_fail(&err, KT_ETOOLARGE,
                      "unfinished calls hold over %zu bytes, a limit that grows with "
                      "kt.maxFrameBytes, and this client has been silent the longest",
                      budget);
        kt_count(server->context->counters, KT_EVENT_READ_FAIL, 1);
        complain(stalest, "dropped the connection from", &err);
        hang_up(stalest);
    }
}

static void on_ready(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    connection *c = arg;
    kt_error err;
    kt_status rc = serve(c, &err);
    if (rc == KT_OK) {
        keep_to_budget(c);
        return;
    }
    if (rc == KT_ETOOLARGE)
        (void)kt_wrap(&err, rc, "kt.maxFrameBytes");
    if (rc != KT_ECLOSED || kt_avro_wire_mid_frame(c->wire)) {
        kt_count(c->server->context->counters, KT_EVENT_READ_FAIL, 1);
        complain(c, "dropped the connection from", &err);
    }
    (void)kt_avro_wire_send(c->wire, c->fd, &err); /* held-back refusals, or TLS's alert */
    hang_up(c);
}

static void on_accepted(void *context, int fd, const kt_endpoint *peer)
{
    kt_avro_server *server = context;
    connection *c = malloc(sizeof *c);
    if (!c) {
        (void)close(fd);
        return;
    }
    *c = (connection){
        .server = server,
        .fd = fd,
        .peer = kt_format_address(peer->host, peer->port),
        .wire = kt_avro_wire_new(server->options.wire),
        .readable = event_new(server->loop, fd, EV_READ | EV_PERSIST, on_ready, c),
        .writable = event_new(server->loop, fd, EV_WRITE | EV_PERSIST, on_ready, c),
        .again = evtimer_new(server->loop, on_ready, c),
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

static void on_stop(evutil_socket_t fd, short what, void *loop)
{
    (void)fd;
    (void)what;
    (void)event_base_loopbreak(loop);
}

static kt_status listen_on_loop(kt_avro_server *server, kt_error *err)
{
    const kt_component *context = server->context;
    if (!(server->loop = event_base_new()))
        return kt_fail(err, KT_EIO, "cannot create an event loop");
    server->stop =
        event_new(server->loop, kt_bell_fd(context->stop), EV_READ, on_stop, server->loop);
    if (!server->stop || event_add(server->stop, NULL) != 0)
        return kt_fail_nomem(err);
    kt_ip_filter_options filter = {server->options.ip_rules, on_accepted, on_refused, server};
    kt_status rc =
        filter.rules ? kt_ip_filter_open(server->loop, &filter, &server->filter, err) : KT_OK;
    if (rc != KT_OK)
        return rc;
    kt_listener_options options = {.host = server->options.host,
                                   .port = server->options.port,
                                   .accepted = server->filter ? kt_ip_filter_accept : on_accepted,
                                   .context = server->filter ? (void *)server->filter : server,
                                   .logger = &context->logger};
    rc = kt_listener_open(server->loop, &options, &server->listener, err);
    if (rc != KT_OK)
        return rc;
    const kt_endpoint *bound = kt_listener_endpoint(server->listener);
    kt_log(&context->logger, KT_LOG_INFO, "listening on %s",
           kt_format_address(bound->host, bound->port).text);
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
    for (connection *c = LIST_FIRST(&server->connections), *next; c; c = next) {
        next = LIST_NEXT(c, siblings);
        hang_up(c);
    }
    kt_ip_filter_close(server->filter);
    server->filter = NULL;
}

kt_status kt_avro_server_run(kt_avro_server *server, kt_error *err)
{
    int rc = event_base_dispatch(server->loop);
    stop_serving(server);
    return rc < 0 ? kt_fail(err, KT_EIO, "the event loop failed") : KT_OK;
}

void kt_avro_server_close(kt_avro_server *server)
{
    if (!server)
        return;
    stop_serving(server);
    if (server->stop)
        event_free(server->stop);
    if (server->loop)
        event_base_free(server->loop);
    SSL_CTX_free(server->options.wire.tls);
    free(server);
}
