/*
 * What the files of this folder share.
 *
 * Bytes come from the socket into a connection's small lookahead, or straight into the frame that
 * is being filled (receive.c). A whole frame becomes an exchange (exchange.c), which stays in the
 * connection's queue until its response is out (send.c); so responses leave in order. A frame is
 * begun only when its request could run, and a connection that is not read from slows its client.
 *
 * A connection is freed only by its own event, the patrol or the server's end, never from within a
 * handler. Whoever ends a request just wakes the connection.
 */
#pragma once

#include "broker/request.h"
#include "broker/server/server.h"

#include <event2/event.h>

typedef struct kt_connection kt_connection;

typedef enum {
    KT_MEMORY_REQUESTS,  /* frames, and requests that are parked */
    KT_MEMORY_RESPONSES, /* not yet sent */
    KT_MEMORY_KINDS
} kt_memory_kind;

enum {
    KT_LOOKAHEAD_BYTES = 2048,
    /* Of each kind, for each connection: outside the budgets, so small requests never wait. */
    KT_ALLOWANCE_BYTES = 32 << 10,
};

typedef struct {
    uint8_t *data;
    size_t size; /* as the client declared it; 0 between frames */
    size_t filled;
    size_t capacity; /* grows as bytes arrive, so a declared size alone costs nothing */
} kt_frame;

typedef enum {
    KT_EXCHANGE_RUNNING,
    KT_EXCHANGE_PARKED,
    KT_EXCHANGE_SYNCING,
    KT_EXCHANGE_ENDED, /* with a response in `out`, or none */
    KT_EXCHANGE_FATAL, /* the connection closes when its turn comes */
} kt_exchange_state;

/* A request and its response. */
typedef struct kt_exchange {
    kt_request request; /* first, so that handlers' pointers convert back */
    kt_connection *connection;
    STAILQ_ENTRY(kt_exchange) link;
    kt_exchange_state state;
    kt_request_header header;
    kt_frame frame;
    kt_arena arena;
    size_t held[KT_MEMORY_KINDS];

    kt_request_hook *cancel;
    kt_request_hook *expired;
    void *context;
    struct event *timer;
    void (*release)(void *context);
    void *release_context;

    kt_writer out;
    size_t sent;      /* of out.data */
    size_t gaps_sent; /* whole ones */
    size_t gap_sent;  /* of the next one */
} kt_exchange;

TAILQ_HEAD(kt_connection_list, kt_connection);

typedef struct {
    size_t used;
    size_t limit;
    struct kt_connection_list waiters;
} kt_budget;

typedef struct {
    kt_server *server;
    const kt_listener_settings *settings;
    kt_listener *listener;
} kt_port;

struct kt_connection {
    kt_server *server;
    const kt_port *port;
    TAILQ_ENTRY(kt_connection) link;
    int fd;
    struct event *readable;
    struct event *writable;
    struct event *woken;
    kt_endpoint local;
    kt_endpoint peer;
    char client_host[INET6_ADDRSTRLEN + 1];

    bool reading;       /* `readable` is being watched */
    bool write_blocked; /* `writable` is */
    bool peer_closed;   /* nothing more will arrive */
    bool refusing;      /* takes no more requests, and closes once the queue is empty */
    bool broken;        /* closes now */

    STAILQ_HEAD(, kt_exchange) exchanges;
    size_t exchange_count;
    size_t parked_count;
    size_t syncing_count;

    size_t held[KT_MEMORY_KINDS];
    kt_budget *waiting_for;
    TAILQ_ENTRY(kt_connection) waiting_link;

    int64_t active_ms;  /* when bytes last moved or a request ended */
    size_t moved_bytes; /* since the last patrol */
    int slow_patrols;   /* in a row, while others waited for its memory */

    kt_frame frame;
    size_t largest_frame; /* so far: that much is allocated on trust */
    size_t ahead_start;
    size_t ahead_end;
    uint8_t ahead[KT_LOOKAHEAD_BYTES];
};

struct kt_server {
    kt_broker *broker;
    kt_port ports[KT_MAX_LISTENERS];
    bool stopping;

    struct kt_connection_list connections;
    size_t connection_count;
    size_t descriptor_share; /* connections that leave enough descriptors for the logs */

    kt_budget budgets[KT_MEMORY_KINDS];
    kt_connection *overdrawn; /* may finish its frame beyond the budget, so one always can */

    struct event *patrol;
    int64_t patrol_due_ms; /* KT_NEVER while there is no connection */

    int64_t warnings_since_ms;
    int warning_count;
};

/* server.c */

/* "<verb> the connection from <peer>: <reason>", at a rate that a flood of them cannot raise. */
void kt_server_warn(kt_server *server, const char *verb, const kt_endpoint *peer,
                    const char *reason);

/* connection.c */

/* Takes `fd`, also on failure. */
bool kt_connection_open(const kt_port *port, int fd, const kt_endpoint *peer);
void kt_connection_close(kt_connection *connection);

/* Has the loop look at the connection again, after the current callback. */
void kt_connection_wake(kt_connection *connection);

/* Logs why, and takes no further requests. Earlier ones are still answered. */
void kt_connection_refuse(kt_connection *connection, const char *format, ...) KT_PRINTF(2, 3);

/* receive.c */

bool kt_receive_has_room(const kt_connection *connection);

/* One read. True if the socket may hold more. */
bool kt_receive(kt_connection *connection);

/* The next request, once it is whole and may run. The caller frees its data. */
bool kt_receive_take_frame(kt_connection *connection, kt_frame *frame);

/* exchange.c */

/* Decodes the frame, which it takes, and calls the handler. */
void kt_exchange_run(kt_connection *connection, kt_frame frame);

/* Frees the oldest exchange, cancelling it if it is parked. */
void kt_exchange_retire(kt_connection *connection);

/* send.c */

/* Sends ended exchanges from the front of the queue. True if any left it. */
bool kt_send(kt_connection *connection);

/* memory.c */

void kt_memory_init(kt_server *server);

/* Records that something of the connection's has changed in size. */
void kt_memory_update(kt_connection *connection, kt_memory_kind kind, size_t before, size_t after);

/* After false, the connection is woken when it is worth asking again. */
bool kt_memory_admit_frame(kt_connection *connection, size_t more_bytes);
bool kt_memory_admit_response(kt_connection *connection);
void kt_memory_stop_waiting(kt_connection *connection);

/* The connection's frame is whole or abandoned: it neither waits nor overdraws any longer. */
void kt_memory_end_frame(kt_connection *connection);

/* patrol.c */

kt_status kt_patrol_init(kt_server *server, kt_error *err);

/* Call when a connection opens or begins to wait for memory. */
void kt_patrol_schedule(kt_server *server);
