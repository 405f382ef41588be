#include "transport/socket.h"

#include "transport/fault.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

bool kt_socket_open(kt_socket *sock, const kt_socket_settings *settings, kt_failure *failure)
{
    *sock = (kt_socket){.fd = -1, .settings = settings};
    char port[16];
    snprintf(port, sizeof port, "%d", failure->address.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int rc = getaddrinfo(failure->address.host, port, &hints, &sock->addresses);
    if (rc == EAI_SYSTEM)
        kt_fault_errno(failure, KT_CAUSE_OTHER, errno, "cannot resolve the host name");
    else if (rc != 0)
        kt_fault(failure, KT_CAUSE_DNS, "%s", gai_strerror(rc));
    sock->untried = sock->addresses;
    return rc == 0;
}

static void close_descriptor(kt_socket *sock)
{
    if (sock->fd >= 0)
        close(sock->fd);
    sock->fd = -1;
}

void kt_socket_close(kt_socket *sock)
{
    close_descriptor(sock);
    if (sock->addresses)
        freeaddrinfo(sock->addresses);
    sock->addresses = sock->untried = NULL;
}

/* Each of these is tuning: the connection works without it. */
static void set_option(int fd, int level, int name, int64_t value)
{
    int number = (int)value;
    if (number > 0)
        setsockopt(fd, level, name, &number, sizeof number);
}

/* This and the next return 0 once connected, EINPROGRESS, or why the address is no good. */
static int start_attempt(kt_socket *sock, int64_t now, int64_t deadline)
{
    const struct addrinfo *target = sock->untried;
    int64_t shares = 1;
    for (const struct addrinfo *at = target->ai_next; at; at = at->ai_next)
        shares++;
    sock->untried = target->ai_next;
    sock->attempt_deadline = now + (deadline - now) / shares;

    sock->fd = socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (sock->fd < 0)
        return errno;
    set_option(sock->fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(sock->fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(sock->fd, SOL_SOCKET, SO_SNDBUF, sock->settings->send_buffer_bytes);
    set_option(sock->fd, SOL_SOCKET, SO_RCVBUF, sock->settings->receive_buffer_bytes);
    return connect(sock->fd, target->ai_addr, target->ai_addrlen) == 0 ? 0 : errno;
}

static int check_attempt(const kt_socket *sock, int64_t now)
{
    struct pollfd watched = {.fd = sock->fd, .events = POLLOUT};
    if (poll(&watched, 1, 0) <= 0)
        return now < sock->attempt_deadline ? EINPROGRESS : ETIMEDOUT;
    int error;
    socklen_t size = sizeof error;
    return getsockopt(sock->fd, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

static bool is_hang_up(int error)
{
    return error == ECONNRESET || error == EPIPE;
}

/* Keeps the most telling cause, so a refusal over IPv4 is not hidden by a lack of IPv6. */
static void note_attempt(int error, kt_failure *failure)
{
    kt_cause cause = error == ECONNREFUSED ? KT_CAUSE_REFUSED
                     : error == ETIMEDOUT  ? KT_CAUSE_SILENT
                                           : KT_CAUSE_OTHER;
    if (cause >= failure->cause)
        kt_fault_errno(failure, cause, error, "connecting failed");
}

kt_io kt_socket_connect(kt_socket *sock, int64_t now, int64_t deadline, kt_failure *failure)
{
    while (sock->fd >= 0 || sock->untried) {
        int error = sock->fd >= 0 ? check_attempt(sock, now) : start_attempt(sock, now, deadline);
        if (error == 0 || is_hang_up(error)) /* it was accepted; the first write finds the rest */
            return KT_IO_DONE;
        if (error == EINPROGRESS)
            return KT_IO_WAIT;
        note_attempt(error, failure);
        close_descriptor(sock);
    }
    return KT_IO_FAILED;
}

static kt_io outcome(ssize_t result, const char *action, size_t *moved, kt_failure *failure)
{
    *moved = result > 0 ? (size_t)result : 0;
    if (result > 0)
        return KT_IO_DONE;
    if (result == 0 || is_hang_up(errno))
        return KT_IO_CLOSED;
    if (errno == EAGAIN || errno == EINTR)
        return KT_IO_WAIT;
    kt_fault_errno(failure, errno == ETIMEDOUT ? KT_CAUSE_SILENT : KT_CAUSE_OTHER, errno, action);
    return KT_IO_FAILED;
}

kt_io kt_socket_read(int fd, void *data, size_t room, size_t *moved, kt_failure *failure)
{
    return outcome(recv(fd, data, room, 0), "reading failed", moved, failure);
}

kt_io kt_socket_write(int fd, struct iovec *pieces, size_t count, size_t *moved,
                      kt_failure *failure)
{
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = count < IOV_MAX ? count : IOV_MAX};
    return outcome(sendmsg(fd, &message, MSG_NOSIGNAL), "writing failed", moved, failure);
}
