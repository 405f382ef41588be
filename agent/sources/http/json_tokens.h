/* The tokens of lenient JSON; see json_events.h. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *at;
    const char *end;
    const char *problem; /* the first; `at` stays where it was found */
} kt_json_text;

/* Always false, for returning. */
bool kt_json_refuse(kt_json_text *in, const char *problem);

/* The next byte that is no space or comment, without taking it; -1 at the end or after a problem.
 */
int kt_json_peek(kt_json_text *in);

/* Takes the next byte if it is one of these. */
bool kt_json_take(kt_json_text *in, const char *bytes);

/* Takes an unquoted null. */
bool kt_json_take_null(kt_json_text *in);

/* Takes a string, or a bare word or number, into `out`, which it empties first. */
bool kt_json_take_scalar(kt_json_text *in, kt_buffer *out);
