/* Key and trust stores, PEM or PKCS12 by their content, converted in memory to plain PEM. */
#pragma once

#include "base/text.h"

#define KT_STORE_MAX_BYTES ((size_t)16 << 20)

typedef struct {
    kt_span bytes;
    const char *password;      /* of a PKCS12 store; may be NULL */
    const char *key_password;  /* NULL for the same */
    const char *password_name; /* for messages; NULL for Kafka's properties */
    bool wants_key;            /* a key store rather than a trust store */
} kt_store_source;

typedef struct {
    char *certificates; /* a trust store's all; a key store's chain, starting with the key's own */
    size_t certificate_count;
    char *key; /* unencrypted; NULL for a trust store */
} kt_store;

/* A message continues the sentence "<the store> ...". Call kt_store_clear also on failure. */
kt_status kt_store_read(const kt_store_source *source, kt_store *out, kt_error *err);

/* The same from a file, in place of `source.bytes`. A message is whole, and names the file. */
kt_status kt_store_load(const char *path, kt_store_source source, kt_store *out, kt_error *err);

void kt_store_clear(kt_store *store);
