#include "tools/consume/range.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/common/messages.h"
#include "tools/common/moment.h"

static kt_status check_one_start(const kt_consume_arguments *arguments, kt_error *err)
{
    const char *given[4];
    size_t count = 0;
    if (arguments->offset)
        given[count++] = "--offset";
    if (arguments->from_beginning)
        given[count++] = "--from-beginning";
    if (arguments->from_time)
        given[count++] = "--from-time";
    if (arguments->last != KT_UNSET)
        given[count++] = "--last";
    if (count > 1)
        return kt_fail(err, KT_EINVAL, "give %s or %s, not both", given[0], given[1]);
    return KT_OK;
}

static kt_status parse_offset(const char *text, kt_position *start, kt_error *err)
{
    if (strcasecmp(text, "earliest") == 0) {
        start->kind = KT_AT_EARLIEST;
    } else if (strcasecmp(text, "latest") == 0) {
        start->kind = KT_AT_LATEST;
    } else {
        char *end;
        errno = 0;
        *start = (kt_position){.kind = KT_AT_OFFSET, .offset = strtoll(text, &end, 10)};
        if (errno || end == text || *end || start->offset < 0)
            return kt_fail(err, KT_EINVAL,
                           "--offset must be earliest, latest or a number from 0, not '%s'", text);
    }
    return KT_OK;
}

static kt_status parse_time(const char *flag, const char *text, int64_t now_ms, int64_t *epoch_ms,
                            kt_error *err)
{
    kt_status rc = kt_moment_parse(text, KT_ZONE_LOCAL, now_ms, epoch_ms, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "%s", flag);
    kt_say_debug("%s is %s", flag, kt_moment_show(*epoch_ms).text);
    return KT_OK;
}

static kt_status parse_window(const kt_consume_arguments *arguments, kt_time_window *window,
                              kt_error *err)
{
    int64_t now_ms = kt_epoch_ms();
    *window = (kt_time_window){.applies = true, .from_ms = INT64_MIN, .to_ms = INT64_MAX};
    kt_status rc = KT_OK;
    if (arguments->from_time)
        rc = parse_time("--from-time", arguments->from_time, now_ms, &window->from_ms, err);
    if (rc == KT_OK && arguments->to_time)
        rc = parse_time("--to-time", arguments->to_time, now_ms, &window->to_ms, err);
    if (rc != KT_OK)
        return rc;
    if (window->from_ms >= window->to_ms)
        return kt_fail(err, KT_EINVAL, "--from-time (%s) must be before --to-time (%s)",
                       kt_moment_show(window->from_ms).text, kt_moment_show(window->to_ms).text);
    if (arguments->from_time && window->from_ms > now_ms)
        kt_say_note("--from-time (%s) is in the future", kt_moment_show(window->from_ms).text);
    if (arguments->to_time && window->to_ms > now_ms)
        kt_say_note("--to-time (%s) is in the future; reading only what has been written so far",
                    kt_moment_show(window->to_ms).text);
    return KT_OK;
}

static kt_status parse_start(const kt_consume_arguments *arguments, kt_consumer_options *options,
                             kt_error *err)
{
    if (arguments->offset)
        return parse_offset(arguments->offset, &options->start, err);
    if (arguments->from_time)
        options->start = (kt_position){.kind = KT_AT_TIME, .time_ms = options->window.from_ms};
    else if (arguments->last != KT_UNSET)
        options->start = (kt_position){.kind = KT_AT_TAIL, .records = arguments->last};
    else if (arguments->to_time)
        options->start.kind = KT_AT_EARLIEST;
    return KT_OK;
}

/* Producers set timestamps, so unless the user knows better, the very last record may be wanted. */
static kt_status parse_stop(const kt_consume_arguments *arguments, kt_consumer_options *options,
                            kt_error *err)
{
    options->stop.kind = kt_range_has_end(arguments) ? KT_AT_LATEST : KT_AT_DEFAULT;
    if (!arguments->max_lateness)
        return KT_OK;
    if (!arguments->to_time)
        return kt_fail(err, KT_EINVAL, "--max-lateness needs --to-time");
    int64_t lateness_ms;
    kt_status rc = kt_duration_parse(arguments->max_lateness, &lateness_ms, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "--max-lateness");
    if (!__builtin_add_overflow(options->window.to_ms, lateness_ms, &options->stop.time_ms))
        options->stop.kind = KT_AT_TIME;
    return KT_OK;
}

kt_status kt_range_parse(const kt_consume_arguments *arguments, kt_consumer_options *options,
                         kt_error *err)
{
    kt_status rc = check_one_start(arguments, err);
    if (rc == KT_OK && (arguments->from_time || arguments->to_time))
        rc = parse_window(arguments, &options->window, err);
    if (rc == KT_OK)
        rc = parse_start(arguments, options, err);
    return rc == KT_OK ? parse_stop(arguments, options, err) : rc;
}

kt_status kt_range_check_group(const kt_consume_arguments *arguments, const char *group,
                               kt_error *err)
{
    const char *flag = arguments->from_time          ? "--from-time"
                       : arguments->to_time          ? "--to-time"
                       : arguments->last != KT_UNSET ? "--last"
                                                     : NULL;
    if (!flag)
        return KT_OK;
    return kt_fail(err, KT_EINVAL,
                   "give %s or a group, not both: group '%s' would commit past records that were "
                   "never printed. To move a group, use kt-groups --reset-offsets",
                   flag, group);
}
