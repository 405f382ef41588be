/*
 * Answers are a count and not a buffer, so a peer that never reads them costs no memory and is
 * never stalled. After a refusal its input is discarded for a while: closing on unread bytes would
 * reset the connection, and the peer might not see why.
 */
#include "agent/sources/stream/line_peer.h"

#include "agent/sources/encoding.h"
#include "agent/sources/stream/splitter.h"
#include "base/clock.h"

#include <errno.h>
#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define OK "OK\n"
#define EIGHT(text) text text text text text text text text

enum {
    OK_BYTES = sizeof OK - 1,
    MAX_CHARACTER_BYTES = 4,
    LINGER_MS = 5000,
};

struct kt_line_peer {
    kt_line_service *service;
    int fd;
    kt_endpoint from;
    struct event *readable;
    struct event *writable;
    struct event *linger;
    kt_splitter splitter;
    uint64_t ok_bytes_owed;
    bool refused;
    char refusal[112]; /* what is still to be written of it */
    bool input_ended;
    LIST_ENTRY(kt_line_peer) link;
};

static void warn(const kt_line_peer *peer, const char *text)
{
    const kt_component *context = peer->service->context;
    kt_count(context->counters, KT_EVENT_READ_FAIL, 1);
    kt_log(&context->logger, KT_LOG_WARNING, "%s: %s",
           kt_format_address(peer->from.host, peer->from.port).text, text);
}

static void close_peer(kt_line_peer *peer)
{
    if (!peer->refused && peer->splitter.tail.len > 0)
        warn(peer, "the connection ended inside a line, which is not taken");
    struct event *events[] = {peer->readable, peer->writable, peer->linger};
    for (size_t i = 0; i < sizeof events / sizeof(struct event *); i++) {
        if (events[i])
            event_free(events[i]);
    }
    kt_count(peer->service->context->counters, KT_OPEN_CONNECTIONS, -1);
    LIST_REMOVE(peer, link);
    kt_buffer_free(&peer->splitter.tail);
    (void)close(peer->fd);
    free(peer);
}

static void refuse(kt_line_peer *peer, const char *reason)
{
    warn(peer, reason);
    peer->refused = true;
    (void)snprintf(peer->refusal, sizeof peer->refusal, "FAILED: %s\n", reason);
    struct timeval linger = kt_timeval_of(LINGER_MS);
    (void)event_add(peer->linger, &linger);
}

static void refuse_long_line(kt_line_peer *peer)
{
    char reason[96];
    (void)snprintf(reason, sizeof reason,
                   "Event exceeds the maximum length (%zu chars, including newline)",
                   peer->service->max_line);
    refuse(peer, reason);
}

static bool is_too_long(const kt_line_service *service, kt_span utf8)
{
    if (utf8.len < service->max_line)
        return false;
    size_t characters = 0;
    for (size_t i = 0; i < utf8.len; i++)
        characters += ((unsigned char)utf8.at[i] & 0xC0) != 0x80;
    return characters >= service->max_line || utf8.len >= service->max_line * MAX_CHARACTER_BYTES;
}

static bool is_ready(const kt_line_service *service, const kt_chunk *lines)
{
    for (size_t i = 0; i < kt_chunk_count(lines); i++) {
        if (service->converts || is_too_long(service, kt_chunk_events(lines)[i].body))
            return false;
    }
    return true;
}

/* The lines in UTF-8, up to the first that is too long. NULL when out of memory. */
static kt_chunk *copy_acceptable(const kt_line_service *service, const kt_chunk *lines)
{
    kt_chunk *copy = kt_chunk_new(kt_chunk_count(lines), 0);
    kt_buffer converted = {0};
    for (size_t i = 0; copy && i < kt_chunk_count(lines); i++) {
        kt_span line = kt_chunk_events(lines)[i].body;
        if (service->converts) {
            kt_buffer_clear(&converted);
            kt_encoding_convert(service->to_utf8, line, &converted);
            line = (kt_span){converted.data, converted.len};
        }
        if (is_too_long(service, line))
            break;
        kt_event event = {.body = kt_chunk_copy(copy, line.at, line.len)};
        if (converted.failed || !event.body.at || !kt_chunk_add(copy, event)) {
            kt_chunk_abandon(copy);
            copy = NULL;
        }
    }
    kt_buffer_free(&converted);
    return copy;
}

static void take_lines(kt_line_peer *peer, kt_span bytes)
{
    const kt_line_service *service = peer->service;
    kt_chunk *lines = kt_splitter_feed(&peer->splitter, bytes);
    size_t arrived = lines ? kt_chunk_count(lines) : 0;
    if (lines && !is_ready(service, lines)) {
        kt_chunk *acceptable = copy_acceptable(service, lines);
        kt_chunk_done(lines);
        lines = acceptable;
    }
    if (!lines) {
        refuse(peer, "The agent is out of memory");
        return;
    }
    size_t count = kt_chunk_count(lines);
    if (!kt_outlet_send(service->outlet, lines, count)) {
        refuse(peer, "The agent stopped while its channel was full");
        return;
    }
    if (service->acknowledge)
        peer->ok_bytes_owed += count * OK_BYTES;
    kt_span tail = {peer->splitter.tail.data, peer->splitter.tail.len};
    if (count < arrived || (!service->converts && is_too_long(service, tail)))
        refuse_long_line(peer);
}

/* The number of bytes read. */
static size_t read_input(kt_line_peer *peer)
{
    kt_line_service *service = peer->service;
    ssize_t got = recv(peer->fd, service->input, sizeof service->input, 0);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        peer->input_ended = true;
        (void)event_del(peer->readable);
    }
    if (got <= 0)
        return 0;
    if (!peer->refused)
        take_lines(peer, (kt_span){service->input, (size_t)got});
    return (size_t)got;
}

static kt_span next_answers(const kt_line_peer *peer)
{
    static const char oks[] = EIGHT(EIGHT(EIGHT(OK OK)));
    if (peer->ok_bytes_owed == 0)
        return kt_span_of(peer->refusal);
    size_t start = (OK_BYTES - peer->ok_bytes_owed % OK_BYTES) % OK_BYTES;
    size_t most = sizeof oks - 1 - start;
    return (kt_span){oks + start, peer->ok_bytes_owed < most ? peer->ok_bytes_owed : most};
}

/* False if some must wait for room. Those to a peer that has gone count as written. */
static bool write_answers(kt_line_peer *peer)
{
    for (kt_span answers; (answers = next_answers(peer)).len > 0;) {
        ssize_t sent = send(peer->fd, answers.at, answers.len, MSG_NOSIGNAL);
        if (sent < 0 && (errno == EAGAIN || errno == EINTR))
            return false;
        size_t done = sent < 0 ? answers.len : (size_t)sent;
        if (peer->ok_bytes_owed > 0)
            peer->ok_bytes_owed -= done;
        else
            memmove(peer->refusal, peer->refusal + done, answers.len - done + 1);
    }
    if (peer->refused)
        (void)shutdown(peer->fd, SHUT_WR);
    return true;
}

static void on_event(evutil_socket_t fd, short what, void *argument)
{
    (void)fd;
    kt_line_peer *peer = argument;
    if (what & EV_READ)
        (void)read_input(peer);
    bool answered = write_answers(peer);
    if ((what & EV_TIMEOUT) || (answered && peer->input_ended))
        close_peer(peer);
    else if (!answered)
        (void)event_add(peer->writable, NULL);
}

void kt_line_peer_accept(void *context, int fd, const kt_endpoint *from)
{
    kt_line_service *service = context;
    kt_line_peer *peer = malloc(sizeof *peer);
    if (!peer) {
        (void)close(fd);
        return;
    }
    *peer = (kt_line_peer){
        .service = service,
        .fd = fd,
        .from = *from,
        .readable = event_new(service->loop, fd, EV_READ | EV_PERSIST, on_event, peer),
        .writable = event_new(service->loop, fd, EV_WRITE, on_event, peer),
        .linger = evtimer_new(service->loop, on_event, peer),
        .splitter = {.max_bytes = service->max_line * MAX_CHARACTER_BYTES},
    };
    LIST_INSERT_HEAD(&service->peers, peer, link);
    kt_count(service->context->counters, KT_OPEN_CONNECTIONS, 1);
    if (!peer->readable || !peer->writable || !peer->linger || event_add(peer->readable, NULL) != 0)
        close_peer(peer);
}

static void finish_peer(kt_line_peer *peer)
{
    int waiting = 0;
    (void)ioctl(peer->fd, FIONREAD, &waiting);
    for (size_t got = 1; waiting > 0 && got > 0; waiting -= (int)got)
        got = read_input(peer);
    (void)write_answers(peer);
    close_peer(peer);
}

void kt_line_peers_finish(kt_line_service *service)
{
    for (kt_line_peer *peer = LIST_FIRST(&service->peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, link);
        finish_peer(peer);
    }
}
