/* Cuts a pipe's or socket's bytes into lines. The lines do not depend on how the bytes arrive. */
#pragma once

#include "agent/event.h"

/* Set the first two members and zero the rest. Free `tail` at the end. */
typedef struct {
    size_t max_bytes;  /* a longer line comes in pieces of this size */
    bool cr_ends_line; /* CR and CRLF do, besides LF */
    kt_buffer tail;    /* the unfinished line */
    bool after_cr;
    int64_t cuts; /* made for max_bytes */
} kt_splitter;

/* The lines that `bytes` completes, perhaps none. NULL when out of memory. */
kt_chunk *kt_splitter_feed(kt_splitter *splitter, kt_span bytes);

/* The unfinished line, if there is one; the splitter is then as new. NULL when out of memory. */
kt_chunk *kt_splitter_finish(kt_splitter *splitter);
