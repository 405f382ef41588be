/* Reads a spooled file as Flume's LINE deserializer does: decoded, and split at LF or a length. */
#pragma once

#include "base/text.h"

#include <iconv.h>

typedef enum {
    KT_DECODE_FAIL,
    KT_DECODE_REPLACE,
    KT_DECODE_IGNORE
} kt_decode_policy;

/* A place in the decoded text. The checksum of all before it proves a file to be the same one. */
typedef struct {
    int64_t offset;
    uint32_t crc;
} kt_spool_mark;

/* Set the first four members and zero the rest. */
typedef struct {
    int fd;
    const char *charset;
    kt_decode_policy policy;
    int64_t max_characters;

    iconv_t decoder;
    bool is_utf8;
    kt_buffer raw;  /* read, and not yet decoded */
    kt_buffer text; /* UTF-8, from `mark` on */
    size_t taken;   /* of `text` */
    kt_spool_mark mark;
    int64_t read;     /* bytes of the file */
    bool at_end;      /* of the file, or of what can be decoded */
    bool undecodable; /* `raw` starts with the bad bytes */
} kt_spool_lines;

/* Goes on from `resume` if the file still starts with that text, and otherwise from its start. */
kt_status kt_spool_lines_start(kt_spool_lines *lines, kt_spool_mark resume, kt_error *err);

/* The next line, valid until the next call. Its `at` is NULL when no whole line is left. */
kt_status kt_spool_lines_next(kt_spool_lines *lines, kt_span *line, kt_error *err);

/* After that: the text behind the last LF, which may be empty. */
kt_span kt_spool_lines_rest(kt_spool_lines *lines);

/* The place behind what has been given out. */
kt_spool_mark kt_spool_lines_mark(const kt_spool_lines *lines);

/* Leaves the descriptor open. */
void kt_spool_lines_clear(kt_spool_lines *lines);

/* Appends UTF-8 text in the encoder's charset, with '?' for what that lacks, as Java does. */
void kt_spool_encode(iconv_t encoder, kt_span text, kt_buffer *out);
