/* A record in the layout of a --format template, which is that of kcat's -f. */
#pragma once

#include "tools/consume/formatter.h"

/* KT_EINVAL names the first token or escape that is wrong. */
kt_status kt_template_check(const char *text, kt_error *err);

/* Follows formatter->template_text. After a failure, part of the record may have been appended. */
kt_status kt_template_write(const kt_formatter *formatter, const kt_consumed *record,
                            kt_buffer *out, kt_error *err);
