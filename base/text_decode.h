/* Text files, however an editor saved them. */
#pragma once

#include "base/text.h"

/*
 * Appends UTF-8 or UTF-16, with or without a byte-order mark, as UTF-8. A line that is not UTF-8 is
 * taken for Latin-1. False if it is not text at all. Check `out->failed` too.
 */
bool kt_text_decode(kt_span raw, kt_buffer *out);

/* Takes one line off `rest`, and returns it without its LF, CRLF or CR. */
kt_span kt_take_line(kt_span *rest);

/* Appends a UTF-16 code unit. `pending` holds the first half of a pair until the second comes. */
bool kt_utf16_append(kt_buffer *out, uint32_t unit, uint32_t *pending);
