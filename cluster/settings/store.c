#include "cluster/settings/store.h"

#include "base/error.h"
#include "base/file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

#define PEM_BEGIN "-----BEGIN "
#define PEM_DASHES "-----"

typedef struct {
    const kt_store_source *source;
    STACK_OF(X509) * certificates;
    EVP_PKEY *key; /* the first one found */
} contents;

static const char *find(kt_span text, const char *needle)
{
    return text.len ? memmem(text.at, text.len, needle, strlen(needle)) : NULL;
}

static bool is_jks(kt_span bytes)
{
    return bytes.len >= 4 && (memcmp(bytes.at, "\xfe\xed\xfe\xed", 4) == 0 ||
                              memcmp(bytes.at, "\xce\xce\xce\xce", 4) == 0); /* JCEKS */
}

static const char *key_password(const kt_store_source *source)
{
    return source->key_password ? source->key_password : source->password;
}

static kt_status fail_key_password(const kt_store_source *source, kt_error *err)
{
    const char *given = source->password_name ? key_password(source) : source->key_password;
    return kt_fail(err, KT_ECONFIG, "has an encrypted private key, and %s is %s",
                   source->password_name ? source->password_name : "ssl.key.password",
                   given ? "wrong" : "not set");
}

static kt_status keep_certificate(contents *c, X509 *certificate, kt_error *err)
{
    if (!certificate)
        return kt_fail(err, KT_ECONFIG, "has a damaged certificate");
    if (sk_X509_push(c->certificates, certificate) > 0)
        return KT_OK;
    X509_free(certificate);
    return kt_fail_nomem(err);
}

/*
 * A properties file joins the lines of a PEM value, which Java accepts and OpenSSL does not. This
 * puts each marker on its own line, and ends a line at each blank in between.
 */
static void unfold_pem(kt_span text, kt_buffer *out)
{
    bool in_marker = false;
    for (size_t i = 0; i < text.len; i++) {
        kt_span ahead = {text.at + i, text.len - i < 5 ? text.len - i : 5};
        bool at_dashes = kt_span_is(ahead, PEM_DASHES);
        bool breaks = !in_marker && (at_dashes || (unsigned char)text.at[i] <= ' ');
        if (breaks && out->len && out->data[out->len - 1] != '\n')
            kt_buffer_putc(out, '\n');
        if (at_dashes) {
            kt_buffer_puts(out, in_marker ? PEM_DASHES "\n" : PEM_DASHES);
            in_marker = !in_marker;
            i += ahead.len - 1;
        } else if (!breaks) {
            kt_buffer_putc(out, text.at[i]);
        }
    }
}

/* Without a callback, OpenSSL would prompt on the terminal. */
static int give_password(char *out, int size, int writing, void *source)
{
    (void)writing;
    const char *password = key_password(source);
    if (!password || strlen(password) >= (size_t)size)
        return -1;
    memcpy(out, password, strlen(password) + 1);
    return (int)strlen(password);
}

static kt_status read_pem_certificates(contents *c, BIO *bio, kt_error *err)
{
    kt_status rc = KT_OK;
    while (rc == KT_OK) {
        X509 *certificate = PEM_read_bio_X509_AUX(bio, NULL, give_password, (void *)c->source);
        if (!certificate && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE)
            break;
        rc = keep_certificate(c, certificate, err);
    }
    return rc;
}

static kt_status read_pem_text(contents *c, kt_span text, kt_error *err)
{
    BIO *bio = BIO_new_mem_buf(text.at, (int)text.len);
    if (!bio)
        return kt_fail_nomem(err);
    kt_status rc = read_pem_certificates(c, bio, err);
    if (rc == KT_OK && c->source->wants_key && find(text, "PRIVATE KEY")) {
        BIO_reset(bio);
        c->key = PEM_read_bio_PrivateKey(bio, NULL, give_password, (void *)c->source);
        if (!c->key)
            rc = find(text, "ENCRYPTED") ? fail_key_password(c->source, err)
                                         : kt_fail(err, KT_ECONFIG, "has a damaged private key");
    }
    BIO_free(bio);
    return rc;
}

static kt_status read_pem(contents *c, kt_error *err)
{
    kt_span text = c->source->bytes;
    if (find(text, "Proc-Type:")) /* the old encrypted form, whose headers need their layout */
        return read_pem_text(c, text, err);
    kt_buffer unfolded = {.secret = true};
    unfold_pem(text, &unfolded);
    kt_status rc = unfolded.failed ? kt_fail_nomem(err)
                                   : read_pem_text(c, (kt_span){unfolded.data, unfolded.len}, err);
    kt_buffer_free(&unfolded);
    return rc;
}

static kt_status read_bag(contents *c, const PKCS12_SAFEBAG *bag, kt_error *err)
{
    int kind = PKCS12_SAFEBAG_get_nid(bag);
    if (kind == NID_certBag)
        return keep_certificate(c, PKCS12_SAFEBAG_get1_cert(bag), err);
    if (!c->source->wants_key || c->key)
        return KT_OK;
    if (kind == NID_keyBag)
        c->key = EVP_PKCS82PKEY(PKCS12_SAFEBAG_get0_p8inf(bag));
    if (kind != NID_pkcs8ShroudedKeyBag)
        return KT_OK;
    PKCS8_PRIV_KEY_INFO *info = PKCS12_decrypt_skey(bag, key_password(c->source), -1);
    if (!info)
        return fail_key_password(c->source, err);
    c->key = EVP_PKCS82PKEY(info);
    PKCS8_PRIV_KEY_INFO_free(info);
    return KT_OK;
}

static kt_status fail_store_password(const kt_store_source *source, kt_error *err)
{
    const char *usual = source->wants_key ? "ssl.keystore.password" : "ssl.truststore.password";
    return kt_fail(err, KT_ECONFIG, "is locked, and %s is %s",
                   source->password_name ? source->password_name : usual,
                   source->password ? "wrong" : "not set");
}

static kt_status read_safe(contents *c, PKCS7 *safe, kt_error *err)
{
    STACK_OF(PKCS12_SAFEBAG) *bags = PKCS7_type_is_encrypted(safe)
                                         ? PKCS12_unpack_p7encdata(safe, c->source->password, -1)
                                         : PKCS12_unpack_p7data(safe);
    if (!bags)
        return fail_store_password(c->source, err);
    kt_status rc = KT_OK;
    for (int i = 0; rc == KT_OK && i < sk_PKCS12_SAFEBAG_num(bags); i++)
        rc = read_bag(c, sk_PKCS12_SAFEBAG_value(bags, i), err);
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    return rc;
}

/* Not PKCS12_parse, which cannot take a separate key password or skip the MAC as Java does. */
static kt_status read_pkcs12(contents *c, PKCS12 *store, kt_error *err)
{
    const char *password = c->source->password;
    if (password && PKCS12_mac_present(store) && !PKCS12_verify_mac(store, password, -1))
        return fail_store_password(c->source, err);
    STACK_OF(PKCS7) *safes = PKCS12_unpack_authsafes(store);
    kt_status rc = safes ? KT_OK : kt_fail(err, KT_ECONFIG, "is a damaged PKCS12 store");
    for (int i = 0; rc == KT_OK && i < sk_PKCS7_num(safes); i++)
        rc = read_safe(c, sk_PKCS7_value(safes, i), err);
    sk_PKCS7_pop_free(safes, PKCS7_free);
    return rc;
}

static kt_status read_any(contents *c, kt_error *err)
{
    kt_span bytes = c->source->bytes;
    if (find(bytes, PEM_BEGIN))
        return read_pem(c, err);
    const unsigned char *at = (const unsigned char *)bytes.at;
    PKCS12 *store = bytes.len ? d2i_PKCS12(NULL, &at, (long)bytes.len) : NULL;
    if (!store)
        return kt_fail(err, KT_ECONFIG, "is neither PEM nor PKCS12");
    kt_status rc = read_pkcs12(c, store, err);
    PKCS12_free(store);
    return rc;
}

/* Moves the certificate that should come after `subject` (or first, if NULL) to `position`. */
static bool move_next_of_chain(contents *c, X509 *subject, int position)
{
    for (int i = position; i < sk_X509_num(c->certificates); i++) {
        X509 *candidate = sk_X509_value(c->certificates, i);
        if (subject ? X509_check_issued(candidate, subject) == X509_V_OK
                    : X509_check_private_key(candidate, c->key) == 1) {
            sk_X509_set(c->certificates, i, sk_X509_value(c->certificates, position));
            sk_X509_set(c->certificates, position, candidate);
            return true;
        }
    }
    return false;
}

/* Puts the key's chain first, and returns its length. */
static int sort_chain(contents *c)
{
    int length = 0;
    for (X509 *subject = NULL; move_next_of_chain(c, subject, length); length++)
        subject = sk_X509_value(c->certificates, length);
    return length;
}

/* Frees the BIO. NULL unless `written`. */
static char *take_text(BIO *bio, bool written)
{
    char *data = NULL;
    long len = written ? BIO_get_mem_data(bio, &data) : 0;
    char *text = len > 0 ? strndup(data, (size_t)len) : NULL;
    BIO_free(bio);
    return text;
}

static char *certificates_as_pem(const contents *c, int count)
{
    BIO *bio = BIO_new(BIO_s_mem());
    bool written = bio != NULL;
    for (int i = 0; written && i < count; i++)
        written = PEM_write_bio_X509(bio, sk_X509_value(c->certificates, i));
    return take_text(bio, written);
}

static char *key_as_pem(const EVP_PKEY *key)
{
    BIO *bio = BIO_new(BIO_s_secmem());
    return take_text(bio, bio && PEM_write_bio_PrivateKey(bio, key, NULL, NULL, 0, NULL, NULL));
}

static kt_status write_pem(contents *c, kt_store *out, kt_error *err)
{
    int count = sk_X509_num(c->certificates);
    if (count == 0)
        return kt_fail(err, KT_ECONFIG, "has no certificate");
    if (c->source->wants_key) {
        if (!c->key)
            return kt_fail(err, KT_ECONFIG, "has no private key");
        count = sort_chain(c);
        if (count == 0)
            return kt_fail(err, KT_ECONFIG, "has no certificate that matches its private key");
        out->key = key_as_pem(c->key);
    }
    out->certificates = certificates_as_pem(c, count);
    out->certificate_count = (size_t)count;
    return out->certificates && (out->key || !c->key) ? KT_OK : kt_fail_nomem(err);
}

static kt_status convert(const kt_store_source *source, kt_store *out, kt_error *err)
{
    contents c = {.source = source, .certificates = sk_X509_new_null()};
    kt_status rc = c.certificates ? read_any(&c, err) : kt_fail_nomem(err);
    if (rc == KT_OK)
        rc = write_pem(&c, out, err);
    sk_X509_pop_free(c.certificates, X509_free);
    EVP_PKEY_free(c.key);
    return rc;
}

/*
 * Older keytools encrypt PKCS12 with RC2, which is in OpenSSL's legacy provider. That is loaded in
 * a context of this thread's own, so that the application's TLS gains no weak cipher.
 */
static kt_status convert_with_old_ciphers(const kt_store_source *source, kt_store *out,
                                          kt_error *err)
{
    OSSL_LIB_CTX *context = OSSL_LIB_CTX_new();
    if (!context)
        return kt_fail_nomem(err);
    OSSL_PROVIDER *standard = OSSL_PROVIDER_load(context, "default");
    OSSL_PROVIDER *legacy = OSSL_PROVIDER_load(context, "legacy");
    OSSL_LIB_CTX *previous = OSSL_LIB_CTX_set0_default(context);
    kt_status rc = convert(source, out, err);
    OSSL_LIB_CTX_set0_default(previous);
    if (legacy)
        OSSL_PROVIDER_unload(legacy);
    if (standard)
        OSSL_PROVIDER_unload(standard);
    OSSL_LIB_CTX_free(context);
    return rc;
}

kt_status kt_store_read(const kt_store_source *source, kt_store *out, kt_error *err)
{
    *out = (kt_store){0};
    if (source->bytes.len > KT_STORE_MAX_BYTES)
        return kt_fail(err, KT_ECONFIG, "is larger than %zu bytes", KT_STORE_MAX_BYTES);
    ERR_set_mark(); /* the thread's error queue is the application's */
    kt_status rc = convert(source, out, err);
    if (rc == KT_ECONFIG && !find(source->bytes, PEM_BEGIN))
        rc = convert_with_old_ciphers(source, out, err);
    ERR_pop_to_mark();
    return rc;
}

kt_status kt_store_load(const char *path, kt_store_source source, kt_store *out, kt_error *err)
{
    *out = (kt_store){0};
    if (strstr(path, "-----BEGIN"))
        return kt_fail(err, KT_ECONFIG, "expected a file's path, not PEM text");
    kt_buffer file = {.secret = true};
    kt_error cause;
    kt_status rc = kt_file_read(path, KT_STORE_MAX_BYTES, &file, err);
    source.bytes = (kt_span){file.data, file.len};
    if (rc == KT_OK && is_jks(source.bytes))
        rc = kt_fail(err, KT_ECONFIG,
                     "kt cannot read JKS stores; convert it with: keytool -importkeystore "
                     "-srckeystore %s -destkeystore %s.p12 -deststoretype PKCS12",
                     KT_SHOW(path), source.wants_key ? "keystore" : "truststore");
    else if (rc == KT_OK && (rc = kt_store_read(&source, out, &cause)) != KT_OK)
        (void)kt_fail(err, rc, "%s %s", KT_SHOW(path), cause.message);
    kt_buffer_free(&file);
    return rc;
}

void kt_store_clear(kt_store *store)
{
    if (store->key)
        OPENSSL_cleanse(store->key, strlen(store->key));
    free(store->key);
    free(store->certificates);
    *store = (kt_store){0};
}
