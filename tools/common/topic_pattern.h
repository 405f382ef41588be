/* Topic patterns as Kafka's tools read --topic and --include. */
#pragma once

#include "regex/regex.h"

typedef kt_regex kt_topic_pattern;

/*
 * Spaces and surrounding quotes are dropped, commas separate alternatives, and the result is a
 * regular expression in Java's syntax that must match a whole name. KT_EINVAL if it is malformed.
 */
kt_status kt_topic_pattern_compile(const char *text, kt_topic_pattern **out, kt_error *err);

/* One thread at a time. A pattern that backtracks without end is an error, never a mismatch. */
kt_status kt_topic_pattern_match(kt_topic_pattern *pattern, const char *topic, bool *matches,
                                 kt_error *err);

void kt_topic_pattern_free(kt_topic_pattern *pattern);

/* Whether it is one of Kafka's own topics, such as __consumer_offsets. */
bool kt_topic_is_internal(const char *topic);
