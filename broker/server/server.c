#include "base/clock.h"
#include "base/error.h"
#include "broker/server/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WARNINGS_PER_PERIOD = 50,
    WARNING_PERIOD_MS = 60000,
};

void kt_server_warn(kt_server *server, const char *verb, const kt_endpoint *peer,
                    const char *reason)
{
    const kt_logger *logger = server->broker->logger;
    int64_t now = kt_now_ms();
    if (server->warning_count == 0 || now - server->warnings_since_ms >= WARNING_PERIOD_MS) {
        server->warnings_since_ms = now;
        server->warning_count = 0;
    }
    bool shown = server->warning_count < WARNINGS_PER_PERIOD;
    kt_log(logger, shown ? KT_LOG_WARNING : KT_LOG_DEBUG, "%s the connection from %s: %s", verb,
           kt_format_address(peer->host, peer->port).text, reason);
    if (shown && ++server->warning_count == WARNINGS_PER_PERIOD)
        kt_log(logger, KT_LOG_WARNING,
               "for up to a minute, further warnings about connections need --verbose");
}

static size_t count_from(const kt_server *server, const kt_endpoint *peer)
{
    size_t count = 0;
    const kt_connection *connection;
    TAILQ_FOREACH(connection, &server->connections, link)
    count += strcmp(connection->peer.host, peer->host) == 0;
    return count;
}

/* NULL if there is room for the client. */
static const char *reason_to_refuse(const kt_server *server, const kt_endpoint *peer)
{
    const kt_broker_settings *settings = server->broker->settings;
    size_t per_address = (size_t)settings->max_connections_per_ip;
    if (server->connection_count >= (size_t)settings->max_connections)
        return "max.connections is reached";
    if (server->connection_count >= server->descriptor_share)
        return "connections have taken their half of the open files; raise ulimit -n";
    if (server->connection_count >= per_address && count_from(server, peer) >= per_address)
        return "max.connections.per.ip is reached";
    return NULL;
}

static void on_accepted(void *context, int fd, const kt_endpoint *peer)
{
    const kt_port *port = context;
    const char *refusal = reason_to_refuse(port->server, peer);
    if (refusal) {
        kt_server_warn(port->server, "refused", peer, refusal);
        (void)close(fd);
    } else if (!kt_connection_open(port, fd, peer)) {
        kt_server_warn(port->server, "refused", peer, "out of memory");
    }
}

static kt_status open_port(kt_server *server, size_t index, kt_error *err)
{
    const kt_broker_settings *settings = server->broker->settings;
    kt_port *port = &server->ports[index];
    port->server = server;
    port->settings = &settings->listeners[index];
    kt_listener_options options = {
        .host = port->settings->host,
        .port = port->settings->port,
        .backlog = (int)settings->socket_listen_backlog_size,
        .send_buffer_bytes = (int)settings->socket_send_buffer_bytes,
        .receive_buffer_bytes = (int)settings->socket_receive_buffer_bytes,
        .accepted = on_accepted,
        .context = port,
        .logger = server->broker->logger,
    };
    kt_error cause;
    kt_status rc = kt_listener_open(server->broker->loop, &options, &port->listener, &cause);
    if (rc == KT_OK)
        return KT_OK;
    return kt_fail(err, rc, "%s; %s", cause.message,
                   rc == KT_EEXIST ? "stop what is using it, or choose another with "
                                     "--override listeners=PLAINTEXT://127.0.0.1:PORT"
                                   : "check the listeners setting");
}

static size_t half_of_descriptors(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (size_t)(limit.rlim_cur / 2) : SIZE_MAX;
}

kt_status kt_server_open(kt_broker *broker, kt_server **out, kt_error *err)
{
    *out = NULL;
    kt_server *server = calloc(1, sizeof *server);
    if (!server)
        return kt_fail_nomem(err);
    server->broker = broker;
    server->descriptor_share = half_of_descriptors();
    TAILQ_INIT(&server->connections);
    kt_memory_init(server);

    kt_status rc = kt_patrol_init(server, err);
    for (size_t i = 0; rc == KT_OK && i < broker->settings->listener_count; i++)
        rc = open_port(server, i, err);
    if (rc == KT_OK)
        *out = server;
    else
        kt_server_close(server);
    return rc;
}

const kt_endpoint *kt_server_endpoint(const kt_server *server, size_t index)
{
    return kt_listener_endpoint(server->ports[index].listener);
}

void kt_server_stop_taking_requests(kt_server *server)
{
    server->stopping = true;
}

bool kt_server_awaits_syncs(const kt_server *server)
{
    const kt_connection *connection;
    TAILQ_FOREACH(connection, &server->connections, link)
    {
        if (connection->syncing_count > 0)
            return true;
    }
    return false;
}

void kt_server_close(kt_server *server)
{
    if (!server)
        return;
    for (size_t i = 0; i < KT_COUNT(server->ports); i++)
        kt_listener_close(server->ports[i].listener);
    for (kt_connection *connection = TAILQ_FIRST(&server->connections), *next; connection;
         connection = next) {
        next = TAILQ_NEXT(connection, link);
        (void)kt_send(connection);
        kt_connection_close(connection);
    }
    if (server->patrol)
        event_free(server->patrol);
    free(server);
}
