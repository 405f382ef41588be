#include "tools/size/report.h"

#include "base/error.h"
#include "base/plural.h"
#include "tools/size/account.h"
#include "tools/size/report_charts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    ":root{color-scheme:light dark;--page:#fff;--ink:#1c2330;--soft:#5a6475;--rule:#dde1e8;"
    "--main:#1f63c6;--warm:#c2570c}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#14171c;--ink:#e6e9ef;--soft:#9ba5b5;"
    "--rule:#303743;--main:#6fa8ff;--warm:#ffa057}}\n"
    "body{max-width:48rem;margin:2.5rem auto;padding:0 1rem;background:var(--page);"
    "color:var(--ink);font:15px/1.5 system-ui,sans-serif}\n"
    "h1{margin:0;font-size:1.9rem;line-height:1.2}\n"
    "h2{margin:2rem 0 .6rem;padding-bottom:.3rem;border-bottom:1px solid var(--rule);"
    "font-size:1.1rem}\n"
    "header p,footer,.label,th{color:var(--soft)}\n"
    "footer{margin-top:2.5rem;font-size:.85rem}\n"
    ".line{display:flex;flex-wrap:wrap;gap:0 1rem;margin:.3rem 0;overflow-wrap:anywhere}\n"
    ".label{flex:0 0 10rem}.text{flex:1 1 18rem}\n"
    ".wide{overflow-x:auto}\n"
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.3rem .5rem;border-bottom:1px solid var(--rule);text-align:right;"
    "white-space:nowrap}\n"
    "th{font-weight:500}th:last-child,td:last-child{text-align:left;padding-left:1.2rem}\n"
    "svg{display:block;width:100%;margin:1rem 0}\n"
    "text{fill:var(--soft);font-size:13px}.mid{text-anchor:middle}.end{text-anchor:end}\n"
    ".grid{stroke:var(--rule)}.goal{stroke:var(--warm);stroke-width:2;stroke-dasharray:2 4}\n"
    ".predicted{fill:none;stroke:var(--soft);stroke-width:2;stroke-dasharray:7 4}\n"
    ".measured{fill:none;stroke:var(--main);stroke-width:2.5}\n"
    "circle.predicted{fill:var(--page);stroke-dasharray:none}\n"
    "circle.measured,.bar{fill:var(--main)}.busiest{fill:var(--warm)}\n"
    "</style>\n";

typedef struct {
    kt_buffer page;
    bool labelled; /* the section has had a label, which a line without one continues */
} report;

static void put_escaped(kt_buffer *page, const char *text)
{
    for (; *text; text++) {
        if (*text == '&')
            kt_buffer_puts(page, "&amp;");
        else if (*text == '<')
            kt_buffer_puts(page, "&lt;");
        else if (*text == '>')
            kt_buffer_puts(page, "&gt;");
        else
            kt_buffer_putc(page, *text);
    }
}

static void put_element(kt_buffer *page, const char *open, const char *text, const char *close)
{
    kt_buffer_puts(page, open);
    put_escaped(page, text);
    kt_buffer_puts(page, close);
}

static void put_section(void *context, const char *title)
{
    report *r = context;
    r->labelled = false;
    put_element(&r->page, "<h2>", title, "</h2>\n");
}

static void put_line(void *context, const char *label, const char *text)
{
    report *r = context;
    kt_buffer *page = &r->page;
    r->labelled |= *label != '\0';
    kt_buffer_puts(page, "<p class=\"line\">");
    if (r->labelled)
        put_element(page, "<span class=\"label\">", label, "</span> ");
    put_element(page, "<span class=\"text\">", text, "</span></p>\n");
}

static void put_key_chart(void *context, const kt_size_findings *findings)
{
    report *r = context;
    kt_report_key_chart(&r->page, &findings->keys, findings->plan.recommended);
}

static void put_spread(kt_buffer *page, kt_spread spread)
{
    kt_buffer_printf(page, "<td title=\"%s to %s\">%s</td>",
                     kt_figure_rate(spread.lowest, KT_UNIT_BYTES).text,
                     kt_figure_rate(spread.highest, KT_UNIT_BYTES).text,
                     kt_figure_rate(spread.median, KT_UNIT_BYTES).text);
}

static void put_verify_chart(void *context, const kt_size_findings *findings)
{
    report *r = context;
    kt_buffer *page = &r->page;
    const kt_curve *curve = &findings->curve;
    char verdict[KT_CURVE_VERDICT_SIZE];
    kt_curve_verdict(curve, findings->target_bytes, verdict, sizeof verdict);
    put_element(page, "<p>", verdict, "</p>\n");
    kt_report_curve_chart(page, curve, findings->target_bytes);

    kt_buffer_puts(page, "<div class=\"wide\"><table>\n<tr><th>Partitions</th><th>Predicted</th>"
                         "<th>Producer</th><th>Consumer</th><th>Outcome</th></tr>\n");
    for (size_t i = 0; i < curve->count; i++) {
        const kt_curve_point *point = &curve->points[i];
        kt_buffer_printf(page, "<tr><td>%" PRId32 "</td><td>%s</td>", point->partitions,
                         kt_figure_rate(point->predicted, KT_UNIT_BYTES).text);
        put_spread(page, point->producer);
        put_spread(page, point->consumer);
        kt_buffer_printf(page, "<td>%s</td></tr>\n", kt_limit_phrase(point->limit));
    }
    kt_buffer_puts(page, "</table></div>\n");
}

static void put_header(kt_buffer *page, const kt_size_findings *findings)
{
    const kt_size_plan *plan = &findings->plan;
    char title[128];
    (void)snprintf(title, sizeof title, "%" PRId32 " partition%s for %s", plan->recommended,
                   kt_plural(plan->recommended),
                   kt_figure_rate(findings->target, findings->unit).text);
    kt_buffer_puts(page, head);
    put_element(page, "<title>", title, "</title>\n</head>\n<body>\n");
    put_element(page, "<header>\n<h1>", title, "</h1>\n");
    kt_buffer_printf(page, "<p>The minimum is %" PRId32 ", and the %s is the slower side.</p>\n",
                     plan->minimum, plan->consumer_limits ? "consumer" : "producer");
    kt_buffer_puts(page, "</header>\n<main>\n");
}

static void put_footer(kt_buffer *page)
{
    char when[48] = "";
    time_t now = time(NULL);
    struct tm utc;
    if (gmtime_r(&now, &utc))
        (void)strftime(when, sizeof when, " on %Y-%m-%d at %H:%M UTC", &utc);
    kt_buffer_printf(page, "</main>\n<footer>Written by kt-size%s.</footer>\n</body>\n</html>\n",
                     when);
}

static kt_status save(const char *path, const kt_buffer *page, kt_error *err)
{
    FILE *file = fopen(path, "we");
    int errnum = file && fwrite(page->data, 1, page->len, file) == page->len ? 0 : errno;
    if (file && fclose(file) != 0 && errnum == 0)
        errnum = errno;
    return errnum == 0 ? KT_OK : kt_fail_errno(err, errnum, "cannot write the report %s", path);
}

kt_status kt_size_report_write(const char *path, const kt_size_findings *findings, kt_error *err)
{
    report r = {0};
    const kt_size_writer writer = {.context = &r,
                                   .section = put_section,
                                   .line = put_line,
                                   .key_chart = put_key_chart,
                                   .verify_chart = put_verify_chart};
    put_header(&r.page, findings);
    kt_size_account(findings, &writer);
    put_footer(&r.page);
    kt_status rc = r.page.failed ? kt_fail_nomem(err) : save(path, &r.page, err);
    kt_buffer_free(&r.page);
    return rc;
}
