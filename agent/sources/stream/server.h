/*
 * The server under the sources that read lines from TCP. It accepts peers, counts them and reads
 * their bytes, through TLS if asked; a protocol says what the bytes mean. The source's thread only.
 */
#pragma once

#include "agent/sources/loop.h"
#include "agent/sources/stream/splitter.h"

#include <sys/queue.h>

typedef struct kt_stream_server kt_stream_server;

/* The first member of a protocol's own peer. */
typedef struct kt_stream_peer {
    void *owner; /* the options' */
    int fd;
    kt_endpoint from;
    kt_splitter splitter; /* for the protocol to feed */

    /* The server's own. */
    kt_stream_server *server;
    struct ssl_st *tls;
    struct event *readable, *writable, *expiry;
    bool input_ended;
    LIST_ENTRY(kt_stream_peer) link;
} kt_stream_peer;

/* `begin` and `take` may block, which stalls every peer. */
typedef struct {
    size_t peer_size;                    /* what follows the kt_stream_peer starts zeroed */
    void (*begin)(kt_stream_peer *peer); /* optional */
    void (*take)(kt_stream_peer *peer, kt_span bytes);

    /* Optional, and not with TLS. Writes what is owed to `fd`; false if some must wait for room. */
    bool (*answer)(kt_stream_peer *peer);

    /* The connection is about to close, perhaps inside a line. */
    void (*end)(kt_stream_peer *peer);
} kt_stream_protocol;

/* What it points to outlives the server. */
typedef struct {
    const kt_component *context;
    const char *host;
    int32_t port;
    struct ssl_ctx_st *tls; /* NULL for none */
    size_t max_line_bytes;  /* for the splitters */
    const kt_stream_protocol *protocol;
    void *owner;
} kt_stream_options;

/* Listens, and logs where. */
kt_status kt_stream_server_open(const kt_stream_options *options, kt_stream_server **out,
                                kt_error *err);

/* Serves until the stop. Then takes and answers what has arrived, and closes every connection. */
kt_status kt_stream_server_run(kt_stream_server *server, kt_error *err);

/* Accepts NULL. */
void kt_stream_server_close(kt_stream_server *server);

/* Closes the connection after that long, unless it has ended by then. */
void kt_stream_peer_expire(kt_stream_peer *peer, int64_t delay_ms);
