#include "tools/produce/summary.h"

#include "base/buffer.h"
#include "base/plural.h"
#include "tools/common/messages.h"

#include <inttypes.h>

static int64_t count_failed(const kt_line_tally *tally)
{
    return tally->lines[KT_LINE_REFUSED] + tally->lines[KT_LINE_FAILED] +
           tally->lines[KT_LINE_MAYBE_WRITTEN];
}

int64_t kt_run_summary_undelivered(const kt_run_summary *summary)
{
    return count_failed(&summary->tally) + summary->tally.lines[KT_LINE_UNSENT];
}

static void say_counts(const kt_run_summary *summary)
{
    const int64_t *lines = summary->tally.lines;
    int64_t failed = count_failed(&summary->tally);
    kt_buffer text = {0};
    kt_buffer_printf(&text, "%" PRId64 " record%s failed", failed, kt_plural(failed));
    if (lines[KT_LINE_MAYBE_WRITTEN] > 0)
        kt_buffer_printf(&text, " (%" PRId64 " may have been written)",
                         lines[KT_LINE_MAYBE_WRITTEN]);
    kt_buffer_printf(&text, ", %" PRId64 " %s", lines[KT_LINE_ACKNOWLEDGED],
                     summary->unconfirmed ? "sent unconfirmed (acks=0)" : "acknowledged");
    if (lines[KT_LINE_UNSENT] > 0)
        kt_buffer_printf(&text, ", %" PRId64 " read but not sent", lines[KT_LINE_UNSENT]);
    kt_say_note("%s", kt_buffer_text(&text));
    kt_buffer_free(&text);
}

static void say_resume(const char *lead, kt_line_place from)
{
    kt_say_note("%sresume from line %" PRId64 " of %s (--from-line %" PRId64 ")", lead, from.line,
                from.input, from.line);
}

void kt_run_summary_say(const kt_run_summary *summary)
{
    const kt_line_tally *tally = &summary->tally;
    int64_t undelivered = kt_run_summary_undelivered(summary);
    say_counts(summary);
    if (summary->saved_in && undelivered > 0) {
        kt_say_note("saved %" PRId64 " line%s in %s", undelivered, kt_plural(undelivered),
                    summary->saved_in);
        if (summary->unread.input)
            say_resume("send that file, then ", summary->unread);
    } else if (tally->first_missing.input) {
        say_resume("", tally->first_missing);
        if (tally->acknowledged_since > 0)
            kt_say_note("that repeats %" PRId64 " acknowledged record%s; --failed FILE avoids this",
                        tally->acknowledged_since, kt_plural(tally->acknowledged_since));
    } else if (summary->unread.input) {
        say_resume("", summary->unread);
    }
}
