/* The catalog on disk: one line a topic, replaced whole. docs/broker-topics.md has the format. */
#pragma once

#include "broker/topics/catalog.h"
#include "storage/fs.h"

#define KT_CATALOG_FILE "kt.topics"

typedef struct {
    bool deleted; /* its folders may still be there, and must go */
    kt_span name;
    uint8_t id[KT_TOPIC_ID_BYTES];
    int32_t partition_count;
    kt_span overrides;
} kt_catalog_line;

void kt_catalog_line_write(kt_buffer *text, const kt_topic *topic, bool deleted);

/* Reads one line, without its newline. The name is one that a topic may have. */
kt_status kt_catalog_line_parse(kt_span text, kt_catalog_line *line, kt_error *err);

/* These block. A folder without partitions need not have the file, and gives an empty text. */
kt_status kt_catalog_file_read(kt_fs *fs, const char *folder, kt_buffer *text, kt_error *err);

/* On failure it puts `before` back, as far as the disk allows. */
kt_status kt_catalog_file_write(kt_fs *fs, const char *folder, const kt_buffer *text,
                                const kt_buffer *before, kt_error *err);
