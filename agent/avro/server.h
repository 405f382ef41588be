/* Serves Avro RPC on the caller's thread, and offers each call's events to an outlet. */
#pragma once

#include "agent/avro/wire.h"
#include "agent/sources/source.h"

typedef struct {
    const char *host;
    int32_t port;
    kt_avro_wire_options wire; /* the server takes a reference to its TLS context */
    const char *ip_rules;      /* NULL admits everyone */
    size_t max_batch_events;
} kt_avro_server_options;

typedef struct kt_avro_server kt_avro_server;

kt_status kt_avro_server_open(const kt_avro_server_options *options, const kt_component *context,
                              kt_outlet *outlet, kt_avro_server **out, kt_error *err);

/* Until context->stop rings. It then hangs up at once, so that clients turn to another host. */
kt_status kt_avro_server_run(kt_avro_server *server, kt_error *err);

void kt_avro_server_close(kt_avro_server *server); /* accepts NULL */
