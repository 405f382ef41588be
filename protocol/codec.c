#include "protocol/codec.h"

#include "protocol/codec_ops.h"

#define STEP_BYTES ((size_t)64 << 10)
#define KEPT_BYTES ((size_t)8 << 20)

static kt_status copy_out(kt_codecs *codecs, const uint8_t *data, size_t len, kt_buffer *out,
                          kt_error *err)
{
    (void)codecs;
    if (len > 0)
        kt_buffer_append(out, data, len);
    return out->failed ? kt_fail_nomem(err) : KT_OK;
}

static kt_status copy_in(kt_codecs *codecs, const uint8_t *data, size_t len, size_t limit,
                         kt_error *err)
{
    if (len > limit)
        return kt_codec_too_large(limit, err);
    return copy_out(codecs, data, len, &codecs->plain, err);
}

static const kt_codec_ops none = {.name = "none", .decompress = copy_in, .compress = copy_out};

static const kt_codec_ops *const table[] = {
    [KT_CODEC_NONE] = &none,
    [KT_CODEC_GZIP] = &kt_codec_gzip,
    [KT_CODEC_SNAPPY] = &kt_codec_snappy,
    [KT_CODEC_LZ4] = &kt_codec_lz4,
    [KT_CODEC_ZSTD] = &kt_codec_zstd,
};

static bool is_known(kt_codec codec)
{
    return (size_t)codec < KT_COUNT(table);
}

void kt_codecs_free(kt_codecs *codecs)
{
    for (size_t i = 0; i < KT_COUNT(table); i++)
        if (table[i]->release)
            table[i]->release(codecs);
    kt_buffer_free(&codecs->plain);
    *codecs = (kt_codecs){0};
}

void kt_codecs_trim(kt_codecs *codecs)
{
    if (codecs->plain.capacity > KEPT_BYTES)
        kt_buffer_free(&codecs->plain);
}

kt_status kt_codec_too_large(size_t limit, kt_error *err)
{
    return kt_fail(err, KT_ETOOLARGE, "it expands to more than %zu bytes", limit);
}

kt_status kt_codec_make_room(kt_buffer *plain, size_t limit, size_t *room, kt_error *err)
{
    *room = 0;
    if (plain->len > limit)
        return kt_codec_too_large(limit, err);
    size_t allowed = limit - plain->len + 1;
    if (!kt_buffer_reserve(plain, allowed < STEP_BYTES ? allowed : STEP_BYTES))
        return kt_fail_nomem(err);
    size_t spare = plain->capacity - plain->len;
    *room = spare < allowed ? spare : allowed;
    return KT_OK;
}

kt_status kt_decompress(kt_codecs *codecs, kt_codec codec, const void *data, size_t len,
                        size_t limit, kt_error *err)
{
    if (!is_known(codec))
        return kt_fail(err, KT_ECORRUPT, "there is no compression codec %d", (int)codec);
    /* zlib counts in 32 bits, as does a batch's length. */
    if (len > INT32_MAX)
        return kt_codec_too_large(limit, err);
    if (limit > INT32_MAX)
        limit = INT32_MAX;

    kt_buffer_clear(&codecs->plain);
    if (!kt_buffer_reserve(&codecs->plain, 1))
        return kt_fail_nomem(err);
    kt_status rc = table[codec]->decompress(codecs, data, len, limit, err);
    if (rc == KT_OK && codecs->plain.len > limit)
        rc = kt_codec_too_large(limit, err);
    /* A decoder that fails does not say how far it got, only that it stayed within the buffer. */
    codecs->expanded += rc == KT_OK ? codecs->plain.len : codecs->plain.capacity;
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "cannot decompress %s data", table[codec]->name);
}

kt_status kt_compress(kt_codecs *codecs, kt_codec codec, const void *data, size_t len,
                      kt_buffer *out, kt_error *err)
{
    if (!is_known(codec))
        return kt_fail(err, KT_EINVAL, "there is no compression codec %d", (int)codec);
    if (len > INT32_MAX)
        return kt_fail(err, KT_ETOOLARGE, "%zu bytes are too many for one batch", len);
    kt_status rc = table[codec]->compress(codecs, data, len, out, err);
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "cannot compress with %s", table[codec]->name);
}
