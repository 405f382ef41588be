/* A request from its frame to its encoded response, and what broker/request.h promises. */
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "broker/dispatch.h"
#include "broker/server/state.h"

#include <stdio.h>
#include <stdlib.h>

static kt_exchange *exchange_of(kt_request *request)
{
    return (kt_exchange *)request;
}

static bool is_parked(const kt_exchange *exchange)
{
    return exchange->state == KT_EXCHANGE_PARKED || exchange->state == KT_EXCHANGE_SYNCING;
}

static void set_state(kt_exchange *exchange, kt_exchange_state state)
{
    kt_connection *connection = exchange->connection;
    connection->parked_count -= exchange->state == KT_EXCHANGE_PARKED;
    connection->syncing_count -= exchange->state == KT_EXCHANGE_SYNCING;
    exchange->state = state;
    connection->parked_count += state == KT_EXCHANGE_PARKED;
    connection->syncing_count += state == KT_EXCHANGE_SYNCING;
}

static void hold(kt_exchange *exchange, kt_memory_kind kind, size_t bytes)
{
    kt_memory_update(exchange->connection, kind, exchange->held[kind], bytes);
    exchange->held[kind] = bytes;
}

/* Frees the frame unless a parked request may still read it, and accounts for what is left. */
static void settle(kt_exchange *exchange)
{
    if (exchange->state != KT_EXCHANGE_PARKED) {
        free(exchange->frame.data);
        exchange->frame = (kt_frame){0};
    }
    size_t bytes = exchange->frame.capacity + exchange->arena.size + exchange->out.capacity;
    hold(exchange, KT_MEMORY_REQUESTS, is_parked(exchange) ? bytes : 0);
    hold(exchange, KT_MEMORY_RESPONSES, is_parked(exchange) ? 0 : bytes);
}

static void stop_timer(kt_exchange *exchange)
{
    if (exchange->timer)
        event_free(exchange->timer);
    exchange->timer = NULL;
}

static void end(kt_exchange *exchange, kt_exchange_state state)
{
    bool was_parked = is_parked(exchange);
    set_state(exchange, state);
    stop_timer(exchange);
    if (was_parked) {
        settle(exchange);
        exchange->connection->active_ms = kt_now_ms();
        kt_connection_wake(exchange->connection);
    }
}

static kt_status decode(kt_exchange *exchange, kt_error *err)
{
    kt_request_header *header = &exchange->header;
    kt_request *request = &exchange->request;
    kt_reader reader = kt_reader_of(exchange->frame.data, exchange->frame.size);
    kt_status rc = kt_request_header_read(&reader, &exchange->arena, header, err);
    if (rc != KT_OK)
        return rc;
    if (header->client_id)
        request->client_id = header->client_id;

    const kt_api *api = kt_api_find(header->api_key);
    if (api->key == KT_API_API_VERSIONS && !kt_api_has_version(api, header->api_version))
        header->api_version = 0; /* its handler answers even without a body */
    else
        rc = kt_request_body_read(&reader, header, &exchange->arena, &request->body, err);
    if (rc != KT_OK)
        return rc;
    request->version = header->api_version;
    request->response = kt_message_new(&exchange->arena, api->response);
    return request->response ? KT_OK : kt_fail_nomem(err);
}

static kt_request describe_origin(const kt_connection *connection)
{
    const kt_listener_settings *listener = connection->port->settings;
    return (kt_request){
        .broker = connection->server->broker,
        .client_id = "",
        .client_host = connection->client_host,
        .advertised_host =
            listener->advertised_host[0] ? listener->advertised_host : connection->local.host,
        .advertised_port =
            listener->advertised_port ? listener->advertised_port : connection->local.port,
    };
}

void kt_exchange_run(kt_connection *connection, kt_frame frame)
{
    kt_exchange *exchange = malloc(sizeof *exchange);
    if (!exchange) {
        kt_memory_update(connection, KT_MEMORY_REQUESTS, frame.capacity, 0);
        free(frame.data);
        kt_connection_refuse(connection, "out of memory");
        return;
    }
    *exchange = (kt_exchange){.request = describe_origin(connection),
                              .connection = connection,
                              .frame = frame,
                              .held[KT_MEMORY_REQUESTS] = frame.capacity};
    exchange->request.arena = &exchange->arena;
    STAILQ_INSERT_TAIL(&connection->exchanges, exchange, link);
    connection->exchange_count++;

    kt_error err;
    if (decode(exchange, &err) == KT_OK)
        kt_handler_for(exchange->header.api_key)(&exchange->request);
    else
        kt_request_disconnect(&exchange->request, "%s", err.message);
    settle(exchange);
}

void kt_exchange_retire(kt_connection *connection)
{
    kt_exchange *exchange = STAILQ_FIRST(&connection->exchanges);
    if (is_parked(exchange) && exchange->cancel)
        exchange->cancel(&exchange->request, exchange->context);
    set_state(exchange, KT_EXCHANGE_ENDED);
    stop_timer(exchange);
    if (exchange->release)
        exchange->release(exchange->release_context);

    STAILQ_REMOVE_HEAD(&connection->exchanges, link);
    connection->exchange_count--;
    hold(exchange, KT_MEMORY_REQUESTS, 0);
    hold(exchange, KT_MEMORY_RESPONSES, 0);
    free(exchange->frame.data);
    kt_arena_free(&exchange->arena);
    kt_writer_free(&exchange->out);
    free(exchange);
}

void kt_request_reply(kt_request *request)
{
    kt_exchange *exchange = exchange_of(request);
    kt_error err;
    /* After a failed allocation the response may lack something, and must not pass for whole. */
    kt_status rc = exchange->arena.failed ? kt_fail_nomem(&err)
                                          : kt_response_write(&exchange->out, &exchange->header,
                                                              request->response, &err);
    if (rc == KT_OK)
        end(exchange, KT_EXCHANGE_ENDED);
    else
        kt_request_disconnect(request, "cannot answer: %s", err.message);
}

void kt_request_no_reply(kt_request *request)
{
    end(exchange_of(request), KT_EXCHANGE_ENDED);
}

void kt_request_disconnect(kt_request *request, const char *format, ...)
{
    char reason[400];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(reason, sizeof reason, format, args);
    va_end(args);

    kt_exchange *exchange = exchange_of(request);
    if (*request->client_id)
        kt_connection_refuse(exchange->connection, "%s (client.id %s)", reason,
                             KT_SHOW(request->client_id));
    else
        kt_connection_refuse(exchange->connection, "%s", reason);
    end(exchange, KT_EXCHANGE_FATAL);
}

static void park(kt_exchange *exchange, kt_exchange_state state, kt_request_hook *cancel,
                 void *context)
{
    set_state(exchange, state);
    exchange->cancel = cancel;
    exchange->context = context;
}

void kt_request_park(kt_request *request, kt_request_hook *cancel, void *context)
{
    park(exchange_of(request), KT_EXCHANGE_PARKED, cancel, context);
}

void kt_request_park_for_sync(kt_request *request, kt_request_hook *cancel, void *context)
{
    kt_exchange *exchange = exchange_of(request);
    if (exchange->state == KT_EXCHANGE_PARKED)
        kt_connection_wake(exchange->connection); /* later requests are no longer held back */
    park(exchange, KT_EXCHANGE_SYNCING, cancel, context);
}

static void on_timeout(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    kt_exchange *exchange = arg;
    exchange->expired(&exchange->request, exchange->context);
}

void kt_request_set_timeout(kt_request *request, int32_t timeout_ms, kt_request_hook *expired)
{
    kt_exchange *exchange = exchange_of(request);
    exchange->expired = expired;
    if (!exchange->timer)
        exchange->timer = evtimer_new(request->broker->loop, on_timeout, exchange);
    struct timeval delay = kt_timeval_of(timeout_ms);
    if (!exchange->timer || evtimer_add(exchange->timer, &delay) != 0) {
        kt_connection_refuse(exchange->connection, "out of memory");
        exchange->connection->broken = true;
        kt_connection_wake(exchange->connection);
    }
}

void kt_request_on_release(kt_request *request, void (*release)(void *context), void *context)
{
    kt_exchange *exchange = exchange_of(request);
    exchange->release = release;
    exchange->release_context = context;
}
