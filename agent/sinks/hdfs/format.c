#include "agent/sinks/hdfs/format.h"

#include "agent/sinks/hdfs/sequence_file.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CODEC_PACKAGE "org.apache.hadoop.io.compress."

const char *const kt_hdfs_file_types[] = {"SequenceFile", "DataStream", "CompressedStream", NULL};

typedef struct {
    const char *name;
    const char *java_class;
    const char *extension;
    kt_compressor_kind method;
} hadoop_codec;

static const hadoop_codec codecs[] = {
    {"gzip", CODEC_PACKAGE "GzipCodec", ".gz", KT_COMPRESS_GZIP},
    {"deflate", CODEC_PACKAGE "DeflateCodec", ".deflate", KT_COMPRESS_ZLIB},
    {"default", CODEC_PACKAGE "DefaultCodec", ".deflate", KT_COMPRESS_ZLIB},
    {"bzip2", CODEC_PACKAGE "BZip2Codec", ".bz2", KT_COMPRESS_BZIP2},
    {"snappy", CODEC_PACKAGE "SnappyCodec", ".snappy", KT_COMPRESS_HADOOP_SNAPPY},
    {"lz4", CODEC_PACKAGE "Lz4Codec", ".lz4", KT_COMPRESS_HADOOP_LZ4},
    {"zstandard", CODEC_PACKAGE "ZStandardCodec", ".zst", KT_COMPRESS_ZSTD},
};

struct kt_hdfs_encoder {
    const kt_hdfs_format *format;
    kt_compressor compressor;
    kt_serializer serializer;
    kt_sequence_writer sequence;
    kt_buffer plain;
};

/* By its name, or its class with or without the package. NULL for none. */
static const hadoop_codec *codec_of(const kt_hdfs_format *format)
{
    for (size_t i = 0; format->codec && i < KT_COUNT(codecs); i++)
        if (strcasecmp(format->codec, codecs[i].name) == 0 ||
            strcasecmp(format->codec, codecs[i].java_class) == 0 ||
            strcasecmp(format->codec, codecs[i].java_class + strlen(CODEC_PACKAGE)) == 0)
            return &codecs[i];
    return NULL;
}

static bool writes(const kt_hdfs_format *format, const char *write_format)
{
    return strcasecmp(format->write_format ? format->write_format : "Writable", write_format) == 0;
}

static void check_codec(kt_review *review, const kt_hdfs_format *format)
{
    if (format->codec && !codec_of(format))
        kt_review_fault(
            review, "hdfs.codeC",
            "there is no codec '%s'; use gzip, deflate, bzip2, snappy, lz4 or zstandard",
            KT_SHOW(format->codec));
    else if (format->codec && format->file_type == KT_HDFS_DATA_STREAM)
        kt_review_fault(review, "hdfs.codeC",
                        "a DataStream is not compressed; remove the codec, or set hdfs.fileType "
                        "to CompressedStream");
    else if (!format->codec && format->file_type == KT_HDFS_COMPRESSED_STREAM)
        kt_review_fault(review, "hdfs.fileType",
                        "a CompressedStream needs hdfs.codeC, such as gzip");
}

void kt_hdfs_format_check(kt_review *review, kt_hdfs_format *format)
{
    check_codec(review, format);
    if (format->file_type != KT_HDFS_SEQUENCE_FILE) {
        kt_serializer_check(review, "serializer", &format->serializer);
        return;
    }
    if (!writes(format, "Writable") && !writes(format, "Text"))
        kt_review_fault(review, "hdfs.writeFormat", "'%s' is neither Writable nor Text",
                        KT_SHOW(format->write_format));
    if (kt_review_given(review, "serializer"))
        kt_review_warn(
            review, "serializer",
            "a SequenceFile has no serializer; set hdfs.fileType to DataStream to use it");
}

const char *kt_hdfs_format_extension(const kt_hdfs_format *format)
{
    const hadoop_codec *codec = codec_of(format);
    return codec ? codec->extension : "";
}

kt_status kt_hdfs_encoder_open(const kt_hdfs_format *format, kt_hdfs_encoder **out, kt_error *err)
{
    kt_hdfs_encoder *encoder = *out = calloc(1, sizeof *encoder);
    if (!encoder)
        return kt_fail_nomem(err);
    const hadoop_codec *codec = codec_of(format);
    encoder->format = format;
    encoder->compressor.method = codec ? codec->method : KT_COMPRESS_NONE;
    encoder->serializer = kt_serializer_of(&format->serializer);
    encoder->sequence = (kt_sequence_writer){
        .text = writes(format, "Text"),
        .codec_class = codec ? codec->java_class : NULL,
        .compressor = &encoder->compressor,
    };
    return KT_OK;
}

void kt_hdfs_encoder_close(kt_hdfs_encoder *encoder)
{
    if (!encoder)
        return;
    kt_compressor_free(&encoder->compressor);
    kt_serializer_free(&encoder->serializer);
    kt_sequence_writer_free(&encoder->sequence);
    kt_buffer_free(&encoder->plain);
    free(encoder);
}

kt_status kt_hdfs_encode(kt_hdfs_encoder *encoder, kt_hdfs_encoding *file, const kt_event *events,
                         size_t count, kt_buffer *out, kt_error *err)
{
    kt_hdfs_file_type type = encoder->format->file_type;
    bool first = !file->started;
    if (first)
        *file = (kt_hdfs_encoding){.started = true, .marker = kt_file_marker_new()};
    if (type == KT_HDFS_SEQUENCE_FILE) {
        if (first)
            kt_sequence_start(&encoder->sequence, file, out);
        return kt_sequence_add(&encoder->sequence, file, events, count, out, err);
    }
    kt_buffer *plain = type == KT_HDFS_DATA_STREAM ? out : &encoder->plain;
    kt_buffer_clear(&encoder->plain);
    if (first)
        kt_serializer_start(&encoder->serializer, &file->marker, plain);
    kt_status rc =
        kt_serializer_add(&encoder->serializer, &file->marker, events, count, plain, err);
    if (rc != KT_OK || type == KT_HDFS_DATA_STREAM)
        return rc;
    return kt_compressor_run(&encoder->compressor, plain, out, err);
}
