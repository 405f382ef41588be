#include "protocol/codec_ops.h"

#include <zstd.h>
#include <zstd_errors.h>

#define FIRST_GUESS ((size_t)64 << 10)
#define GROWTH 4

/*
 * Decompresses in one call, and again with more room if need be. Streaming would copy everything
 * through a window, whose size the sender chooses; the buffer is kept, so a retry is rare.
 */
static kt_status zstd_decompress(kt_codecs *codecs, const uint8_t *data, size_t len, size_t limit,
                                 kt_error *err)
{
    kt_buffer *plain = &codecs->plain;
    if (!codecs->zstd_reader && !(codecs->zstd_reader = ZSTD_createDCtx()))
        return kt_fail_nomem(err);
    size_t room = plain->capacity > FIRST_GUESS ? plain->capacity : FIRST_GUESS;
    for (;; room *= GROWTH) {
        if (room > limit)
            room = limit;
        if (room > plain->capacity && !kt_buffer_reserve(plain, room))
            return kt_fail_nomem(err);
        size_t size = ZSTD_decompressDCtx(codecs->zstd_reader, plain->data, room, data, len);
        if (!ZSTD_isError(size)) {
            plain->len = size;
            return KT_OK;
        }
        if (ZSTD_getErrorCode(size) != ZSTD_error_dstSize_tooSmall)
            return kt_fail(err, KT_ECORRUPT, "%s", ZSTD_getErrorName(size));
        if (room == limit)
            return kt_codec_too_large(limit, err);
    }
}

static kt_status zstd_compress(kt_codecs *codecs, const uint8_t *data, size_t len, kt_buffer *out,
                               kt_error *err)
{
    size_t room = ZSTD_compressBound(len);
    char *to = kt_buffer_reserve(out, room);
    if (!to || (!codecs->zstd_writer && !(codecs->zstd_writer = ZSTD_createCCtx())))
        return kt_fail_nomem(err);
    int level = codecs->level ? codecs->level : ZSTD_CLEVEL_DEFAULT;
    size_t size = ZSTD_compressCCtx(codecs->zstd_writer, to, room, data, len, level);
    if (ZSTD_isError(size)) /* with room for the worst case, only an allocation can fail */
        return kt_fail_nomem(err);
    out->len += size;
    return KT_OK;
}

static void zstd_release(kt_codecs *codecs)
{
    ZSTD_freeDCtx(codecs->zstd_reader);
    ZSTD_freeCCtx(codecs->zstd_writer);
}

const kt_codec_ops kt_codec_zstd = {"zstd", zstd_decompress, zstd_compress, zstd_release};
