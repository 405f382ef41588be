/* Cuts a stream into lines, a block at a time, in bounded memory whatever the stream holds. */
#pragma once

#include "tools/produce/block.h"
#include "tools/produce/stream.h"

enum {
    KT_MAX_DELIMITER_LEN = 64
};

typedef struct {
    kt_bytes delimiter;  /* empty for any of LF, CRLF and CR */
    size_t max_line_len; /* a longer line may come in pieces; at most INT32_MAX */
    size_t read_size;    /* at least KT_STREAM_MIN_READ */
} kt_line_rules;

/* Set the first three members and zero the rest. */
typedef struct {
    kt_stream source;
    kt_line_rules rules;
    kt_line_place next; /* of the first line not yet handed out in full */

    kt_block *pending; /* bytes read but not handed out */
    size_t searched;   /* how many of them are known to start no line end */
    bool after_cr;     /* the last line ended in CR, so an LF that comes next is part of that end */
    bool inside_line;  /* a piece of the next line has been handed out */
    bool at_end;
    bool stopped;
} kt_line_reader;

/*
 * A block of one or more lines, which the caller frees; NULL when there are no more. It reads only
 * while it has no whole line, so a slow source delays nothing. A failure stops the reader.
 */
kt_status kt_line_reader_next(kt_line_reader *reader, kt_block **out, kt_error *err);

/* Ends reading. Whole lines already read are still handed out; an unfinished one is not. */
void kt_line_reader_stop(kt_line_reader *reader);

/* Whether every line of the stream has been handed out. */
bool kt_line_reader_finished(const kt_line_reader *reader);

void kt_line_reader_clear(kt_line_reader *reader);
