#include "agent/sources/syslog/stream_peer.h"

#include "agent/sources/stream/splitter.h"
#include "base/throttle.h"
#include "net/peer_name.h"

#include <errno.h>
#include <event2/event.h>
#include <inttypes.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TLS_RECORD_BYTES = 16 << 10,
    WARNING_INTERVAL_MS = 10000,
};

struct kt_syslog_peer {
    kt_syslog_service *service;
    int fd;
    SSL *tls;
    kt_endpoint from;
    kt_host_name name;
    struct event *readable;
    struct event *writable; /* for a TLS handshake */
    kt_splitter splitter;
    bool ended;
    LIST_ENTRY(kt_syslog_peer) link;
};

static void take_lines(kt_syslog_peer *peer, kt_chunk *lines)
{
    kt_syslog_intake *intake = &peer->service->intake;
    kt_syslog_sender sender = {peer->from.host, peer->name.text};
    intake->out_of_memory |= !lines;
    for (size_t i = 0; lines && i < kt_chunk_count(lines); i++)
        kt_syslog_gather(intake, kt_chunk_events(lines)[i].body, &sender);
    kt_chunk_done(lines);
    kt_syslog_pass_on(intake);
}

/* A last message without its LF is taken too: the sender cannot be asked for it again. */
static void close_peer(kt_syslog_peer *peer)
{
    if (peer->splitter.tail.len > 0)
        take_lines(peer, kt_splitter_finish(&peer->splitter));
    if (peer->readable)
        event_free(peer->readable);
    if (peer->writable)
        event_free(peer->writable);
    kt_count(peer->service->intake.context->counters, KT_OPEN_CONNECTIONS, -1);
    LIST_REMOVE(peer, link);
    kt_buffer_free(&peer->splitter.tail);
    SSL_free(peer->tls);
    (void)close(peer->fd);
    free(peer);
}

static void note_tls_failure(const kt_syslog_peer *peer, const char *reason)
{
    kt_syslog_service *service = peer->service;
    const kt_component *context = service->intake.context;
    kt_count(context->counters, KT_EVENT_READ_FAIL, 1);
    service->tls_failures++;
    if (!kt_throttle_allows(&service->next_tls_warning_ms, WARNING_INTERVAL_MS))
        return;
    kt_log(&context->logger, KT_LOG_WARNING, "TLS with %s failed: %s (%" PRId64 " so far)",
           kt_format_address(peer->from.host, peer->from.port).text, reason, service->tls_failures);
}

static void note_tls_pause(kt_syslog_peer *peer)
{
    int error = SSL_get_error(peer->tls, 0);
    if (error == SSL_ERROR_WANT_WRITE)
        peer->ended = event_add(peer->writable, NULL) != 0;
    else
        peer->ended = error != SSL_ERROR_WANT_READ;
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    if (error == SSL_ERROR_SSL && reason)
        note_tls_failure(peer, reason);
    ERR_clear_error();
}

/* Only whole records, so that none is left inside OpenSSL, where the loop would not see it. */
static size_t read_tls(kt_syslog_peer *peer, char *input, size_t room)
{
    size_t len = 0;
    for (size_t got; room - len >= TLS_RECORD_BYTES; len += got) {
        if (SSL_read_ex(peer->tls, input + len, room - len, &got) != 1) {
            note_tls_pause(peer);
            break;
        }
    }
    return len;
}

static size_t read_plain(kt_syslog_peer *peer, char *input, size_t room)
{
    ssize_t got = recv(peer->fd, input, room, 0);
    peer->ended = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    return got > 0 ? (size_t)got : 0;
}

/* The number of bytes read. */
static size_t read_input(kt_syslog_peer *peer)
{
    kt_syslog_service *service = peer->service;
    size_t len = (peer->tls ? read_tls : read_plain)(peer, service->input, sizeof service->input);
    if (len > 0)
        take_lines(peer, kt_splitter_feed(&peer->splitter, (kt_span){service->input, len}));
    return len;
}

static void on_event(evutil_socket_t fd, short what, void *argument)
{
    (void)fd;
    (void)what;
    kt_syslog_peer *peer = argument;
    (void)read_input(peer);
    if (peer->ended)
        close_peer(peer);
}

static bool start_tls(kt_syslog_peer *peer)
{
    peer->tls = SSL_new(peer->service->tls);
    if (!peer->tls || SSL_set_fd(peer->tls, peer->fd) != 1)
        return false;
    SSL_set_accept_state(peer->tls);
    SSL_set_mode(peer->tls, SSL_MODE_RELEASE_BUFFERS);
    SSL_set_options(peer->tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
    /* Senders never read, and closing on an unread ticket would reset what they still send. */
    return SSL_set_num_tickets(peer->tls, 0) == 1;
}

void kt_syslog_peer_accept(void *context, int fd, const kt_endpoint *from)
{
    kt_syslog_service *service = context;
    kt_syslog_peer *peer = malloc(sizeof *peer);
    if (!peer) {
        (void)close(fd);
        return;
    }
    *peer = (kt_syslog_peer){
        .service = service,
        .fd = fd,
        .from = *from,
        .readable = event_new(service->loop, fd, EV_READ | EV_PERSIST, on_event, peer),
        .writable = event_new(service->loop, fd, EV_WRITE, on_event, peer),
        .splitter = {.max_bytes = service->intake.reader.max_size},
    };
    LIST_INSERT_HEAD(&service->peers, peer, link);
    kt_count(service->intake.context->counters, KT_OPEN_CONNECTIONS, 1);
    if (service->intake.reader.name_header)
        peer->name = kt_peer_name(from->host);
    if (!peer->readable || !peer->writable || (service->tls && !start_tls(peer)) ||
        event_add(peer->readable, NULL) != 0)
        close_peer(peer);
}

static void finish_peer(kt_syslog_peer *peer)
{
    int waiting = 0;
    (void)ioctl(peer->fd, FIONREAD, &waiting);
    for (size_t got = 1; waiting > 0 && got > 0 && !peer->ended; waiting -= (int)got)
        got = read_input(peer);
    close_peer(peer);
}

void kt_syslog_peers_finish(kt_syslog_service *service)
{
    for (kt_syslog_peer *peer = LIST_FIRST(&service->peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, link);
        finish_peer(peer);
    }
}
