/*
 * The TLS properties that components share. A component keeps a kt_tls_settings in its conf, puts
 * the rows in its table, calls kt_tls_settings_check from its check and kt_tls_settings_open from
 * its open.
 */
#pragma once

#include "agent/component.h"
#include "net/tls.h"

#include <stddef.h>

typedef struct {
    bool enabled;
    char *store, *password, *store_type; /* a server's key store; a client's trust store */
    char *include_protocols, *exclude_protocols, *include_suites, *exclude_suites;
    bool trusts_all; /* a client */
} kt_tls_settings;

typedef enum {
    KT_TLS_SERVER,
    KT_TLS_CLIENT
} kt_tls_role;

/* Fills what is unset from -D and FLUME_SSL_*, and tries the store. */
void kt_tls_settings_check(kt_review *review, kt_tls_settings *settings, kt_tls_role role);

/* The filling alone, for settings that are not a component's. */
kt_status kt_tls_settings_complete(kt_tls_settings *settings, kt_tls_role role,
                                   kt_definitions definitions, kt_error *err);

/* Reads the store afresh. `*out` is NULL without `ssl`; free it with SSL_CTX_free. */
kt_status kt_tls_settings_open(const kt_tls_settings *settings, kt_tls_role role, SSL_CTX **out,
                               kt_error *err);

/* `at` is the offset of the kt_tls_settings in the conf. */
#define KT_TLS_SERVER_ROWS(at) KT_TLS_SERVER_ROWS_OR(at, NULL, NULL, NULL)
#define KT_TLS_HTTP_ROWS(at)                                                                       \
    KT_TLS_SERVER_ROWS_OR(at, "enableSSL", "keystorePassword", "excludeProtocols")

/* clang-format off */
#define KT_TLS_ROW(at, name_, old, type_, member, help_)                                           \
    {.name = (name_), .old_name = (old), .type = (type_),                                          \
     .fallback = (type_) == KT_PROP_BOOL ? "false" : NULL,                                         \
     .offset = (at) + offsetof(kt_tls_settings, member), .help = (help_)}

#define KT_TLS_CHOICE_ROWS(at, old_exclude)                                                        \
    KT_TLS_ROW(at, "include-protocols", NULL, KT_PROP_STRING, include_protocols,                   \
               "Which of `TLSv1.2` and `TLSv1.3` to speak; both if unset."),                       \
    KT_TLS_ROW(at, "exclude-protocols", old_exclude, KT_PROP_STRING, exclude_protocols,            \
               "Protocols not to speak, separated by spaces."),                                    \
    KT_TLS_ROW(at, "include-cipher-suites", NULL, KT_PROP_STRING, include_suites,                  \
               "The only cipher suites to use, by Java's names, separated by spaces."),            \
    KT_TLS_ROW(at, "exclude-cipher-suites", NULL, KT_PROP_STRING, exclude_suites,                  \
               "Cipher suites not to use.")

#define KT_TLS_SERVER_ROWS_OR(at, old_ssl, old_password, old_exclude)                              \
    KT_TLS_ROW(at, "ssl", old_ssl, KT_PROP_BOOL, enabled, "Accept only TLS."),                     \
    KT_TLS_ROW(at, "keystore", NULL, KT_PROP_STRING, store,                                        \
               "PKCS12 or PEM file with the private key and its certificates."),                   \
    KT_TLS_ROW(at, "keystore-password", old_password, KT_PROP_STRING, password,                    \
               "Of the store and its key."),                                                       \
    KT_TLS_ROW(at, "keystore-type", NULL, KT_PROP_STRING, store_type,                              \
               "`PKCS12`, `PEM` or `JKS`. The content decides, and real JKS must be converted."),  \
    KT_TLS_CHOICE_ROWS(at, old_exclude)

#define KT_TLS_CLIENT_ROWS(at)                                                                     \
    KT_TLS_ROW(at, "ssl", NULL, KT_PROP_BOOL, enabled, "Connect with TLS."),                       \
    KT_TLS_ROW(at, "trust-all-certs", NULL, KT_PROP_BOOL, trusts_all,                              \
               "Accept any certificate, so that anyone on the path can pose as the peer."),        \
    KT_TLS_ROW(at, "truststore", NULL, KT_PROP_STRING, store,                                      \
               "PKCS12 or PEM file with the certificates to trust; the system's if unset."),       \
    KT_TLS_ROW(at, "truststore-password", NULL, KT_PROP_STRING, password, "Of the store."),        \
    KT_TLS_ROW(at, "truststore-type", NULL, KT_PROP_STRING, store_type,                            \
               "`PKCS12`, `PEM` or `JKS`. The content decides, and real JKS must be converted."),  \
    KT_TLS_CHOICE_ROWS(at, NULL)
/* clang-format on */
