/* What each codec_<name>.c gives to codec.c. */
#pragma once

#include "base/error.h"
#include "protocol/codec.h"

#include <stdint.h>

typedef struct {
    const char *name;
    /* Appends to codecs->plain, which starts empty. */
    kt_status (*decompress)(kt_codecs *codecs, const uint8_t *data, size_t len, size_t limit,
                            kt_error *err);
    kt_status (*compress)(kt_codecs *codecs, const uint8_t *data, size_t len, kt_buffer *out,
                          kt_error *err);
    void (*release)(kt_codecs *codecs); /* may be NULL */
} kt_codec_ops;

extern const kt_codec_ops kt_codec_gzip, kt_codec_snappy, kt_codec_lz4, kt_codec_zstd;

kt_status kt_codec_too_large(size_t limit, kt_error *err);

/*
 * Makes room in `plain` for the next step of a stream, and gives its size. The room ends one byte
 * past `limit`, which is how a stream shows that it is too large.
 */
kt_status kt_codec_make_room(kt_buffer *plain, size_t limit, size_t *room, kt_error *err);
