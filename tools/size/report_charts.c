#include "tools/size/report_charts.h"

#include <inttypes.h>
#include <math.h>

/* The plot's edges within the picture. */
#define WIDTH 720
#define HEIGHT 320
#define LEFT 84.0
#define RIGHT 700.0
#define TOP 36.0
#define BOTTOM 272.0

#define MAX_BARS 128
#define MAX_BAR_LABELS 16

/* From zero to a round number. */
typedef struct {
    double step;
    int steps;
} axis;

static axis axis_for(double peak)
{
    double rough = fmax(peak / 5, 1);
    double power = pow(10, floor(log10(rough)));
    double ratio = rough / power;
    double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    return (axis){step, (int)fmax(ceil(peak / step), 1)};
}

static double y_of(axis scale, double value)
{
    return BOTTOM - (BOTTOM - TOP) * value / (scale.step * scale.steps);
}

static void draw_level(kt_buffer *page, const char *class, double y)
{
    kt_buffer_printf(page, "<path class=\"%s\" d=\"M%.0f %.1fH%.0f\"/>\n", class, LEFT, y, RIGHT);
}

static void draw_tick(kt_buffer *page, double x, int32_t number)
{
    kt_buffer_printf(page, "<text class=\"mid\" x=\"%.1f\" y=\"%.0f\">%" PRId32 "</text>\n", x,
                     BOTTOM + 20, number);
}

static void draw_legend(kt_buffer *page, int place, const char *class, const char *name)
{
    double x = LEFT + 130 * place;
    kt_buffer_printf(page,
                     "<path class=\"%s\" d=\"M%.0f 12h28\"/><text x=\"%.0f\" y=\"16\">%s</text>\n",
                     class, x, x + 34, name);
}

static void begin_chart(kt_buffer *page, const char *title, const char *across, axis scale,
                        kt_unit unit)
{
    kt_buffer_printf(page, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", WIDTH,
                     HEIGHT, title);
    for (int i = 0; i <= scale.steps; i++) {
        double value = i * scale.step;
        draw_level(page, "grid", y_of(scale, value));
        kt_buffer_printf(page, "<text class=\"end\" x=\"%.0f\" y=\"%.1f\">", LEFT - 8,
                         y_of(scale, value) + 4);
        if (unit == KT_UNIT_BYTES && i > 0)
            kt_buffer_puts(page, kt_figure_rate(value, unit).text);
        else
            kt_buffer_printf(page, "%.0f", value);
        kt_buffer_puts(page, "</text>\n");
    }
    kt_buffer_printf(page, "<text class=\"mid\" x=\"%.0f\" y=\"%.0f\">%s</text>\n",
                     (LEFT + RIGHT) / 2, BOTTOM + 42, across);
}

static double x_of(const kt_curve *curve, size_t index)
{
    double most = curve->points[curve->count - 1].partitions;
    return LEFT + (RIGHT - LEFT - 12) * curve->points[index].partitions / most;
}

static void draw_series(kt_buffer *page, const kt_curve *curve, axis scale, bool measured)
{
    const char *name = measured ? "measured" : "predicted";
    double rates[KT_CURVE_MAX_POINTS];
    kt_buffer_printf(page, "<polyline class=\"%s\" points=\"", name);
    for (size_t i = 0; i < curve->count; i++) {
        rates[i] = measured ? curve->points[i].measured : curve->points[i].predicted;
        kt_buffer_printf(page, "%.1f,%.1f ", x_of(curve, i), y_of(scale, rates[i]));
    }
    kt_buffer_puts(page, "\"/>\n");
    for (size_t i = 0; i < curve->count; i++)
        kt_buffer_printf(page,
                         "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\">"
                         "<title>%" PRId32 ": %s %s</title></circle>\n",
                         name, x_of(curve, i), y_of(scale, rates[i]), curve->points[i].partitions,
                         name, kt_figure_rate(rates[i], KT_UNIT_BYTES).text);
    draw_legend(page, measured, name, name);
}

void kt_report_curve_chart(kt_buffer *page, const kt_curve *curve, double target)
{
    axis scale = axis_for(fmax(kt_curve_peak(curve), target));
    begin_chart(page, "Predicted and measured throughput by partition count", "partitions", scale,
                KT_UNIT_BYTES);
    double free_from = 0;
    for (size_t i = 0; i < curve->count; i++) {
        if (x_of(curve, i) < free_from)
            continue;
        draw_tick(page, x_of(curve, i), curve->points[i].partitions);
        free_from = x_of(curve, i) + 24;
    }
    if (target > 0) {
        draw_level(page, "goal", y_of(scale, target));
        draw_legend(page, 2, "goal", "target");
    }
    draw_series(page, curve, scale, false);
    draw_series(page, curve, scale, true);
    kt_buffer_puts(page, "</svg>\n");
}

static int32_t busiest_between(const kt_size_keys *keys, int32_t first, int32_t end)
{
    int32_t busiest = first;
    for (int32_t i = first + 1; i < end; i++) {
        if (keys->records_in[i] > keys->records_in[busiest])
            busiest = i;
    }
    return busiest;
}

void kt_report_key_chart(kt_buffer *page, const kt_size_keys *keys, int32_t partitions)
{
    int32_t per_bar = (partitions + MAX_BARS - 1) / MAX_BARS;
    int32_t bars = (partitions + per_bar - 1) / per_bar;
    int32_t label_every = (bars + MAX_BAR_LABELS - 1) / MAX_BAR_LABELS;
    double slot = (RIGHT - LEFT) / bars;
    axis scale = axis_for((double)keys->records_in[keys->busiest]);
    begin_chart(page, "Records of the sample by partition",
                per_bar == 1 ? "partition" : "partition (each bar is the busiest of its range)",
                scale, KT_UNIT_RECORDS);
    for (int32_t bar = 0; bar < bars; bar++) {
        int32_t first = bar * per_bar;
        int32_t shown =
            busiest_between(keys, first, bar == bars - 1 ? partitions : first + per_bar);
        double y = y_of(scale, (double)keys->records_in[shown]);
        kt_buffer_printf(page,
                         "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">"
                         "<title>partition %" PRId32 ": %" PRIu64 "</title></rect>\n",
                         shown == keys->busiest ? "busiest" : "bar", LEFT + slot * (bar + 0.1), y,
                         slot * 0.8, BOTTOM - y, shown, keys->records_in[shown]);
        if (bar % label_every == 0)
            draw_tick(page, LEFT + slot * (bar + 0.5), first);
    }
    draw_level(page, "goal", y_of(scale, (double)keys->records / partitions));
    draw_legend(page, 0, "measured", "records");
    draw_legend(page, 1, "goal", "even share");
    kt_buffer_puts(page, "</svg>\n");
}
