/*
 * Writes events to files in a folder, starting a new file at intervals.
 *
 * Nothing is committed before it is synced. A failed write is cut off again and ends the file, so
 * that the retry starts on a whole event in a fresh one.
 */
#include "agent/sinks/batch.h"
#include "agent/sinks/serializer.h"
#include "agent/sinks/sink.h"
#include "base/clock.h"
#include "base/error.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    TAKES_A_SYNC = 64,
    WRITE_BYTES = 256 * 1024,
};

enum {
    NAMES_DEFAULT,
    NAMES_ROLLTIME
};
enum {
    SYNC_ALWAYS,
    SYNC_NEVER
};

typedef struct {
    char *directory;
    char *prefix;
    char *extension;
    int64_t roll_interval_s;
    int64_t batch_size;
    int names;
    int sync;
    kt_serializer_conf serializer;
} roll_conf;

static const char *const path_managers[] = {"DEFAULT", "ROLLTIME", NULL};
static const char *const sync_modes[] = {"always", "never", NULL};

static const kt_prop props[] = {
    {.name = "sink.directory",
     .type = KT_PROP_STRING,
     .required = true,
     .offset = offsetof(roll_conf, directory),
     .help = "The folder of the files. The sink fails, and is retried, while it is missing."},
    {.name = "sink.rollInterval",
     .type = KT_PROP_INT,
     .fallback = "30",
     .max = INT32_MAX,
     .offset = offsetof(roll_conf, roll_interval_s),
     .help = "Seconds from a file's first event until it is closed; 0 keeps one file."},
    {.name = "sink.batchSize",
     .type = KT_PROP_INT,
     .fallback = "100",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(roll_conf, batch_size),
     .help = "Events in one take."},
    KT_SERIALIZER_PROPS("sink.serializer", offsetof(roll_conf, serializer)),
    {.name = "sink.pathManager",
     .type = KT_PROP_ENUM,
     .fallback = "DEFAULT",
     .choices = path_managers,
     .offset = offsetof(roll_conf, names),
     .help = "Names carry the agent's start in epoch milliseconds, or the file's own local time."},
    {.name = "sink.pathManager.prefix",
     .type = KT_PROP_STRING,
     .offset = offsetof(roll_conf, prefix),
     .help = "The start of each file's name."},
    {.name = "sink.pathManager.extension",
     .type = KT_PROP_STRING,
     .offset = offsetof(roll_conf, extension),
     .help = "Added to each name, after a dot."},
    {.name = "kt.sync",
     .type = KT_PROP_ENUM,
     .fallback = "always",
     .choices = sync_modes,
     .offset = offsetof(roll_conf, sync),
     .help = "Whether to sync before a commit. With `never`, a power cut can lose events."},
    {0},
};

typedef struct {
    const kt_component *context;
    const roll_conf *conf;
    kt_sink_place place;
    kt_serializer serializer;
    int64_t started_ms;
    int64_t files;

    int fd; /* -1 until there is something to write */
    kt_buffer path;
    kt_file_marker marker;
    int64_t written;
    int64_t committed;
    int64_t roll_at;

    kt_buffer unwritten;
    kt_take takes[TAKES_A_SYNC];
    size_t take_count;
} roll_sink;

static const char *next_path(roll_sink *sink)
{
    const roll_conf *conf = sink->conf;
    kt_buffer *path = &sink->path;
    kt_buffer_clear(path);
    kt_buffer_printf(path, "%s%s%s", conf->directory, kt_ends_with(conf->directory, "/") ? "" : "/",
                     conf->prefix ? conf->prefix : "");
    time_t now = time(NULL);
    struct tm local;
    char stamp[32];
    if (conf->names == NAMES_ROLLTIME && localtime_r(&now, &local) &&
        strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S", &local))
        kt_buffer_puts(path, stamp);
    else
        kt_buffer_printf(path, "%" PRId64, sink->started_ms);
    kt_buffer_printf(path, "-%" PRId64, sink->files + 1);
    if (conf->extension)
        kt_buffer_printf(path, ".%s", conf->extension);
    return kt_buffer_text(path);
}

static kt_status start_file(roll_sink *sink, kt_error *err)
{
    /* Another sink may share the folder and the millisecond. */
    while ((sink->fd = open(next_path(sink), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0 &&
           errno == EEXIST)
        sink->files++;
    if (sink->fd < 0) {
        kt_count(sink->context->counters, KT_CONNECTION_FAILED, 1);
        return kt_fail_errno(err, errno, "cannot create a file in %s", sink->conf->directory);
    }
    kt_count(sink->context->counters, KT_CONNECTION_CREATED, 1);
    sink->files++;
    sink->written = sink->committed = 0;
    if (sink->conf->roll_interval_s)
        sink->roll_at = kt_deadline(sink->conf->roll_interval_s * 1000);
    sink->marker = kt_file_marker_new();
    kt_serializer_start(&sink->serializer, &sink->marker, &sink->unwritten);
    int rc =
        sink->conf->sync == SYNC_NEVER ? 0 : kt_fs_sync_parent(kt_fs_system(), sink->path.data);
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot sync %s", sink->conf->directory) : KT_OK;
}

/* Leaves only what was committed. */
static void end_file(roll_sink *sink)
{
    if (sink->fd < 0)
        return;
    if (sink->written > sink->committed && sink->committed == 0)
        (void)unlink(sink->path.data);
    else if (sink->written > sink->committed && ftruncate(sink->fd, sink->committed) < 0)
        kt_log(&sink->context->logger, KT_LOG_WARNING, "%s may end in part of an event",
               sink->path.data);
    (void)close(sink->fd);
    kt_count(sink->context->counters, KT_CONNECTION_CLOSED, 1);
    sink->fd = -1;
    sink->roll_at = KT_NEVER;
}

static kt_status write_out(roll_sink *sink, kt_error *err)
{
    kt_buffer *bytes = &sink->unwritten;
    if (bytes->failed)
        return kt_fail_nomem(err);
    int rc = kt_fs_write_all(kt_fs_system(), sink->fd, bytes->data, bytes->len, sink->written);
    sink->written += (int64_t)bytes->len;
    kt_buffer_clear(bytes);
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot write %s", sink->path.data) : KT_OK;
}

static kt_status write_take(roll_sink *sink, const kt_take *take, kt_error *err)
{
    kt_status rc = sink->fd < 0 ? start_file(sink, err) : KT_OK;
    if (rc == KT_OK)
        rc = kt_serializer_add(&sink->serializer, &sink->marker, take->events, take->count,
                               &sink->unwritten, err);
    return rc == KT_OK && sink->unwritten.len >= WRITE_BYTES ? write_out(sink, err) : rc;
}

/* A lone sink shares one sync among the batches that are waiting. */
static kt_status write_takes(roll_sink *sink, kt_error *err)
{
    size_t most = sink->place.alone ? TAKES_A_SYNC : 1;
    kt_status rc = KT_OK;
    while (rc == KT_OK && sink->take_count < most) {
        kt_take *take = &sink->takes[sink->take_count];
        rc = kt_sink_take(sink->context, sink->place.channel, sink->conf->batch_size, take, err);
        if (rc != KT_OK || take->count == 0)
            break;
        sink->take_count++;
        rc = write_take(sink, take, err);
    }
    return rc;
}

static kt_status make_safe(roll_sink *sink, kt_error *err)
{
    kt_status rc = write_out(sink, err);
    if (rc != KT_OK)
        return rc;
    struct stat status;
    if ((sink->conf->sync == SYNC_ALWAYS && fdatasync(sink->fd) < 0) ||
        fstat(sink->fd, &status) < 0)
        return kt_fail_errno(err, errno, "cannot sync %s", sink->path.data);
    if (status.st_nlink == 0)
        return kt_fail(err, KT_EIO, "%s was deleted while in use", sink->path.data);
    sink->committed = sink->written;
    return KT_OK;
}

static int64_t roll_tend(void *self)
{
    roll_sink *sink = self;
    if (kt_now_ms() >= sink->roll_at)
        end_file(sink);
    return sink->roll_at;
}

static kt_sink_result roll_process(void *self, kt_error *err)
{
    roll_sink *sink = self;
    roll_tend(sink);
    sink->take_count = 0;
    kt_status rc = write_takes(sink, err);
    if (rc == KT_OK && sink->take_count == 0)
        return KT_SINK_IDLE;
    if (rc == KT_OK)
        rc = make_safe(sink, err);
    for (size_t i = 0; i < sink->take_count; i++) {
        if (rc == KT_OK)
            kt_sink_commit(sink->context, sink->place.channel, &sink->takes[i]);
        else
            kt_channel_rollback(sink->place.channel, &sink->takes[sink->take_count - 1 - i]);
    }
    if (rc == KT_OK)
        return KT_SINK_READY;
    kt_count(sink->context->counters, KT_EVENT_WRITE_FAIL, 1);
    kt_buffer_clear(&sink->unwritten);
    end_file(sink);
    return KT_SINK_FAILED;
}

static kt_status roll_open(const kt_component *context, const kt_sink_place *place, void **out,
                           kt_error *err)
{
    roll_sink *sink = *out = calloc(1, sizeof *sink);
    if (!sink)
        return kt_fail_nomem(err);
    sink->context = context;
    sink->conf = context->conf;
    sink->place = *place;
    sink->serializer = kt_serializer_of(&sink->conf->serializer);
    sink->started_ms = kt_epoch_ms();
    sink->fd = -1;
    sink->roll_at = KT_NEVER;
    return KT_OK;
}

static void roll_close(void *self)
{
    roll_sink *sink = self;
    end_file(sink);
    for (size_t i = 0; i < TAKES_A_SYNC; i++)
        kt_take_free(&sink->takes[i]);
    kt_serializer_free(&sink->serializer);
    kt_buffer_free(&sink->unwritten);
    kt_buffer_free(&sink->path);
    free(sink);
}

static void roll_check(kt_review *review, void *values)
{
    roll_conf *conf = values;
    kt_serializer_check(review, "sink.serializer", &conf->serializer);
    kt_review_batch_size(review, "sink.batchSize", conf->batch_size);
    struct stat status;
    if (stat(conf->directory, &status) < 0 || !S_ISDIR(status.st_mode))
        kt_review_warn(review, "sink.directory",
                       "%s is not a folder; the sink will fail until you create it",
                       KT_SHOW(conf->directory));
}

static void roll_describe(const void *values, kt_buffer *out)
{
    const roll_conf *conf = values;
    kt_buffer_puts(out, conf->directory);
}

const kt_sink_type kt_sink_file_roll = {
    .component =
        {
            .alias = "file_roll",
            .java_class = "org.apache.flume.sink.RollingFileSink",
            .summary = "Writes events to files in a folder, starting a new file at intervals.",
            .props = props,
            .conf_size = sizeof(roll_conf),
            .check = roll_check,
            .describe = roll_describe,
        },
    .open = roll_open,
    .process = roll_process,
    .tend = roll_tend,
    .close = roll_close,
};
