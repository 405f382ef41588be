#include "tools/broker/log_file.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "tools/common/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ROTATE_BYTES = 16 << 20
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static kt_buffer pending;
static char path[PATH_MAX]; /* empty until the file is open */

static void format_line(kt_log_level level, const char *message)
{
    static const char *const names[] = {"ERROR", "WARN", "INFO", "DEBUG"};
    int64_t now = kt_epoch_ms();
    struct tm parts;
    char stamp[32] = "";
    if (gmtime_r(&(time_t){now / 1000}, &parts))
        (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", &parts);
    kt_buffer_printf(&pending, "%s.%03dZ %s ", stamp, (int)(now % 1000), names[level]);
    kt_append_printable(&pending, message, strlen(message));
    kt_buffer_putc(&pending, '\n');
}

static bool open_as_stderr(void)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    bool moved = dup2(fd, STDERR_FILENO) >= 0;
    (void)close(fd);
    return moved;
}

static void rotate_if_large(void)
{
    if (lseek(STDERR_FILENO, 0, SEEK_END) < ROTATE_BYTES)
        return;
    char older[sizeof path + 2];
    (void)snprintf(older, sizeof older, "%s.1", path);
    if (rename(path, older) == 0 || errno == ENOENT)
        (void)open_as_stderr();
}

/* A line that does not fit on the disk is lost, since there is nowhere to say so. */
static void write_pending(void)
{
    rotate_if_large();
    if (pending.len > 0)
        (void)fwrite(pending.data, 1, pending.len, stderr);
    kt_buffer_free(&pending);
}

static void write_line(void *context, kt_log_level level, const char *message)
{
    (void)context;
    pthread_mutex_lock(&mutex);
    format_line(level, message);
    if (path[0])
        write_pending();
    else
        kt_say_at(level, message);
    pthread_mutex_unlock(&mutex);
}

void kt_log_file_attach(kt_config *config)
{
    kt_config_set_log(config, kt_verbose() ? KT_LOG_DEBUG : KT_LOG_INFO, write_line, NULL);
}

kt_status kt_log_file_open(const char *folder, kt_error *err)
{
    kt_status rc = KT_OK;
    pthread_mutex_lock(&mutex);
    (void)snprintf(path, sizeof path, "%s/kt-broker.log", folder);
    if (open_as_stderr()) {
        write_pending();
    } else {
        rc = kt_fail_errno(err, errno, "cannot open %s", path);
        path[0] = '\0';
    }
    pthread_mutex_unlock(&mutex);
    return rc;
}
