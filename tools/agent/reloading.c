/*
 * A change is told by the files' contents, so neither their times nor the way in which they were
 * replaced matters. It counts once two readings agree, as the first half of a file may be valid.
 */
#include "tools/agent/reloading.h"

#include "base/clock.h"
#include "base/error.h"
#include "tools/agent/check.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

enum {
    SECOND_READING_MS = 1000
};

static atomic_int hangup_fd = -1;

static void on_hangup(int number)
{
    (void)number;
    int saved_errno = errno;
    (void)eventfd_write(hangup_fd, 1);
    errno = saved_errno;
}

kt_status kt_catch_hangups(kt_error *err)
{
    hangup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_hangup, .sa_flags = SA_RESTART};
    if (hangup_fd < 0 || sigaction(SIGHUP, &action, NULL) != 0)
        return kt_fail_errno(err, errno, "cannot catch SIGHUP");
    return KT_OK;
}

typedef struct {
    kt_agent *agent;
    const kt_agent_flags *flags;
    kt_conf_files *tried; /* the last to be run or refused */
    kt_conf_files seen;   /* differs from that, and awaits its second reading */
    bool awaiting;
} reloader;

static kt_status read_files(const kt_agent_flags *flags, kt_conf_files *files, kt_error *err)
{
    const char *stream = kt_conf_files_stream(flags);
    if (stream)
        return kt_fail(err, KT_EINVAL, "%s is not a regular file, so it is read only once", stream);
    return kt_conf_files_read(flags, files, err);
}

static void replace(kt_conf_files *files, kt_conf_files by)
{
    kt_conf_files_free(files);
    *files = by;
}

/* `rc` and `err` are those of the reading. */
static void reload(reloader *self, kt_status rc, kt_error *err, bool on_request)
{
    const kt_agent_flags *flags = self->flags;
    kt_say_note("agent %s is reloading its configuration", flags->name);
    kt_flow *flow = NULL;
    if (rc == KT_OK)
        rc = kt_conf_files_load(self->tried, flags, &flow, err);
    if (rc == KT_OK)
        kt_agent_say_findings(flow);
    if (rc == KT_OK && !flow->would_start)
        rc = kt_fail(err, KT_EINVAL, "the new one has faults");
    kt_reload_options options = {.drain_ms = flags->drain_ms, .renew_tls = on_request};
    if (rc == KT_OK)
        rc = kt_agent_reload(self->agent, flow, options, err);
    else
        kt_agent_count_refusal(self->agent);
    kt_flow_free(flow);
    if (rc == KT_OK)
        kt_say_note("agent %s has reloaded", flags->name);
    else
        kt_say_error("agent %s keeps its old configuration: %s", flags->name, err->message);
}

static void look_at_files(reloader *self, bool on_request)
{
    kt_error err;
    kt_conf_files now = {0};
    kt_status rc = read_files(self->flags, &now, &err);
    bool changed = !kt_conf_files_equal(&now, self->tried);
    bool steady = self->awaiting && kt_conf_files_equal(&now, &self->seen);
    bool due = on_request || (changed && steady);
    self->awaiting = changed && !due;
    replace(due ? self->tried : &self->seen, now);
    if (due)
        reload(self, rc, &err, on_request);
}

void kt_reload_until_stopped(kt_agent *agent, kt_conf_files *files, const kt_agent_flags *flags)
{
    reloader self = {.agent = agent, .flags = flags, .tried = files};
    bool polls = !flags->no_reload && flags->poll_interval > 0 && !kt_conf_files_stream(flags);
    int64_t interval_ms = polls ? flags->poll_interval * 1000 : -1;
    int64_t next_look = kt_deadline(interval_ms);
    struct pollfd signals[] = {{.fd = kt_stop_fd(), .events = POLLIN},
                               {.fd = hangup_fd, .events = POLLIN}};
    while (!kt_stop_requested()) {
        eventfd_t hangups;
        bool on_request = eventfd_read(hangup_fd, &hangups) == 0;
        if (on_request || kt_now_ms() >= next_look) {
            look_at_files(&self, on_request);
            next_look = kt_deadline(self.awaiting ? SECOND_READING_MS : interval_ms);
        }
        int64_t due = kt_sooner(next_look, kt_agent_tend(agent));
        (void)poll(signals, KT_COUNT(signals), due == KT_NEVER ? -1 : kt_time_left(due, INT_MAX));
    }
    kt_conf_files_free(&self.seen);
}
