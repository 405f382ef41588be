/* What server.c and server_calls.c share. All of it belongs to the source's thread. */
#pragma once

#include "agent/avro/server.h"
#include "agent/sources/ip_filter.h"
#include "agent/sources/loop.h"

#include <sys/queue.h>

typedef struct kt_avro_peer {
    LIST_ENTRY(kt_avro_peer) siblings;
    kt_avro_server *server;
    int fd;
    kt_address_text peer;
    kt_avro_wire *wire;
    struct event *readable, *writable, *again;
    size_t bulk; /* its part of the server's */
    bool greeted;
    bool refusing;
    bool stalled; /* waiting to write, not to read */
} kt_avro_peer;

struct kt_avro_server {
    kt_avro_server_options options;
    const kt_component *context;
    kt_outlet *outlet;
    kt_source_loop loop;
    kt_listener *listener;
    kt_ip_filter *filter;
    LIST_HEAD(, kt_avro_peer) connections; /* the last one served comes first */
    size_t bulk;
    int64_t quiet_until;
};

/* Reads what has come, or writes what is waiting, and answers. After a failure, hang up. */
kt_status kt_avro_peer_serve(kt_avro_peer *c, kt_error *err);

/* Logs "<outcome> <peer>: <err>", as a warning unless there has just been one. */
void kt_avro_peer_complain(const kt_avro_peer *c, const char *outcome, const kt_error *err);
