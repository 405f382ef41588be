/* Hadoop's SequenceFile, version 6, of timestamps and bodies: plain, or compressed in blocks. */
#pragma once

#include "agent/sinks/hdfs/format.h"

/* Set the first three and zero the rest. Serves any number of files. */
typedef struct {
    bool text;                 /* values are Text, not BytesWritable */
    const char *codec_class;   /* NULL for plain files */
    kt_compressor *compressor; /* that codec's */
    kt_buffer column;
    kt_buffer compressed;
} kt_sequence_writer;

void kt_sequence_start(const kt_sequence_writer *writer, const kt_hdfs_encoding *file,
                       kt_buffer *out);

kt_status kt_sequence_add(kt_sequence_writer *writer, kt_hdfs_encoding *file,
                          const kt_event *events, size_t count, kt_buffer *out, kt_error *err);

void kt_sequence_writer_free(kt_sequence_writer *writer);
