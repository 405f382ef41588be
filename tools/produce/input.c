#include "tools/produce/input.h"

#include "base/error.h"
#include "tools/common/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *kt_input_name(const char *path)
{
    return is_stdin(path) ? "standard input" : path;
}

kt_status kt_input_check(const char *path, struct stat *info, kt_error *err)
{
    bool readable = is_stdin(path) ? fstat(STDIN_FILENO, info) == 0
                                   : stat(path, info) == 0 && access(path, R_OK) == 0;
    if (!readable || S_ISDIR(info->st_mode))
        return kt_fail_errno(err, readable ? EISDIR : errno, "cannot read %s", kt_input_name(path));
    return KT_OK;
}

bool kt_input_is_terminal(const char *path)
{
    return is_stdin(path) && isatty(STDIN_FILENO);
}

kt_status kt_input_open(kt_input *input, const char *path, kt_error *err)
{
    *input = (kt_input){.fd = STDIN_FILENO,
                        .prompts = kt_input_is_terminal(path) && isatty(STDERR_FILENO)};
    if (is_stdin(path))
        return KT_OK;
    /* Without O_NONBLOCK a named pipe would wait here for its writer, deaf to a stop. */
    input->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (input->fd < 0)
        return kt_fail_errno(err, errno, "cannot open it");
    input->owned = true;
    return KT_OK;
}

static kt_status read_input(void *context, char *buffer, size_t room, size_t *len, kt_error *err)
{
    const kt_input *input = context;
    if (input->prompts)
        fputc('>', stderr);
    for (;;) {
        struct pollfd waits[] = {{.fd = input->fd, .events = POLLIN},
                                 {.fd = kt_stop_fd(), .events = POLLIN}};
        int ready = poll(waits, KT_COUNT(waits), -1);
        if (kt_stop_requested())
            return kt_fail(err, KT_ECLOSED, "stopped");
        ssize_t got = ready > 0 ? read(input->fd, buffer, room) : -1;
        /* Ctrl-C also kills a pipe's writer, and the half line that it leaves is no record. */
        if (got == 0 && kt_stop_requested())
            return kt_fail(err, KT_ECLOSED, "stopped");
        if (got >= 0) {
            *len = (size_t)got;
            return KT_OK;
        }
        if (errno != EINTR && errno != EAGAIN)
            return kt_fail_errno(err, errno, "cannot read it");
    }
}

kt_stream kt_input_stream(kt_input *input)
{
    return (kt_stream){read_input, input};
}

void kt_input_close(kt_input *input)
{
    if (input->owned)
        close(input->fd);
    input->owned = false;
}
