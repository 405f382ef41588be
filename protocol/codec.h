/* Kafka's four compression codecs, in the framings that its clients read and write. */
#pragma once

#include "base/buffer.h"

/* The values are those of a batch's attributes. */
typedef enum {
    KT_CODEC_NONE = 0,
    KT_CODEC_GZIP = 1,
    KT_CODEC_SNAPPY = 2,
    KT_CODEC_LZ4 = 3,
    KT_CODEC_ZSTD = 4,
} kt_codec;

/*
 * The most that one batch's records may expand to. It is not a setting, so that whatever has been
 * stored stays readable; it exceeds the largest request that Kafka accepts by default.
 */
#define KT_DECOMPRESSED_MAX ((size_t)128 << 20)

/* Library contexts and scratch memory, for one thread at a time. Starts zeroed, fills on demand. */
typedef struct {
    int level; /* of compression, as Java counts it; 0 is the default. Set it before the first use
                */
    void *inflater, *deflater;
    void *lz4_reader;
    void *zstd_reader, *zstd_writer;
    kt_buffer plain;   /* what kt_decompress last gave */
    uint64_t expanded; /* bytes that it has made so far, for bounding a series of calls */
} kt_codecs;

void kt_codecs_free(kt_codecs *codecs);

/* Gives back the memory that an unusually large input took. Ends the life of `plain`. */
void kt_codecs_trim(kt_codecs *codecs);

/*
 * Replaces codecs->plain with the expansion of `data`. Snappy may be raw or in xerial's framing.
 * KT_ECORRUPT if malformed, KT_ETOOLARGE past `limit` bytes, KT_ENOMEM.
 */
kt_status kt_decompress(kt_codecs *codecs, kt_codec codec, const void *data, size_t len,
                        size_t limit, kt_error *err);

/* Appends to `out`: snappy in xerial's framing, lz4 in independent blocks, as Java needs them. */
kt_status kt_compress(kt_codecs *codecs, kt_codec codec, const void *data, size_t len,
                      kt_buffer *out, kt_error *err);
