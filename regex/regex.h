/*
 * Regular expressions in Java's syntax. Each is for one thread at a time.
 *
 * Text is matched as UTF-8, and a malformed byte as U+FFFD. What comes back is always a piece of
 * the caller's own bytes. A match that needs too many steps or too much memory is an error.
 */
#pragma once

#include "base/log.h"
#include "base/text.h"

typedef struct kt_regex kt_regex;

/* One that must match the whole text. KT_ECONFIG if it is malformed. */
kt_status kt_regex_compile(const char *expression, kt_regex **out, kt_error *err);

/* The same, for a caller that names the expression itself: `err` holds only the reason. */
kt_status kt_regex_compile_unnamed(const char *expression, kt_regex **out, kt_error *err);

/* One that may match anywhere in it. */
kt_status kt_regex_compile_search(const char *expression, kt_regex **out, kt_error *err);

/* The first match. KT_EINVAL at a limit, which says nothing of whether there is one. */
kt_status kt_regex_find(kt_regex *regex, kt_span text, bool *found, kt_error *err);

/* After a match, the next one in the same text. */
kt_status kt_regex_find_next(kt_regex *regex, bool *found, kt_error *err);

/* Of the latest match; 0 is all of it. `at` is NULL for a group that took no part. */
kt_span kt_regex_group(const kt_regex *regex, size_t group);

size_t kt_regex_group_count(const kt_regex *regex);
size_t kt_regex_group_named(const kt_regex *regex, const char *name); /* 0 when there is none */

/*
 * For choosing files or topics by name. At a limit the answer is `to_skip`, the one that makes the
 * caller leave that name alone, and a warning says so, at most once a minute.
 */
bool kt_regex_matches(kt_regex *regex, const char *name, bool to_skip, const kt_logger *logger);

void kt_regex_free(kt_regex *regex); /* accepts NULL */
