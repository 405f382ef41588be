/* The CSV of --export and --from-file: [group,]topic,partition,offset. */
#pragma once

#include "base/text.h"

#define KT_RESET_FILE_MAX_BYTES ((size_t)64 << 20)

typedef struct {
    char *group; /* NULL in every row, or in none */
    char *topic;
    int32_t partition;
    int64_t offset;
    size_t line;
} kt_reset_row;

/* Starts zeroed. After a parse: not empty, and sorted by group, topic and partition, each once. */
typedef struct {
    kt_reset_row *rows;
    size_t count;
    size_t capacity;
} kt_reset_file;

/* `source` names the text in messages. Clear `out` whatever the result. */
kt_status kt_reset_file_parse(kt_span data, const char *source, kt_reset_file *out, kt_error *err);
kt_status kt_reset_file_load(const char *path, kt_reset_file *out, kt_error *err);
void kt_reset_file_clear(kt_reset_file *file);

/* `group` may be NULL. */
void kt_reset_file_append(kt_buffer *out, const char *group, const char *topic, int32_t partition,
                          int64_t offset);
