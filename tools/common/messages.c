#include "tools/common/messages.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MESSAGE_MAX = 8192,
    PROGRESS_DELAY_MS = 2000,
    PROGRESS_INTERVAL_MS = 200,
};

#define ERASE_LINE "\r\033[K"

typedef struct {
    const char *label;
    const char *colour;
} severity;

static const severity severities[] = {
    [KT_LOG_ERROR] = {"error: ", "\033[1;31m"},
    [KT_LOG_WARNING] = {"warning: ", "\033[1;33m"},
    [KT_LOG_INFO] = {"", NULL},
    [KT_LOG_DEBUG] = {"debug: ", "\033[2m"},
};

/* Set before any thread starts. */
static const char *command_name = "kt";
static bool verbose_enabled;
static bool coloured;

static _Atomic int64_t progress_due_ms = KT_NEVER;

static pthread_mutex_t stderr_lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_visible; /* under stderr_lock */

static bool is_capable_terminal(int fd)
{
    const char *term = getenv("TERM");
    return isatty(fd) && !(term && strcmp(term, "dumb") == 0);
}

bool kt_colour_enabled(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return is_capable_terminal(fd) && !(no_color && *no_color);
}

void kt_messages_init(const char *command, bool verbose)
{
    command_name = command;
    verbose_enabled = verbose;
    coloured = kt_colour_enabled(STDERR_FILENO);
    if (is_capable_terminal(STDERR_FILENO))
        progress_due_ms = kt_now_ms() + PROGRESS_DELAY_MS;
}

const char *kt_command_name(void)
{
    return command_name;
}

bool kt_verbose(void)
{
    return verbose_enabled;
}

/* There is nowhere to report a failure of stderr. */
static void write_stderr(const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written = write(STDERR_FILENO, text, left);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        text += written;
        left -= (size_t)written;
    }
}

/* Writes `text` in place of any progress line. */
static void emit(const char *text, bool is_progress)
{
    pthread_mutex_lock(&stderr_lock);
    if (progress_visible)
        write_stderr(ERASE_LINE);
    write_stderr(text);
    progress_visible = is_progress;
    pthread_mutex_unlock(&stderr_lock);
}

static void append_prefix(kt_buffer *line, const severity *kind)
{
    kt_buffer_printf(line, "%s: ", command_name);
    if (coloured && kind->colour)
        kt_buffer_printf(line, "%s%s\033[0m", kind->colour, kind->label);
    else
        kt_buffer_puts(line, kind->label);
}

/* `kind` is NULL for no prefix. */
static void say(const severity *kind, const char *message)
{
    kt_buffer line = {0};
    if (kind)
        append_prefix(&line, kind);
    for (;;) {
        size_t len = strcspn(message, "\n");
        kt_append_printable(&line, message, len);
        if (!message[len])
            break;
        kt_buffer_puts(&line, "\n  ");
        message += len + 1;
    }
    kt_buffer_putc(&line, '\n');
    const char *text = kt_buffer_text(&line);
    emit(line.failed ? "out of memory\n" : text, false);
    kt_buffer_free(&line);
}

KT_PRINTF(2, 0) static void vsay(const severity *kind, const char *format, va_list args)
{
    char message[MESSAGE_MAX];
    (void)vsnprintf(message, sizeof message, format, args);
    say(kind, message);
}

void kt_say_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsay(&severities[KT_LOG_ERROR], format, args);
    va_end(args);
}

void kt_say_warning(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsay(&severities[KT_LOG_WARNING], format, args);
    va_end(args);
}

void kt_say_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsay(&severities[KT_LOG_INFO], format, args);
    va_end(args);
}

void kt_say_debug(const char *format, ...)
{
    if (!verbose_enabled)
        return;
    va_list args;
    va_start(args, format);
    vsay(&severities[KT_LOG_DEBUG], format, args);
    va_end(args);
}

void kt_say_plain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsay(NULL, format, args);
    va_end(args);
}

void kt_say_at(kt_log_level level, const char *message)
{
    say(&severities[level], message);
}

static void say_logged(void *context, kt_log_level level, const char *message)
{
    (void)context;
    kt_say_at(level, message);
}

void kt_messages_attach(kt_config *config)
{
    kt_config_set_log(config, verbose_enabled ? KT_LOG_DEBUG : KT_LOG_INFO, say_logged, NULL);
}

bool kt_progress_due(void)
{
    int64_t due = progress_due_ms;
    return due != KT_NEVER && kt_now_ms() >= due;
}

/* A line that wrapped could not be erased. No character is wider than its UTF-8 is long. */
static void cut_to_terminal(kt_buffer *line)
{
    struct winsize size = {0};
    size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    if (line->len < columns)
        return;
    line->len = columns - 1;
    while (line->len > 0 && (line->data[line->len] & 0xc0) == 0x80)
        line->len--;
}

void kt_progress_show(const char *format, ...)
{
    if (!kt_progress_due())
        return;
    progress_due_ms = kt_now_ms() + PROGRESS_INTERVAL_MS;

    char text[512];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);

    kt_buffer line = {0};
    kt_append_printable(&line, text, strlen(text));
    cut_to_terminal(&line);
    emit(kt_buffer_text(&line), true);
    kt_buffer_free(&line);
}

void kt_progress_clear(void)
{
    emit("", false);
}
