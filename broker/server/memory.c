/*
 * The two budgets for what connections hold beyond their allowance.
 *
 * When the one for requests is spent, frames stop growing. Half-read frames could then wait for
 * each other for ever, so one connection at a time, in the order of waiting, may overdraw. When the
 * one for responses is spent, requests that may have a large response wait. The patrol closes
 * connections that sit on memory while others wait.
 */
#include "broker/server/state.h"

enum {
    DEFAULT_BUDGET_BYTES = 16 << 20
};

void kt_memory_init(kt_server *server)
{
    for (int kind = 0; kind < KT_MEMORY_KINDS; kind++) {
        server->budgets[kind].limit = DEFAULT_BUDGET_BYTES;
        TAILQ_INIT(&server->budgets[kind].waiters);
    }
    int64_t configured = server->broker->settings->queued_max_request_bytes;
    if (configured > 0)
        server->budgets[KT_MEMORY_REQUESTS].limit = (size_t)configured;
}

static size_t beyond_allowance(size_t bytes)
{
    return bytes > KT_ALLOWANCE_BYTES ? bytes - KT_ALLOWANCE_BYTES : 0;
}

void kt_memory_stop_waiting(kt_connection *connection)
{
    if (connection->waiting_for)
        TAILQ_REMOVE(&connection->waiting_for->waiters, connection, waiting_link);
    connection->waiting_for = NULL;
}

/* A connection that is refused again keeps its place in the queue. */
static bool admit(kt_connection *connection, kt_budget *budget, bool admitted)
{
    if (admitted) {
        kt_memory_stop_waiting(connection);
    } else if (!connection->waiting_for) {
        connection->waiting_for = budget;
        TAILQ_INSERT_TAIL(&budget->waiters, connection, waiting_link);
        kt_patrol_schedule(connection->server);
    }
    return admitted;
}

void kt_memory_update(kt_connection *connection, kt_memory_kind kind, size_t before, size_t after)
{
    kt_budget *budget = &connection->server->budgets[kind];
    size_t used = budget->used;
    budget->used -= beyond_allowance(connection->held[kind]);
    connection->held[kind] = connection->held[kind] - before + after;
    budget->used += beyond_allowance(connection->held[kind]);

    if (budget->used < used && budget->used < budget->limit) {
        kt_connection *waiter;
        TAILQ_FOREACH(waiter, &budget->waiters, waiting_link)
        kt_connection_wake(waiter);
    }
}

bool kt_memory_admit_frame(kt_connection *connection, size_t more_bytes)
{
    kt_server *server = connection->server;
    kt_budget *budget = &server->budgets[KT_MEMORY_REQUESTS];
    bool fits = connection->frame.capacity + more_bytes <= KT_ALLOWANCE_BYTES ||
                budget->used + more_bytes <= budget->limit;
    if (!fits && !server->overdrawn)
        server->overdrawn = connection;
    return admit(connection, budget, fits || server->overdrawn == connection);
}

bool kt_memory_admit_response(kt_connection *connection)
{
    kt_budget *budget = &connection->server->budgets[KT_MEMORY_RESPONSES];
    return admit(connection, budget, budget->used < budget->limit);
}

void kt_memory_end_frame(kt_connection *connection)
{
    kt_server *server = connection->server;
    kt_memory_stop_waiting(connection);
    if (server->overdrawn != connection)
        return;
    server->overdrawn = TAILQ_FIRST(&server->budgets[KT_MEMORY_REQUESTS].waiters);
    if (server->overdrawn)
        kt_connection_wake(server->overdrawn);
}
