#include "agent/sources/stream/server.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/throttle.h"
#include "net/tls.h"

#include <errno.h>
#include <event2/event.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TLS_RECORD_BYTES = 16 << 10,
    WARNING_INTERVAL_MS = 10000,
};

struct kt_stream_server {
    kt_stream_options options;
    kt_source_loop loop;
    kt_listener *listener;
    LIST_HEAD(, kt_stream_peer) peers;
    int64_t tls_failures;
    int64_t next_tls_warning_ms;
    char input[64 << 10];
};

static void close_peer(kt_stream_peer *peer)
{
    const kt_stream_options *options = &peer->server->options;
    options->protocol->end(peer);
    struct event *events[] = {peer->readable, peer->writable, peer->expiry};
    for (size_t i = 0; i < sizeof events / sizeof(struct event *); i++) {
        if (events[i])
            event_free(events[i]);
    }
    kt_count(options->context->counters, KT_OPEN_CONNECTIONS, -1);
    LIST_REMOVE(peer, link);
    kt_buffer_free(&peer->splitter.tail);
    SSL_free(peer->tls);
    (void)close(peer->fd);
    free(peer);
}

static void note_tls_failure(const kt_stream_peer *peer, const char *reason)
{
    kt_stream_server *server = peer->server;
    const kt_component *context = server->options.context;
    kt_count(context->counters, KT_EVENT_READ_FAIL, 1);
    server->tls_failures++;
    if (!kt_throttle_allows(&server->next_tls_warning_ms, WARNING_INTERVAL_MS))
        return;
    kt_log(&context->logger, KT_LOG_WARNING, "TLS with %s failed: %s (%" PRId64 " so far)",
           kt_format_address(peer->from.host, peer->from.port).text, reason, server->tls_failures);
}

static void note_tls_halt(kt_stream_peer *peer)
{
    const char *fault;
    kt_tls_halt halt = kt_tls_why_halted(peer->tls, &fault);
    if (fault)
        note_tls_failure(peer, fault);
    if (halt == KT_TLS_NEEDS_ROOM)
        peer->input_ended = event_add(peer->writable, NULL) != 0;
    else
        peer->input_ended = halt == KT_TLS_ENDED;
}

/* Only whole records, so that none is left inside OpenSSL, where the loop would not see it. */
static size_t read_tls(kt_stream_peer *peer, char *input, size_t room)
{
    size_t len = 0;
    for (size_t got; room - len >= TLS_RECORD_BYTES; len += got) {
        if (SSL_read_ex(peer->tls, input + len, room - len, &got) != 1) {
            note_tls_halt(peer);
            break;
        }
    }
    return len;
}

static size_t read_plain(kt_stream_peer *peer, char *input, size_t room)
{
    ssize_t got = recv(peer->fd, input, room, 0);
    peer->input_ended = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    return got > 0 ? (size_t)got : 0;
}

/* The number of bytes read. */
static size_t read_input(kt_stream_peer *peer)
{
    kt_stream_server *server = peer->server;
    size_t len = (peer->tls ? read_tls : read_plain)(peer, server->input, sizeof server->input);
    if (peer->input_ended)
        (void)event_del(peer->readable);
    if (len > 0)
        server->options.protocol->take(peer, (kt_span){server->input, len});
    return len;
}

static bool write_answers(kt_stream_peer *peer)
{
    const kt_stream_protocol *protocol = peer->server->options.protocol;
    return !protocol->answer || protocol->answer(peer);
}

static void on_event(evutil_socket_t fd, short what, void *argument)
{
    (void)fd;
    kt_stream_peer *peer = argument;
    if ((what & EV_READ) || peer->tls) /* whose handshake may have waited for room */
        (void)read_input(peer);
    bool answered = write_answers(peer);
    if ((what & EV_TIMEOUT) || (answered && peer->input_ended))
        close_peer(peer);
    else if (!answered)
        (void)event_add(peer->writable, NULL);
}

void kt_stream_peer_expire(kt_stream_peer *peer, int64_t delay_ms)
{
    struct timeval delay = kt_timeval_of(delay_ms);
    (void)event_add(peer->expiry, &delay);
}

static bool start_tls(kt_stream_peer *peer, SSL_CTX *context)
{
    peer->tls = kt_tls_accept(context, peer->fd);
    /* Senders never read, and closing on an unread ticket would reset what they still send. */
    return peer->tls && SSL_set_num_tickets(peer->tls, 0) == 1;
}

static void accept_peer(void *context, int fd, const kt_endpoint *from)
{
    kt_stream_server *server = context;
    const kt_stream_options *options = &server->options;
    kt_stream_peer *peer = calloc(1, options->protocol->peer_size);
    if (!peer) {
        (void)close(fd);
        return;
    }
    *peer = (kt_stream_peer){
        .owner = options->owner,
        .fd = fd,
        .from = *from,
        .splitter = {.max_bytes = options->max_line_bytes},
        .server = server,
        .readable = event_new(server->loop.base, fd, EV_READ | EV_PERSIST, on_event, peer),
        .writable = event_new(server->loop.base, fd, EV_WRITE, on_event, peer),
        .expiry = evtimer_new(server->loop.base, on_event, peer),
    };
    LIST_INSERT_HEAD(&server->peers, peer, link);
    kt_count(options->context->counters, KT_OPEN_CONNECTIONS, 1);
    if (options->protocol->begin)
        options->protocol->begin(peer);
    if (!peer->readable || !peer->writable || !peer->expiry ||
        (options->tls && !start_tls(peer, options->tls)) || event_add(peer->readable, NULL) != 0)
        close_peer(peer);
}

/* Reads no further than what has arrived, so a peer that keeps sending cannot delay the stop. */
static void finish_peer(kt_stream_peer *peer)
{
    int waiting = 0;
    (void)ioctl(peer->fd, FIONREAD, &waiting);
    for (size_t got = 1; waiting > 0 && got > 0 && !peer->input_ended; waiting -= (int)got)
        got = read_input(peer);
    (void)write_answers(peer);
    close_peer(peer);
}

kt_status kt_stream_server_open(const kt_stream_options *options, kt_stream_server **out,
                                kt_error *err)
{
    *out = NULL;
    kt_stream_server *server = calloc(1, sizeof *server);
    if (!server)
        return kt_fail_nomem(err);
    server->options = *options;
    kt_listener_options listening = {.host = options->host,
                                     .port = options->port,
                                     .accepted = accept_peer,
                                     .context = server,
                                     .logger = &options->context->logger};
    kt_status rc = kt_source_loop_open(&server->loop, options->context, err);
    if (rc == KT_OK)
        rc = kt_listener_open(server->loop.base, &listening, &server->listener, err);
    if (rc != KT_OK) {
        kt_stream_server_close(server);
        return rc;
    }
    kt_source_announce(options->context, kt_listener_endpoint(server->listener));
    *out = server;
    return KT_OK;
}

kt_status kt_stream_server_run(kt_stream_server *server, kt_error *err)
{
    kt_status rc = kt_source_loop_run(&server->loop, err);
    kt_listener_finish(server->listener);
    server->listener = NULL;
    for (kt_stream_peer *peer = LIST_FIRST(&server->peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, link);
        finish_peer(peer);
    }
    return rc;
}

void kt_stream_server_close(kt_stream_server *server)
{
    if (!server)
        return;
    kt_listener_close(server->listener);
    kt_source_loop_close(&server->loop);
    free(server);
}
