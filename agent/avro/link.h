/* A client's connection to one Avro source. For one thread, which it blocks. */
#pragma once

#include "agent/avro/wire.h"
#include "agent/event.h"

/* Sources limit their frames, so a batch is cut to this unless it is a single event. */
#define KT_AVRO_BATCH_BYTES ((size_t)16 << 20)

typedef struct {
    const char *host;
    int32_t port;
    int64_t connect_timeout_ms; /* for each address of the host, and again for the handshake */
    kt_avro_compression compression;
    int compression_level;
    int stop_fd;            /* once it is readable, every wait fails; -1 for none */
    struct ssl_ctx_st *tls; /* NULL for none */
    bool tls_inside_zlib;   /* the order to try first, where there are both */
} kt_avro_target;

typedef struct kt_avro_link kt_avro_link;

/*
 * Connects and shakes hands, so a peer that accepts and then hangs is never given events. It notes
 * in the target the order of TLS and zlib that worked.
 */
kt_status kt_avro_link_open(kt_avro_target *target, kt_avro_link **out, kt_error *err);
void kt_avro_link_close(kt_avro_link *link); /* accepts NULL */

/* Whether the peer has promised to store calls in the order in which they are made. */
bool kt_avro_link_keeps_order(const kt_avro_link *link);

/* With no call open: whether the peer is still there. It does not wait. */
bool kt_avro_link_alive(kt_avro_link *link);

/* How many of the events belong in one call; at least one. */
size_t kt_avro_batch_fit(const kt_event *events, size_t count);

/* Starts an appendBatch, copying the events. It does not wait. */
kt_status kt_avro_link_call(kt_avro_link *link, const kt_event *events, size_t count,
                            uint32_t *serial, kt_error *err);

/*
 * Waits for the next reply, to whichever call, and gives that call's serial. KT_EREJECTED is a
 * reply too; after any other failure the link can only be closed.
 */
kt_status kt_avro_link_await(kt_avro_link *link, int64_t timeout_ms, uint32_t *serial,
                             kt_error *err);
