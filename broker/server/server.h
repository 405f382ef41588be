/* The broker's listeners and client connections. Handlers see only broker/request.h. */
#pragma once

#include "broker/broker.h"
#include "net/listener.h"

typedef struct kt_server kt_server;

/* Binds every listener. Nothing is served before the loop runs. */
kt_status kt_server_open(kt_broker *broker, kt_server **out, kt_error *err);

/* What the settings' listener of that index is bound to. */
const kt_endpoint *kt_server_endpoint(const kt_server *server, size_t index);

/* Requests that have begun may still be answered. */
void kt_server_stop_taking_requests(kt_server *server);

/* Whether any request is parked for its sync. */
bool kt_server_awaits_syncs(const kt_server *server);

/* Sends what the sockets take at once, cancels parked requests and closes. Accepts NULL. */
void kt_server_close(kt_server *server);
