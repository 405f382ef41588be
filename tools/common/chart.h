/* Bars and sparklines made of characters. */
#pragma once

#include "base/buffer.h"

typedef enum {
    KT_CHART_ASCII,
    KT_CHART_BLOCKS, /* Unicode's block elements */
} kt_chart_style;

/* Blocks if LC_ALL, LC_CTYPE or LANG names UTF-8. */
kt_chart_style kt_chart_style_of_locale(void);

/* Appends exactly `width` columns, all filled at `full`. Any value above zero shows. */
void kt_chart_bar(kt_buffer *out, kt_chart_style style, double value, double full, size_t width);

/* Appends a column a value, from zero to the largest. A negative one, for unknown, is blank. */
void kt_chart_sparkline(kt_buffer *out, kt_chart_style style, const double *values, size_t count);
