#include "tools/common/signals.h"

#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static bool stop_fd_is_readable(void)
{
    return poll(&(struct pollfd){.fd = kt_stop_fd(), .events = POLLIN}, 1, 0) == 1;
}

static void the_first_signal_asks_and_the_second_kills(void **state)
{
    (void)state;
    assert_int_equal(kt_stop_catch_signals(NULL), KT_OK);
    assert_false(kt_stop_requested());
    assert_false(stop_fd_is_readable());

    assert_int_equal(raise(SIGTERM), 0);
    assert_true(kt_stop_requested());
    assert_true(stop_fd_is_readable());
    assert_int_equal(kt_stop_signal(), SIGTERM);

    pid_t child = fork();
    if (child == 0)
        _exit(raise(SIGINT));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGINT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_signal_asks_and_the_second_kills),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
