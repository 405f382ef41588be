/* The order in which Java 8 and later visit a HashSet of strings. Flume's groups depend on it. */
#pragma once

#include "base/text.h"

typedef struct {
    uint32_t hash;
    void *item;
} kt_hashed;

/* String.hashCode of UTF-8 text or, with `as_latin1`, of its bytes taken for characters. */
uint32_t kt_name_hash(const char *text, bool as_latin1);

/*
 * Sorts distinct entries from the order of insertion into that of iteration. A `presized` set is
 * one made from a whole collection. Exact unless a table of 64 or more has nine in one bucket.
 */
void kt_hash_order(kt_hashed *entries, size_t count, bool presized);
