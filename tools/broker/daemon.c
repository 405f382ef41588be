#include "tools/broker/daemon.h"

#include "tools/common/command.h"
#include "tools/common/messages.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int ready_fd = -1;
static volatile sig_atomic_t child;

/* Whoever reads a pipe that we inherited would wait for as long as the broker runs. */
static void close_inherited_descriptors(void)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != ready_fd && fd != dirfd(listing))
            (void)close(fd);
    }
    (void)closedir(listing);
}

static void pass_on(int number)
{
    (void)kill(child, number);
}

static int await_child(int fd)
{
    /* The child has left the terminal, so Ctrl-C during a long recovery reaches only us. */
    struct sigaction action = {.sa_handler = pass_on, .sa_flags = SA_RESTART};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);

    char ready;
    if (read(fd, &ready, 1) == 1)
        return KT_EXIT_OK;
    int status = 0;
    if (waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) != 0)
        return WEXITSTATUS(status); /* it has said why */
    kt_say_error("the broker ended before it was ready: %s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it was asked to stop");
    return KT_EXIT_FAILURE;
}

int kt_daemon_fork(void)
{
    int ends[2];
    child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        kt_say_error("cannot go into the background: %s", strerror(errno));
        return KT_EXIT_FAILURE;
    }
    if (child > 0) {
        (void)close(ends[1]);
        return await_child(ends[0]);
    }
    ready_fd = ends[1];
    (void)close(ends[0]);
    (void)setsid();
    close_inherited_descriptors();
    return KT_PROCEED;
}

void kt_daemon_detach(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        (void)dup2(null, STDIN_FILENO);
        (void)dup2(null, STDOUT_FILENO);
        (void)close(null);
    }
    if (write(ready_fd, "", 1) != 1)
        kt_say_debug("nobody waited for the broker to be ready");
    (void)close(ready_fd);
}
