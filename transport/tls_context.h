/* The ssl.* properties as an OpenSSL context: each is honoured, or refused by name. */
#pragma once

#include "cluster/settings.h"

#include <openssl/ssl.h>

typedef struct {
    SSL_CTX *ssl;
    bool checks_host_name;
} kt_tls_context;

/* Call kt_tls_context_close also on failure. */
kt_status kt_tls_context_open(kt_tls_context *context, const kt_settings *settings, kt_error *err);
void kt_tls_context_close(kt_tls_context *context);

/* What a kt_store holds, for any context. */
bool kt_tls_use_identity(SSL_CTX *ssl, const char *chain_pem, const char *key_pem);
bool kt_tls_use_anchors(SSL_CTX *ssl, const char *pem);

/* Why OpenSSL's latest call on this thread failed. Never NULL. It empties the thread's queue. */
const char *kt_tls_take_reason(void);
