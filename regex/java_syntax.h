/* Rewrites what Java and PCRE2 spell differently. The rest, faults included, is left to PCRE2. */
#pragma once

#include "base/buffer.h"

typedef struct {
    kt_buffer text;
    bool unix_lines;      /* (?d) */
    bool unicode_classes; /* (?U) */
} kt_pcre_pattern;

/* Fills a zeroed `out`. Returns what is wrong, or NULL; check `out->text.failed` too. */
const char *kt_java_to_pcre(const char *expression, kt_pcre_pattern *out);
