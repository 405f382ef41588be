#include "agent/sinks/hdfs/writer.h"

#include "agent/sinks/batch.h"
#include "agent/sinks/hdfs/buckets.h"
#include "agent/sinks/hdfs/local.h"
#include "agent/sinks/hdfs/location.h"
#include "base/clock.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAKES_A_TURN = 64,
    QUIET_MS = 30000,
};

typedef struct {
    const kt_hdfs_conf *conf;
    kt_sink_place place;
    kt_hdfs_location location;
    kt_hdfs_destination to;
    kt_time_zone *zone;
    kt_hdfs_paths paths;
    kt_hdfs_files *files;
    kt_hdfs_buckets *buckets;

    kt_take takes[TAKES_A_TURN];
    size_t take_count;
    int64_t told_untimed, told_unsafe, quiet_until;
} hdfs_writer;

int64_t kt_hdfs_round_unit(const kt_hdfs_conf *conf)
{
    kt_span unit = kt_span_of(conf->round ? conf->round_unit : "");
    return kt_span_is_nocase(unit, "hour")     ? 3600
           : kt_span_is_nocase(unit, "minute") ? 60
                                               : kt_span_is_nocase(unit, "second");
}

size_t kt_hdfs_affix_len(const kt_hdfs_conf *conf)
{
    kt_hdfs_affixes affixes = kt_hdfs_affixes_of(conf);
    return strlen(affixes.suffix) + strlen(affixes.in_use_prefix) + strlen(affixes.in_use_suffix);
}

static kt_status open_store(hdfs_writer *writer, kt_error *err)
{
    const kt_hdfs_conf *conf = writer->conf;
    kt_status rc = kt_hdfs_locate(conf, &writer->location, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "hdfs.path");
    writer->to.addresses = writer->location.addresses.data;
    writer->to.root = writer->location.root.data;
    if (!*writer->to.addresses) {
        writer->to.store = kt_hdfs_local_store();
        return KT_OK;
    }
    kt_webhdfs_options options = {
        .addresses = writer->to.addresses,
        .user = conf->user,
        .proxy_user = conf->proxy_user,
        .ca_file = conf->ca_file,
        .replication = conf->replication,
        .call_timeout_ms = conf->call_timeout_ms > 0 ? conf->call_timeout_ms : 0,
        .stop = writer->to.sink->stop,
    };
    return kt_webhdfs_open(&options, &writer->to.store, err);
}

static kt_status open_paths(hdfs_writer *writer, kt_error *err)
{
    const kt_hdfs_conf *conf = writer->conf;
    kt_status rc = conf->time_zone ? kt_time_zone_open(conf->time_zone, &writer->zone, err) : KT_OK;
    if (rc == KT_ENOTFOUND) /* as in Java; the check has warned */
        rc = kt_time_zone_open("GMT", &writer->zone, err);
    kt_hdfs_path_rules rules = {
        .folder = writer->location.pattern.data,
        .prefix = conf->prefix,
        .affix_len = kt_hdfs_affix_len(conf),
        .remote = *writer->to.addresses != '\0',
        .use_local_time = conf->use_local_time,
        .calendar = {writer->zone, kt_hdfs_round_unit(conf), conf->round_value},
    };
    return rc == KT_OK ? kt_hdfs_paths_init(&writer->paths, &rules, err) : rc;
}

kt_status kt_hdfs_writer_open(const kt_component *context, const kt_sink_place *place, void **out,
                              kt_error *err)
{
    hdfs_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return kt_fail_nomem(err);
    writer->conf = context->conf;
    writer->place = *place;
    writer->to.sink = context;
    kt_status rc = open_store(writer, err);
    if (rc == KT_OK)
        rc = open_paths(writer, err);
    if (rc == KT_OK)
        rc = kt_hdfs_files_open(&writer->to, &writer->files, err);
    if (rc == KT_OK &&
        !(writer->buckets = kt_hdfs_buckets_new(&writer->to, &writer->paths, writer->files)))
        rc = kt_fail_nomem(err);
    if (rc == KT_OK)
        *out = writer;
    else
        kt_hdfs_writer_close(writer);
    return rc;
}

/* Returns when to call again. */
static int64_t report_misfits(hdfs_writer *writer, bool last)
{
    const kt_hdfs_misfits *untimed = &writer->paths.untimed, *unsafe = &writer->paths.unsafe;
    if (untimed->count == writer->told_untimed && unsafe->count == writer->told_unsafe)
        return KT_NEVER;
    if (!last && kt_now_ms() < writer->quiet_until)
        return writer->quiet_until;
    const kt_logger *logger = &writer->to.sink->logger;
    if (untimed->count > writer->told_untimed)
        kt_log(logger, KT_LOG_WARNING,
               "events filed under the current time so far: %lld; the latest because %s; add a "
               "timestamp interceptor, or set hdfs.useLocalTimeStamp",
               (long long)untimed->count, untimed->latest.message);
    if (unsafe->count > writer->told_unsafe)
        kt_log(logger, KT_LOG_WARNING,
               "events whose path was unsafe or too long so far: %lld; the latest went to %s%s",
               (long long)unsafe->count, writer->to.root, unsafe->latest.message);
    writer->told_untimed = untimed->count;
    writer->told_unsafe = unsafe->count;
    writer->quiet_until = kt_deadline(QUIET_MS);
    return KT_NEVER;
}

void kt_hdfs_writer_close(void *self)
{
    hdfs_writer *writer = self;
    (void)report_misfits(writer, true);
    kt_hdfs_buckets_free(writer->buckets);
    kt_hdfs_files_close(writer->files);
    if (writer->to.store)
        writer->to.store->ops->free(writer->to.store);
    for (size_t i = 0; i < TAKES_A_TURN; i++)
        kt_take_free(&writer->takes[i]);
    kt_hdfs_paths_free(&writer->paths);
    kt_time_zone_close(writer->zone);
    kt_hdfs_location_free(&writer->location);
    free(writer);
}

int64_t kt_hdfs_writer_tend(void *self)
{
    hdfs_writer *writer = self;
    int64_t due = kt_hdfs_buckets_roll(writer->buckets);
    due = kt_sooner(due, kt_hdfs_files_finish(writer->files));
    return kt_sooner(due, report_misfits(writer, false));
}

/* A lone sink shares one sync of each file among the batches that are waiting. */
static kt_status take_events(hdfs_writer *writer, kt_error *err)
{
    size_t most = writer->place.alone ? TAKES_A_TURN : 1;
    kt_status rc = KT_OK;
    writer->take_count = 0;
    while (rc == KT_OK && writer->take_count < most && !kt_hdfs_buckets_full(writer->buckets)) {
        kt_take *take = &writer->takes[writer->take_count];
        rc = kt_sink_take(writer->to.sink, writer->place.channel, writer->conf->batch_size, take,
                          err);
        if (rc != KT_OK || take->count == 0)
            break;
        writer->take_count++;
        rc = kt_hdfs_buckets_add(writer->buckets, take->events, take->count, err);
    }
    return rc;
}

kt_sink_result kt_hdfs_writer_process(void *self, kt_error *err)
{
    hdfs_writer *writer = self;
    (void)kt_hdfs_buckets_roll(writer->buckets);
    int64_t untimed = writer->paths.untimed.count, unsafe = writer->paths.unsafe.count;
    kt_status rc = take_events(writer, err);
    if (rc == KT_OK && writer->take_count == 0)
        return KT_SINK_IDLE;
    if (rc == KT_OK)
        rc = kt_hdfs_buckets_write(writer->buckets, err);
    if (rc == KT_OK)
        rc = kt_hdfs_files_commit(writer->files, err);
    kt_hdfs_buckets_settle(writer->buckets, rc != KT_OK);
    if (rc == KT_OK) {
        for (size_t i = 0; i < writer->take_count; i++)
            kt_sink_commit(writer->to.sink, writer->place.channel, &writer->takes[i]);
        return KT_SINK_READY;
    }
    kt_hdfs_files_rollback(writer->files);
    for (size_t i = writer->take_count; i-- > 0;)
        kt_channel_rollback(writer->place.channel, &writer->takes[i]);
    writer->paths.untimed.count = untimed;
    writer->paths.unsafe.count = unsafe;
    kt_count(writer->to.sink->counters, KT_EVENT_WRITE_FAIL, 1);
    return KT_SINK_FAILED;
}
