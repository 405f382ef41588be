/* --watch for pipes and files: a line for each group and sample, as text or JSON. */
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "tools/common/json.h"
#include "tools/common/messages.h"
#include "tools/common/moment.h"
#include "tools/common/output.h"
#include "tools/groups/watch_view.h"

#include <string.h>

static void put_line(kt_buffer *out, const kt_watched_group *group, int name_width)
{
    const kt_lag_sample *sample = &group->trend.last;
    kt_outlook outlook = kt_trend_outlook(&group->trend);
    kt_buffer_printf(out, "%s %-*s ", kt_moment_show(kt_epoch_ms()).text, name_width,
                     KT_SHOW(group->name));
    kt_watch_put_figure(out, 8,
                        sample->group.members_hidden ? -1 : (double)sample->group.member_count);
    const double figures[] = {(double)outlook.lag, outlook.produce_rate, outlook.consume_rate};
    for (size_t i = 0; i < KT_COUNT(figures); i++) {
        kt_buffer_putc(out, ' ');
        kt_watch_put_figure(out, 11, figures[i]);
    }
    kt_buffer_putc(out, ' ');
    kt_watch_put_pace(out, &outlook);
    if (outlook.advice != KT_ADVICE_NONE)
        kt_buffer_puts(out, "; ");
    kt_watch_put_advice(out, sample, &outlook);
    if (sample->unknown_count)
        kt_buffer_printf(out, "; no lag is known for %zu of %zu partitions", sample->unknown_count,
                         sample->row_count);
    kt_buffer_putc(out, '\n');
}

kt_status kt_watch_log(const kt_watched_group *groups, size_t count, bool first, kt_error *err)
{
    int width = 15;
    for (size_t i = 0; i < count; i++) {
        int len = (int)strlen(KT_SHOW(groups[i].name));
        width = len > width ? len : width;
    }
    kt_buffer out = {0};
    if (first)
        kt_buffer_printf(&out, "%-24s %-*s %-8s %-11s %-11s %-11s %s\n", "TIME", width, "GROUP",
                         "#MEMBERS", "LAG", "PRODUCED/S", "CONSUMED/S", "STATUS");
    for (size_t i = 0; i < count; i++) {
        if (groups[i].failure.code == KT_OK)
            put_line(&out, &groups[i], width);
        else
            kt_say_error("%s", groups[i].failure.message);
    }
    kt_status rc = out.failed ? kt_fail_nomem(err) : KT_OK;
    kt_output_printf("%s", kt_buffer_text(&out));
    kt_buffer_free(&out);
    return rc;
}

static json_t *real_or_null(double figure)
{
    return figure < 0 ? json_null() : json_real(figure);
}

static json_t *count_or_null(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

static json_t *sample_json(const kt_watched_group *group)
{
    static const char *const paces[] = {
        [KT_PACE_MEASURING] = "measuring",           [KT_PACE_UNKNOWN] = "unknown",
        [KT_PACE_CAUGHT_UP] = "caught_up",           [KT_PACE_KEEPING_UP] = "keeping_up",
        [KT_PACE_CATCHING_UP] = "catching_up",       [KT_PACE_NOT_GAINING] = "not_gaining",
        [KT_PACE_FALLING_BEHIND] = "falling_behind", [KT_PACE_STALLED] = "stalled",
        [KT_PACE_NO_CONSUMERS] = "no_consumers",     [KT_PACE_REBALANCING] = "rebalancing",
    };
    static const char *const advice[] = {
        [KT_ADVICE_ADD_CONSUMERS] = "add_consumers",
        [KT_ADVICE_ADD_PARTITIONS] = "add_partitions",
        [KT_ADVICE_HOT_PARTITION] = "hot_partition",
    };
    const kt_lag_sample *sample = &group->trend.last;
    const kt_group_description *about = &sample->group;
    kt_outlook outlook = kt_trend_outlook(&group->trend);
    /* clang-format off */
    return json_pack("{sI so ss so sI sI so so so so ss ss? so so}",
        "timestamp", (json_int_t)kt_epoch_ms(),
        "group", kt_json_text(group->name),
        "state", kt_group_state_name(about->state),
        "members", count_or_null(about->members_hidden ? -1 : (int64_t)about->member_count),
        "partitions", (json_int_t)sample->row_count,
        "unknown_partitions", (json_int_t)sample->unknown_count,
        "lag", count_or_null(outlook.lag),
        "produced_per_second", real_or_null(outlook.produce_rate),
        "consumed_per_second", real_or_null(outlook.consume_rate),
        "catch_up_seconds", real_or_null(outlook.catch_up_s),
        "status", paces[outlook.pace],
        "advice", advice[outlook.advice],
        "useful_consumers",
            count_or_null(outlook.useful_consumers ? (int64_t)outlook.useful_consumers : -1),
        "needed_consumers", count_or_null((int64_t)outlook.needed_consumers));
    /* clang-format on */
}

static json_t *failure_json(const kt_watched_group *group)
{
    kt_say_error("%s", group->failure.message);
    return json_pack("{sI so ss so}", "timestamp", (json_int_t)kt_epoch_ms(), "group",
                     kt_json_text(group->name), "status", "error", "error",
                     kt_json_text(group->failure.message));
}

kt_status kt_watch_json(const kt_watched_group *groups, size_t count, bool first, kt_error *err)
{
    (void)first;
    kt_status rc = KT_OK;
    for (const kt_watched_group *group = groups; rc == KT_OK && group < groups + count; group++)
        rc = kt_json_print(group->failure.code == KT_OK ? sample_json(group) : failure_json(group),
                           err);
    return rc;
}
