/*
 * One connection's bytes, both ways: Avro's Netty framing, inside zlib and TLS if so configured.
 *
 * A frame is a serial number, a count of buffers, and each buffer with its length, all as
 * big-endian 32-bit numbers. The buffers together are one message. Memory grows with the bytes that
 * arrive, never with the sizes that they announce.
 */
#pragma once

#include "base/text.h"

/* The index of `compression-type` in its choices. */
typedef enum {
    KT_AVRO_PLAIN,
    KT_AVRO_DEFLATE
} kt_avro_compression;

extern const char *const kt_avro_compressions[];

struct ssl_ctx_st;

typedef struct {
    kt_avro_compression compression;
    int level;
    size_t max_frame_bytes; /* of what is received, framing included, after inflating */
    struct ssl_ctx_st *tls; /* NULL for none */
    bool is_server;
    bool tls_inside_zlib; /* as Flume has it from 1.10; a server follows its client */
} kt_avro_wire_options;

/* Valid until the next call that receives or takes a frame. */
typedef struct {
    const uint8_t *start; /* NULL when no whole frame has arrived */
    uint32_t serial;
    size_t len; /* of the message */
} kt_avro_frame;

typedef struct kt_avro_wire kt_avro_wire;

kt_avro_wire *kt_avro_wire_new(kt_avro_wire_options options); /* NULL when out of memory */
void kt_avro_wire_free(kt_avro_wire *wire);                   /* accepts NULL */

/* One read of a non-blocking socket; `arrived` says if it gave anything. KT_ECLOSED at its end. */
kt_status kt_avro_wire_receive(kt_avro_wire *wire, int fd, bool *arrived, kt_error *err);

/* The same from memory, which spares the fuzzer a socket. False when out of memory. */
bool kt_avro_wire_feed(kt_avro_wire *wire, const void *data, size_t len);

/*
 * Takes the next whole frame, if any. With TLS, that may queue bytes to send. After a failure the
 * connection is of no more use; KT_EUNSUPPORTED says that the peer does not have TLS where we do.
 */
kt_status kt_avro_wire_next(kt_avro_wire *wire, kt_avro_frame *frame, kt_error *err);

/* Once no whole frame is left: whether part of one has arrived. */
bool kt_avro_wire_mid_frame(const kt_avro_wire *wire);

/* The memory held for arrivals, if it is more than any wire needs. */
size_t kt_avro_wire_bulk(const kt_avro_wire *wire);

/* Gives that memory back, unless part of a frame is in it. */
void kt_avro_wire_trim(kt_avro_wire *wire);

/* Copies the message, `frame->len` bytes. */
void kt_avro_frame_copy(const kt_avro_frame *frame, void *to);

/* Queues a frame: append its message to the buffer between these two calls. */
kt_buffer *kt_avro_wire_begin(kt_avro_wire *wire, uint32_t serial);
kt_status kt_avro_wire_end(kt_avro_wire *wire, kt_error *err);

/* The bytes that are queued. */
kt_span kt_avro_wire_unsent(const kt_avro_wire *wire);

/* Sends as many of them as the socket takes. */
kt_status kt_avro_wire_send(kt_avro_wire *wire, int fd, kt_error *err);
