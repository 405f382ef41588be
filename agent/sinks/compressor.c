#include "agent/sinks/compressor.h"

#include "base/error.h"
#include "protocol/big_endian.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lz4.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zlib.h>

#include <stdlib.h>

enum {
    /* Java's readers hold a block in one array, and it must fit there even if it grows. */
    MOST_BYTES = 1 << 30,
    /* Hadoop's readers have 256 KiB for a block, compressed or not. */
    HADOOP_BLOCK_BYTES = 128 * 1024,
    HADOOP_BLOCK_HEAD = 8,
    ZLIB_MEMORY_LEVEL = 8,
    BZIP2_LEVEL_BYTES = 100 * 1000,
    BZIP2_TOP_LEVEL = 9,
};

/* With room for the worst case, the libraries can fail only to allocate. So these give a bool. */

static z_stream *fresh_deflater(kt_compressor *compressor)
{
    if (compressor->deflater) {
        deflateReset(compressor->deflater);
        return compressor->deflater;
    }
    int window_bits = compressor->method == KT_COMPRESS_ZLIB ? MAX_WBITS : -MAX_WBITS;
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream && deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits,
                               ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return compressor->deflater = stream;
    free(stream);
    return NULL;
}

static bool add_deflate(kt_compressor *compressor, kt_span plain, kt_buffer *out)
{
    z_stream *stream = fresh_deflater(compressor);
    if (!stream)
        return false;
    size_t room = deflateBound(stream, plain.len);
    stream->next_in = (const Bytef *)plain.at;
    stream->avail_in = (uInt)plain.len;
    stream->next_out = (Bytef *)kt_buffer_reserve(out, room);
    stream->avail_out = (uInt)room;
    if (!stream->next_out || deflate(stream, Z_FINISH) != Z_STREAM_END)
        return false;
    out->len += room - stream->avail_out;
    return true;
}

static bool add_bzip2(kt_span plain, kt_buffer *out)
{
    /* The level is the size of a block, and one larger than the input only takes memory. */
    size_t level = plain.len / BZIP2_LEVEL_BYTES + 1;
    unsigned size = (unsigned)(plain.len + plain.len / 100 + 601); /* the manual's bound */
    char *to = kt_buffer_reserve(out, size);
    union {
        const char *given;
        char *wanted; /* the library does not write to it */
    } from = {plain.at};
    if (!to || BZ2_bzBuffToBuffCompress(to, &size, from.wanted, (unsigned)plain.len,
                                        level < BZIP2_TOP_LEVEL ? (int)level : BZIP2_TOP_LEVEL, 0,
                                        0) != BZ_OK)
        return false;
    out->len += size;
    return true;
}

static bool add_xz(kt_span plain, kt_buffer *out)
{
    lzma_options_lzma options;
    if (lzma_lzma_preset(&options, LZMA_PRESET_DEFAULT))
        return false;
    /* The preset's dictionary would take 94 MiB for a batch of any size. */
    while (options.dict_size > LZMA_DICT_SIZE_MIN && options.dict_size / 2 >= plain.len)
        options.dict_size /= 2;
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    size_t room = lzma_stream_buffer_bound(plain.len);
    size_t size = 0;
    uint8_t *to = (uint8_t *)kt_buffer_reserve(out, room);
    if (!to || lzma_stream_buffer_encode(filters, LZMA_CHECK_CRC64, NULL, (const uint8_t *)plain.at,
                                         plain.len, to, &size, room) != LZMA_OK)
        return false;
    out->len += size;
    return true;
}

static bool add_snappy(kt_span plain, kt_buffer *out)
{
    size_t size = snappy_max_compressed_length(plain.len);
    char *to = kt_buffer_reserve(out, size);
    if (!to || snappy_compress(plain.at, plain.len, to, &size) != SNAPPY_OK)
        return false;
    out->len += size;
    return true;
}

static bool add_lz4(kt_span plain, kt_buffer *out)
{
    int room = LZ4_compressBound((int)plain.len);
    char *to = kt_buffer_reserve(out, (size_t)room);
    int size = to ? LZ4_compress_default(plain.at, to, (int)plain.len, room) : 0;
    out->len += (size_t)size;
    return size > 0;
}

static bool add_avro_snappy(kt_span plain, kt_buffer *out)
{
    uint8_t checksum[4];
    kt_store_be32(checksum, (uint32_t)crc32_z(0, (const Bytef *)plain.at, plain.len));
    if (!add_snappy(plain, out))
        return false;
    kt_buffer_append(out, checksum, sizeof checksum);
    return !out->failed;
}

/* No input gives no block: Hadoop would take an empty one for the end of the file. */
static bool add_hadoop_blocks(bool (*add)(kt_span, kt_buffer *), kt_span plain, kt_buffer *out)
{
    for (size_t at = 0; at < plain.len; at += HADOOP_BLOCK_BYTES) {
        size_t step = plain.len - at < HADOOP_BLOCK_BYTES ? plain.len - at : HADOOP_BLOCK_BYTES;
        size_t head = out->len;
        kt_buffer_append(out, (char[HADOOP_BLOCK_HEAD]){0}, HADOOP_BLOCK_HEAD);
        if (out->failed || !add((kt_span){plain.at + at, step}, out))
            return false;
        uint8_t *sizes = (uint8_t *)out->data + head;
        kt_store_be32(sizes, (uint32_t)step);
        kt_store_be32(sizes + 4, (uint32_t)(out->len - head - HADOOP_BLOCK_HEAD));
    }
    return true;
}

static bool add_stream(kt_compressor *compressor, kt_span plain, kt_buffer *out)
{
    kt_codecs *codecs = &compressor->codecs;
    kt_error unused;
    switch (compressor->method) {
    case KT_COMPRESS_GZIP:
        return kt_compress(codecs, KT_CODEC_GZIP, plain.at, plain.len, out, &unused) == KT_OK;
    case KT_COMPRESS_ZSTD:
        return kt_compress(codecs, KT_CODEC_ZSTD, plain.at, plain.len, out, &unused) == KT_OK;
    case KT_COMPRESS_ZLIB:
    case KT_COMPRESS_RAW_DEFLATE:
        return add_deflate(compressor, plain, out);
    case KT_COMPRESS_BZIP2:
        return add_bzip2(plain, out);
    case KT_COMPRESS_XZ:
        return add_xz(plain, out);
    case KT_COMPRESS_AVRO_SNAPPY:
        return add_avro_snappy(plain, out);
    case KT_COMPRESS_HADOOP_SNAPPY:
        return add_hadoop_blocks(add_snappy, plain, out);
    case KT_COMPRESS_HADOOP_LZ4:
        return add_hadoop_blocks(add_lz4, plain, out);
    case KT_COMPRESS_NONE:
        break;
    }
    kt_buffer_append(out, plain.at, plain.len);
    return !out->failed;
}

kt_status kt_compressor_run(kt_compressor *compressor, const kt_buffer *plain, kt_buffer *out,
                            kt_error *err)
{
    if (plain->len > MOST_BYTES)
        return kt_fail(err, KT_ETOOLARGE,
                       "a batch of %zu bytes is too large to compress; lower the batch size",
                       plain->len);
    kt_span bytes = {plain->data ? plain->data : "", plain->len};
    return !plain->failed && add_stream(compressor, bytes, out) ? KT_OK : kt_fail_nomem(err);
}

void kt_compressor_free(kt_compressor *compressor)
{
    kt_codecs_free(&compressor->codecs);
    if (compressor->deflater)
        deflateEnd(compressor->deflater);
    free(compressor->deflater);
}
