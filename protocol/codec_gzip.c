/* zlib, which Java uses too, so that a stream accepted here is one that its consumers can read. */
#include "protocol/codec_ops.h"

#define ZLIB_CONST
#include <zlib.h>

#include <stdlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8

static z_stream *fresh_inflater(kt_codecs *codecs)
{
    if (codecs->inflater) {
        inflateReset(codecs->inflater);
        return codecs->inflater;
    }
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && inflateInit2(stream, GZIP_WINDOW_BITS) == Z_OK)
        return codecs->inflater = stream;
    free(stream);
    return NULL;
}

static z_stream *fresh_deflater(kt_codecs *codecs)
{
    if (codecs->deflater) {
        deflateReset(codecs->deflater);
        return codecs->deflater;
    }
    z_stream *stream = calloc(1, sizeof *stream);
    int level = codecs->level ? codecs->level : Z_DEFAULT_COMPRESSION;
    if (stream && deflateInit2(stream, level, Z_DEFLATED, GZIP_WINDOW_BITS, DEFAULT_MEMORY_LEVEL,
                               Z_DEFAULT_STRATEGY) == Z_OK)
        return codecs->deflater = stream;
    free(stream);
    return NULL;
}

static kt_status gzip_decompress(kt_codecs *codecs, const uint8_t *data, size_t len, size_t limit,
                                 kt_error *err)
{
    kt_buffer *plain = &codecs->plain;
    z_stream *stream = fresh_inflater(codecs);
    if (!stream)
        return kt_fail_nomem(err);
    stream->next_in = data;
    stream->avail_in = (uInt)len;
    for (;;) {
        size_t room;
        kt_status rc = kt_codec_make_room(plain, limit, &room, err);
        if (rc != KT_OK)
            return rc;
        stream->next_out = (Bytef *)plain->data + plain->len;
        stream->avail_out = (uInt)room;
        int result = inflate(stream, Z_NO_FLUSH);
        plain->len += room - stream->avail_out;
        if (result == Z_STREAM_END && stream->avail_in == 0)
            return KT_OK;
        if (result == Z_STREAM_END)
            inflateReset(stream); /* another member follows */
        else if (result == Z_MEM_ERROR)
            return kt_fail_nomem(err);
        else if (result != Z_OK)
            return kt_fail(err, KT_ECORRUPT, "%s", stream->msg ? stream->msg : "it ends early");
    }
}

static kt_status gzip_compress(kt_codecs *codecs, const uint8_t *data, size_t len, kt_buffer *out,
                               kt_error *err)
{
    z_stream *stream = fresh_deflater(codecs);
    if (!stream)
        return kt_fail_nomem(err);
    size_t room = deflateBound(stream, len);
    stream->next_in = data;
    stream->avail_in = (uInt)len;
    stream->next_out = (Bytef *)kt_buffer_reserve(out, room);
    stream->avail_out = (uInt)room;
    if (!stream->next_out)
        return kt_fail_nomem(err);
    int result = deflate(stream, Z_FINISH);
    if (result != Z_STREAM_END)
        return kt_fail(err, KT_EINVAL, "%s", zError(result));
    out->len += room - stream->avail_out;
    return KT_OK;
}

static void gzip_release(kt_codecs *codecs)
{
    if (codecs->inflater)
        inflateEnd(codecs->inflater);
    if (codecs->deflater)
        deflateEnd(codecs->deflater);
    free(codecs->inflater);
    free(codecs->deflater);
}

const kt_codec_ops kt_codec_gzip = {"gzip", gzip_decompress, gzip_compress, gzip_release};
