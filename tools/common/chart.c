#include "tools/common/chart.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 8,
    LOWEST_BLOCK = 0x2581, /* then taller, an eighth at a time */
    FULL_BLOCK = 0x2588,   /* then narrower, an eighth at a time */
};

kt_chart_style kt_chart_style_of_locale(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < KT_COUNT(names); i++) {
        const char *locale = getenv(names[i]);
        if (locale && *locale)
            return strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8") ? KT_CHART_BLOCKS
                                                                             : KT_CHART_ASCII;
    }
    return KT_CHART_ASCII;
}

/* From 0 to `steps`, and 0 only for nothing. */
static size_t scale(double value, double full, size_t steps)
{
    if (!(value > 0 && full > 0))
        return 0;
    if (value >= full)
        return steps;
    size_t nearest = (size_t)(value / full * (double)steps + 0.5);
    return nearest ? nearest : 1;
}

void kt_chart_bar(kt_buffer *out, kt_chart_style style, double value, double full, size_t width)
{
    size_t per_column = style == KT_CHART_BLOCKS ? STEPS : 1;
    size_t left = scale(value, full, width * per_column);
    for (size_t column = 0; column < width; column++) {
        size_t part = left < per_column ? left : per_column;
        left -= part;
        if (part && style == KT_CHART_BLOCKS)
            kt_utf8_append(out, (uint32_t)(FULL_BLOCK + STEPS - part));
        else
            kt_buffer_putc(out, part ? '#' : ' ');
    }
}

void kt_chart_sparkline(kt_buffer *out, kt_chart_style style, const double *values, size_t count)
{
    static const char ascii[STEPS + 1] = "_.-:=+*#";
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] > largest)
            largest = values[i];

    for (size_t i = 0; i < count; i++) {
        size_t height = scale(values[i], largest, STEPS - 1);
        if (values[i] < 0)
            kt_buffer_putc(out, ' ');
        else if (style == KT_CHART_BLOCKS)
            kt_utf8_append(out, (uint32_t)(LOWEST_BLOCK + height));
        else
            kt_buffer_putc(out, ascii[height]);
    }
}
