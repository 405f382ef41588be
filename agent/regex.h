/* Regular expressions from a configuration, which must match a whole name. For one thread. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

typedef struct kt_regex kt_regex;

kt_status kt_regex_compile(const char *expression, kt_regex **out, kt_error *err);

/* A name that is not UTF-8, or that exceeds PCRE2's match limit, may fail to match. */
bool kt_regex_matches(kt_regex *regex, const char *name);

void kt_regex_free(kt_regex *regex); /* accepts NULL */
