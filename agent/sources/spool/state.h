/* A spooldir source, for the files of this folder. */
#pragma once

#include "agent/sources/source.h"
#include "agent/sources/spool/folder.h"
#include "agent/sources/spool/progress.h"

#include <limits.h>

typedef struct {
    char *spool_dir, *file_suffix, *tracker_dir, *include_pattern, *ignore_pattern;
    char *file_header_key, *basename_header_key, *input_charset, *output_charset;
    int deletes, tracks, consume_order, decode_policy, deserializer;
    bool recursive, file_header, basename_header;
    int64_t poll_delay_ms, batch_size, max_line_length;
} kt_spool_conf;

typedef struct {
    const kt_component *context;
    const kt_spool_conf *conf;
    kt_outlet *outlet;
    kt_spool_folder folder;
    kt_spool_progress *progress;
    kt_bell *settled;
    iconv_t encoder; /* NULL for UTF-8 */
    kt_buffer encoded;
    bool listing_failed;
} kt_spool;

/* watch.c */

kt_status kt_spool_run(void *self, kt_error *err);

/* Completes the files that are delivered. Returns whether any still has chunks under way. */
bool kt_spool_conclude(kt_spool *source);

bool kt_spool_unchanged(const struct stat *then, const struct stat *now);
void kt_spool_path(const kt_spool *source, const kt_spool_file *file, char path[PATH_MAX]);

/* send_file.c */

/* Returns whether it was read to its end. */
bool kt_spool_send_file(kt_spool *source, kt_spool_file *file, const struct stat *info);
