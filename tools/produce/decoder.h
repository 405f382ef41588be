/*
 * Looks at how a stream begins. A UTF-8 byte-order mark is dropped, UTF-16 with a mark becomes
 * UTF-8, UTF-32 and unmarked UTF-16 are refused, and everything else passes unchanged.
 */
#pragma once

#include "tools/produce/stream.h"

#include <iconv.h>
#include <stdbool.h>

/* Set the first two members and zero the rest. */
typedef struct {
    kt_stream source;
    bool nul_ends_lines; /* then NULs between letters are no sign of UTF-16 */

    bool started;
    bool at_end;
    const char *encoding; /* what `converter` reads; NULL when bytes pass unchanged */
    iconv_t converter;
    char held[32 * 1024]; /* read from the source, from `start` to `end` not yet passed on */
    size_t start;
    size_t end;
} kt_decoder;

kt_stream kt_decoder_stream(kt_decoder *decoder);
void kt_decoder_clear(kt_decoder *decoder);
