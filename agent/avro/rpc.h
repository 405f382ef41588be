/* The messages of Flume's AvroSourceProtocol: the handshake, the calls and their replies. */
#pragma once

#include "agent/avro/datum.h"

typedef enum {
    KT_AVRO_OK,
    KT_AVRO_FAILED,
    KT_AVRO_UNKNOWN
} kt_avro_status;

/* The client's side. Its hello is a handshake with a ping, which no server needs repeated. */
void kt_avro_put_hello(kt_buffer *out);

/*
 * Flume's source stores the calls of one connection concurrently. Ours promises, in the handshake's
 * metadata, to store them `in_order`.
 */
kt_status kt_avro_read_welcome(kt_span message, bool *in_order, kt_error *err);

void kt_avro_put_batch(kt_buffer *out, const kt_event *events, size_t count);

/* KT_EREJECTED for any sound reply but OK. */
kt_status kt_avro_read_reply(kt_span message, kt_error *err);

/* The server's side. */
typedef enum {
    KT_AVRO_PING, /* also a call behind a handshake that must be repeated: it has no reply */
    KT_AVRO_APPEND,
    KT_AVRO_APPEND_BATCH,
    KT_AVRO_OTHER
} kt_avro_method;

typedef enum {
    KT_AVRO_MATCH_BOTH,
    KT_AVRO_MATCH_CLIENT,
    KT_AVRO_MATCH_NONE,
    KT_AVRO_NO_HANDSHAKE
} kt_avro_match;

typedef struct {
    kt_avro_match match;
    bool asks_for_order;
    kt_avro_method method;
    bool too_many; /* events; the rest were not read */
} kt_avro_call;

/*
 * Reads a message that lies in `chunk`, and adds its events, up to `most`. `greeted` is the
 * connection's: it starts false, and is set once a handshake is accepted.
 */
kt_status kt_avro_read_call(kt_span message, bool *greeted, kt_chunk *chunk, size_t most,
                            kt_avro_call *call, kt_error *err);

/* `status` is used for the two appends only. */
void kt_avro_put_reply(kt_buffer *out, const kt_avro_call *call, kt_avro_status status);
