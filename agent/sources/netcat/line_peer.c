/*
 * Answers are a count and not a buffer, so a peer that never reads them costs no memory and is
 * never stalled. After a refusal its input is discarded for a while: closing on unread bytes would
 * reset the connection, and the peer might not see why.
 */
#include "agent/sources/netcat/line_peer.h"

#include "agent/sources/encoding.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define OK "OK\n"
#define EIGHT(text) text text text text text text text text

enum {
    OK_BYTES = sizeof OK - 1,
    LINGER_MS = 5000,
};

typedef struct {
    kt_stream_peer stream;
    uint64_t ok_bytes_owed;
    bool refused;
    char refusal[112]; /* what is still to be written of it */
} line_peer;

static void warn(const line_peer *peer, const char *text)
{
    const kt_line_service *service = peer->stream.owner;
    const kt_endpoint *from = &peer->stream.from;
    kt_count(service->context->counters, KT_EVENT_READ_FAIL, 1);
    kt_log(&service->context->logger, KT_LOG_WARNING, "%s: %s",
           kt_format_address(from->host, from->port).text, text);
}

static void refuse(line_peer *peer, const char *reason)
{
    warn(peer, reason);
    peer->refused = true;
    (void)snprintf(peer->refusal, sizeof peer->refusal, "FAILED: %s\n", reason);
    kt_stream_peer_expire(&peer->stream, LINGER_MS);
}

static void refuse_long_line(line_peer *peer, size_t max_line)
{
    char reason[96];
    (void)snprintf(reason, sizeof reason,
                   "Event exceeds the maximum length (%zu chars, including newline)", max_line);
    refuse(peer, reason);
}

static bool is_too_long(const kt_line_service *service, kt_span utf8)
{
    if (utf8.len < service->max_line)
        return false;
    size_t characters = 0;
    for (size_t i = 0; i < utf8.len; i++)
        characters += ((unsigned char)utf8.at[i] & 0xC0) != 0x80;
    return characters >= service->max_line ||
           utf8.len >= service->max_line * KT_MAX_CHARACTER_BYTES;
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

static void take_lines(kt_stream_peer *stream, kt_span bytes)
{
    line_peer *peer = (line_peer *)stream;
    const kt_line_service *service = stream->owner;
    if (peer->refused)
        return;
    kt_chunk *lines = kt_splitter_feed(&stream->splitter, bytes);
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
    kt_span tail = {stream->splitter.tail.data, stream->splitter.tail.len};
    if (count < arrived || (!service->converts && is_too_long(service, tail)))
        refuse_long_line(peer, service->max_line);
}

static kt_span next_answers(const line_peer *peer)
{
    static const char oks[] = EIGHT(EIGHT(EIGHT(OK OK)));
    if (peer->ok_bytes_owed == 0)
        return kt_span_of(peer->refusal);
    size_t start = (OK_BYTES - peer->ok_bytes_owed % OK_BYTES) % OK_BYTES;
    size_t most = sizeof oks - 1 - start;
    return (kt_span){oks + start, peer->ok_bytes_owed < most ? peer->ok_bytes_owed : most};
}

/* Those to a peer that has gone count as written. */
static bool write_answers(kt_stream_peer *stream)
{
    line_peer *peer = (line_peer *)stream;
    for (kt_span answers; (answers = next_answers(peer)).len > 0;) {
        ssize_t sent = send(stream->fd, answers.at, answers.len, MSG_NOSIGNAL);
        if (sent < 0 && (errno == EAGAIN || errno == EINTR))
            return false;
        size_t done = sent < 0 ? answers.len : (size_t)sent;
        if (peer->ok_bytes_owed > 0)
            peer->ok_bytes_owed -= done;
        else
            memmove(peer->refusal, peer->refusal + done, answers.len - done + 1);
    }
    if (peer->refused)
        (void)shutdown(stream->fd, SHUT_WR);
    return true;
}

static void note_unfinished_line(kt_stream_peer *stream)
{
    const line_peer *peer = (line_peer *)stream;
    if (!peer->refused && stream->splitter.tail.len > 0)
        warn(peer, "the connection ended inside a line, which is not taken");
}

const kt_stream_protocol kt_line_protocol = {
    .peer_size = sizeof(line_peer),
    .take = take_lines,
    .answer = write_answers,
    .end = note_unfinished_line,
};
