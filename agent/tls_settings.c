#include "agent/tls_settings.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* Flume's settings for the whole agent: -D comes before the environment. */
static const struct {
    size_t offset;
    const char *definition[2], *variable[2]; /* by role */
} fallbacks[] = {
    {offsetof(kt_tls_settings, store),
     {"javax.net.ssl.keyStore", "javax.net.ssl.trustStore"},
     {"FLUME_SSL_KEYSTORE_PATH", "FLUME_SSL_TRUSTSTORE_PATH"}},
    {offsetof(kt_tls_settings, password),
     {"javax.net.ssl.keyStorePassword", "javax.net.ssl.trustStorePassword"},
     {"FLUME_SSL_KEYSTORE_PASSWORD", "FLUME_SSL_TRUSTSTORE_PASSWORD"}},
    {offsetof(kt_tls_settings, store_type),
     {"javax.net.ssl.keyStoreType", "javax.net.ssl.trustStoreType"},
     {"FLUME_SSL_KEYSTORE_TYPE", "FLUME_SSL_TRUSTSTORE_TYPE"}},
#define BOTH(name)                                                                                 \
    {                                                                                              \
        name, name                                                                                 \
    }
    {offsetof(kt_tls_settings, include_protocols), BOTH("flume.ssl.include.protocols"),
     BOTH("FLUME_SSL_INCLUDE_PROTOCOLS")},
    {offsetof(kt_tls_settings, exclude_protocols), BOTH("flume.ssl.exclude.protocols"),
     BOTH("FLUME_SSL_EXCLUDE_PROTOCOLS")},
    {offsetof(kt_tls_settings, include_suites), BOTH("flume.ssl.include.cipherSuites"),
     BOTH("FLUME_SSL_INCLUDE_CIPHERSUITES")},
    {offsetof(kt_tls_settings, exclude_suites), BOTH("flume.ssl.exclude.cipherSuites"),
     BOTH("FLUME_SSL_EXCLUDE_CIPHERSUITES")},
};

static const struct {
    const char *store, *password, *type;
} names[] = {
    [KT_TLS_SERVER] = {"keystore", "keystore-password", "keystore-type"},
    [KT_TLS_CLIENT] = {"truststore", "truststore-password", "truststore-type"},
};

kt_status kt_tls_settings_complete(kt_tls_settings *settings, kt_tls_role role,
                                   kt_definitions definitions, kt_error *err)
{
    for (size_t i = 0; settings->enabled && i < KT_COUNT(fallbacks); i++) {
        char **member = (void *)((char *)settings + fallbacks[i].offset);
        const char *value = kt_definition(definitions, fallbacks[i].definition[role]);
        if (!value)
            value = getenv(fallbacks[i].variable[role]);
        if (!*member && value && *value && !(*member = strdup(value)))
            return kt_fail_nomem(err);
    }
    return KT_OK;
}

static bool is_one_of(kt_span name, const char *list)
{
    for (kt_span item; kt_tls_next_name(&list, &item);)
        if (item.len == name.len && strncasecmp(item.at, name.at, name.len) == 0)
            return true;
    return false;
}

static const char *property_of(const kt_tls_settings *settings, kt_tls_role role,
                               kt_tls_option option)
{
    if (option == KT_TLS_PROTOCOLS)
        return settings->include_protocols ? "include-protocols" : "exclude-protocols";
    if (option == KT_TLS_SUITES)
        return settings->include_suites ? "include-cipher-suites" : "exclude-cipher-suites";
    return names[role].store;
}

/* On failure, `property` is the one to correct. */
static kt_status make_context(const kt_tls_settings *settings, kt_tls_role role, SSL_CTX **out,
                              const char **property, kt_error *err)
{
    *out = NULL;
    *property = "ssl";
    if (!settings->enabled)
        return KT_OK;
    if (role == KT_TLS_SERVER && !settings->store)
        return kt_fail(err, KT_ECONFIG, "needs a key and its certificate; set keystore");
    *property = names[role].type;
    if (settings->store_type &&
        !is_one_of(kt_span_of(settings->store_type), "PKCS12 PEM JKS JCEKS"))
        return kt_fail(err, KT_ECONFIG, "cannot use a store of type %s; use PKCS12 or PEM",
                       KT_SHOW(settings->store_type));
    kt_tls_options options = {
        .is_server = role == KT_TLS_SERVER,
        .store = {settings->store, settings->password, names[role].password},
        .trusts_all = settings->trusts_all,
        .protocols = {settings->include_protocols, settings->exclude_protocols},
        .suites = {settings->include_suites, settings->exclude_suites},
    };
    kt_tls_option blamed;
    kt_status rc = kt_tls_make_context(&options, out, &blamed, err);
    *property = property_of(settings, role, blamed);
    return rc;
}

kt_status kt_tls_settings_open(const kt_tls_settings *settings, kt_tls_role role, SSL_CTX **out,
                               kt_error *err)
{
    const char *property;
    kt_status rc = make_context(settings, role, out, &property, err);
    return rc == KT_OK ? rc : kt_wrap(err, rc, "%s", property);
}

static bool is_protocol(kt_span name)
{
    static const char *const protocols[] = {"SSLv2Hello", "SSLv2",   "SSLv3",  "TLSv1",
                                            "TLSv1.1",    "TLSv1.2", "TLSv1.3"};
    for (size_t i = 0; i < KT_COUNT(protocols); i++)
        if (kt_span_is(name, protocols[i]))
            return true;
    return memchr(name.at, '*', name.len) != NULL;
}

static void warn_of_misspelling(kt_review *review, const char *property, const char *list)
{
    for (kt_span name; kt_tls_next_name(&list, &name);)
        if (!is_protocol(name))
            kt_review_warn(review, property, "%s is no protocol; they are spelled like TLSv1.2",
                           kt_show(name).text);
}

void kt_tls_settings_check(kt_review *review, kt_tls_settings *settings, kt_tls_role role)
{
    if (!settings->enabled) {
        if (settings->store)
            kt_review_warn(review, names[role].store,
                           "unused, and nothing is encrypted; set ssl = true");
        return;
    }
    SSL_CTX *trial = NULL;
    const char *property = "ssl";
    kt_error err;
    if (kt_tls_settings_complete(settings, role, kt_review_definitions(review), &err) != KT_OK ||
        make_context(settings, role, &trial, &property, &err) != KT_OK)
        kt_review_fault(review, property, "%s", err.message);
    SSL_CTX_free(trial);
    warn_of_misspelling(review, "include-protocols", settings->include_protocols);
    warn_of_misspelling(review, "exclude-protocols", settings->exclude_protocols);
    if (settings->trusts_all)
        kt_review_warn(review, "trust-all-certs",
                       "anyone on the path can pose as the peer; use a truststore instead");
}
