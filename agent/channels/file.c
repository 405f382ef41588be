/* The file channel: a disk queue in a locked folder, and a thread for its upkeep. */
#include "agent/channels/capacity.h"
#include "agent/channels/disk_queue.h"
#include "agent/channels/folder.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LARGEST_SEGMENT = 32 << 20, /* space comes back a segment at a time */
    LEAST_REQUIRED_SPACE = 1 << 20,
    USUAL_CHECKPOINT_MS = 30000,
};

typedef struct {
    kt_capacity capacity;
    char *data_dirs;
    char *checkpoint_dir;
    int64_t checkpoint_interval_ms;
    int64_t max_file_size;
    int64_t required_space;
    bool sync_each_put;
    int64_t sync_interval_s;
    kt_prop_family encryption;
} file_conf;

static const kt_capacity usual = {.events = 1000000, .transaction = 10000};

static const kt_prop props[] = {
    {.name = "dataDirs",
     .type = KT_PROP_STRING,
     .offset = offsetof(file_conf, data_dirs),
     .help = "The channel's folder; `~/.flume/file-channel/data` by default. Of several, with "
             "commas, one is used: the one that holds the channel already, or else the first."},
    {.name = "checkpointDir",
     .type = KT_PROP_STRING,
     .offset = offsetof(file_conf, checkpoint_dir),
     .help = "Only checked for Flume's own data: checkpoints are kept beside the events."},
    KT_CAPACITY_ROWS(offsetof(file_conf, capacity), "1000000", "10000"),
    {.name = "minimumRequiredSpace",
     .type = KT_PROP_INT,
     .fallback = "524288000",
     .min = INT64_MIN,
     .max = INT64_MAX,
     .offset = offsetof(file_conf, required_space),
     .help = "With fewer bytes free on its disk (at least 1 MiB), the channel accepts no events, "
             "but still delivers."},
    {.name = "maxFileSize",
     .type = KT_PROP_INT,
     .fallback = "1623195647",
     .min = 1,
     .max = INT64_MAX,
     .offset = offsetof(file_conf, max_file_size),
     .help = "Most bytes in one file of events, unless one batch needs more; above 32 MiB it "
             "counts as that."},
    {.name = "fsyncPerTransaction",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(file_conf, sync_each_put),
     .help = "Sync each batch before accepting it. Without that, a power cut can lose events."},
    {.name = "fsyncInterval",
     .type = KT_PROP_INT,
     .fallback = "5",
     .min = 0,
     .max = INT32_MAX,
     .offset = offsetof(file_conf, sync_interval_s),
     .help = "Seconds between syncs when `fsyncPerTransaction` is false."},
    {.name = "checkpointInterval",
     .type = KT_PROP_INT,
     .fallback = "30000",
     .min = INT32_MIN,
     .max = INT32_MAX,
     .offset = offsetof(file_conf, checkpoint_interval_ms),
     .help = "Most milliseconds from a change to the checkpoint, which bounds what a power cut "
             "repeats and what a start must scan."},
    {.name = "encryption.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(file_conf, encryption),
     .help = "Not supported, and so a fault: use an encrypted file system."},
    {.name = "checkpointOnClose", .type = KT_PROP_UNUSED, .help = "Closing always checkpoints."},
    {.name = "useDualCheckpoints",
     .type = KT_PROP_UNUSED,
     .help = "A lost checkpoint costs only a scan."},
    {.name = "backupCheckpointDir",
     .type = KT_PROP_UNUSED,
     .help = "A lost checkpoint costs only a scan."},
    {.name = "compressBackupCheckpoint",
     .type = KT_PROP_UNUSED,
     .help = "There is no backup checkpoint."},
    {.name = "use-fast-replay", .type = KT_PROP_UNUSED, .help = "A start replays nothing."},
    {.name = "use-log-replay-v1", .type = KT_PROP_UNUSED, .help = "A start replays nothing."},
    {0},
};

typedef struct {
    kt_channel base;
    char dir[PATH_MAX];
    int64_t required_space;
    kt_channel_folder *folder;
    kt_disk_queue *queue;

    kt_bell *wake;
    atomic_bool closing;
    pthread_t keeper;
    bool keeper_runs;
} file_channel;

static kt_channel_limits file_limits(const void *conf)
{
    return kt_capacity_limits(((const file_conf *)conf)->capacity, usual, true);
}

static void file_check(kt_review *review, void *untyped)
{
    const file_conf *conf = untyped;
    kt_capacity_review(review, conf->capacity, usual);
    if (conf->encryption.count > 0)
        kt_review_fault(review, NULL,
                        "encryption.%s cannot be honoured, and events would be stored in the "
                        "clear; remove encryption.* and put dataDirs on an encrypted file system",
                        KT_SHOW(conf->encryption.items[0].name));
    if (!conf->sync_each_put)
        kt_review_warn(review, "fsyncPerTransaction",
                       "with fsyncPerTransaction off, a power cut can lose the events of the last "
                       "%" PRId64 " s",
                       conf->sync_interval_s);
    char dir[PATH_MAX];
    const char *property;
    kt_error why;
    if (kt_channel_folder_choose(conf->data_dirs, conf->checkpoint_dir, dir, &property, &why) !=
        KT_OK)
        kt_review_fault(review, property, "%s", why.message);
}

static void file_describe(const void *untyped, kt_buffer *out)
{
    const file_conf *conf = untyped;
    char dir[PATH_MAX];
    const char *property;
    kt_buffer_printf(out, "capacity %" PRId64, file_limits(conf).capacity);
    if (kt_channel_folder_choose(conf->data_dirs, conf->checkpoint_dir, dir, &property, NULL) ==
        KT_OK)
        kt_buffer_printf(out, ", in %s", KT_SHOW(dir));
}

static void file_folder(const void *untyped, kt_buffer *out)
{
    const file_conf *conf = untyped;
    char dir[PATH_MAX];
    const char *property;
    if (kt_channel_folder_choose(conf->data_dirs, conf->checkpoint_dir, dir, &property, NULL) ==
        KT_OK)
        kt_channel_folder_resolve(dir, out);
}

static void *keep(void *arg)
{
    file_channel *self = arg;
    for (kt_bell_clear(self->wake); !self->closing; kt_bell_clear(self->wake))
        if (!kt_bell_wait(self->wake, kt_disk_queue_due(self->queue)))
            kt_disk_queue_tend(self->queue);
    return NULL;
}

static void file_close(kt_channel *channel)
{
    file_channel *self = (file_channel *)channel;
    if (self->keeper_runs) {
        self->closing = true;
        kt_bell_ring(self->wake);
        pthread_join(self->keeper, NULL);
    }
    kt_disk_queue_close(self->queue);
    kt_channel_folder_release(self->folder);
    kt_bell_close(self->wake);
    free(self);
}

static kt_status open_queue(file_channel *self, const kt_component *context, kt_error *err)
{
    const file_conf *conf = context->conf;
    kt_disk_queue_opts opts = {
        .fs = kt_fs_system(),
        .logger = context->logger,
        .counters = context->counters,
        .capacity = file_limits(conf).capacity,
        .segment_bytes =
            conf->max_file_size < LARGEST_SEGMENT ? conf->max_file_size : LARGEST_SEGMENT,
        .sync_each_put = conf->sync_each_put,
        .sync_interval_ms = conf->sync_interval_s * 1000,
        .checkpoint_interval_ms =
            conf->checkpoint_interval_ms > 0 ? conf->checkpoint_interval_ms : USUAL_CHECKPOINT_MS,
        .due_sooner = self->wake,
    };
    kt_status rc = kt_disk_queue_open(self->dir, &opts, &self->queue, err);
    int64_t size = rc == KT_OK ? kt_disk_queue_size(self->queue) : 0;
    if (size > 0)
        kt_log(&context->logger, KT_LOG_INFO, "%" PRId64 " events are waiting in %s", size,
               self->dir);
    return rc;
}

static kt_status file_open(const kt_component *context, kt_channel **out, kt_error *err)
{
    const file_conf *conf = context->conf;
    file_channel *self = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->required_space =
        conf->required_space > LEAST_REQUIRED_SPACE ? conf->required_space : LEAST_REQUIRED_SPACE;
    const char *property;
    kt_status rc =
        kt_channel_folder_choose(conf->data_dirs, conf->checkpoint_dir, self->dir, &property, err);
    if (rc != KT_OK ||
        (rc = kt_channel_folder_claim(self->dir, context->name, &self->folder, err)) != KT_OK ||
        (rc = kt_bell_open(&self->wake, err)) != KT_OK ||
        (rc = open_queue(self, context, err)) != KT_OK ||
        (rc = kt_thread_start(&self->keeper, "kt-channel", keep, self, err)) != KT_OK) {
        file_close(&self->base);
        return rc;
    }
    self->keeper_runs = true;
    *out = &self->base;
    return KT_OK;
}

static kt_disk_queue *queue_of(kt_channel *channel)
{
    return ((file_channel *)channel)->queue;
}

static kt_status file_put(kt_channel *channel, kt_slice slice, kt_error *err)
{
    const file_channel *self = (file_channel *)channel;
    int64_t space = kt_channel_folder_space(self->folder);
    if (space < self->required_space)
        return kt_fail(err, KT_EFULL,
                       "channel %s accepts no events: the disk of %s has %" PRId64
                       " bytes free, and minimumRequiredSpace is %" PRId64
                       "; free some space, or lower that",
                       channel->context->name, self->dir, space, self->required_space);
    kt_status rc = kt_disk_queue_put(self->queue, kt_chunk_events(slice.chunk) + slice.first,
                                     slice.count, err);
    if (rc == KT_OK || rc == KT_ETIMEOUT)
        return rc;
    return kt_wrap(err, rc, "channel %s", channel->context->name);
}

static kt_status file_take(kt_channel *channel, size_t most, kt_take *take, kt_error *err)
{
    return kt_disk_queue_take(queue_of(channel), most, take, err);
}

static void file_commit(kt_channel *channel, kt_take *take)
{
    kt_disk_queue_commit(queue_of(channel), take);
}

static void file_rollback(kt_channel *channel, kt_take *take)
{
    kt_disk_queue_rollback(queue_of(channel), take);
}

static int64_t file_size(kt_channel *channel)
{
    return kt_disk_queue_size(queue_of(channel));
}

const kt_channel_type kt_channel_file = {
    .component =
        {
            .alias = "file",
            .java_class = "org.apache.flume.channel.file.FileChannel",
            .summary = "Holds events on disk, through crashes and power cuts.",
            .props = props,
            .conf_size = sizeof(file_conf),
            .check = file_check,
            .describe = file_describe,
        },
    .limits = file_limits,
    .folder = file_folder,
    .open = file_open,
    .put = file_put,
    .take = file_take,
    .commit = file_commit,
    .rollback = file_rollback,
    .size = file_size,
    .close = file_close,
};
