/* The exec source: the lines that a command writes. A full channel stalls the command's pipe. */
#include "agent/sources/encoding.h"
#include "agent/sources/source.h"
#include "agent/sources/stream/child.h"
#include "agent/sources/stream/splitter.h"
#include "base/clock.h"
#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 256 << 10,
    ERROR_LINE_BYTES = 1024,
    GRACE_MS = 1000, /* for the command to exit, before it is killed */
    EXIT_LOOK_MS = 2,
};

typedef struct {
    char *command;
    char *shell;
    bool restart;
    int64_t restart_throttle_ms;
    bool log_stderr;
    int64_t batch_size;
    char *charset;
    int64_t max_line_bytes;
} exec_conf;

typedef struct {
    const kt_component *context;
    const exec_conf *conf;
    kt_outlet *outlet;
    char *words; /* what `argv` points into */
    char **argv;
    char *buffer; /* of PIPE_BYTES */

    kt_child child;
    kt_splitter output;
    kt_splitter errors;
    bool output_ended;
    bool errors_ended;
    bool out_of_memory;
    kt_shown last_error;
} exec_source;

static const kt_prop props[] = {
    {.name = "command",
     .required = true,
     .offset = offsetof(exec_conf, command),
     .help = "What to run. Without `shell` it is split at spaces: no quotes, pipes or wildcards."},
    {.name = "shell",
     .offset = offsetof(exec_conf, shell),
     .help = "A command, such as `/bin/sh -c`, that gets `command` as its last argument."},
    {.name = "restart",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(exec_conf, restart),
     .help = "Run the command again whenever it ends."},
    {.name = "restartThrottle",
     .type = KT_PROP_INT,
     .fallback = "10000",
     .max = INT32_MAX,
     .offset = offsetof(exec_conf, restart_throttle_ms),
     .help = "Milliseconds to wait before a restart."},
    {.name = "logStdErr",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(exec_conf, log_stderr),
     .help = "Log the command's stderr. Its last line is shown in any case if the command fails."},
    {.name = "batchSize",
     .type = KT_PROP_INT,
     .fallback = "20",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(exec_conf, batch_size),
     .help = "The most lines in one put into a memory channel."},
    {.name = "batchTimeout", .type = KT_PROP_UNUSED, .help = "Lines are put as they arrive."},
    {.name = "charset",
     .fallback = "UTF-8",
     .offset = offsetof(exec_conf, charset),
     .help = "The output's character set, which must extend ASCII. Bytes pass unchanged."},
    {.name = "kt.maxLineBytes",
     .type = KT_PROP_INT,
     .fallback = "1048576",
     .min = 1,
     .max = 1 << 30,
     .offset = offsetof(exec_conf, max_line_bytes),
     .help = "A longer line becomes several events."},
    {0},
};

static void exec_check(kt_review *review, void *parsed)
{
    const exec_conf *conf = parsed;
    kt_review_batch_size(review, "batchSize", conf->batch_size);
    kt_encoding_review(review, "charset", conf->charset);
    if (!conf->shell && strpbrk(conf->command, "|<>'\"`"))
        kt_review_warn(review, "command",
                       "quotes, pipes and redirections reach the program as plain arguments; "
                       "to have them work, set shell = /bin/sh -c");
}

/* Only the program, as its arguments may be secret. */
static void exec_describe(const void *parsed, kt_buffer *out)
{
    const exec_conf *conf = parsed;
    size_t len = strcspn(conf->command, " \t=");
    kt_buffer_append(out, conf->command, len);
    kt_buffer_puts(out, conf->command[len] ? " ..." : "");
}

static void exec_close(void *state)
{
    exec_source *source = state;
    kt_buffer_free(&source->output.tail);
    kt_buffer_free(&source->errors.tail);
    free(source->buffer);
    free((void *)source->argv);
    free(source->words);
    free(source);
}

static bool make_argv(exec_source *source)
{
    static const char spaces[] = " \t\n\v\f\r";
    const exec_conf *conf = source->conf;
    source->words = strdup(conf->shell ? conf->shell : conf->command);
    if (source->words)
        source->argv = (char **)calloc(strlen(source->words) / 2 + 3, sizeof(char *));
    if (!source->argv)
        return false;
    char **word = source->argv;
    char *rest;
    for (*word = strtok_r(source->words, spaces, &rest); *word;)
        *++word = strtok_r(NULL, spaces, &rest);
    if (conf->shell)
        *word = conf->command;
    return true;
}

static kt_status exec_open(const kt_component *context, kt_outlet *outlet, void **out,
                           kt_error *err)
{
    const exec_conf *conf = context->conf;
    exec_source *source = malloc(sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    *source = (exec_source){
        .context = context,
        .conf = conf,
        .outlet = outlet,
        .buffer = malloc(PIPE_BYTES),
        .output = {.max_bytes = (size_t)conf->max_line_bytes, .cr_ends_line = true},
        .errors = {.max_bytes = ERROR_LINE_BYTES, .cr_ends_line = true},
    };
    if (!source->buffer || !make_argv(source)) {
        exec_close(source);
        return kt_fail_nomem(err);
    }
    *out = source;
    return KT_OK;
}

/* Reading goes on after the outlet has given up, so that every line that is lost is counted. */
static void send_lines(exec_source *source, kt_chunk *lines)
{
    if (lines)
        (void)kt_outlet_send(source->outlet, lines, (size_t)source->conf->batch_size);
    else
        source->out_of_memory = source->output_ended = true;
}

static void log_errors(exec_source *source, kt_chunk *lines)
{
    for (size_t i = 0; lines && i < kt_chunk_count(lines); i++) {
        kt_span line = kt_chunk_events(lines)[i].body;
        source->last_error = kt_show(line);
        kt_log(&source->context->logger, source->conf->log_stderr ? KT_LOG_INFO : KT_LOG_DEBUG,
               "stderr: %.*s", KT_SPAN_ARGS(line));
    }
    kt_chunk_done(lines);
}

static kt_span read_pipe(exec_source *source, int fd, bool *ended)
{
    ssize_t got = *ended ? 0 : read(fd, source->buffer, PIPE_BYTES);
    *ended = got == 0;
    return (kt_span){source->buffer, got > 0 ? (size_t)got : 0};
}

/* One read of each, which empties it. */
static void read_pipes(exec_source *source)
{
    kt_span bytes = read_pipe(source, source->child.errors, &source->errors_ended);
    log_errors(source, kt_splitter_feed(&source->errors, bytes));

    bool had_cut = source->output.cuts > 0;
    bytes = read_pipe(source, source->child.output, &source->output_ended);
    send_lines(source, kt_splitter_feed(&source->output, bytes));
    if (!had_cut && source->output.cuts > 0)
        kt_log(&source->context->logger, KT_LOG_WARNING,
               "lines longer than kt.maxLineBytes (%" PRId64 ") are split into several events",
               source->conf->max_line_bytes);
}

/* `stop` may be NULL. */
static void await_and_read(exec_source *source, const kt_bell *stop, int timeout_ms)
{
    struct pollfd waits[] = {
        {.fd = source->output_ended ? -1 : source->child.output, .events = POLLIN},
        {.fd = source->errors_ended ? -1 : source->child.errors, .events = POLLIN},
        {.fd = stop ? kt_bell_fd(stop) : -1, .events = POLLIN},
    };
    if (poll(waits, KT_COUNT(waits), timeout_ms) > 0)
        read_pipes(source);
}

/* Takes the command's last words, and returns its wait status. */
static int wind_down(exec_source *source)
{
    int64_t deadline = kt_deadline(GRACE_MS);
    while (!(source->output_ended && kt_child_exited(&source->child)) && kt_now_ms() < deadline)
        await_and_read(source, NULL, EXIT_LOOK_MS);
    if (!kt_child_exited(&source->child))
        kt_log(&source->context->logger, KT_LOG_WARNING,
               "the command has not ended within %d ms and is killed; whatever it has not yet "
               "written is lost",
               GRACE_MS);
    kt_child_signal(&source->child, SIGKILL);
    read_pipes(source);
    send_lines(source, kt_splitter_finish(&source->output));
    log_errors(source, kt_splitter_finish(&source->errors));
    return kt_child_end(&source->child);
}

static kt_status judge_exit(const exec_source *source, int status, kt_error *err)
{
    if (status == 0) {
        kt_log(&source->context->logger, KT_LOG_INFO, "the command has ended with status 0");
        return KT_OK;
    }
    bool exited = WIFEXITED(status);
    return kt_fail(err, KT_EIO, "the command ended with %s %d%s%s", exited ? "status" : "signal",
                   exited ? WEXITSTATUS(status) : WTERMSIG(status),
                   source->last_error.text[0] ? ": " : "", source->last_error.text);
}

static kt_status run_command(exec_source *source, kt_error *err)
{
    const kt_component *context = source->context;
    kt_status rc = kt_child_start(&source->child, source->argv, PIPE_BYTES, &context->logger, err);
    if (rc != KT_OK)
        return rc;
    source->output_ended = source->errors_ended = source->out_of_memory = false;
    source->last_error.text[0] = '\0';
    while (!source->output_ended && !kt_bell_rung(context->stop))
        await_and_read(source, context->stop, -1);

    bool interrupted = !source->output_ended;
    if (interrupted)
        kt_child_signal(&source->child, SIGTERM);
    int status = wind_down(source);
    if (source->out_of_memory)
        return kt_fail(err, KT_ENOMEM, "out of memory; some of the command's output is lost");
    return interrupted ? KT_OK : judge_exit(source, status, err);
}

static kt_status exec_run(void *state, kt_error *err)
{
    exec_source *source = state;
    const exec_conf *conf = source->conf;
    do {
        kt_status rc = run_command(source, err);
        if (!conf->restart || rc == KT_ENOMEM)
            return rc;
        if (rc != KT_OK) {
            kt_count(source->context->counters, KT_EVENT_READ_FAIL, 1);
            kt_log(&source->context->logger, KT_LOG_WARNING, "%s; restarting in %" PRId64 " ms",
                   err->message, conf->restart_throttle_ms);
        }
    } while (!kt_bell_wait(source->context->stop, kt_deadline(conf->restart_throttle_ms)));
    return KT_OK;
}

const kt_source_type kt_source_exec = {
    .component = {.alias = "exec",
                  .java_class = "org.apache.flume.source.ExecSource",
                  .summary = "Runs a command, and makes an event of each line that it writes.",
                  .props = props,
                  .conf_size = sizeof(exec_conf),
                  .check = exec_check,
                  .describe = exec_describe},
    .recovery = KT_SOURCE_FORGETS,
    .open = exec_open,
    .run = exec_run,
    .close = exec_close,
};
