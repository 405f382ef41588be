/* The logger sink: shows each event on standard output, in Flume's layout. */
#include "agent/sinks/sink.h"

#include "base/error.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BATCH_EVENTS = 100,
    ROW_BYTES = 16,
};

typedef struct {
    int64_t max_bytes;
} logger_conf;

typedef struct {
    const kt_component *context;
    kt_channel *channel;
    kt_take take;
    kt_buffer text;
} logger_sink;

/* Keeps the lines of several logger sinks apart. */
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;

static const kt_prop props[] = {
    {.name = "maxBytesToLog",
     .type = KT_PROP_INT,
     .fallback = "16",
     .min = 0,
     .max = INT32_MAX,
     .offset = offsetof(logger_conf, max_bytes),
     .help = "How much of each body to show."},
    {0},
};

static void append_row(kt_buffer *out, const unsigned char *bytes, size_t len)
{
    for (size_t i = 0; i < ROW_BYTES; i++) {
        if (i < len)
            kt_buffer_printf(out, " %02X", bytes[i]);
        else
            kt_buffer_puts(out, "   ");
    }
    kt_buffer_putc(out, ' ');
    for (size_t i = 0; i < len; i++)
        kt_buffer_putc(out, (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.'));
}

/* As in Flume, each row after the first has a line of its own that starts with its offset. */
static void append_body(kt_buffer *out, kt_span body, size_t max_bytes)
{
    size_t shown = body.len < max_bytes ? body.len : max_bytes;
    for (size_t at = 0; at < shown; at += ROW_BYTES) {
        if (at > 0)
            kt_buffer_printf(out, "\n%08zX", at);
        size_t left = shown - at;
        append_row(out, (const unsigned char *)body.at + at, left < ROW_BYTES ? left : ROW_BYTES);
    }
}

static void append_event(kt_buffer *out, const kt_event *event, size_t max_bytes)
{
    kt_buffer_puts(out, "Event: { headers:{");
    for (size_t i = 0; i < event->header_count; i++) {
        const kt_event_header *header = &event->headers[i];
        kt_buffer_puts(out, i > 0 ? ", " : "");
        kt_append_printable(out, header->name.at, header->name.len);
        kt_buffer_putc(out, '=');
        kt_append_printable(out, header->value.at, header->value.len);
    }
    kt_buffer_puts(out, "} body:");
    append_body(out, event->body, max_bytes);
    kt_buffer_puts(out, " }\n");
}

/* A pipe that polls as writable takes PIPE_BUF bytes, so a stalled reader cannot hold up a stop. */
static kt_status write_out(const char *text, size_t len, const kt_bell *stop, kt_error *err)
{
    while (len > 0) {
        struct pollfd waits[] = {{.fd = STDOUT_FILENO, .events = POLLOUT},
                                 {.fd = kt_bell_fd(stop), .events = POLLIN}};
        (void)poll(waits, KT_COUNT(waits), -1);
        if (!waits[0].revents && waits[1].revents)
            return kt_fail(err, KT_ECLOSED, "nothing reads standard output");
        ssize_t written = write(STDOUT_FILENO, text, len < PIPE_BUF ? len : PIPE_BUF);
        if (written < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (written < 0)
            return kt_fail_errno(err, errno, "cannot write to standard output");
        text += written;
        len -= (size_t)written;
    }
    return KT_OK;
}

static kt_status show_take(logger_sink *sink, kt_error *err)
{
    const logger_conf *conf = sink->context->conf;
    kt_buffer_clear(&sink->text);
    for (size_t i = 0; i < sink->take.count; i++)
        append_event(&sink->text, &sink->take.events[i], (size_t)conf->max_bytes);
    if (sink->text.failed)
        return kt_fail_nomem(err);
    pthread_mutex_lock(&output_lock);
    kt_status rc = write_out(sink->text.data, sink->text.len, sink->context->stop, err);
    pthread_mutex_unlock(&output_lock);
    return rc;
}

static kt_status logger_open(const kt_component *context, const kt_sink_place *place, void **out,
                             kt_error *err)
{
    logger_sink *sink = malloc(sizeof *sink);
    if (!sink)
        return kt_fail_nomem(err);
    *sink = (logger_sink){.context = context, .channel = place->channel};
    *out = sink;
    return KT_OK;
}

static kt_sink_result logger_process(void *state, kt_error *err)
{
    logger_sink *sink = state;
    kt_counters *counters = sink->context->counters;
    if (kt_channel_take(sink->channel, BATCH_EVENTS, &sink->take, err) != KT_OK) {
        kt_count(counters, KT_CHANNEL_READ_FAIL, 1);
        return KT_SINK_FAILED;
    }
    int64_t count = (int64_t)sink->take.count;
    if (count == 0)
        return KT_SINK_IDLE;
    kt_count(counters, KT_EVENT_DRAIN_ATTEMPT, count);
    if (show_take(sink, err) != KT_OK) {
        kt_count(counters, KT_EVENT_WRITE_FAIL, 1);
        kt_channel_rollback(sink->channel, &sink->take);
        return KT_SINK_FAILED;
    }
    kt_channel_commit(sink->channel, &sink->take);
    kt_count(counters, KT_EVENT_DRAIN_SUCCESS, count);
    return KT_SINK_READY;
}

static void logger_close(void *state)
{
    logger_sink *sink = state;
    kt_take_free(&sink->take);
    kt_buffer_free(&sink->text);
    free(sink);
}

const kt_sink_type kt_sink_logger = {
    .component = {.alias = "logger",
                  .java_class = "org.apache.flume.sink.LoggerSink",
                  .summary = "Shows each event's headers and the start of its body on stdout.",
                  .props = props,
                  .conf_size = sizeof(logger_conf)},
    .open = logger_open,
    .process = logger_process,
    .close = logger_close,
};
