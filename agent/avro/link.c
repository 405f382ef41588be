#include "agent/avro/link.h"

#include "agent/avro/rpc.h"
#include "base/clock.h"
#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_REPLY_BYTES = 1 << 20
};

struct kt_avro_link {
    int fd;
    int stop_fd;
    kt_avro_wire *wire;
    uint32_t serial; /* of the last call */
    bool keeps_order;
    kt_buffer reply;
};

typedef struct {
    int64_t deadline;
    int64_t timeout_ms;
} patience;

static patience patience_of(int64_t timeout_ms)
{
    return (patience){kt_deadline(timeout_ms), timeout_ms};
}

static kt_status wait_for(const kt_avro_link *link, short events, patience limit, kt_error *err)
{
    struct pollfd watched[] = {{.fd = link->fd, .events = events},
                               {.fd = link->stop_fd, .events = POLLIN}};
    int left;
    while ((left = kt_time_left(limit.deadline, INT_MAX)) > 0) {
        int ready = poll(watched, KT_COUNT(watched), left);
        if (ready < 0 && errno != EINTR)
            return kt_fail_errno(err, errno, "poll");
        if (ready > 0)
            return watched[1].revents ? kt_fail(err, KT_ESTATE, "told to stop") : KT_OK;
    }
    return kt_fail(err, KT_ETIMEOUT, "no answer within %" PRId64 " ms", limit.timeout_ms);
}

static kt_status connect_to(kt_avro_link *link, const struct addrinfo *address, int64_t timeout_ms,
                            kt_error *err)
{
    if (link->fd >= 0)
        (void)close(link->fd);
    link->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (link->fd < 0 ||
        (connect(link->fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return kt_fail_errno(err, errno, "cannot connect");
    kt_status rc = wait_for(link, POLLOUT, patience_of(timeout_ms), err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "cannot connect");
    int failure = 0;
    socklen_t len = sizeof failure;
    if (getsockopt(link->fd, SOL_SOCKET, SO_ERROR, &failure, &len) != 0 || failure)
        return kt_fail_errno(err, failure ? failure : errno, "cannot connect");
    (void)setsockopt(link->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    (void)setsockopt(link->fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    return KT_OK;
}

static kt_status dial(kt_avro_link *link, const kt_avro_target *target, kt_error *err)
{
    char port[16];
    (void)snprintf(port, sizeof port, "%d", target->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(target->host, port, &hints, &found);
    if (failure)
        return kt_fail(err, KT_EUNREACHABLE, "cannot resolve the host: %s", gai_strerror(failure));
    kt_status rc = KT_EUNREACHABLE;
    for (const struct addrinfo *at = found; at && rc != KT_OK && rc != KT_ESTATE; at = at->ai_next)
        rc = connect_to(link, at, target->connect_timeout_ms, err);
    freeaddrinfo(found);
    return rc;
}

/* Receives before it sends: replies from a peer that has since gone still count. */
static kt_status await_message(kt_avro_link *link, int64_t timeout_ms, uint32_t *serial,
                               kt_span *message, kt_error *err)
{
    patience limit = patience_of(timeout_ms);
    kt_avro_frame frame;
    kt_status rc;
    while ((rc = kt_avro_wire_next(link->wire, &frame, err)) == KT_OK && !frame.start) {
        short events = kt_avro_wire_unsent(link->wire).len ? POLLIN | POLLOUT : POLLIN;
        bool arrived;
        if ((rc = wait_for(link, events, limit, err)) != KT_OK ||
            (rc = kt_avro_wire_receive(link->wire, link->fd, &arrived, err)) != KT_OK ||
            (!arrived && (rc = kt_avro_wire_send(link->wire, link->fd, err)) != KT_OK))
            return rc;
    }
    if (rc != KT_OK)
        return rc;
    char *room = kt_buffer_reserve(&link->reply, frame.len + 1);
    if (!room)
        return kt_fail_nomem(err);
    kt_avro_frame_copy(&frame, room);
    *message = (kt_span){room, frame.len};
    *serial = frame.serial;
    return KT_OK;
}

static kt_status shake_hands(kt_avro_link *link, int64_t timeout_ms, kt_error *err)
{
    kt_avro_put_hello(kt_avro_wire_begin(link->wire, ++link->serial));
    uint32_t serial;
    kt_span welcome = {0};
    kt_status rc = kt_avro_wire_end(link->wire, err);
    if (rc == KT_OK)
        rc = await_message(link, timeout_ms, &serial, &welcome, err);
    if (rc == KT_OK)
        rc = kt_avro_read_welcome(welcome, &link->keeps_order, err);
    if (rc == KT_ECLOSED)
        return kt_fail(err, rc,
                       "the peer hung up on the handshake; is it an Avro source with the same "
                       "compression-type and ssl, whose ipFilter admits this host?");
    if (rc == KT_OK)
        return KT_OK;
    kt_error ignored;
    (void)kt_avro_wire_send(link->wire, link->fd, &ignored); /* TLS's alert */
    return kt_wrap(err, rc, "handshake");
}

static kt_status open_once(const kt_avro_target *target, kt_avro_link **out, kt_error *err)
{
    *out = NULL;
    kt_avro_link *link = malloc(sizeof *link);
    if (!link)
        return kt_fail_nomem(err);
    kt_avro_wire_options options = {.compression = target->compression,
                                    .level = target->compression_level,
                                    .max_frame_bytes = MAX_REPLY_BYTES,
                                    .tls = target->tls,
                                    .tls_inside_zlib = target->tls_inside_zlib};
    *link = (kt_avro_link){.fd = -1, .stop_fd = target->stop_fd, .wire = kt_avro_wire_new(options)};
    kt_status rc = link->wire ? dial(link, target, err) : kt_fail_nomem(err);
    if (rc == KT_OK)
        rc = shake_hands(link, target->connect_timeout_ms, err);
    if (rc == KT_OK)
        *out = link;
    else
        kt_avro_link_close(link);
    return rc;
}

static bool is_misunderstanding(kt_status rc)
{
    return rc == KT_ECLOSED || rc == KT_EUNSUPPORTED;
}

/* Flume's versions disagree on the order, and hang up on the other one. Either is as safe. */
kt_status kt_avro_link_open(kt_avro_target *target, kt_avro_link **out, kt_error *err)
{
    kt_status rc = open_once(target, out, err);
    if (!is_misunderstanding(rc) || !target->tls || target->compression != KT_AVRO_DEFLATE)
        return rc;
    kt_avro_target swapped = *target;
    swapped.tls_inside_zlib = !target->tls_inside_zlib;
    kt_error second_err;
    kt_status second = open_once(&swapped, out, &second_err);
    if (second == KT_OK) {
        *target = swapped;
        return KT_OK;
    }
    return is_misunderstanding(second) ? rc : kt_fail(err, second, "%s", second_err.message);
}

void kt_avro_link_close(kt_avro_link *link)
{
    if (!link)
        return;
    if (link->fd >= 0)
        (void)close(link->fd);
    kt_avro_wire_free(link->wire);
    kt_buffer_free(&link->reply);
    free(link);
}

bool kt_avro_link_keeps_order(const kt_avro_link *link)
{
    return link->keeps_order;
}

bool kt_avro_link_alive(kt_avro_link *link)
{
    return poll(&(struct pollfd){.fd = link->fd, .events = POLLRDHUP}, 1, 0) <= 0;
}

size_t kt_avro_batch_fit(const kt_event *events, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += kt_avro_event_size(&events[i]);
        if (bytes > KT_AVRO_BATCH_BYTES)
            return i ? i : 1;
    }
    return count;
}

kt_status kt_avro_link_call(kt_avro_link *link, const kt_event *events, size_t count,
                            uint32_t *serial, kt_error *err)
{
    *serial = ++link->serial;
    kt_avro_put_batch(kt_avro_wire_begin(link->wire, *serial), events, count);
    kt_status rc = kt_avro_wire_end(link->wire, err);
    /* A broken socket shows in the wait, after the replies that had come. */
    kt_error ignored;
    if (rc == KT_OK)
        (void)kt_avro_wire_send(link->wire, link->fd, &ignored);
    return rc;
}

kt_status kt_avro_link_await(kt_avro_link *link, int64_t timeout_ms, uint32_t *serial,
                             kt_error *err)
{
    kt_span reply = {0};
    kt_status rc = await_message(link, timeout_ms, serial, &reply, err);
    return rc == KT_OK ? kt_avro_read_reply(reply, err) : rc;
}
