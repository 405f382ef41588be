/* The character sets that a source's text may be in. */
#pragma once

#include "agent/component.h"

#include <iconv.h>

bool kt_encoding_is_utf8(const char *name);

/* A fault, and false, unless the set is known. */
bool kt_encoding_review_known(kt_review *review, const char *property, const char *name);

/* A fault unless the set is known and has ASCII's line ends. */
void kt_encoding_review(kt_review *review, const char *property, const char *name);

/* False, with errno set, on failure. End with iconv_close. */
bool kt_encoding_open(const char *name, iconv_t *to_utf8);

/* Appends what converts, and leaves `from` at the rest. Returns the errno that stopped it, or 0. */
int kt_encoding_step(iconv_t converter, kt_span *from, kt_buffer *out);

/* Appends what the converter holds back, such as a letter that an accent might follow; resets it.
 */
void kt_encoding_finish(iconv_t converter, kt_buffer *out);

/* Appends `text` as UTF-8, with U+FFFD for each byte that means nothing. Check `out->failed`. */
void kt_encoding_convert(iconv_t to_utf8, kt_span text, kt_buffer *out);
