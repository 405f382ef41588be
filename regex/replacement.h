/* Java's replacement strings: $1 and ${name} give a group, and a backslash quotes what follows. */
#pragma once

#include "regex/regex.h"

typedef struct kt_replacement kt_replacement;

/* The regex and the text outlive it. KT_ECONFIG for what Java would refuse at the first match. */
kt_status kt_replacement_compile(kt_regex *regex, const char *text, kt_replacement **out,
                                 kt_error *err);

/*
 * Appends `text` with every match replaced; nothing if none is `found`. KT_EINVAL at a limit of the
 * regex, or once `out` is longer than `most`.
 */
kt_status kt_replace_all(const kt_replacement *replacement, kt_span text, size_t most,
                         kt_buffer *out, bool *found, kt_error *err);

void kt_replacement_free(kt_replacement *replacement); /* accepts NULL */
