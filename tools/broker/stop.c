#include "tools/broker/stop.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "broker/data_folder.h"
#include "storage/lock.h"
#include "tools/common/messages.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    PATIENCE_S = 120,
    POLL_MS = 5,
    MAX_NAME_BYTES = 64,
};

/* Apache Kafka locks its folders in the same way, and is not ours to stop. */
static bool is_kt_broker(pid_t pid)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/comm", pid);
    kt_buffer name = {0};
    bool ours = kt_file_read(path, MAX_NAME_BYTES, &name, NULL) == KT_OK &&
                strcmp(kt_buffer_text(&name), KT_BROKER_PROCESS_NAME "\n") == 0;
    kt_buffer_free(&name);
    return ours;
}

static kt_status await_release(const char *folder, pid_t pid, kt_error *err)
{
    int64_t deadline = kt_deadline(PATIENCE_S * 1000L);
    while (kt_folder_lock_holder(folder) == pid) {
        if (kt_now_ms() >= deadline)
            return kt_fail(err, KT_ETIMEOUT,
                           "process %d is still stopping after %d s; another --stop ends it at "
                           "once, and the next start then recovers",
                           pid, PATIENCE_S);
        if (kt_progress_due())
            kt_progress_show("waiting for process %d to finish writing", pid);
        (void)poll(NULL, 0, POLL_MS);
    }
    /* A supervisor may have started the next broker already, and that one has reset the mark. */
    if (!kt_data_folder_is_clean(folder) && kt_folder_lock_holder(folder) == 0)
        return kt_fail(err, KT_EIO,
                       "process %d ended without getting everything in %s to the disk; its log "
                       "says why, and the next start recovers",
                       pid, folder);
    kt_say_note("stopped process %d, which used %s", pid, folder);
    return KT_OK;
}

kt_status kt_stop_broker(const char *folder, kt_error *err)
{
    pid_t pid = kt_folder_lock_holder(folder);
    if (pid == 0)
        return kt_fail(err, KT_ENOTFOUND,
                       "no broker is running on %s; run --stop in the same folder, and with the "
                       "same settings, as the start",
                       folder);
    if (pid < 0)
        return kt_fail(err, KT_ENOTFOUND,
                       "%s is in use from another container or machine; stop the broker there",
                       folder);
    if (!is_kt_broker(pid))
        return kt_fail(err, KT_ENOTFOUND, "%s is in use by process %d, which is not kt-broker",
                       folder, pid);
    if (kill(pid, SIGTERM) != 0 && errno != ESRCH)
        return kt_fail_errno(err, errno, "cannot stop process %d", pid);
    return await_release(folder, pid, err);
}
