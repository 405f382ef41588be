/* A kt_connection and the other end of it, which the test plays on the same thread. */
#pragma once

#include "transport/connection.h"

#include <openssl/ssl.h>

typedef struct {
    kt_settings *settings;
    kt_dialer *dialer;
    kt_connection *connection;
    kt_connection_state state;
    int fd;
    SSL *ssl;          /* NULL without TLS */
    kt_writer request; /* the latest that peer_read took, without its size */
    int32_t correlation_id;
} peer;

kt_settings *settings_from(const char *text);

/* With `tls`, the peer has a certificate for "localhost" that the client trusts. */
void peer_open(peer *p, const char *host, bool tls, const char *properties);
void peer_close(peer *p);

/* Polls both ends for a moment, and advances the connection. */
void peer_turn(peer *p);
void peer_turn_until(peer *p, kt_connection_state state);

/* Returns the key of the next request. */
int16_t peer_read(peer *p);
void peer_write(peer *p, const void *data, size_t len);

/* Answers the latest request: a size, its correlation id and `body`. */
void peer_answer(peer *p, const void *body, size_t len);
#define PEER_ANSWER(p, literal) peer_answer(p, literal, sizeof(literal) - 1)

/* Plays a broker that knows only ApiVersions 0, and lists Produce 3-9 and SASL. */
void peer_list_versions(peer *p);
void peer_hang_up(peer *p);
