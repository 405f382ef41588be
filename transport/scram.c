#include "transport/scram.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <string.h>

#define NO_CHANNEL_BINDING "n,,"
#define NO_CHANNEL_BINDING_BASE64 "biws"
#define BASE64_SIZE(len) (((len) + 2) / 3 * 4 + 1)

enum {
    NONCE_BYTES = 24,
    MAX_SALT_TEXT = 1024,
    MAX_CHALLENGE = 4096
};

typedef struct {
    kt_span nonce;
    unsigned char salt[MAX_SALT_TEXT / 4 * 3];
    int salt_len;
    int64_t iterations;
} parameters;

/* Together, so that one call wipes them. */
typedef struct {
    unsigned char salted[EVP_MAX_MD_SIZE], client[EVP_MAX_MD_SIZE], stored[EVP_MAX_MD_SIZE],
        server[EVP_MAX_MD_SIZE], proof[EVP_MAX_MD_SIZE];
} keys;

static const char out_of_memory[] = "out of memory";

static void append_name(kt_buffer *out, const char *name)
{
    for (; *name; name++) {
        if (*name == ',' || *name == '=')
            kt_buffer_puts(out, *name == ',' ? "=2C" : "=3D");
        else
            kt_buffer_putc(out, *name);
    }
}

const char *kt_scram_begin(kt_scram *scram, const EVP_MD *digest, const char *username,
                           const char *nonce)
{
    unsigned char random[NONCE_BYTES], drawn[BASE64_SIZE(NONCE_BYTES)];
    if (!nonce) {
        if (RAND_bytes(random, sizeof random) != 1)
            return "OpenSSL has no random bytes for SCRAM";
        EVP_EncodeBlock(drawn, random, sizeof random);
        nonce = (const char *)drawn;
    }
    scram->digest = digest;
    scram->message.secret = scram->transcript.secret = true;
    scram->nonce_len = strlen(nonce);
    kt_buffer_puts(&scram->transcript, "n=");
    append_name(&scram->transcript, username);
    kt_buffer_printf(&scram->transcript, ",r=%s", nonce);
    kt_buffer_printf(&scram->message, NO_CHANNEL_BINDING "%s", kt_buffer_text(&scram->transcript));
    return scram->transcript.failed || scram->message.failed ? out_of_memory : NULL;
}

/* Takes "<name>=<value>" and its comma off the front. */
static bool take_attribute(kt_span *rest, char name, kt_span *value)
{
    if (rest->len < 2 || rest->at[0] != name || rest->at[1] != '=')
        return false;
    const char *end = rest->at + rest->len, *comma = memchr(rest->at, ',', rest->len);
    *value = (kt_span){rest->at + 2, (size_t)((comma ? comma : end) - rest->at) - 2};
    rest->at = comma ? comma + 1 : end;
    rest->len = (size_t)(end - rest->at);
    return true;
}

static bool is_graphic(kt_span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.at[i] <= ' ' || text.at[i] > '~')
            return false;
    return true;
}

static bool decode_salt(kt_span text, parameters *out)
{
    if (text.len == 0 || text.len % 4 != 0 || text.len > MAX_SALT_TEXT || !is_graphic(text))
        return false;
    int padding = (text.at[text.len - 1] == '=') + (text.at[text.len - 2] == '=');
    out->salt_len =
        EVP_DecodeBlock(out->salt, (const unsigned char *)text.at, (int)text.len) - padding;
    return out->salt_len > 0;
}

static const char *read_challenge(const kt_scram *scram, kt_span rest, parameters *out)
{
    kt_span salt, iterations;
    if (rest.len > MAX_CHALLENGE || !take_attribute(&rest, 'r', &out->nonce) ||
        !take_attribute(&rest, 's', &salt) || !take_attribute(&rest, 'i', &iterations) ||
        !is_graphic(out->nonce) || !decode_salt(salt, out))
        return "the broker's SCRAM challenge is malformed";
    const char *ours = scram->transcript.data + scram->transcript.len - scram->nonce_len;
    if (out->nonce.len <= scram->nonce_len || memcmp(out->nonce.at, ours, scram->nonce_len) != 0)
        return "the broker's SCRAM nonce does not extend the client's";
    if (!kt_parse_int(iterations, KT_SCRAM_MIN_ITERATIONS, KT_SCRAM_MAX_ITERATIONS,
                      &out->iterations))
        return "the broker's SCRAM iteration count is not between 4096 and 100000";
    return NULL;
}

static bool sign(const kt_scram *scram, const unsigned char *key, kt_span text, unsigned char *out)
{
    return HMAC(scram->digest, key, EVP_MD_get_size(scram->digest), (const unsigned char *)text.at,
                text.len, out, NULL) != NULL;
}

static bool derive(kt_scram *scram, const char *password, const parameters *given, keys *k)
{
    int size = EVP_MD_get_size(scram->digest);
    kt_span transcript = {scram->transcript.data, scram->transcript.len};
    bool ok = PKCS5_PBKDF2_HMAC(password, -1, given->salt, given->salt_len, (int)given->iterations,
                                scram->digest, size, k->salted) == 1 &&
              sign(scram, k->salted, kt_span_of("Client Key"), k->client) &&
              sign(scram, k->salted, kt_span_of("Server Key"), k->server) &&
              EVP_Digest(k->client, (size_t)size, k->stored, NULL, scram->digest, NULL) == 1 &&
              sign(scram, k->stored, transcript, k->proof) &&
              sign(scram, k->server, transcript, scram->server_signature);
    for (int i = 0; ok && i < size; i++)
        k->proof[i] ^= k->client[i];
    return ok;
}

static bool append_proof(kt_scram *scram, const char *password, const parameters *given)
{
    keys k;
    unsigned char text[BASE64_SIZE(EVP_MAX_MD_SIZE)];
    bool ok = derive(scram, password, given, &k);
    if (ok) {
        EVP_EncodeBlock(text, k.proof, EVP_MD_get_size(scram->digest));
        kt_buffer_printf(&scram->message, ",p=%s", (const char *)text);
    }
    OPENSSL_cleanse(&k, sizeof k);
    OPENSSL_cleanse(text, sizeof text);
    return ok;
}

const char *kt_scram_prove(kt_scram *scram, const char *password, kt_span challenge)
{
    parameters given;
    const char *problem = read_challenge(scram, challenge, &given);
    if (problem)
        return problem;
    kt_buffer_clear(&scram->message);
    kt_buffer_printf(&scram->message, "c=" NO_CHANNEL_BINDING_BASE64 ",r=%.*s",
                     KT_SPAN_ARGS(given.nonce));
    kt_buffer_putc(&scram->transcript, ',');
    kt_buffer_append(&scram->transcript, challenge.at, challenge.len);
    kt_buffer_printf(&scram->transcript, ",%s", kt_buffer_text(&scram->message));
    if (scram->transcript.failed)
        return out_of_memory;
    if (!append_proof(scram, password, &given))
        return "OpenSSL cannot compute the SCRAM proof";
    return scram->message.failed ? out_of_memory : NULL;
}

const char *kt_scram_verify(const kt_scram *scram, kt_span outcome)
{
    kt_span given;
    if (take_attribute(&outcome, 'e', &given))
        return "the broker refused the SCRAM proof";
    unsigned char expected[BASE64_SIZE(EVP_MAX_MD_SIZE)];
    int len = EVP_EncodeBlock(expected, scram->server_signature, EVP_MD_get_size(scram->digest));
    bool matches = take_attribute(&outcome, 'v', &given) && given.len == (size_t)len &&
                   CRYPTO_memcmp(given.at, expected, given.len) == 0;
    OPENSSL_cleanse(expected, sizeof expected);
    return matches ? NULL : "the broker's SCRAM signature is wrong, so it may be an impostor";
}

void kt_scram_clear(kt_scram *scram)
{
    kt_buffer_free(&scram->message);
    kt_buffer_free(&scram->transcript);
    explicit_bzero(scram, sizeof *scram);
}
