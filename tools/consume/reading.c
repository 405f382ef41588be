#include "tools/consume/reading.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/common/signals.h"
#include "tools/consume/range.h"

enum {
    POLL_MS = 100,          /* bounds the delay in noticing a signal or a closed pipe */
    IDLE_REFRESH_MS = 2000, /* silence may mean a lost cluster, or a topic that is not there yet */
    SLOW_JOIN_MS = 10000,
    BUSY_REFRESH_MS = 30000, /* only to find new topics and partitions */
};

typedef struct {
    const kt_consume_arguments *arguments;
    kt_consumer *consumer;
    kt_selection *selection;
    kt_printer printer;
    int64_t processed;
    int64_t idle_since;
    int64_t refreshed_at;
    int64_t trouble_since; /* KT_NEVER while the cluster serves every partition */
    int64_t slow_join_at;  /* when to explain the wait; 0 unless joining a group */
    bool shows_progress;
    bool timed_out;
} reading;

static bool may_pass(kt_status rc)
{
    return rc == KT_EUNREACHABLE || rc == KT_ETIMEOUT || rc == KT_EREPLICAS;
}

/* Someone following a topic waits out an outage; a run that should end gives up in time. */
static kt_status refresh(reading *run, kt_error *err)
{
    kt_status rc = kt_selection_refresh(run->selection, run->consumer, err);
    run->refreshed_at = kt_now_ms();
    if (rc == KT_OK && run->trouble_since != KT_NEVER) {
        kt_say_note("the cluster is back");
        run->trouble_since = KT_NEVER;
    }
    if (!may_pass(rc))
        return rc;
    if (run->trouble_since == KT_NEVER) {
        kt_say_warning("%s; still trying", err->message);
        run->trouble_since = run->refreshed_at;
    }
    int64_t patience = kt_consumer_patience_ms(run->consumer);
    int64_t since = run->trouble_since > run->idle_since ? run->trouble_since : run->idle_since;
    if (kt_range_has_end(run->arguments) && run->refreshed_at - since >= patience)
        return kt_wrap(err, rc,
                       "gave up before the end, after %" PRId64 " ms (default.api.timeout.ms)",
                       patience);
    return KT_OK;
}

/* Silence is success only if there was a topic, and a cluster, to be silent. */
static kt_status time_out(reading *run, kt_error *err)
{
    run->timed_out = true;
    if (!run->selection->found)
        return kt_selection_missing(run->selection, NULL, err);
    kt_status rc = kt_selection_refresh(run->selection, run->consumer, err);
    if (rc == KT_OK && kt_range_has_end(run->arguments))
        return kt_fail(err, KT_ETIMEOUT, "--timeout-ms expired before the end was reached");
    return rc;
}

/* With nothing to write, there is no failing write to tell of it. */
static void notice_closed_pipe(void)
{
    struct pollfd out = {STDOUT_FILENO, 0, 0};
    if (poll(&out, 1, 0) > 0 && out.revents & (POLLERR | POLLHUP))
        kt_output_set_errno(EPIPE);
}

static void notice_slow_join(reading *run, int64_t now)
{
    if (!kt_consumer_joining(run->consumer)) {
        run->slow_join_at = 0;
    } else if (run->slow_join_at == 0) {
        run->slow_join_at = now + SLOW_JOIN_MS;
    } else if (now >= run->slow_join_at) {
        kt_say_note("still joining the group: it may be waiting for a member that is stuck or was "
                    "killed, or have no coordinator (see offsets.topic.replication.factor)");
        run->slow_join_at = KT_NEVER;
    }
}

static kt_status while_idle(reading *run, kt_error *err)
{
    notice_closed_pipe();
    int64_t now = kt_now_ms();
    notice_slow_join(run, now);
    /* Joining a group takes seconds, which do not show that the topic is quiet. */
    if (kt_consumer_joining(run->consumer) && run->trouble_since == KT_NEVER)
        run->idle_since = now;
    else if (run->arguments->timeout_ms >= 0 && now - run->idle_since >= run->arguments->timeout_ms)
        return time_out(run, err);
    bool quiet = now - run->idle_since >= POLL_MS || kt_consumer_joining(run->consumer);
    return quiet && now - run->refreshed_at >= IDLE_REFRESH_MS ? refresh(run, err) : KT_OK;
}

static kt_status while_busy(reading *run, kt_error *err)
{
    if (run->shows_progress && kt_progress_due())
        kt_progress_show("%" PRId64 " records", run->processed);
    bool due =
        !kt_range_has_end(run->arguments) && run->idle_since - run->refreshed_at >= BUSY_REFRESH_MS;
    return due ? refresh(run, err) : KT_OK;
}

static kt_status print(reading *run, kt_consumed_batch batch, kt_error *err)
{
    size_t done;
    kt_status rc = kt_printer_print(&run->printer, batch, &done, err);
    kt_consumer_acknowledge(run->consumer, done);
    run->processed += (int64_t)done;
    run->idle_since = kt_now_ms();
    if (rc != KT_OK || done < batch.count)
        return rc;
    return while_busy(run, err);
}

/* Records outside the time window print nothing, but show that the topic is not quiet. */
static kt_status pass_over(reading *run, kt_error *err)
{
    notice_closed_pipe();
    run->idle_since = kt_now_ms();
    return while_busy(run, err);
}

static size_t records_wanted(const reading *run)
{
    int64_t limit = run->arguments->max_messages;
    return limit < 0 ? SIZE_MAX : (size_t)(limit - run->processed);
}

static bool finished(const reading *run)
{
    return run->timed_out || kt_stop_requested() || kt_output_errno() || records_wanted(run) == 0 ||
           kt_consumer_at_stop(run->consumer);
}

/* Records that go to a terminal, or down a pipe towards one, would garble a progress line. */
static bool stdout_is_file(void)
{
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && S_ISREG(out.st_mode);
}

kt_status kt_consume_read(const kt_consume_arguments *arguments, kt_consumer *consumer,
                          kt_selection *selection, const kt_formatter *formatter,
                          int64_t *processed, kt_error *err)
{
    reading run = {
        .arguments = arguments,
        .consumer = consumer,
        .selection = selection,
        .printer = {.formatter = formatter, .skip_undecodable = arguments->skip_message_on_error},
        .idle_since = kt_now_ms(),
        .refreshed_at = kt_now_ms(),
        .trouble_since = KT_NEVER,
        .shows_progress = stdout_is_file(),
    };
    kt_status rc = KT_OK;
    while (rc == KT_OK && !finished(&run)) {
        kt_consumed_batch batch;
        rc = kt_consumer_poll(consumer, records_wanted(&run), POLL_MS, &batch, err);
        if (rc == KT_OK && batch.count > 0)
            rc = print(&run, batch, err);
        else if (rc == KT_OK && batch.out_of_window > 0)
            rc = pass_over(&run, err);
        else if (rc == KT_OK && !finished(&run))
            rc = while_idle(&run, err);
    }
    kt_progress_clear();
    kt_printer_free(&run.printer);
    *processed = run.processed;
    return rc;
}
