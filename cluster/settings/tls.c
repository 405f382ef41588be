/* TLS: whom to trust, the client's own certificate, and which protocols and ciphers to offer. */
#include "base/error.h"
#include "cluster/settings/resolver.h"
#include "cluster/settings/store.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/*
 * librdkafka cannot set the lowest TLS version. OpenSSL offers this suite only with a pre-shared
 * key, so making it the whole TLS 1.2 list leaves TLS 1.3 alone.
 */
#define NO_TLS12_SUITES "PSK-AES256-GCM-SHA384"

enum {
    RDKAFKA_SENDING_CHAINS = 0x02080000
};

typedef struct {
    char *truststore, *truststore_password, *trusted_pem;
    char *keystore, *keystore_password, *key_password, *chain_pem, *key_pem;
    char *protocols, *suites;
    int identification;
} tls_conf;

static const char *const identifications[] = {"https", "none", "", NULL};

#define KT_PROPS_OF tls_conf
const kt_prop kt_tls_props[] = {
    KT_STRING_ROW("ssl.truststore.location", truststore),
    KT_STRING_ROW("ssl.truststore.password", truststore_password),
    KT_STRING_ROW("ssl.truststore.certificates", trusted_pem),
    KT_STRING_ROW("ssl.keystore.location", keystore),
    KT_STRING_ROW("ssl.keystore.password", keystore_password),
    KT_STRING_ROW("ssl.keystore.certificate.chain", chain_pem),
    KT_STRING_ROW("ssl.keystore.key", key_pem),
    KT_STRING_ROW("ssl.key.password", key_password),
    KT_STRING_ROW("ssl.enabled.protocols", protocols),
    KT_STRING_ROW("ssl.cipher.suites", suites),
    KT_ENUM_ROW("ssl.endpoint.identification.algorithm", identification, "https", identifications),
    {0},
};

static bool is_direct(const kt_resolver *r)
{
    return r->settings->producer.engine == KT_ENGINE_DIRECT;
}

static kt_status read_store(kt_resolver *r, const char *name, const char *subject,
                            const kt_store_source *source, kt_store *out, kt_error *err)
{
    kt_error cause;
    kt_status rc = kt_store_read(source, out, &cause);
    if (rc == KT_ENOMEM)
        return kt_fail_nomem(err);
    return rc == KT_OK ? rc
                       : kt_resolver_fail(r, err, name, "%s %s", KT_SHOW(subject), cause.message);
}

static kt_status load_store(kt_resolver *r, const char *name, const char *path,
                            kt_store_source source, kt_store *out, kt_error *err)
{
    kt_error cause;
    kt_status rc = kt_store_load(path, source, out, &cause);
    if (rc == KT_ENOMEM)
        return kt_fail_nomem(err);
    return rc == KT_OK ? rc : kt_resolver_fail(r, err, name, "%s", cause.message);
}

/* Fails if two of the names, which end with NULL, are set. */
static kt_status check_one_of(kt_resolver *r, const char *const *names, kt_error *err)
{
    const char *first = NULL;
    for (; *names; names++) {
        const char *value = kt_resolver_entry(r, *names).value;
        if (!value || !kt_trim(kt_span_of(value)).len)
            continue;
        if (first)
            return kt_resolver_fail(r, err, *names, "%s is set too; keep only one", first);
        first = *names;
    }
    return KT_OK;
}

static kt_status put_trust(kt_resolver *r, const tls_conf *conf, kt_error *err)
{
    static const char *const names[] = {"ssl.truststore.location", "ssl.truststore.certificates",
                                        "ssl.ca.location", NULL};
    kt_store_source source = {.password = conf->truststore_password};
    kt_store store = {0};
    kt_status rc = check_one_of(r, names, err);
    if (rc == KT_OK && conf->truststore) {
        rc = load_store(r, names[0], conf->truststore, source, &store, err);
    } else if (rc == KT_OK && conf->trusted_pem) {
        source.bytes = kt_span_of(conf->trusted_pem);
        rc = read_store(r, names[1], "the value", &source, &store, err);
    }
    r->settings->trusted_pem = store.certificates;
    return rc;
}

/* An older librdkafka sends intermediate certificates only when it reads them from a file. */
static kt_status put_chain(kt_resolver *r, const kt_store *store, kt_error *err)
{
    if (store->certificate_count == 1 || is_direct(r) ||
        rd_kafka_version() >= RDKAFKA_SENDING_CHAINS) {
        kt_resolver_put(r, "ssl.certificate.pem", store->certificates);
        return KT_OK;
    }
    int fd = memfd_create("kt-certificate-chain", MFD_CLOEXEC);
    r->settings->chain_fd = fd;
    if (fd < 0 || dprintf(fd, "%s", store->certificates) < 0)
        return kt_fail_errno(err, errno, "cannot keep the client's certificate chain in memory");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    kt_resolver_put(r, "ssl.certificate.location", path);
    return KT_OK;
}

static kt_status read_inline_identity(kt_resolver *r, const tls_conf *conf, kt_store_source source,
                                      kt_store *out, kt_error *err)
{
    static const char key[] = "ssl.keystore.key", chain[] = "ssl.keystore.certificate.chain";
    if (!conf->key_pem || !conf->chain_pem)
        return kt_resolver_fail(r, err, conf->key_pem ? key : chain, "needs %s too",
                                conf->key_pem ? chain : key);
    kt_buffer both = {.secret = true};
    kt_buffer_printf(&both, "%s\n%s\n", conf->chain_pem, conf->key_pem);
    source.bytes = (kt_span){both.data, both.len};
    kt_status rc = both.failed ? kt_fail_nomem(err)
                               : read_store(r, key, "with its chain, it", &source, out, err);
    kt_buffer_free(&both);
    return rc;
}

static kt_status put_identity(kt_resolver *r, const tls_conf *conf, kt_error *err)
{
    static const char *const names[] = {"ssl.keystore.location", "ssl.keystore.key",
                                        "ssl.key.location", "ssl.key.pem", NULL};
    kt_store_source source = {
        .password = conf->keystore_password, .key_password = conf->key_password, .wants_key = true};
    kt_store store = {0};
    kt_status rc = check_one_of(r, names, err);
    if (rc == KT_OK && conf->keystore)
        rc = load_store(r, names[0], conf->keystore, source, &store, err);
    else if (rc == KT_OK && (conf->key_pem || conf->chain_pem))
        rc = read_inline_identity(r, conf, source, &store, err);
    else /* for a key under one of librdkafka's names */
        kt_resolver_put(r, "ssl.key.password", conf->key_password);

    if (rc == KT_OK && store.key) {
        kt_resolver_put(r, "ssl.key.pem", store.key);
        rc = put_chain(r, &store, err);
    }
    kt_store_clear(&store);
    const kt_config *put = r->settings->rdkafka;
    r->settings->security.has_client_certificate =
        kt_config_get(put, "ssl.key.pem") || kt_config_get(put, "ssl.key.location");
    return rc;
}

static bool list_has(const char *list, const char *wanted)
{
    kt_span rest = kt_span_of(list), item;
    while (kt_list_next(&rest, ',', &item))
        if (kt_span_is_nocase(item, wanted))
            return true;
    return false;
}

/* Java uses IANA's names, and OpenSSL its own. */
static kt_status put_java_suites(kt_resolver *r, const char *list, kt_error *err)
{
    kt_buffer tls12 = {0}, tls13 = {0};
    kt_span rest = kt_span_of(list), item;
    kt_status rc = KT_OK;
    while (rc == KT_OK && kt_list_next(&rest, ',', &item)) {
        kt_shown standard = kt_show(item);
        const char *name = OPENSSL_cipher_name(standard.text);
        if (strcmp(name, "(NONE)") == 0)
            rc = kt_resolver_fail(r, err, "ssl.cipher.suites", "OpenSSL has no suite %s; remove it",
                                  standard.text);
        else if (kt_starts_with(name, "TLS_"))
            kt_buffer_printf(&tls13, "%s%s", tls13.len ? ":" : "", name);
        else
            kt_buffer_printf(&tls12, "%s%s", tls12.len ? ":" : "", name);
    }
    kt_config_entry entry = kt_resolver_entry(r, "ssl.cipher.suites");
    if (rc == KT_OK && !is_direct(r))
        kt_entry_warn(&r->settings->logger, &entry,
                      "restricts only TLS 1.2; restrict TLS 1.3 with Ciphersuites in OPENSSL_CONF");
    kt_resolver_put(r, entry.name, tls12.len ? kt_buffer_text(&tls12) : NO_TLS12_SUITES);
    kt_security_settings *security = &r->settings->security;
    security->allows_tls12 &= tls12.len > 0;
    security->allows_tls13 &= tls13.len > 0;
    kt_buffer_text(&tls13);
    security->tls13_suites = tls13.data;
    r->out_of_memory |= tls12.failed || tls13.failed;
    kt_buffer_free(&tls12);
    return rc;
}

/* As in Java, ssl.protocol=TLSv1.2 is a ceiling. */
static void choose_versions(kt_resolver *r, const tls_conf *conf)
{
    kt_security_settings *security = &r->settings->security;
    const char *ceiling = kt_resolver_entry(r, "ssl.protocol").value;
    security->allows_tls12 = !conf->protocols || list_has(conf->protocols, "TLSv1.2");
    security->allows_tls13 = !conf->protocols || list_has(conf->protocols, "TLSv1.3");
    if (security->allows_tls12 && ceiling && list_has(ceiling, "TLSv1.2"))
        security->allows_tls13 = false;
}

static kt_status put_handshake(kt_resolver *r, const tls_conf *conf, kt_error *err)
{
    choose_versions(r, conf);
    kt_resolver_put(r, "ssl.endpoint.identification.algorithm",
                    conf->identification == 0 ? "https" : "none");
    kt_status rc = KT_OK;
    if (conf->suites && kt_starts_with(conf->suites, "TLS_"))
        rc = put_java_suites(r, conf->suites, err);
    else
        kt_resolver_put(r, "ssl.cipher.suites", conf->suites);

    if (rc != KT_OK || !conf->protocols || list_has(conf->protocols, "TLSv1.2"))
        return rc;
    if (!list_has(conf->protocols, "TLSv1.3"))
        return kt_resolver_fail(r, err, "ssl.enabled.protocols",
                                "kt speaks TLSv1.2 and TLSv1.3; list at least one of them");
    kt_resolver_put(r, "ssl.cipher.suites", NO_TLS12_SUITES);
    return KT_OK;
}

static void warn_unused(kt_resolver *r)
{
    kt_config_entry entry;
    for (size_t i = 0; kt_config_entry_at(r->given, i, &entry); i++) {
        if (kt_starts_with(entry.name, "ssl.") && *entry.value) {
            kt_entry_warn(&r->settings->logger, &entry,
                          "unused, as security.protocol is %s; encryption needs SSL or SASL_SSL",
                          r->settings->security.protocol_name);
            return;
        }
    }
}

kt_status kt_resolve_tls(kt_resolver *r, kt_error *err)
{
    if (!r->settings->security.tls) {
        warn_unused(r);
        return KT_OK;
    }
    tls_conf conf = {0};
    kt_status rc = kt_resolver_parse(r, kt_tls_props, &conf, err);
    if (rc == KT_OK)
        rc = put_trust(r, &conf, err);
    if (rc == KT_OK)
        rc = put_identity(r, &conf, err);
    if (rc == KT_OK)
        rc = put_handshake(r, &conf, err);
    kt_props_free(kt_tls_props, &conf);
    return rc;
}
