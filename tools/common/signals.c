#include "tools/common/signals.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

static atomic_bool requested;
static atomic_int first_signal;
static atomic_int wake_fd = -1;

void kt_stop_request(void)
{
    requested = true;
    if (wake_fd >= 0)
        (void)eventfd_write(wake_fd, 1);
}

static void on_signal(int number)
{
    int saved_errno = errno;
    int none = 0;
    if (atomic_compare_exchange_strong(&first_signal, &none, number)) {
        kt_stop_request();
    } else {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
    errno = saved_errno;
}

kt_status kt_stop_catch_signals(kt_error *err)
{
    if (wake_fd >= 0)
        return KT_OK;
    wake_fd = eventfd(requested, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal};
    if (wake_fd < 0 || sigaction(SIGINT, &action, NULL) != 0 ||
        sigaction(SIGTERM, &action, NULL) != 0)
        return kt_fail_errno(err, errno, "cannot catch signals");
    return KT_OK;
}

bool kt_stop_requested(void)
{
    return requested;
}

int kt_stop_signal(void)
{
    return first_signal;
}

int kt_stop_fd(void)
{
    return wake_fd;
}
