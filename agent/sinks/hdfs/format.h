/*
 * The bytes of the hdfs sink's files: DataStream, CompressedStream and SequenceFile.
 *
 * No format has a trailer or holds bytes back: after each kt_hdfs_encode the file is complete.
 */
#pragma once

#include "agent/component.h"
#include "agent/sinks/serializer.h"

typedef enum {
    KT_HDFS_SEQUENCE_FILE,
    KT_HDFS_DATA_STREAM,
    KT_HDFS_COMPRESSED_STREAM,
} kt_hdfs_file_type;

extern const char *const kt_hdfs_file_types[]; /* the `choices` of hdfs.fileType */

/* Part of the sink's conf, filled by its table. */
typedef struct {
    kt_hdfs_file_type file_type;   /* hdfs.fileType */
    char *codec;                   /* hdfs.codeC; may be NULL */
    char *write_format;            /* hdfs.writeFormat, a string: only a SequenceFile reads it */
    kt_serializer_conf serializer; /* KT_SERIALIZER_PROPS("serializer", ...) */
} kt_hdfs_format;

/* Reports what is wrong with those properties, the serializer's included. */
void kt_hdfs_format_check(kt_review *review, kt_hdfs_format *format);

/* What ends a name when there is no hdfs.fileSuffix: the codec's, such as ".gz", or "". */
const char *kt_hdfs_format_extension(const kt_hdfs_format *format);

/* One for all of a sink's files; one thread at a time. */
typedef struct kt_hdfs_encoder kt_hdfs_encoder;

/* What is remembered of one file. Zeroed for a new one. */
typedef struct {
    bool started;
    kt_file_marker marker;
    size_t unmarked; /* bytes of a SequenceFile since its last marker */
} kt_hdfs_encoding;

/* `format` has passed its check, and outlives the encoder. */
kt_status kt_hdfs_encoder_open(const kt_hdfs_format *format, kt_hdfs_encoder **out, kt_error *err);
void kt_hdfs_encoder_close(kt_hdfs_encoder *encoder); /* accepts NULL */

/*
 * Appends to `out` the bytes that add the events to the file, after the file's header if they are
 * its first. Each call compresses on its own, so give it as many events as there are.
 */
kt_status kt_hdfs_encode(kt_hdfs_encoder *encoder, kt_hdfs_encoding *file, const kt_event *events,
                         size_t count, kt_buffer *out, kt_error *err);
