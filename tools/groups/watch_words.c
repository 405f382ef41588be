#include "base/plural.h"
#include "base/text.h"
#include "tools/common/chart.h"
#include "tools/groups/watch_view.h"

#include <string.h>

void kt_watch_put_figure(kt_buffer *out, int width, double figure)
{
    if (figure < 0)
        kt_buffer_printf(out, "%-*s", width, "-");
    else
        kt_buffer_printf(out, "%-*.*f", width, figure < 10 && figure > (int)figure ? 1 : 0, figure);
}

void kt_watch_put_sparkline(kt_buffer *out, const kt_trend *trend, size_t most)
{
    double lags[KT_TREND_POINTS] = {0};
    size_t count = trend->count < most ? trend->count : most;
    for (size_t i = 0; i < count; i++)
        lags[i] = trend->points[trend->count - count + i].lag;
    kt_chart_sparkline(out, kt_chart_style_of_locale(), lags, count);
}

static void put_duration(kt_buffer *out, double seconds)
{
    if (seconds >= 365 * 86400.0) {
        kt_buffer_puts(out, "over a year");
        return;
    }
    int s = (int)seconds + 1;
    if (s < 60)
        kt_buffer_printf(out, "about %ds", s);
    else if (s < 3600)
        kt_buffer_printf(out, "about %dm%02ds", s / 60, s % 60);
    else if (s < 86400)
        kt_buffer_printf(out, "about %dh%02dm", s / 3600, s / 60 % 60);
    else
        kt_buffer_printf(out, "about %dd%02dh", s / 86400, s / 3600 % 24);
}

void kt_watch_put_pace(kt_buffer *out, const kt_outlook *outlook)
{
    static const char *const words[] = {
        [KT_PACE_MEASURING] = "measuring",
        [KT_PACE_UNKNOWN] = "lag unknown",
        [KT_PACE_CAUGHT_UP] = "caught up",
        [KT_PACE_KEEPING_UP] = "keeping up",
        [KT_PACE_CATCHING_UP] = "catches up in ",
        [KT_PACE_NOT_GAINING] = "not gaining on the backlog",
        [KT_PACE_FALLING_BEHIND] = "falling behind by ",
        [KT_PACE_STALLED] = "stalled: it has members, but its commits are not moving",
        [KT_PACE_NO_CONSUMERS] = "no consumers are running",
        [KT_PACE_REBALANCING] = "rebalancing",
    };
    kt_buffer_puts(out, words[outlook->pace]);
    if (outlook->pace == KT_PACE_CATCHING_UP)
        put_duration(out, outlook->catch_up_s);
    if (outlook->pace == KT_PACE_FALLING_BEHIND) {
        kt_watch_put_figure(out, 0, outlook->produce_rate - outlook->consume_rate);
        kt_buffer_puts(out, "/s");
    }
}

void kt_watch_put_advice(kt_buffer *out, const kt_lag_sample *sample, const kt_outlook *outlook)
{
    size_t useful = outlook->useful_consumers;
    switch (outlook->advice) {
    case KT_ADVICE_NONE:
        return;
    case KT_ADVICE_HOT_PARTITION:
        kt_buffer_puts(out, "more consumers cannot share the one partition with most lag: ");
        kt_append_printable(out, outlook->worst->topic, strlen(outlook->worst->topic));
        kt_buffer_printf(out, "-%d", outlook->worst->partition);
        return;
    case KT_ADVICE_ADD_CONSUMERS:
        kt_buffer_printf(out, "more consumers would help: up to %zu can work", useful);
        break;
    case KT_ADVICE_ADD_PARTITIONS:
        kt_buffer_printf(out, "partitions are the limit: %s %zu consumer%s can work",
                         sample->group.member_count < useful ? "at most" : "only", useful,
                         kt_plural((int64_t)useful));
        break;
    }
    if (outlook->needed_consumers > 0)
        kt_buffer_printf(out, ", and about %.0f are needed", outlook->needed_consumers);
}
