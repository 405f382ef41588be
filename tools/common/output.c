#include "tools/common/output.h"

#include "base/buffer.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not stdio, which drops its buffer when a signal interrupts a write. */
static char pending[64 * 1024];
static size_t pending_len;
static int first_errno;

void kt_output_set_errno(int errnum)
{
    if (!first_errno)
        first_errno = errnum;
}

int kt_output_errno(void)
{
    return first_errno;
}

bool kt_output_flush(void)
{
    for (size_t done = 0; done < pending_len && !first_errno;) {
        ssize_t written = write(STDOUT_FILENO, pending + done, pending_len - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* whoever shares the descriptor made it non-blocking */
            (void)poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            kt_output_set_errno(errno);
    }
    pending_len = 0;
    return !first_errno;
}

void kt_output_write(const void *data, size_t len)
{
    for (const char *at = data; len > 0 && !first_errno;) {
        size_t room = sizeof pending - pending_len;
        size_t part = len < room ? len : room;
        memcpy(pending + pending_len, at, part);
        pending_len += part;
        at += part;
        len -= part;
        if (pending_len == sizeof pending)
            kt_output_flush();
    }
}

void kt_output_printf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    if (len < 0) {
        kt_output_set_errno(ENOMEM);
        return;
    }
    kt_output_write(text, (size_t)len);
    free(text);
}

void kt_output_escaped(const char *text)
{
    kt_buffer escaped = {0};
    kt_append_printable(&escaped, text, strlen(text));
    if (escaped.failed)
        kt_output_set_errno(ENOMEM);
    kt_output_write(escaped.data, escaped.len);
    kt_buffer_free(&escaped);
}
