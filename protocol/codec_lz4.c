/* One LZ4 frame of independent blocks: Java reads no other kind. */
#include "protocol/codec_ops.h"

#include <lz4frame.h>

#include <string.h>

#define FLAGS_AT 4
#define INDEPENDENT_BLOCKS 0x20
#define JAVA_FAST_LEVEL 9 /* Java's default, at which it uses the fast compressor */

static const uint8_t frame_magic[] = {0x04, 0x22, 0x4d, 0x18};

static LZ4F_dctx *fresh_reader(kt_codecs *codecs)
{
    LZ4F_dctx *reader = codecs->lz4_reader;
    if (!reader && LZ4F_isError(LZ4F_createDecompressionContext(&reader, LZ4F_VERSION)))
        return NULL;
    return codecs->lz4_reader = reader;
}

static kt_status read_frame(LZ4F_dctx *reader, const uint8_t *data, size_t len, kt_buffer *plain,
                            size_t limit, kt_error *err)
{
    for (size_t at = 0;;) {
        size_t made, used = len - at;
        kt_status rc = kt_codec_make_room(plain, limit, &made, err);
        if (rc != KT_OK)
            return rc;
        size_t wanted =
            LZ4F_decompress(reader, plain->data + plain->len, &made, data + at, &used, NULL);
        if (LZ4F_isError(wanted))
            return kt_fail(err, KT_ECORRUPT, "%s", LZ4F_getErrorName(wanted));
        plain->len += made;
        at += used;
        if (wanted == 0)
            return at == len ? KT_OK : kt_fail(err, KT_ECORRUPT, "bytes follow the frame");
        if (made == 0 && used == 0)
            return kt_fail(err, KT_ECORRUPT, "it ends early");
    }
}

static kt_status lz4_decompress(kt_codecs *codecs, const uint8_t *data, size_t len, size_t limit,
                                kt_error *err)
{
    if (len <= FLAGS_AT || memcmp(data, frame_magic, sizeof frame_magic) != 0)
        return kt_fail(err, KT_ECORRUPT, "it is not in the frame format");
    if (!(data[FLAGS_AT] & INDEPENDENT_BLOCKS))
        return kt_fail(err, KT_ECORRUPT, "its blocks are linked, and Kafka needs independent ones");
    LZ4F_dctx *reader = fresh_reader(codecs);
    if (!reader)
        return kt_fail_nomem(err);
    kt_status rc = read_frame(reader, data, len, &codecs->plain, limit, err);
    if (rc != KT_OK) {
        /* A reset would not do: some releases keep the size that the failed frame declared. */
        LZ4F_freeDecompressionContext(reader);
        codecs->lz4_reader = NULL;
    }
    return rc;
}

static kt_status lz4_compress(kt_codecs *codecs, const uint8_t *data, size_t len, kt_buffer *out,
                              kt_error *err)
{
    const LZ4F_preferences_t preferences = {
        .frameInfo = {.blockSizeID = LZ4F_max64KB, .blockMode = LZ4F_blockIndependent},
        .compressionLevel = codecs->level == JAVA_FAST_LEVEL ? 0 : codecs->level};
    size_t room = LZ4F_compressFrameBound(len, &preferences);
    char *to = kt_buffer_reserve(out, room);
    if (!to)
        return kt_fail_nomem(err);
    size_t size = LZ4F_compressFrame(to, room, data, len, &preferences);
    if (LZ4F_isError(size))
        return kt_fail(err, KT_EINVAL, "%s", LZ4F_getErrorName(size));
    out->len += size;
    return KT_OK;
}

static void lz4_release(kt_codecs *codecs)
{
    LZ4F_freeDecompressionContext(codecs->lz4_reader);
}

const kt_codec_ops kt_codec_lz4 = {"lz4", lz4_decompress, lz4_compress, lz4_release};
