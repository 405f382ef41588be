#include "net/tls.h"

#include "base/error.h"
#include "cluster/settings/store.h"
#include "transport/tls_context.h"

#include <openssl/err.h>
#include <regex.h>
#include <string.h>

bool kt_tls_next_name(const char **list, kt_span *name)
{
    static const char separators[] = " \t,";
    if (!*list)
        return false;
    name->at = *list + strspn(*list, separators);
    name->len = strcspn(name->at, separators);
    *list = name->at + name->len;
    return name->len > 0;
}

/* Jetty, under Flume's HTTP source, takes each name as a regular expression. */
static kt_status compile_list(const char *list, regex_t *out, kt_error *err)
{
    kt_buffer pattern = {0};
    kt_buffer_puts(&pattern, "^$");
    for (kt_span name; kt_tls_next_name(&list, &name);)
        kt_buffer_printf(&pattern, "|^(%.*s)$", KT_SPAN_ARGS(name));
    const char *text = kt_buffer_text(&pattern);
    kt_status rc = pattern.failed ? kt_fail_nomem(err) : KT_OK;
    if (rc == KT_OK && (strpbrk(text, "\\{") || strstr(text, "(?") ||
                        regcomp(out, text, REG_EXTENDED | REG_NOSUB) != 0))
        rc = kt_fail(err, KT_ECONFIG, "expected names, or simple patterns such as .*_CBC_.*");
    kt_buffer_free(&pattern);
    return rc;
}

typedef struct {
    bool includes_all;
    regex_t include, exclude;
} sieve;

/* Nothing is left to close on failure. */
static kt_status sieve_open(sieve *s, kt_tls_choice choice, kt_error *err)
{
    const char *rest = choice.include;
    s->includes_all = !kt_tls_next_name(&rest, &(kt_span){0});
    kt_status rc = compile_list(choice.include, &s->include, err);
    if (rc == KT_OK && (rc = compile_list(choice.exclude, &s->exclude, err)) != KT_OK)
        regfree(&s->include);
    return rc;
}

static void sieve_close(sieve *s)
{
    regfree(&s->include);
    regfree(&s->exclude);
}

static bool lists(const regex_t *list, const char *name, const char *other_name)
{
    return regexec(list, name, 0, NULL, 0) == 0 || regexec(list, other_name, 0, NULL, 0) == 0;
}

static bool passes(const sieve *s, const char *name, const char *other_name)
{
    return (s->includes_all || lists(&s->include, name, other_name)) &&
           !lists(&s->exclude, name, other_name);
}

typedef struct {
    bool tls12, tls13;
} versions;

static kt_status choose_versions(kt_tls_choice choice, versions *out, kt_error *err)
{
    sieve s;
    kt_status rc = sieve_open(&s, choice, err);
    if (rc != KT_OK)
        return rc;
    *out = (versions){passes(&s, "TLSv1.2", "TLSv1.2"), passes(&s, "TLSv1.3", "TLSv1.3")};
    sieve_close(&s);
    if (!out->tls12 && !out->tls13)
        return kt_fail(err, KT_ECONFIG, "no protocol is left; allow TLSv1.2 or TLSv1.3");
    return KT_OK;
}

/* Leaves out those that need a shared secret, or another kind of key than the server has. */
static bool is_usable(const SSL_CIPHER *suite, const EVP_PKEY *key)
{
    int exchange = SSL_CIPHER_get_kx_nid(suite);
    if (exchange != NID_kx_ecdhe && exchange != NID_kx_dhe && exchange != NID_kx_rsa)
        return exchange == NID_kx_any;
    return !key || (SSL_CIPHER_get_auth_nid(suite) == NID_auth_rsa) ==
                       (EVP_PKEY_is_a(key, "RSA") || EVP_PKEY_is_a(key, "RSA-PSS"));
}

static void list_suites(const SSL_CTX *ssl, const sieve *s, kt_buffer *tls12, kt_buffer *tls13)
{
    STACK_OF(SSL_CIPHER) *all = SSL_CTX_get_ciphers(ssl);
    for (int i = 0; i < sk_SSL_CIPHER_num(all); i++) {
        const SSL_CIPHER *suite = sk_SSL_CIPHER_value(all, i);
        const char *name = SSL_CIPHER_get_name(suite), *standard = SSL_CIPHER_standard_name(suite);
        kt_buffer *list = SSL_CIPHER_get_kx_nid(suite) == NID_kx_any ? tls13 : tls12;
        if (is_usable(suite, SSL_CTX_get0_privatekey(ssl)) &&
            passes(s, standard ? standard : name, name))
            kt_buffer_printf(list, "%s%s", list->len ? ":" : "", name);
    }
}

/* A version without a suite is given up. */
static kt_status use_suites(SSL_CTX *ssl, kt_tls_choice choice, versions *allowed, kt_error *err)
{
    sieve s;
    kt_status rc = sieve_open(&s, choice, err);
    if (rc != KT_OK)
        return rc;
    kt_buffer tls12 = {0}, tls13 = {0};
    list_suites(ssl, &s, &tls12, &tls13);
    sieve_close(&s);
    allowed->tls12 &= tls12.len > 0;
    allowed->tls13 &= tls13.len > 0;
    if (tls12.failed || tls13.failed)
        rc = kt_fail_nomem(err);
    else if (!allowed->tls12 && !allowed->tls13)
        rc = kt_fail(err, KT_ECONFIG,
                     "no cipher suite is left that fits the protocols and the key; "
                     "`openssl ciphers -stdname` lists those to choose from");
    else if ((allowed->tls12 && SSL_CTX_set_cipher_list(ssl, kt_buffer_text(&tls12)) != 1) ||
             (allowed->tls13 && SSL_CTX_set_ciphersuites(ssl, kt_buffer_text(&tls13)) != 1))
        rc = kt_fail(err, KT_ECONFIG, "OpenSSL refuses the suites: %s", kt_tls_take_reason());
    kt_buffer_free(&tls12);
    kt_buffer_free(&tls13);
    return rc;
}

static kt_status use_versions(SSL_CTX *ssl, versions allowed, kt_error *err)
{
    long lowest = allowed.tls12 ? TLS1_2_VERSION : TLS1_3_VERSION;
    if (SSL_CTX_get_min_proto_version(ssl) > lowest) /* the system's policy stands */
        lowest = SSL_CTX_get_min_proto_version(ssl);
    if (SSL_CTX_set_min_proto_version(ssl, lowest) != 1 ||
        (!allowed.tls13 && SSL_CTX_set_max_proto_version(ssl, TLS1_2_VERSION) != 1))
        return kt_fail(err, KT_ECONFIG, "OpenSSL refuses the protocols: %s", kt_tls_take_reason());
    return KT_OK;
}

static kt_status use_store(SSL_CTX *ssl, const kt_tls_store *file, bool has_key, kt_error *err)
{
    kt_store_source source = {
        .password = file->password, .password_name = file->password_name, .wants_key = has_key};
    kt_store store;
    kt_error cause;
    kt_status rc = kt_store_load(file->path, source, &store, &cause);
    if (rc != KT_OK)
        rc = kt_fail(err, rc == KT_ENOMEM ? rc : KT_ECONFIG, "%s", cause.message);
    else if (!(has_key ? kt_tls_use_identity(ssl, store.certificates, store.key)
                       : kt_tls_use_anchors(ssl, store.certificates)))
        rc = kt_fail(err, KT_ECONFIG, "OpenSSL cannot use %s: %s", KT_SHOW(file->path),
                     kt_tls_take_reason());
    kt_store_clear(&store);
    return rc;
}

static kt_status use_credentials(SSL_CTX *ssl, const kt_tls_options *options, kt_error *err)
{
    if (options->is_server)
        return use_store(ssl, &options->store, true, err);
    if (options->trusts_all)
        return KT_OK;
    SSL_CTX_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    if (options->store.path)
        return use_store(ssl, &options->store, false, err);
    if (SSL_CTX_set_default_verify_paths(ssl) != 1)
        return kt_fail(err, KT_ECONFIG, "cannot use the system's authorities: %s",
                       kt_tls_take_reason());
    return KT_OK;
}

static kt_status configure(SSL_CTX *ssl, const kt_tls_options *options, kt_tls_option *blamed,
                           kt_error *err)
{
    SSL_CTX_set_options(ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION |
                                 SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_dh_auto(ssl, 1);
    kt_status rc = use_credentials(ssl, options, err);
    if (rc != KT_OK)
        return rc;
    versions allowed;
    *blamed = KT_TLS_PROTOCOLS;
    if ((rc = choose_versions(options->protocols, &allowed, err)) != KT_OK)
        return rc;
    *blamed = KT_TLS_SUITES;
    if ((rc = use_suites(ssl, options->suites, &allowed, err)) != KT_OK)
        return rc;
    return use_versions(ssl, allowed, err);
}

kt_status kt_tls_make_context(const kt_tls_options *options, SSL_CTX **out, kt_tls_option *blamed,
                              kt_error *err)
{
    kt_tls_option culprit = KT_TLS_STORE;
    ERR_clear_error();
    SSL_CTX *ssl = SSL_CTX_new(options->is_server ? TLS_server_method() : TLS_client_method());
    kt_status rc = ssl ? configure(ssl, options, &culprit, err)
                       : kt_fail(err, KT_ECONFIG, "cannot start OpenSSL: %s", kt_tls_take_reason());
    if (rc != KT_OK)
        SSL_CTX_free(ssl);
    *out = rc == KT_OK ? ssl : NULL;
    if (blamed)
        *blamed = culprit;
    return rc;
}

SSL *kt_tls_accept(SSL_CTX *context, int fd)
{
    SSL *ssl = SSL_new(context);
    if (!ssl || SSL_set_fd(ssl, fd) != 1) {
        SSL_free(ssl);
        ERR_clear_error();
        return NULL;
    }
    SSL_set_accept_state(ssl);
    SSL_set_mode(ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                          SSL_MODE_RELEASE_BUFFERS);
    SSL_set_options(ssl, SSL_OP_IGNORE_UNEXPECTED_EOF);
    return ssl;
}

kt_tls_halt kt_tls_why_halted(const SSL *ssl, const char **fault)
{
    int error = SSL_get_error(ssl, 0);
    *fault = error == SSL_ERROR_SSL ? ERR_reason_error_string(ERR_peek_error()) : NULL;
    ERR_clear_error();
    if (error == SSL_ERROR_WANT_READ)
        return KT_TLS_NEEDS_INPUT;
    return error == SSL_ERROR_WANT_WRITE ? KT_TLS_NEEDS_ROOM : KT_TLS_ENDED;
}
