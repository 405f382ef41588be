/* A connection's life, and the turn that the loop gives it. */
#include "base/clock.h"
#include "broker/server/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    READS_PER_TURN = 8
};

static void pump(kt_connection *connection, bool readable)
{
    for (int reads = 0; !connection->broken;) {
        kt_frame frame;
        while (kt_receive_take_frame(connection, &frame))
            kt_exchange_run(connection, frame);
        if (kt_send(connection))
            continue; /* that may have let another request through */
        if (!readable || reads++ == READS_PER_TURN || !kt_receive_has_room(connection))
            return;
        readable = kt_receive(connection);
    }
}

static bool is_finished(const kt_connection *connection)
{
    if (connection->broken)
        return true;
    return connection->exchange_count == 0 &&
           (connection->refusing || (connection->peer_closed && !connection->waiting_for));
}

/* Reading goes on while a request is parked, which saves two system calls for each long poll. */
static bool watch(kt_connection *connection)
{
    bool wanted = kt_receive_has_room(connection);
    if (wanted == connection->reading)
        return true;
    connection->reading = wanted;
    return (wanted ? event_add(connection->readable, NULL) : event_del(connection->readable)) == 0;
}

static void on_event(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    kt_connection *connection = arg;
    if (what & EV_WRITE)
        connection->write_blocked = false;
    pump(connection, (what & EV_READ) != 0);
    if (is_finished(connection) || !watch(connection))
        kt_connection_close(connection);
}

void kt_connection_wake(kt_connection *connection)
{
    event_active(connection->woken, 0, 0);
}

void kt_connection_refuse(kt_connection *connection, const char *format, ...)
{
    char reason[512];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    kt_server_warn(connection->server, "closing", &connection->peer, reason);
    connection->refusing = true;
}

bool kt_connection_open(const kt_port *port, int fd, const kt_endpoint *peer)
{
    kt_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        (void)close(fd);
        return false;
    }
    kt_server *server = port->server;
    connection->server = server;
    connection->port = port;
    connection->fd = fd;
    connection->peer = *peer;
    connection->active_ms = kt_now_ms();
    (void)snprintf(connection->client_host, sizeof connection->client_host, "/%s", peer->host);
    STAILQ_INIT(&connection->exchanges);
    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    server->connection_count++;

    struct event_base *loop = server->broker->loop;
    connection->readable = event_new(loop, fd, EV_READ | EV_PERSIST, on_event, connection);
    connection->writable = event_new(loop, fd, EV_WRITE, on_event, connection);
    connection->woken = event_new(loop, -1, 0, on_event, connection);
    if (!connection->readable || !connection->writable || !connection->woken ||
        !kt_local_endpoint(fd, &connection->local) || !watch(connection)) {
        kt_connection_close(connection);
        return false;
    }
    kt_patrol_schedule(server);
    return true;
}

static void free_event(struct event *event)
{
    if (event)
        event_free(event);
}

void kt_connection_close(kt_connection *connection)
{
    while (connection->exchange_count > 0)
        kt_exchange_retire(connection);
    kt_memory_end_frame(connection);
    kt_memory_update(connection, KT_MEMORY_REQUESTS, connection->frame.capacity, 0);
    free(connection->frame.data);

    free_event(connection->readable);
    free_event(connection->writable);
    free_event(connection->woken);
    (void)close(connection->fd);
    TAILQ_REMOVE(&connection->server->connections, connection, link);
    connection->server->connection_count--;
    free(connection);
}
