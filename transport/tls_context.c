/* The settings have already turned Java's stores into PEM text, under librdkafka's names. */
#include "transport/tls_context.h"

#include "base/config.h"
#include "base/error.h"
#include "base/text.h"

#include <openssl/err.h>
#include <string.h>
#include <sys/stat.h>

const char *kt_tls_take_reason(void)
{
    unsigned long code = ERR_peek_error();
    const char *reason = ERR_SYSTEM_ERROR(code) ? strerrordesc_np(ERR_GET_REASON(code))
                                                : ERR_reason_error_string(code);
    ERR_clear_error();
    return reason ? reason : "no reason given";
}

static const char *value_of(const kt_settings *settings, const char *name)
{
    kt_config_entry entry;
    return kt_config_find(settings->rdkafka, name, &entry) ? entry.value : NULL;
}

/* Without this, OpenSSL would ask at the terminal. `context` is the settings. */
static int give_key_password(char *out, int room, int writing, void *context)
{
    (void)writing;
    const char *password = context ? value_of(context, "ssl.key.password") : NULL;
    size_t len = password ? strlen(password) : 0;
    if (!password || len >= (size_t)room)
        return -1;
    memcpy(out, password, len + 1);
    return (int)len;
}

typedef bool certificate_use(SSL_CTX *ssl, X509 *certificate, size_t index);

static bool for_each_certificate(SSL_CTX *ssl, const char *pem, certificate_use *use)
{
    BIO *text = BIO_new_mem_buf(pem, -1);
    size_t count = 0;
    bool ok = text != NULL;
    for (X509 *next; ok && (next = PEM_read_bio_X509(text, NULL, give_key_password, NULL));) {
        ok = use(ssl, next, count++);
        X509_free(next);
    }
    BIO_free(text);
    if (!ok || count == 0 || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
        return false;
    ERR_clear_error();
    return true;
}

static bool add_to_trust(SSL_CTX *ssl, X509 *certificate, size_t index)
{
    (void)index;
    return X509_STORE_add_cert(SSL_CTX_get_cert_store(ssl), certificate) == 1;
}

static bool add_to_chain(SSL_CTX *ssl, X509 *certificate, size_t index)
{
    return index == 0 ? SSL_CTX_use_certificate(ssl, certificate) == 1
                      : SSL_CTX_add1_chain_cert(ssl, certificate) == 1;
}

static bool use_authorities(SSL_CTX *ssl, const char *path)
{
    struct stat status;
    if (strcmp(path, "probe") == 0)
        return SSL_CTX_set_default_verify_paths(ssl) == 1;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return SSL_CTX_load_verify_dir(ssl, path) == 1;
    return SSL_CTX_load_verify_file(ssl, path) == 1;
}

static bool use_revocations(SSL_CTX *ssl, const char *path)
{
    X509_STORE *store = SSL_CTX_get_cert_store(ssl);
    X509_LOOKUP *lookup = X509_STORE_add_lookup(store, X509_LOOKUP_file());
    return lookup && X509_load_crl_file(lookup, path, X509_FILETYPE_PEM) > 0 &&
           X509_STORE_set_flags(store, X509_V_FLAG_CRL_CHECK) == 1;
}

static bool use_chain_file(SSL_CTX *ssl, const char *path)
{
    return SSL_CTX_use_certificate_chain_file(ssl, path) == 1;
}

static bool use_chain_text(SSL_CTX *ssl, const char *pem)
{
    return for_each_certificate(ssl, pem, add_to_chain);
}

static bool use_key_from(SSL_CTX *ssl, BIO *source)
{
    void *settings = SSL_CTX_get_default_passwd_cb_userdata(ssl);
    EVP_PKEY *key =
        source ? PEM_read_bio_PrivateKey(source, NULL, give_key_password, settings) : NULL;
    bool ok = key && SSL_CTX_use_PrivateKey(ssl, key) == 1 && SSL_CTX_check_private_key(ssl) == 1;
    EVP_PKEY_free(key);
    BIO_free(source);
    return ok;
}

static bool use_key_file(SSL_CTX *ssl, const char *path)
{
    return use_key_from(ssl, BIO_new_file(path, "re"));
}

static bool use_key_text(SSL_CTX *ssl, const char *pem)
{
    return use_key_from(ssl, BIO_new_mem_buf(pem, -1));
}

bool kt_tls_use_identity(SSL_CTX *ssl, const char *chain_pem, const char *key_pem)
{
    return use_chain_text(ssl, chain_pem) && use_key_text(ssl, key_pem);
}

/* As in Java, an intermediate in the store is an anchor too. */
bool kt_tls_use_anchors(SSL_CTX *ssl, const char *pem)
{
    return for_each_certificate(ssl, pem, add_to_trust) &&
           X509_STORE_set_flags(SSL_CTX_get_cert_store(ssl), X509_V_FLAG_PARTIAL_CHAIN) == 1;
}

static bool use_suites(SSL_CTX *ssl, const char *list)
{
    return SSL_CTX_set_cipher_list(ssl, list) == 1;
}

/* OpenSSL's macros for these two cast the const away. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wcast-qual"
static bool use_curves(SSL_CTX *ssl, const char *list)
{
    return SSL_CTX_set1_curves_list(ssl, list) == 1;
}

static bool use_signatures(SSL_CTX *ssl, const char *list)
{
    return SSL_CTX_set1_sigalgs_list(ssl, list) == 1;
}
#pragma GCC diagnostic pop

/* In the order in which they apply: a key is checked against its certificate. */
static const struct {
    const char *name;
    bool (*use)(SSL_CTX *ssl, const char *value); /* NULL for one that is read elsewhere */
} properties[] = {
    {"ssl.ca.location", use_authorities},
    {"ssl.crl.location", use_revocations},
    {"ssl.certificate.location", use_chain_file},
    {"ssl.certificate.pem", use_chain_text},
    {"ssl.key.location", use_key_file},
    {"ssl.key.pem", use_key_text},
    {"ssl.cipher.suites", use_suites},
    {"ssl.curves.list", use_curves},
    {"ssl.sigalgs.list", use_signatures},
    {"ssl.key.password", NULL},
    {"ssl.endpoint.identification.algorithm", NULL},
};

static bool is_honoured(const char *name)
{
    for (size_t i = 0; i < KT_COUNT(properties); i++)
        if (strcmp(properties[i].name, name) == 0)
            return true;
    return false;
}

static kt_status refuse_the_rest(const kt_settings *settings, kt_error *err)
{
    kt_config_entry entry;
    for (size_t i = 0; kt_config_entry_at(settings->rdkafka, i, &entry); i++)
        if (kt_starts_with(entry.name, "ssl.") && !is_honoured(entry.name))
            return kt_entry_fail(err, &entry,
                                 "kt.engine=direct cannot honour it; remove one of the two");
    return KT_OK;
}

static kt_status use_properties(SSL_CTX *ssl, const kt_settings *settings, kt_error *err)
{
    kt_config_entry entry;
    for (size_t i = 0; i < KT_COUNT(properties); i++)
        if (properties[i].use && kt_config_find(settings->rdkafka, properties[i].name, &entry) &&
            !properties[i].use(ssl, entry.value))
            return kt_entry_fail(err, &entry, "OpenSSL cannot use it: %s", kt_tls_take_reason());
    return KT_OK;
}

static kt_status use_trust_store(SSL_CTX *ssl, const kt_settings *settings, kt_error *err)
{
    bool ok = true;
    if (settings->trusted_pem)
        ok = kt_tls_use_anchors(ssl, settings->trusted_pem);
    else if (!value_of(settings, "ssl.ca.location"))
        ok = SSL_CTX_set_default_verify_paths(ssl) == 1;
    return ok ? KT_OK
              : kt_fail(err, KT_ECONFIG, "cannot use the trust store: %s", kt_tls_take_reason());
}

static kt_status use_versions(SSL_CTX *ssl, const kt_security_settings *security, kt_error *err)
{
    if (!security->allows_tls12 && !security->allows_tls13)
        return kt_fail(err, KT_ECONFIG,
                       "ssl.cipher.suites: none is for a TLS version that ssl.enabled.protocols "
                       "and ssl.protocol allow; add one that is");
    long lowest = security->allows_tls12 ? TLS1_2_VERSION : TLS1_3_VERSION;
    bool ok = SSL_CTX_get_min_proto_version(ssl) > lowest || /* the system's policy stands */
              SSL_CTX_set_min_proto_version(ssl, lowest) == 1;
    if (ok && !security->allows_tls13)
        ok = SSL_CTX_set_max_proto_version(ssl, TLS1_2_VERSION) == 1;
    else if (ok && security->tls13_suites)
        ok = SSL_CTX_set_ciphersuites(ssl, security->tls13_suites) == 1;
    return ok ? KT_OK
              : kt_fail(err, KT_ECONFIG,
                        "cannot use ssl.enabled.protocols and ssl.cipher.suites: %s",
                        kt_tls_take_reason());
}

static bool is_set_to(const kt_settings *settings, const char *name, const char *choices)
{
    const char *value = value_of(settings, name);
    kt_span rest = kt_span_of(choices), choice;
    while (value && kt_list_next(&rest, ',', &choice))
        if (kt_span_is_nocase(choice, value))
            return true;
    return false;
}

kt_status kt_tls_context_open(kt_tls_context *context, const kt_settings *settings, kt_error *err)
{
    ERR_clear_error();
    SSL_CTX *ssl = context->ssl = SSL_CTX_new(TLS_client_method());
    if (!ssl)
        return kt_fail(err, KT_ECONFIG, "cannot start OpenSSL: %s", kt_tls_take_reason());
    bool verifies = !is_set_to(settings, "enable.ssl.certificate.verification", "false,f,0");
    context->checks_host_name =
        !is_set_to(settings, "ssl.endpoint.identification.algorithm", "none");
    SSL_CTX_set_verify(ssl, verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    SSL_CTX_set_options(ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
    SSL_CTX_set_mode(ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(ssl, 1);
    SSL_CTX_set_default_passwd_cb(ssl, give_key_password);
    SSL_CTX_set_default_passwd_cb_userdata(ssl, (void *)(uintptr_t)settings);

    kt_status rc = refuse_the_rest(settings, err);
    if (rc == KT_OK)
        rc = use_versions(ssl, &settings->security, err);
    if (rc == KT_OK)
        rc = use_trust_store(ssl, settings, err);
    if (rc == KT_OK)
        rc = use_properties(ssl, settings, err);
    return rc;
}

void kt_tls_context_close(kt_tls_context *context)
{
    SSL_CTX_free(context->ssl);
    context->ssl = NULL;
}
