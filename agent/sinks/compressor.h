/* Compression in the framings of Hadoop's and Avro's files. */
#pragma once

#include "base/text.h"
#include "protocol/codec.h"

typedef enum {
    KT_COMPRESS_NONE,
    KT_COMPRESS_GZIP,
    KT_COMPRESS_ZLIB,
    KT_COMPRESS_RAW_DEFLATE,
    KT_COMPRESS_BZIP2,
    KT_COMPRESS_XZ,
    KT_COMPRESS_ZSTD,
    KT_COMPRESS_AVRO_SNAPPY,   /* one block, then the CRC-32 of the input */
    KT_COMPRESS_HADOOP_SNAPPY, /* blocks, each after its size before and after */
    KT_COMPRESS_HADOOP_LZ4,    /* likewise */
} kt_compressor_kind;

/* Set `method` and zero the rest. One thread at a time. */
typedef struct {
    kt_compressor_kind method;
    kt_codecs codecs;
    void *deflater;
} kt_compressor;

/* Appends a stream that is complete, and needs none before it. `plain` is not in `out`. */
kt_status kt_compressor_run(kt_compressor *compressor, const kt_buffer *plain, kt_buffer *out,
                            kt_error *err);

void kt_compressor_free(kt_compressor *compressor);
