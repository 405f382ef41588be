/*
 * One connection to a broker: TCP, TLS, version negotiation and SASL, then frames both ways.
 * It never blocks, except to resolve a name, and belongs to one thread, which polls it.
 */
#pragma once

#include "cluster/failure.h"
#include "protocol/message.h"

#include <poll.h>
#include <sys/uio.h>

/* What connections share: keys, trust and credentials. Any thread may dial with it. */
typedef struct kt_dialer kt_dialer;

/* Borrows `settings`. KT_ECONFIG names a security setting that it cannot honour. */
kt_status kt_dialer_open(const kt_settings *settings, kt_dialer **out, kt_error *err);
void kt_dialer_close(kt_dialer *dialer);

typedef enum {
    KT_CONNECTION_OPENING, /* within socket.connection.setup.timeout.ms; or logging in again */
    KT_CONNECTION_READY,
    KT_CONNECTION_FAILED /* for good: see kt_connection_failure, then close it */
} kt_connection_state;

typedef struct kt_connection kt_connection;

/* NULL only without memory. It tries each address of the name. `broker_id` may be -1. */
kt_connection *kt_connection_open(kt_dialer *dialer, const kt_address *address, int32_t broker_id);
void kt_connection_close(kt_connection *connection);

/* What to poll for, and until when at the latest. Ask before every poll: the descriptor changes. */
struct pollfd kt_connection_pollfd(const kt_connection *connection);
int64_t kt_connection_deadline(const kt_connection *connection);

/*
 * Does what can be done now: handshakes, writing and reading. Once ready, it reads only if
 * `revents` says so; a made-up POLLIN is harmless. Take every response afterwards.
 */
kt_connection_state kt_connection_advance(kt_connection *connection, short revents, int64_t now);

/* Never NULL; its cause and times mean something once the connection has failed. */
const kt_failure *kt_connection_failure(const kt_connection *connection);

/* Once ready: the highest version within min..max that the broker speaks, or -1. */
int16_t kt_connection_version(const kt_connection *connection, int16_t api_key, int16_t min,
                              int16_t max);

/* Ready, with the previous request wholly written and no login due. */
bool kt_connection_can_send(const kt_connection *connection);

/* The header for the next request, with a fresh correlation id. */
kt_request_header kt_connection_header(kt_connection *connection, int16_t api_key, int16_t version);

/*
 * Starts to write one frame, size included. It copies the array, but borrows the bytes until
 * kt_connection_unsent is 0 or the connection has failed. A failure shows in the next advance,
 * and leaves kt_connection_unsent as it was.
 */
void kt_connection_send(kt_connection *connection, const struct iovec *pieces, size_t count,
                        bool expects_answer);
size_t kt_connection_unsent(const kt_connection *connection);

/*
 * The next whole response, without its size, valid until the next call on this connection.
 * Responses that arrived before a failure can still be taken after it.
 */
bool kt_connection_receive(kt_connection *connection, kt_reader *frame);
