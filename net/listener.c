#include "net/listener.h"

#include "base/error.h"

#include <errno.h>
#include <event2/event.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ACCEPTS_PER_TURN = 64,
    REST_MS = 100,
};

struct kt_listener {
    int fd;
    kt_endpoint endpoint;
    struct event *readable;
    struct event *rested;
    bool starved; /* accept failed for lack of something, and that has been logged */
    kt_accept_fn *accepted;
    void *context;
    const kt_logger *logger;
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

static kt_endpoint endpoint_of(const socket_address *address)
{
    kt_endpoint endpoint = {.port = ntohs(address->v4.sin_port)}; /* where both families have it */
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    if (address->any.sa_family == AF_INET)
        (void)inet_ntop(AF_INET, &address->v4.sin_addr, endpoint.host, sizeof endpoint.host);
    else if (IN6_IS_ADDR_V4MAPPED(v6))
        (void)inet_ntop(AF_INET, &v6->s6_addr[12], endpoint.host, sizeof endpoint.host);
    else
        (void)inet_ntop(AF_INET6, v6, endpoint.host, sizeof endpoint.host);
    return endpoint;
}

kt_endpoint kt_endpoint_of(const struct sockaddr_storage *address)
{
    socket_address copy;
    memcpy(&copy, address, sizeof copy);
    return endpoint_of(&copy);
}

bool kt_local_endpoint(int fd, kt_endpoint *endpoint)
{
    socket_address address = {.v6 = {0}};
    socklen_t len = sizeof address;
    if (getsockname(fd, &address.any, &len) != 0)
        return false;
    *endpoint = endpoint_of(&address);
    return true;
}

kt_address_text kt_format_address(const char *host, int32_t port)
{
    kt_address_text address;
    (void)snprintf(address.text, sizeof address.text, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host,
                   port);
    return address;
}

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

/* The socket stays readable, so without a rest the loop would spin. */
static void rest(kt_listener *listener, int errnum)
{
    if (!listener->starved)
        kt_log(listener->logger, KT_LOG_WARNING, "new connections to %s have to wait: %s%s",
               kt_format_address(listener->endpoint.host, listener->endpoint.port).text,
               strerror(errnum), errnum == EMFILE ? "; raise the limit with ulimit -n" : "");
    listener->starved = true;
    if (event_add(listener->rested, &(struct timeval){.tv_usec = REST_MS * 1000L}) == 0)
        (void)event_del(listener->readable);
}

static void on_rested(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    kt_listener *listener = arg;
    if (event_add(listener->readable, NULL) != 0)
        rest(listener, errno);
}

static void accept_waiting(kt_listener *listener, int most)
{
    for (int i = 0; i < most; i++) {
        socket_address address = {.v6 = {0}};
        socklen_t len = sizeof address;
        int client = accept4(listener->fd, &address.any, &len, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client >= 0) {
            (void)set_option(client, IPPROTO_TCP, TCP_NODELAY, 1);
            (void)set_option(client, SOL_SOCKET, SO_KEEPALIVE, 1);
            kt_endpoint peer = endpoint_of(&address);
            listener->accepted(listener->context, client, &peer);
        } else if (errno == EAGAIN) {
            listener->starved = false;
            return;
        } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            rest(listener, errno);
            return;
        } /* Any other error belongs to one client, which is gone. */
    }
}

static void on_readable(evutil_socket_t fd, short what, void *listener)
{
    (void)fd;
    (void)what;
    accept_waiting(listener, ACCEPTS_PER_TURN);
}

static kt_status resolve(const kt_listener_options *options, socket_address *address, kt_error *err)
{
    struct addrinfo *found;
    int rc =
        getaddrinfo(options->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (rc != 0)
        return kt_fail(err, KT_EIO, "%s", gai_strerror(rc));
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *other = found->ai_next; other; other = other->ai_next) {
        if (chosen->ai_family != AF_INET && other->ai_family == AF_INET)
            chosen = other;
    }
    memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
    address->v4.sin_port = htons((uint16_t)options->port);
    freeaddrinfo(found);
    return KT_OK;
}

static kt_status explain_bind_failure(int errnum, kt_error *err)
{
    switch (errnum) {
    case EADDRINUSE:
        return kt_fail(err, KT_EEXIST, "the port is already in use");
    case EADDRNOTAVAIL:
        return kt_fail(err, KT_EIO, "that is not an address of this machine");
    case EACCES:
        return kt_fail(err, KT_EIO, "permission denied; ports below 1024 need privileges");
    default:
        return kt_fail(err, KT_EIO, "%s", strerror(errnum));
    }
}

/* The caller closes `*out`, also after a failure. */
static kt_status bind_socket(const kt_listener_options *options, int type, int *out,
                             kt_endpoint *bound, kt_error *err)
{
    socket_address address = {.v6 = {0}};
    kt_status rc = resolve(options, &address, err);
    if (rc != KT_OK)
        return rc;
    int fd = *out = socket(address.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return explain_bind_failure(errno, err);
    /* Accepted sockets inherit the buffer sizes. */
    if (options->send_buffer_bytes > 0)
        (void)set_option(fd, SOL_SOCKET, SO_SNDBUF, options->send_buffer_bytes);
    if (options->receive_buffer_bytes > 0)
        (void)set_option(fd, SOL_SOCKET, SO_RCVBUF, options->receive_buffer_bytes);
    /* For UDP, SO_REUSEADDR would let a second process take the datagrams. */
    bool stream = type == SOCK_STREAM;
    if (!set_option(fd, SOL_SOCKET, SO_REUSEADDR, stream) ||
        bind(fd, &address.any, sizeof address) != 0 ||
        (stream && listen(fd, options->backlog > 0 ? options->backlog : SOMAXCONN) != 0) ||
        !kt_local_endpoint(fd, bound))
        return explain_bind_failure(errno, err);
    return KT_OK;
}

kt_status kt_datagram_bind(const kt_listener_options *options, int *fd, kt_endpoint *bound,
                           kt_error *err)
{
    *fd = -1;
    kt_status rc = bind_socket(options, SOCK_DGRAM, fd, bound, err);
    if (rc == KT_OK)
        return KT_OK;
    if (*fd >= 0)
        (void)close(*fd);
    *fd = -1;
    return kt_wrap(err, rc, "cannot listen on %s (UDP)",
                   kt_format_address(options->host, options->port).text);
}

static kt_status watch(kt_listener *listener, struct event_base *loop, kt_error *err)
{
    listener->readable = event_new(loop, listener->fd, EV_READ | EV_PERSIST, on_readable, listener);
    listener->rested = evtimer_new(loop, on_rested, listener);
    if (!listener->readable || !listener->rested || event_add(listener->readable, NULL) != 0)
        return kt_fail_nomem(err);
    return KT_OK;
}

kt_status kt_listener_open(struct event_base *loop, const kt_listener_options *options,
                           kt_listener **out, kt_error *err)
{
    *out = NULL;
    kt_listener *listener = malloc(sizeof *listener);
    if (!listener)
        return kt_fail_nomem(err);
    *listener = (kt_listener){.fd = -1,
                              .accepted = options->accepted,
                              .context = options->context,
                              .logger = options->logger};
    kt_status rc = bind_socket(options, SOCK_STREAM, &listener->fd, &listener->endpoint, err);
    if (rc == KT_OK)
        rc = watch(listener, loop, err);
    if (rc != KT_OK) {
        kt_listener_close(listener);
        return kt_wrap(err, rc, "cannot listen on %s",
                       kt_format_address(options->host, options->port).text);
    }
    *out = listener;
    return KT_OK;
}

const kt_endpoint *kt_listener_endpoint(const kt_listener *listener)
{
    return &listener->endpoint;
}

void kt_listener_finish(kt_listener *listener)
{
    accept_waiting(listener, SOMAXCONN);
    kt_listener_close(listener);
}

void kt_listener_close(kt_listener *listener)
{
    if (!listener)
        return;
    if (listener->readable)
        event_free(listener->readable);
    if (listener->rested)
        event_free(listener->rested);
    if (listener->fd >= 0)
        (void)close(listener->fd);
    free(listener);
}
