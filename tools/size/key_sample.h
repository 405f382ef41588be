/* The --keys file: each distinct key, and how often it came. */
#pragma once

#include "base/buffer.h"
#include "tools/produce/stream.h"

#include <kt/record.h>

enum {
    KT_KEY_MAX_LINE = 1 << 20,
    KT_KEY_MAX_DISTINCT = 10000000,
    KT_KEY_MAX_TEXT = 1 << 30, /* of the distinct keys together */
};

typedef struct {
    uint32_t start, len; /* in the sample's `text` */
    uint64_t records;
} kt_sampled_key;

/* Starts zeroed. */
typedef struct {
    kt_sampled_key *keys; /* in order of first appearance */
    size_t count, capacity;
    kt_buffer text;
    uint32_t *slots; /* a hash table of indexes into `keys`, plus one */
    size_t slot_count;

    uint64_t records;
    int64_t first_odd_line; /* its key is padded, quoted, or has a tab, comma or semicolon; or 0 */
} kt_key_sample;

/* A key is a whole line, or with `separator` (may be NULL) what precedes that. None is an error. */
kt_status kt_key_sample_read(kt_key_sample *sample, kt_stream source, const char *separator,
                             kt_error *err);

/* The same from a file, or standard input for "-". Errors name it. Warns of odd keys. */
kt_status kt_key_sample_load(kt_key_sample *sample, const char *path, const char *separator,
                             kt_error *err);

kt_bytes kt_key_sample_bytes(const kt_key_sample *sample, const kt_sampled_key *key);
void kt_key_sample_clear(kt_key_sample *sample);
