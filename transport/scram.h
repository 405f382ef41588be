/* The client's side of SCRAM (RFC 5802). Like Kafka, it takes names and passwords as they are. */
#pragma once

#include "base/text.h"

#include <openssl/evp.h>

enum {
    KT_SCRAM_MIN_ITERATIONS = 4096,  /* fewer would make a proof cheap to crack */
    KT_SCRAM_MAX_ITERATIONS = 100000 /* they hold up the thread; Kafka allows 16384 */
};

/* Starts zeroed. */
typedef struct {
    const EVP_MD *digest;
    kt_buffer message;    /* the one to send, after each step */
    kt_buffer transcript; /* what both sides sign */
    size_t nonce_len;     /* of ours, which ends the first message */
    unsigned char server_signature[EVP_MAX_MD_SIZE];
} kt_scram;

/* Each step returns NULL, or why the login cannot go on. A NULL `nonce` draws a random one. */
const char *kt_scram_begin(kt_scram *scram, const EVP_MD *digest, const char *username,
                           const char *nonce);
const char *kt_scram_prove(kt_scram *scram, const char *password, kt_span challenge);

/* Checks that the broker knows the password too. */
const char *kt_scram_verify(const kt_scram *scram, kt_span outcome);

/* Wipes it, leaving it zeroed. */
void kt_scram_clear(kt_scram *scram);
