/* Reading a time by a Joda-Time pattern, in English. For one thread at a time. */
#pragma once

#include "base/text.h"

typedef struct kt_joda kt_joda;

/* KT_ECONFIG names the letter at fault. */
kt_status kt_joda_compile(const char *pattern, kt_joda **out, kt_error *err);

/* False unless all of `text` fits, and names a time that exists. Without a zone it is local. */
bool kt_joda_parse(kt_joda *joda, kt_span text, int64_t *epoch_ms);

void kt_joda_free(kt_joda *joda); /* accepts NULL */
