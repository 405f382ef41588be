#include "cluster/probe.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct addrinfo *resolve(const kt_address *address)
{
    char port[16];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    return getaddrinfo(address->host, port, &hints, &found) == 0 ? found : NULL;
}

static bool await_event(int fd, short event, int64_t deadline)
{
    struct pollfd watched = {.fd = fd, .events = event};
    int ready;
    do
        ready = poll(&watched, 1, kt_time_left(deadline, INT_MAX));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static bool starts_with(const char *reply, const char *prefix)
{
    return strncmp(reply, prefix, strlen(prefix)) == 0;
}

static kt_peer recognise(const char *reply)
{
    /* The status, or a notice that the command is not allowed, or that it has no quorum. */
    if (starts_with(reply, "Zookeeper") || starts_with(reply, "srvr ") ||
        starts_with(reply, "This ZooKeeper"))
        return KT_PEER_ZOOKEEPER;
    if (starts_with(reply, "\x15\x03")) /* an alert record */
        return KT_PEER_TLS;
    return starts_with(reply, "HTTP/") ? KT_PEER_HTTP : KT_PEER_OTHER;
}

static kt_peer ask(int fd, const struct addrinfo *target, int64_t deadline)
{
    static const char command[] = "srvr\n"; /* as long as a TLS record header */
    if (connect(fd, target->ai_addr, target->ai_addrlen) != 0 && errno != EINPROGRESS)
        return KT_PEER_ABSENT;
    if (!await_event(fd, POLLOUT, deadline))
        return KT_PEER_UNKNOWN;
    if (send(fd, command, strlen(command), MSG_NOSIGNAL) < 0)
        return errno == ECONNRESET || errno == EPIPE ? KT_PEER_OTHER : KT_PEER_ABSENT;
    if (!await_event(fd, POLLIN, deadline))
        return KT_PEER_UNKNOWN;
    char reply[32] = "";
    return recv(fd, reply, sizeof reply - 1, 0) > 0 ? recognise(reply) : KT_PEER_OTHER;
}

kt_peer kt_probe(const kt_address *address, int timeout_ms)
{
    int64_t deadline = kt_deadline(timeout_ms);
    struct addrinfo *targets = resolve(address);
    if (!targets)
        return KT_PEER_UNKNOWN;
    kt_peer peer = KT_PEER_ABSENT;
    for (const struct addrinfo *at = targets; at && peer == KT_PEER_ABSENT; at = at->ai_next) {
        int fd = socket(at->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0)
            continue;
        peer = ask(fd, at, deadline);
        close(fd);
    }
    freeaddrinfo(targets);
    return peer;
}

bool kt_probe_resolves(const kt_address *address)
{
    struct addrinfo *targets = resolve(address);
    if (!targets)
        return false;
    freeaddrinfo(targets);
    return true;
}
