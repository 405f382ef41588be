#include "base/error.h"
#include "base/plural.h"
#include "tools/common/chart.h"
#include "tools/common/output.h"
#include "tools/size/account.h"
#include "tools/size/print.h"

#include <string.h>

enum {
    LABEL_WIDTH = 16,
    PROSE_WIDTH = 78,
    BAR_WIDTH = 40,
    MOST_BARS = 64,
};

typedef struct {
    bool labelled; /* the section has labels, so a line without one continues the last */
    kt_buffer bar;
} page;

static void print_section(void *context, const char *title)
{
    ((page *)context)->labelled = false;
    kt_output_printf("\n%s\n", title);
}

static void print_bullet(const char *text)
{
    for (const char *lead = "  - "; *text; lead = "    ") {
        size_t len = strlen(text);
        const char *space = len > PROSE_WIDTH ? memrchr(text, ' ', PROSE_WIDTH - 2) : NULL;
        if (space)
            len = (size_t)(space - text);
        kt_output_printf("%s%.*s\n", lead, (int)len, text);
        text += len + (space != NULL);
    }
}

/* Keys, the only bytes of the user's here, are printable already. */
static void print_line(void *context, const char *label, const char *text)
{
    page *p = context;
    p->labelled |= *label != '\0';
    if (p->labelled)
        kt_output_printf("  %-*s%s\n", LABEL_WIDTH, label, text);
    else
        print_bullet(text);
}

static void print_bar(page *p, const kt_size_keys *keys, int32_t partition)
{
    double records = (double)keys->records_in[partition];
    p->bar.len = 0;
    kt_chart_bar(&p->bar, kt_chart_style_of_locale(), records,
                 (double)keys->records_in[keys->busiest], BAR_WIDTH);
    kt_output_printf("  %9d  %5.1f%%  ", partition, 100 * records / (double)keys->records);
    while (p->bar.len && p->bar.data[p->bar.len - 1] == ' ')
        p->bar.len--;
    kt_output_printf("%s\n", kt_buffer_text(&p->bar));
}

/* The partition that follows `last` by falling share, and among equals by number. */
static int32_t next_busiest(const uint64_t *records, int32_t count, int32_t last)
{
    int32_t next = -1;
    for (int32_t i = 0; i < count; i++) {
        bool follows = records[i] < records[last] || (records[i] == records[last] && i > last);
        if (follows && (next < 0 || records[i] > records[next]))
            next = i;
    }
    return next;
}

static void print_key_chart(void *context, const kt_size_findings *findings)
{
    const kt_size_keys *keys = &findings->keys;
    int32_t count = findings->plan.recommended;
    kt_output_printf("\n  Partition   Share\n");
    if (count <= MOST_BARS) {
        for (int32_t partition = 0; partition < count; partition++)
            print_bar(context, keys, partition);
        return;
    }
    int32_t partition = keys->busiest;
    for (int shown = 0; shown < MOST_BARS / 2; shown++) {
        print_bar(context, keys, partition);
        partition = next_busiest(keys->records_in, count, partition);
    }
    kt_output_printf("  The busiest %d of %d; --json has them all.\n", MOST_BARS / 2, count);
}

static void print_verify_chart(void *context, const kt_size_findings *findings)
{
    (void)context;
    kt_curve_print(&findings->curve, findings->target_bytes);
}

kt_status kt_size_print_text(const kt_size_findings *findings, kt_error *err)
{
    const kt_size_plan *plan = &findings->plan;
    kt_output_printf("Use %d partition%s for %s. The minimum is %d.\n", plan->recommended,
                     kt_plural(plan->recommended),
                     kt_figure_rate(findings->target, findings->unit).text, plan->minimum);
    page p = {0};
    kt_size_account(findings, &(kt_size_writer){&p, print_section, print_line, print_key_chart,
                                                print_verify_chart});
    bool failed = p.bar.failed;
    kt_buffer_free(&p.bar);
    return failed ? kt_fail_nomem(err) : KT_OK;
}
