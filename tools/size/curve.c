#include "tools/size/curve.h"

#include "base/plural.h"
#include "tools/common/chart.h"
#include "tools/common/output.h"
#include "tools/size/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOLDS_FROM 0.8 /* of the prediction; less is more than noise */
#define BAR_WIDTH 24
#define TEXT_WIDTH 96

static int compare_rates(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

kt_spread kt_spread_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_rates);
    return (kt_spread){.median = (values[(count - 1) / 2] + values[count / 2]) / 2,
                       .lowest = values[0],
                       .highest = values[count - 1]};
}

void kt_curve_plan(kt_curve *curve, int64_t partitions)
{
    double most = fmin((double)partitions, KT_CURVE_MAX_PARTITIONS);
    *curve = (kt_curve){.points = {{.partitions = 1}}, .count = 1};
    for (int step = 1; step < KT_CURVE_MAX_POINTS; step++) {
        int32_t count = (int32_t)lround(pow(most, step / (KT_CURVE_MAX_POINTS - 1.0)));
        if (count > curve->points[curve->count - 1].partitions)
            curve->points[curve->count++].partitions = count;
    }
}

void kt_curve_judge(kt_curve_point *point, bool busy_producing, bool busy_consuming)
{
    bool producer_slower = point->producer.median <= point->consumer.median;
    point->measured = producer_slower ? point->producer.median : point->consumer.median;
    if (point->measured >= HOLDS_FROM * point->predicted)
        point->limit = KT_LIMIT_NONE;
    else if (producer_slower ? busy_producing : busy_consuming)
        point->limit = KT_LIMIT_CLIENT;
    else
        point->limit = KT_LIMIT_BROKERS;
}

double kt_curve_peak(const kt_curve *curve)
{
    double peak = 0;
    for (size_t i = 0; i < curve->count; i++)
        peak = fmax(peak, fmax(curve->points[i].predicted, curve->points[i].measured));
    return peak;
}

const char *kt_limit_name(kt_limit limit)
{
    static const char *const names[] = {
        [KT_LIMIT_NONE] = "none", [KT_LIMIT_CLIENT] = "client", [KT_LIMIT_BROKERS] = "brokers"};
    return names[limit];
}

const char *kt_limit_phrase(kt_limit limit)
{
    static const char *const phrases[] = {[KT_LIMIT_NONE] = "as predicted",
                                          [KT_LIMIT_CLIENT] = "this client is the limit",
                                          [KT_LIMIT_BROKERS] = "the brokers are the limit"};
    return phrases[limit];
}

void kt_curve_verdict(const kt_curve *curve, double target, char *out, size_t size)
{
    static const char *const causes[] = {
        [KT_LIMIT_NONE] = "The prediction holds.",
        [KT_LIMIT_CLIENT] = "This client is the limit: it had no processor time to spare, so the "
                            "cluster may carry more from several clients or machines.",
        [KT_LIMIT_BROKERS] = "The brokers, or the network to them, are the limit: this client had "
                             "processor time to spare, so more partitions alone will not help.",
    };
    if (curve->count == 0) {
        (void)snprintf(out, size, "Nothing was measured.");
        return;
    }
    const kt_curve_point *last = &curve->points[curve->count - 1];
    char against_target[128] = "";
    if (target > 0)
        (void)snprintf(against_target, sizeof against_target, ", which %s the target of %s",
                       last->measured >= target ? "meets" : "falls short of",
                       kt_figure_rate(target, KT_UNIT_BYTES).text);
    (void)snprintf(
        out, size, "%" PRId32 " partition%s carried %s, %.0f%% of the prediction%s. %s%s",
        last->partitions, kt_plural(last->partitions),
        kt_figure_rate(last->measured, KT_UNIT_BYTES).text, 100 * last->measured / last->predicted,
        against_target, causes[last->limit],
        last->partitions == KT_CURVE_MAX_PARTITIONS ? " Higher counts are not tried." : "");
}

static void print_bar(double rate, double peak, const char *remark)
{
    kt_buffer bar = {0};
    kt_chart_bar(&bar, kt_chart_style_of_locale(), rate, peak, BAR_WIDTH);
    kt_output_printf("%s %11s%s%s\n", kt_buffer_text(&bar),
                     kt_figure_rate(rate, KT_UNIT_BYTES).text, *remark ? "  " : "", remark);
    kt_buffer_free(&bar);
}

static void print_wrapped(const char *text)
{
    while (strlen(text) > TEXT_WIDTH) {
        const char *space = memrchr(text, ' ', TEXT_WIDTH);
        if (!space)
            break;
        kt_output_printf("  %.*s\n", (int)(space - text), text);
        text = space + 1;
    }
    kt_output_printf("  %s\n", text);
}

void kt_curve_print(const kt_curve *curve, double target)
{
    double peak = kt_curve_peak(curve);
    kt_output_printf("  partitions\n");
    for (size_t i = 0; i < curve->count; i++) {
        const kt_curve_point *point = &curve->points[i];
        kt_output_printf("  %10" PRId32 "  predicted ", point->partitions);
        print_bar(point->predicted, peak, "");
        kt_output_printf("  %10s  measured  ", "");
        print_bar(point->measured, peak,
                  point->limit == KT_LIMIT_NONE ? "" : kt_limit_phrase(point->limit));
    }
    char verdict[KT_CURVE_VERDICT_SIZE];
    kt_curve_verdict(curve, target, verdict, sizeof verdict);
    print_wrapped(verdict);
}
