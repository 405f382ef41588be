/*
 * --watch on a terminal. No terminal mode outlasts a frame, so there is nothing to restore after a
 * signal, and the last frame stays in view.
 */
#include "base/clock.h"
#include "base/error.h"
#include "base/plural.h"
#include "base/text.h"
#include "tools/common/chart.h"
#include "tools/common/messages.h"
#include "tools/common/moment.h"
#include "tools/common/output.h"
#include "tools/groups/watch_view.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PLAIN ""
#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"

enum {
    INDENT = 2,
    SUMMARY_LINES = 7, /* of a group, before its partitions */
    BAR_WIDTH = 16
};

typedef struct {
    kt_buffer frame;
    kt_buffer line; /* being written; valid UTF-8 without controls */
    size_t columns;
    size_t lines_left;
    bool colour;
} screen;

/* The bytes of the first `columns` characters. */
static size_t fitting(const char *text, size_t columns)
{
    size_t len = 0;
    for (; text[len]; len++) {
        if ((text[len] & 0xc0) != 0x80 && columns-- == 0)
            break;
    }
    return len;
}

static void put_row(screen *s, const char *style, int indent, const char *text, size_t len)
{
    if (!s->lines_left)
        return;
    s->lines_left--;
    bool styled = s->colour && *style;
    kt_buffer_printf(&s->frame, "\033[K%*s%s%.*s%s\n", indent, "", styled ? style : "", (int)len,
                     text, styled ? "\033[m" : "");
}

static void forget_line(screen *s)
{
    s->frame.failed |= s->line.failed;
    kt_buffer_clear(&s->line);
}

/* Cuts the line at the screen's edge. */
static void end_line(screen *s, const char *style)
{
    const char *text = kt_buffer_text(&s->line);
    put_row(s, style, 0, text, fitting(text, s->columns));
    forget_line(s);
}

/* Indents the line, and wraps it between words. An empty one takes no room. */
static void end_sentence(screen *s, const char *style)
{
    for (const char *text = kt_buffer_text(&s->line); *text; text += strspn(text, " ")) {
        size_t len = fitting(text, s->columns - INDENT);
        const char *space = text[len] ? memrchr(text, ' ', len + 1) : NULL;
        len = space && space > text ? (size_t)(space - text) : len;
        put_row(s, style, INDENT, text, len);
        text += len;
    }
    forget_line(s);
}

static const char *style_of(kt_pace pace)
{
    switch (pace) {
    case KT_PACE_CAUGHT_UP:
    case KT_PACE_KEEPING_UP:
        return GREEN;
    case KT_PACE_FALLING_BEHIND:
    case KT_PACE_STALLED:
    case KT_PACE_NO_CONSUMERS:
        return RED;
    default:
        return YELLOW;
    }
}

static void draw_summary(screen *s, const kt_watched_group *group)
{
    const kt_lag_sample *sample = &group->trend.last;
    size_t members = sample->group.member_count;
    kt_outlook outlook = kt_trend_outlook(&group->trend);
    kt_buffer_printf(&s->line, "%s: %s, ", KT_SHOW(group->name),
                     kt_group_state_name(sample->group.state));
    if (!sample->group.members_hidden)
        kt_buffer_printf(&s->line, "%zu member%s, ", members, kt_plural((int64_t)members));
    kt_buffer_printf(&s->line, "%zu partition%s", sample->row_count,
                     kt_plural((int64_t)sample->row_count));
    if (sample->unknown_count)
        kt_buffer_printf(&s->line, " (%zu of unknown lag)", sample->unknown_count);
    end_line(s, BOLD);

    kt_buffer_puts(&s->line, "  lag         ");
    kt_watch_put_figure(&s->line, 11, (double)outlook.lag);
    kt_buffer_putc(&s->line, ' ');
    if (s->columns > s->line.len)
        kt_watch_put_sparkline(&s->line, &group->trend, s->columns - s->line.len);
    end_line(s, PLAIN);
    kt_buffer_puts(&s->line, "  produced/s  ");
    kt_watch_put_figure(&s->line, 11, outlook.produce_rate);
    kt_buffer_puts(&s->line, " consumed/s  ");
    kt_watch_put_figure(&s->line, 0, outlook.consume_rate);
    end_line(s, PLAIN);

    kt_watch_put_pace(&s->line, &outlook);
    end_sentence(s, style_of(outlook.pace));
    kt_watch_put_advice(&s->line, sample, &outlook);
    end_sentence(s, PLAIN);
}

/* Partitions that cannot be read come first, then the most lag. */
static int by_urgency(const void *a, const void *b)
{
    const kt_lag_row *left = a, *right = b;
    if (!left->problem != !right->problem)
        return left->problem ? -1 : 1;
    int64_t left_lag, right_lag;
    kt_lag_of(left, &left_lag);
    kt_lag_of(right, &right_lag);
    if (left_lag != right_lag)
        return left_lag > right_lag ? -1 : 1;
    int order = strcmp(left->topic, right->topic);
    return order ? order : left->partition - right->partition;
}

static void draw_partition(screen *s, const kt_lag_row *row, int topic_width, int64_t total)
{
    kt_buffer_printf(&s->line, "  %-*s %-9d ", topic_width, KT_SHOW(row->topic), row->partition);
    int64_t lag;
    if (row->problem) {
        kt_buffer_puts(&s->line, KT_SHOW(row->problem));
        end_line(s, RED);
        return;
    }
    if (kt_lag_of(row, &lag))
        kt_buffer_printf(&s->line, "%-11" PRId64 " ", lag);
    else
        kt_buffer_printf(&s->line, "%-11s ", "no commit");
    kt_chart_bar(&s->line, kt_chart_style_of_locale(), (double)lag, total ? (double)total : 1,
                 BAR_WIDTH);
    kt_buffer_printf(&s->line, " %s", row->owner ? KT_SHOW(row->owner->id) : "-");
    end_line(s, PLAIN);
}

/* In at most `room` lines. */
static void draw_partitions(screen *s, const kt_lag_sample *sample, size_t room)
{
    size_t count = sample->row_count;
    if (!count || room < 3)
        return;
    kt_lag_row *rows = malloc(count * sizeof *rows);
    if (!rows) {
        s->frame.failed = true;
        return;
    }
    memcpy(rows, sample->rows, count * sizeof *rows);
    qsort(rows, count, sizeof *rows, by_urgency);

    size_t shown = count < room ? count : room - 2, width = strlen("TOPIC");
    for (size_t i = 0; i < shown; i++)
        width = strlen(rows[i].topic) > width ? strlen(rows[i].topic) : width;
    kt_buffer_printf(&s->line, "  %-*s %-9s %-11s %-*s %s", (int)width, "TOPIC", "PARTITION", "LAG",
                     BAR_WIDTH, "SHARE", "CONSUMER-ID");
    end_line(s, FAINT);
    for (size_t i = 0; i < shown; i++)
        draw_partition(s, &rows[i], (int)width, sample->total);
    if (shown < count) {
        kt_buffer_printf(&s->line, "  and %zu more", count - shown);
        end_line(s, FAINT);
    }
    free(rows);
}

static void draw_group(screen *s, const kt_watched_group *group, size_t partition_room)
{
    end_line(s, PLAIN);
    if (group->failure.code == KT_OK) {
        draw_summary(s, group);
        draw_partitions(s, &group->trend.last, partition_room);
        return;
    }
    kt_buffer_puts(&s->line, KT_SHOW(group->name));
    end_line(s, BOLD);
    kt_append_printable(&s->line, group->failure.message, strlen(group->failure.message));
    end_sentence(s, RED);
}

/* For the first group's partitions: an equal share, and what the others have no use for. */
static size_t table_room(const kt_watched_group *groups, size_t count, size_t lines)
{
    if (lines <= count * SUMMARY_LINES)
        return 0;
    size_t room = lines - count * SUMMARY_LINES, share = room / count;
    for (size_t i = 1; i < count; i++) {
        size_t wanted = groups[i].failure.code == KT_OK ? groups[i].trend.last.row_count + 1 : 0;
        room -= wanted < share ? wanted : share;
    }
    return room;
}

kt_status kt_watch_screen(const kt_watched_group *groups, size_t count, bool first, kt_error *err)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col <= INDENT || size.ws_row < 2)
        size = (struct winsize){.ws_col = 80, .ws_row = 24};
    /* The last line is left to the cursor, so that nothing scrolls. */
    screen s = {.columns = size.ws_col,
                .lines_left = size.ws_row - 1U,
                .colour = kt_colour_enabled(STDOUT_FILENO)};

    /* What was on the screen scrolls away, rather than being lost. */
    for (size_t i = 0; first && i < s.lines_left; i++)
        kt_buffer_putc(&s.frame, '\n');
    kt_buffer_puts(&s.frame, "\033[H\033[?7l"); /* no wrapping: a character may be two columns */
    kt_buffer_printf(&s.line, "%.19sZ   Ctrl-C stops", kt_moment_show(kt_epoch_ms()).text);
    end_line(&s, FAINT);

    size_t drawn = 0;
    for (; drawn < count && (!drawn || s.lines_left >= SUMMARY_LINES); drawn++)
        draw_group(&s, &groups[drawn], table_room(&groups[drawn], count - drawn, s.lines_left));
    if (drawn < count) {
        kt_buffer_printf(&s.line, "%zu more not shown; pipe the output to see every group",
                         count - drawn);
        end_line(&s, FAINT);
    }
    kt_buffer_puts(&s.frame, "\033[J\033[?7h");

    kt_status rc = s.frame.failed ? kt_fail_nomem(err) : KT_OK;
    kt_output_printf("%s", kt_buffer_text(&s.frame));
    kt_buffer_free(&s.frame);
    kt_buffer_free(&s.line);
    return rc;
}
