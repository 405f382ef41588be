/* From a socket's bytes to whole frames, and deciding when the next one may begin. */
#include "base/clock.h"
#include "broker/dispatch.h"
#include "broker/server/state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    SIZE_BYTES = 4,
    SHORTEST_REQUEST = 10, /* key, version, correlation id, and the length of a client id */
    MAX_EXCHANGES = 256,   /* of one connection */
    MAX_UNSENT_BYTES = 1 << 20,
};

static size_t ahead_len(const kt_connection *connection)
{
    return connection->ahead_end - connection->ahead_start;
}

bool kt_receive_has_room(const kt_connection *connection)
{
    return !connection->peer_closed && !connection->refusing && !connection->broken &&
           ahead_len(connection) < KT_LOOKAHEAD_BYTES;
}

bool kt_receive(kt_connection *connection)
{
    size_t kept = ahead_len(connection);
    memmove(connection->ahead, connection->ahead + connection->ahead_start, kept);
    connection->ahead_start = 0;
    connection->ahead_end = kept;

    /* One call fills the frame and brings the start of the next. */
    kt_frame *frame = &connection->frame;
    size_t frame_room = kept == 0 ? frame->capacity - frame->filled : 0;
    struct iovec parts[] = {
        {frame_room ? frame->data + frame->filled : NULL, frame_room},
        {connection->ahead + kept, KT_LOOKAHEAD_BYTES - kept},
    };
    ssize_t result =
        recvmsg(connection->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0);
    if (result <= 0) {
        connection->peer_closed = result == 0;
        connection->broken = result < 0 && errno != EAGAIN && errno != EINTR;
        return false;
    }
    size_t got = (size_t)result;
    frame->filled += MIN(got, frame_room);
    connection->ahead_end += got - MIN(got, frame_room);
    connection->moved_bytes += got;
    connection->active_ms = kt_now_ms();
    return connection->ahead_end == KT_LOOKAHEAD_BYTES;
}

static void refuse_size(kt_connection *connection, int32_t size)
{
    static const char methods[][SIZE_BYTES + 1] = {"GET ", "POST", "HEAD", "PUT ", "PRI "};
    const uint8_t *start = connection->ahead + connection->ahead_start;
    bool http = false;
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        http = http || memcmp(start, methods[i], SIZE_BYTES) == 0;

    if (http)
        kt_connection_refuse(connection, "it speaks HTTP, but this port is for Kafka clients");
    else if (start[0] == 0x16 && start[1] == 0x03)
        kt_connection_refuse(connection, "it speaks TLS, but this listener is PLAINTEXT; set the "
                                         "client's security.protocol to that");
    else if (size < SHORTEST_REQUEST)
        kt_connection_refuse(connection, "%d is not the size of any request", size);
    else
        kt_connection_refuse(
            connection, "a request of %d bytes is over socket.request.max.bytes (%lld)", size,
            (long long)connection->server->broker->settings->socket_request_max_bytes);
}

static bool has_small_response(int api_key)
{
    return api_key == KT_API_PRODUCE || api_key == KT_API_HEARTBEAT ||
           api_key == KT_API_API_VERSIONS;
}

static bool must_await_earlier_requests(const kt_connection *connection, int api_key)
{
    return connection->parked_count > 0 || connection->write_blocked ||
           connection->exchange_count >= MAX_EXCHANGES ||
           connection->held[KT_MEMORY_RESPONSES] >= MAX_UNSENT_BYTES ||
           (connection->syncing_count > 0 && api_key != KT_API_PRODUCE);
}

static bool may_run(kt_connection *connection, int api_key)
{
    if (must_await_earlier_requests(connection, api_key)) {
        kt_memory_stop_waiting(connection);
        return false;
    }
    return has_small_response(api_key) || kt_memory_admit_response(connection);
}

/* Judges a request by its size and key, before any memory is spent on it. */
static bool begin_frame(kt_connection *connection)
{
    kt_reader start =
        kt_reader_of(connection->ahead + connection->ahead_start, ahead_len(connection));
    int32_t size = kt_read_i32(&start, "size");
    if (start.failed)
        return false;
    if (size < SHORTEST_REQUEST ||
        size > connection->server->broker->settings->socket_request_max_bytes) {
        refuse_size(connection, size);
        return false;
    }
    int api_key = kt_read_i16(&start, "api_key");
    if (start.failed || !may_run(connection, api_key))
        return false;
    if (!kt_handler_for(api_key)) {
        kt_connection_refuse(connection, "requests with API key %d are not supported", api_key);
        return false;
    }
    connection->ahead_start += SIZE_BYTES;
    connection->frame.size = (size_t)size;
    return true;
}

static bool grow_frame(kt_connection *connection)
{
    kt_frame *frame = &connection->frame;
    size_t proven = MAX(frame->filled, connection->largest_frame);
    size_t capacity = MIN(frame->size, MAX(2 * proven, (size_t)KT_ALLOWANCE_BYTES));
    if (!kt_memory_admit_frame(connection, capacity - frame->capacity))
        return false;
    uint8_t *data = realloc(frame->data, capacity);
    if (!data) {
        kt_connection_refuse(connection, "out of memory for a request of %zu bytes", frame->size);
        return false;
    }
    kt_memory_update(connection, KT_MEMORY_REQUESTS, frame->capacity, capacity);
    frame->data = data;
    frame->capacity = capacity;
    return true;
}

bool kt_receive_take_frame(kt_connection *connection, kt_frame *frame)
{
    kt_frame *current = &connection->frame;
    if (connection->refusing || connection->server->stopping ||
        (current->size == 0 && !begin_frame(connection)))
        return false;
    while (current->filled < current->size) {
        if (ahead_len(connection) == 0 ||
            (current->filled == current->capacity && !grow_frame(connection)))
            return false;
        size_t len = MIN(ahead_len(connection), current->capacity - current->filled);
        memcpy(current->data + current->filled, connection->ahead + connection->ahead_start, len);
        current->filled += len;
        connection->ahead_start += len;
    }
    connection->largest_frame = MAX(connection->largest_frame, current->size);
    kt_memory_end_frame(connection);
    *frame = *current;
    *current = (kt_frame){0};
    return true;
}
