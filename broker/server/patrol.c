/*
 * One timer that looks over every connection, so that requests need not reset timers of their own.
 * It closes the idle, the stalled and those that sit on memory, and does not run without any.
 */
#include "base/clock.h"
#include "base/error.h"
#include "broker/server/state.h"

#include <malloc.h>
#include <poll.h>
#include <sys/param.h>

enum {
    PATROL_MS = 5000,
    QUICK_PATROL_MS = 250, /* while a connection waits for memory */
    STALL_MS = 30000,
    GONE_MS = 2000, /* how long a client that has stopped sending may await a parked request */
    SLOW_BYTES_PER_PATROL = 16 << 10,
    MAX_SLOW_PATROLS = 8,
};

static bool is_wanted(const kt_server *server, kt_memory_kind kind)
{
    return !TAILQ_EMPTY(&server->budgets[kind].waiters);
}

static bool is_in_mid_request(const kt_connection *connection)
{
    if (connection->waiting_for)
        return false;
    return connection->frame.size > 0 ||
           (connection->exchange_count == 0 && connection->ahead_end > connection->ahead_start);
}

/* Whether others wait for memory that only this connection's client can release. */
static bool is_in_the_way(const kt_connection *connection)
{
    const kt_server *server = connection->server;
    if (is_wanted(server, KT_MEMORY_REQUESTS) && is_in_mid_request(connection) &&
        (connection->frame.capacity > KT_ALLOWANCE_BYTES || server->overdrawn == connection))
        return true;
    return is_wanted(server, KT_MEMORY_RESPONSES) &&
           connection->held[KT_MEMORY_RESPONSES] > KT_ALLOWANCE_BYTES &&
           (connection->write_blocked || connection->parked_count > 0);
}

/* Counts patrols rather than time, so that a pause of the broker's own is not held against it. */
static bool stays_in_the_way(kt_connection *connection)
{
    bool slow = is_in_the_way(connection) && connection->moved_bytes < SLOW_BYTES_PER_PATROL;
    connection->slow_patrols = slow ? connection->slow_patrols + 1 : 0;
    return connection->slow_patrols >= MAX_SLOW_PATROLS;
}

static bool has_hung_up(const kt_connection *connection)
{
    if (connection->reading)
        return false; /* a read would have shown it */
    return poll(&(struct pollfd){.fd = connection->fd, .events = POLLRDHUP}, 1, 0) == 1;
}

/* Whether nobody is using the connection, which is no cause for a warning. */
static bool is_abandoned(const kt_connection *connection, int64_t quiet_ms)
{
    if (connection->parked_count > 0)
        return quiet_ms >= GONE_MS && has_hung_up(connection);
    int64_t max_idle_ms = connection->server->broker->settings->connections_max_idle_ms;
    return connection->syncing_count == 0 && !connection->waiting_for && max_idle_ms >= 0 &&
           quiet_ms >= max_idle_ms;
}

/* NULL if the connection does no harm. `parked_bytes` adds up over one patrol. */
static const char *find_fault(kt_connection *connection, int64_t quiet_ms, size_t *parked_bytes)
{
    if (stays_in_the_way(connection))
        return "it is too slow to finish a request or read a response, and others need the memory";
    if (is_in_mid_request(connection) && quiet_ms >= STALL_MS)
        return "it stalled in the middle of a request";

    size_t held = connection->held[KT_MEMORY_REQUESTS];
    if (connection->parked_count == 0 || held <= KT_ALLOWANCE_BYTES || quiet_ms < GONE_MS)
        return NULL;
    if (*parked_bytes >= connection->server->budgets[KT_MEMORY_REQUESTS].limit)
        return "waiting requests hold more than queued.max.request.bytes";
    *parked_bytes += held;
    return NULL;
}

/* Freed frames stay in the heap for the next ones. When traffic ends, the system gets them back. */
static void trim_heap(void)
{
#ifdef __GLIBC__
    (void)malloc_trim(0);
#endif
}

static void on_patrol(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    kt_server *server = arg;
    int64_t now = kt_now_ms();
    size_t parked_bytes = 0;
    bool busy = false;
    for (kt_connection *connection = TAILQ_FIRST(&server->connections), *next; connection;
         connection = next) {
        next = TAILQ_NEXT(connection, link);
        int64_t quiet_ms = now - connection->active_ms;
        const char *fault = find_fault(connection, quiet_ms, &parked_bytes);
        busy = busy || connection->moved_bytes > KT_ALLOWANCE_BYTES;
        connection->moved_bytes = 0;
        if (fault)
            kt_connection_refuse(connection, "%s", fault);
        if (fault || is_abandoned(connection, quiet_ms))
            kt_connection_close(connection);
    }
    if (!busy)
        trim_heap();
    server->patrol_due_ms = KT_NEVER;
    if (busy || server->connection_count > 0)
        kt_patrol_schedule(server);
}

void kt_patrol_schedule(kt_server *server)
{
    int64_t max_idle_ms = server->broker->settings->connections_max_idle_ms;
    int64_t delay_ms = PATROL_MS;
    if (is_wanted(server, KT_MEMORY_REQUESTS) || is_wanted(server, KT_MEMORY_RESPONSES))
        delay_ms = QUICK_PATROL_MS;
    else if (max_idle_ms >= 0)
        delay_ms = MIN(delay_ms, MAX(max_idle_ms / 4, QUICK_PATROL_MS));

    int64_t due_ms = kt_deadline(delay_ms);
    struct timeval delay = kt_timeval_of(delay_ms);
    if (due_ms < server->patrol_due_ms && evtimer_add(server->patrol, &delay) == 0)
        server->patrol_due_ms = due_ms;
}

kt_status kt_patrol_init(kt_server *server, kt_error *err)
{
    server->patrol_due_ms = KT_NEVER;
    server->patrol = evtimer_new(server->broker->loop, on_patrol, server);
    return server->patrol ? KT_OK : kt_fail_nomem(err);
}
