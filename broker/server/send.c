/* Responses to the socket: encoded bytes gathered into one call, file regions by sendfile. */
#include "base/clock.h"
#include "broker/server/state.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sendfile.h>

enum {
    MAX_PARTS = 64,
    BYTES_PER_TURN = 4 << 20, /* then other connections go first */
};

/* NULL after the last. */
static const kt_gap *next_gap(const kt_exchange *exchange)
{
    const kt_writer *out = &exchange->out;
    return exchange->gaps_sent < out->gap_count ? &out->gaps[exchange->gaps_sent] : NULL;
}

static size_t bytes_before_gap(const kt_exchange *exchange)
{
    const kt_gap *gap = next_gap(exchange);
    return (gap ? gap->at : exchange->out.len) - exchange->sent;
}

/* Sends encoded bytes up to the next gap, or to the first response that is not ready. */
static ssize_t send_encoded(kt_connection *connection)
{
    struct iovec parts[MAX_PARTS];
    struct msghdr message = {.msg_iov = parts};
    int flags = MSG_NOSIGNAL;
    kt_exchange *exchange;
    STAILQ_FOREACH(exchange, &connection->exchanges, link)
    {
        if (exchange->state != KT_EXCHANGE_ENDED || message.msg_iovlen == MAX_PARTS)
            break;
        size_t len = bytes_before_gap(exchange);
        if (len > 0)
            parts[message.msg_iovlen++] = (struct iovec){exchange->out.data + exchange->sent, len};
        const kt_gap *gap = next_gap(exchange);
        if (gap) {
            flags |= gap->len > 0 ? MSG_MORE : 0;
            break;
        }
    }
    ssize_t result = sendmsg(connection->fd, &message, flags);

    size_t left = result > 0 ? (size_t)result : 0;
    for (exchange = STAILQ_FIRST(&connection->exchanges); left > 0;
         exchange = STAILQ_NEXT(exchange, link)) {
        size_t len = MIN(left, bytes_before_gap(exchange));
        exchange->sent += len;
        left -= len;
    }
    return result;
}

static ssize_t send_region(kt_exchange *exchange, const kt_gap *gap)
{
    const kt_file_region *region = gap->region;
    off_t position = region->position + (off_t)exchange->gap_sent;
    ssize_t result = sendfile(exchange->connection->fd, region->fd, &position,
                              MIN(gap->len - exchange->gap_sent, (size_t)BYTES_PER_TURN));
    if (result > 0)
        exchange->gap_sent += (size_t)result;
    return result;
}

static void await_room(kt_connection *connection)
{
    connection->write_blocked = true;
    connection->broken = event_add(connection->writable, NULL) != 0;
}

/* The response's size is already out, so no error code can follow: all that is left is to close. */
static void fail(kt_connection *connection, const char *reason)
{
    kt_connection_refuse(connection, "cannot send a response: %s", reason);
    connection->broken = true;
}

/* Returns the bytes sent. */
static size_t send_some(kt_connection *connection, kt_exchange *first)
{
    ssize_t result = bytes_before_gap(first) > 0 ? send_encoded(connection)
                                                 : send_region(first, next_gap(first));
    if (result > 0)
        return (size_t)result;
    if (result == 0)
        fail(connection, "a log file is shorter than it was");
    else if (errno == EAGAIN || errno == EINTR)
        await_room(connection);
    else if (errno == EPIPE || errno == ECONNRESET)
        connection->broken = true;
    else
        fail(connection, strerror(errno));
    return 0;
}

static bool is_sent(kt_exchange *exchange)
{
    for (const kt_gap *gap; (gap = next_gap(exchange));) {
        if (exchange->sent < gap->at || exchange->gap_sent < gap->len)
            return false;
        exchange->gaps_sent++;
        exchange->gap_sent = 0;
    }
    return exchange->sent == exchange->out.len;
}

bool kt_send(kt_connection *connection)
{
    size_t queued = connection->exchange_count;
    size_t sent = 0;
    while (connection->exchange_count > 0 && !connection->write_blocked && !connection->broken) {
        kt_exchange *first = STAILQ_FIRST(&connection->exchanges);
        if (first->state != KT_EXCHANGE_ENDED) {
            connection->broken = first->state == KT_EXCHANGE_FATAL;
            break;
        }
        if (is_sent(first))
            kt_exchange_retire(connection);
        else if (sent >= BYTES_PER_TURN)
            await_room(connection);
        else
            sent += send_some(connection, first);
    }
    if (sent > 0) {
        connection->moved_bytes += sent;
        connection->active_ms = kt_now_ms();
    }
    return connection->exchange_count < queued;
}
