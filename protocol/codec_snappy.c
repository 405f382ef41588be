/* Snappy comes as one raw block (librdkafka), or as xerial's header and sized blocks (Java). */
#include "protocol/big_endian.h"
#include "protocol/codec_ops.h"

#include <snappy-c.h>

#include <string.h>

#define MAGIC_SIZE 8
#define LENGTH_SIZE 4
#define BLOCK_BYTES ((size_t)32 << 10)

/* The magic, the version, and the oldest version that can read it. */
static const uint8_t xerial_header[] = {0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0,
                                        0,    0,   0,   1,   0,   0,   0,   1};

static kt_status expand_block(kt_buffer *plain, const uint8_t *data, size_t len, size_t limit,
                              kt_error *err)
{
    size_t size;
    if (snappy_uncompressed_length((const char *)data, len, &size) != SNAPPY_OK)
        return kt_fail(err, KT_ECORRUPT, "a block does not begin with its size");
    if (size > limit - plain->len)
        return kt_codec_too_large(limit, err);
    char *to = kt_buffer_reserve(plain, size);
    if (!to)
        return kt_fail_nomem(err);
    if (snappy_uncompress((const char *)data, len, to, &size) != SNAPPY_OK)
        return kt_fail(err, KT_ECORRUPT, "a block is malformed");
    plain->len += size;
    return KT_OK;
}

static kt_status read_blocks(kt_codecs *codecs, const uint8_t *data, size_t len, size_t limit,
                             kt_error *err)
{
    if (len < sizeof xerial_header || memcmp(data, xerial_header, MAGIC_SIZE) != 0)
        return expand_block(&codecs->plain, data, len, limit, err);

    for (size_t at = sizeof xerial_header; at < len;) {
        if (len - at < LENGTH_SIZE || kt_load_be32(data + at) > len - at - LENGTH_SIZE)
            return kt_fail(err, KT_ECORRUPT, "it ends inside a block");
        size_t size = kt_load_be32(data + at);
        kt_status rc = expand_block(&codecs->plain, data + at + LENGTH_SIZE, size, limit, err);
        if (rc != KT_OK)
            return rc;
        at += LENGTH_SIZE + size;
    }
    return KT_OK;
}

static kt_status write_blocks(kt_codecs *codecs, const uint8_t *data, size_t len, kt_buffer *out,
                              kt_error *err)
{
    (void)codecs;
    kt_buffer_append(out, xerial_header, sizeof xerial_header);
    for (size_t at = 0; at < len; at += BLOCK_BYTES) {
        size_t step = len - at < BLOCK_BYTES ? len - at : BLOCK_BYTES;
        size_t size = snappy_max_compressed_length(step);
        char *to = kt_buffer_reserve(out, LENGTH_SIZE + size);
        if (!to)
            break;
        if (snappy_compress((const char *)data + at, step, to + LENGTH_SIZE, &size) != SNAPPY_OK)
            return kt_fail(err, KT_EINVAL, "a block outgrew its bound");
        kt_store_be32((uint8_t *)to, (uint32_t)size);
        out->len += LENGTH_SIZE + size;
    }
    return out->failed ? kt_fail_nomem(err) : KT_OK;
}

const kt_codec_ops kt_codec_snappy = {"snappy", read_blocks, write_blocks, NULL};
