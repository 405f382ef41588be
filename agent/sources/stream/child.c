#include "agent/sources/stream/child.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STANDARD_STREAMS = 3,
    NO_STREAM = -1,
};

static int redirect(posix_spawn_file_actions_t *actions, const int streams[STANDARD_STREAMS])
{
    int failure = 0;
    for (int fd = 0; !failure && fd < STANDARD_STREAMS; fd++) {
        failure = streams[fd] == NO_STREAM
                      ? posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0)
                      : posix_spawn_file_actions_adddup2(actions, streams[fd], fd);
    }
    return failure ? failure : posix_spawn_file_actions_addclosefrom_np(actions, STANDARD_STREAMS);
}

/* Group 0 is a new one. The agent's blocked and ignored signals are not passed on. 0 or an errno.
 */
static int spawn(char *const *argv, const int streams[STANDARD_STREAMS], pid_t group, pid_t *pid)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = redirect(&actions, streams);
    if (!failure)
        failure = posix_spawnp(pid, argv[0], &actions, &attributes, argv, environ);
    if (failure)
        *pid = 0;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        (void)close(fd);
}

/* It is told the command's number, as a command such as `timeout` starts a group of its own. */
static int start_guard(kt_child *child)
{
    static char shell[] = "/bin/sh", option[] = "-c",
                script[] = "trap '' HUP INT TERM; read -r command && read -r _; "
                           "kill -s KILL -- ${command:+-$command}; kill -s KILL 0";
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    child->lifeline = ends[1];
    int failure = spawn((char *[]){shell, option, script, NULL},
                        (int[]){ends[0], NO_STREAM, NO_STREAM}, 0, &child->guard);
    (void)close(ends[0]);
    return failure;
}

static int start_command(kt_child *child, char *const *argv, size_t pipe_bytes)
{
    int output[2] = {-1, -1}, errors[2] = {-1, -1};
    int failure = 0;
    if (pipe2(output, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0 ||
        fcntl(output[0], F_SETFL, O_NONBLOCK) != 0 || fcntl(errors[0], F_SETFL, O_NONBLOCK) != 0) {
        failure = errno;
    } else {
        (void)fcntl(output[0], F_SETPIPE_SZ, (int)pipe_bytes);
        failure = spawn(argv, (int[]){NO_STREAM, output[1], errors[1]}, child->guard, &child->pid);
    }
    child->output = output[0];
    child->errors = errors[0];
    close_if_open(output[1]);
    close_if_open(errors[1]);
    return failure;
}

kt_status kt_child_start(kt_child *child, char *const *argv, size_t pipe_bytes,
                         const kt_logger *logger, kt_error *err)
{
    *child = (kt_child){.output = -1, .errors = -1, .lifeline = -1};
    int failure = start_guard(child);
    if (failure)
        kt_log(logger, KT_LOG_WARNING,
               "cannot run /bin/sh (%s), so the command would outlive a crash of the agent",
               strerror(failure));
    failure = start_command(child, argv, pipe_bytes);
    if (!failure && child->guard)
        (void)dprintf(child->lifeline, "%d\n", (int)child->pid);
    if (!failure)
        return KT_OK;
    (void)kt_child_end(child);
    return kt_fail_errno(err, failure, "cannot run %s", KT_SHOW(argv[0]));
}

/* Nothing is reaped before kt_child_end, so these numbers cannot have passed to other processes. */
void kt_child_signal(const kt_child *child, int number)
{
    pid_t group = child->guard ? child->guard : child->pid;
    if (group > 0)
        (void)kill(-group, number);
    if (child->pid > 0 && getpgid(child->pid) != group && kill(-child->pid, number) != 0)
        (void)kill(child->pid, number);
}

bool kt_child_exited(const kt_child *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

static int reap(pid_t pid)
{
    int status = 0;
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

int kt_child_end(kt_child *child)
{
    kt_child_signal(child, SIGKILL);
    close_if_open(child->output);
    close_if_open(child->errors);
    close_if_open(child->lifeline);
    (void)reap(child->guard);
    return reap(child->pid);
}
