/* How events are laid out in a file: Flume's event serializers. */
#pragma once

#include "agent/component.h"
#include "agent/event.h"
#include "agent/sinks/compressor.h"

typedef enum {
    KT_SERIALIZER_TEXT,
    KT_SERIALIZER_HEADER_AND_TEXT,
    KT_SERIALIZER_AVRO_EVENT,
} kt_serializer_format;

typedef struct {
    char *name;
    bool append_newline;
    char *codec;
    kt_serializer_format format; /* set by the check */
} kt_serializer_conf;

/* The rows of a sink's table, for a kt_serializer_conf at offset `at`. `key` is a literal. */
/* clang-format off */
#define KT_SERIALIZER_PROPS(key, at)                                                               \
    {.name = "" key,                                                                               \
     .type = KT_PROP_STRING,                                                                       \
     .fallback = "TEXT",                                                                           \
     .offset = (at) + offsetof(kt_serializer_conf, name),                                          \
     .help = "`TEXT` for the body alone, `HEADER_AND_TEXT` for `{name=value} body`, or "           \
             "`AVRO_EVENT` for an Avro container file."},                                          \
    {.name = key ".appendNewline",                                                                 \
     .type = KT_PROP_BOOL,                                                                         \
     .fallback = "true",                                                                           \
     .offset = (at) + offsetof(kt_serializer_conf, append_newline),                                \
     .help = "Whether the text serializers end each event with a newline."},                       \
    {.name = key ".compressionCodec",                                                              \
     .type = KT_PROP_STRING,                                                                       \
     .fallback = "null",                                                                           \
     .offset = (at) + offsetof(kt_serializer_conf, codec),                                         \
     .help = "Of an Avro file: `null`, `deflate`, `snappy`, `bzip2`, `xz` or `zstandard`."},       \
    {.name = key ".syncIntervalBytes",                                                             \
     .type = KT_PROP_UNUSED,                                                                       \
     .help = "Each batch is one block of the Avro file."}
/* clang-format on */

void kt_serializer_check(kt_review *review, const char *key, kt_serializer_conf *conf);

/* Stands between the blocks of one file, so that a reader can start in the middle. */
typedef struct {
    char bytes[16];
} kt_file_marker;

kt_file_marker kt_file_marker_new(void);

/* Serves any number of files, on one thread at a time. */
typedef struct {
    const kt_serializer_conf *conf;
    kt_compressor compressor;
    kt_buffer block;
    kt_buffer compressed;
} kt_serializer;

/* `conf` has passed its check, and outlives the serializer. */
kt_serializer kt_serializer_of(const kt_serializer_conf *conf);
void kt_serializer_free(kt_serializer *serializer);

/* Appends what a new file begins with. */
void kt_serializer_start(const kt_serializer *serializer, const kt_file_marker *marker,
                         kt_buffer *out);

kt_status kt_serializer_add(kt_serializer *serializer, const kt_file_marker *marker,
                            const kt_event *events, size_t count, kt_buffer *out, kt_error *err);
