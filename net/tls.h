/*
 * OpenSSL contexts from key and trust stores, with protocols and cipher suites by Java's names, and
 * a server's side of a connection.
 */
#pragma once

#include "base/text.h"

#include <openssl/ssl.h>

/* PEM or PKCS12, by its content. */
typedef struct {
    const char *path;
    const char *password;      /* may be NULL */
    const char *password_name; /* what a message calls it */
} kt_tls_store;

/* Names separated by blanks or commas. Either may be NULL; an empty `include` means all. */
typedef struct {
    const char *include, *exclude;
} kt_tls_choice;

/* Takes the next name off the front of such a list. False at its end. */
bool kt_tls_next_name(const char **list, kt_span *name);

typedef struct {
    bool is_server;
    kt_tls_store store; /* a server's key; whom a client trusts, or without a path, the system's */
    bool trusts_all;    /* a client; even without it, no host name is checked */
    kt_tls_choice protocols; /* of TLSv1.2 and TLSv1.3 */
    kt_tls_choice suites;    /* IANA's names, among those that OpenSSL enables by default */
} kt_tls_options;

typedef enum {
    KT_TLS_STORE,
    KT_TLS_PROTOCOLS,
    KT_TLS_SUITES
} kt_tls_option;

/*
 * Reads the stores. Free the context with SSL_CTX_free; any thread may use it. On failure `blamed`,
 * which may be NULL, says which option to correct.
 */
kt_status kt_tls_make_context(const kt_tls_options *options, SSL_CTX **out, kt_tls_option *blamed,
                              kt_error *err);

/*
 * For an accepted, non-blocking socket, which stays the caller's. The first reads shake hands. An
 * end without close_notify counts as a plain end. NULL when out of memory.
 */
SSL *kt_tls_accept(SSL_CTX *context, int fd);

typedef enum {
    KT_TLS_NEEDS_INPUT,
    KT_TLS_NEEDS_ROOM,
    KT_TLS_ENDED
} kt_tls_halt;

/*
 * Why SSL_read_ex or SSL_write_ex has just failed. `*fault` is static text if TLS itself went
 * wrong, and otherwise NULL. Empties the thread's queue of errors.
 */
kt_tls_halt kt_tls_why_halted(const SSL *ssl, const char **fault);
