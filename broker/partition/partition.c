/* Opening and ending one partition. */
#include "base/clock.h"
#include "base/error.h"
#include "base/throttle.h"
#include "broker/partition/snapshot.h"
#include "broker/partition/state.h"
#include "broker/partition/timer.h"
#include "broker/settings.h"
#include "protocol/error_code.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMPLAINT_INTERVAL_MS 10000

static kt_seglog_config log_config(const kt_topic_settings *settings)
{
    return (kt_seglog_config){.segment_bytes = settings->segment_bytes,
                              .segment_ms = settings->segment_ms,
                              .index_interval_bytes = (int32_t)settings->index_interval_bytes,
                              .index_max_bytes = (int32_t)settings->segment_index_bytes};
}

static kt_status replay_batch(void *context, const uint8_t *data, size_t size, kt_error *err)
{
    kt_partition *partition = context;
    kt_batch batch;
    if (!kt_batch_parse(data, &batch))
        return kt_fail(err, KT_ECORRUPT, "a batch of %zu bytes has an invalid header", size);
    if (batch.producer_id >= 0 && !kt_sequences_reserve(&partition->sequences, batch.producer_id))
        return kt_fail_nomem(err);
    kt_partition_note_batch(partition, &batch, kt_epoch_ms());
    return KT_OK;
}

/*
 * The log ends before its snapshot, so someone removed files. New records will take the offsets
 * in between, and that snapshot would hide them from the next replay.
 */
static kt_status replace_snapshot(kt_partition *partition, kt_error *err)
{
    kt_sequences_forget_from(&partition->sequences, kt_seglog_end_offset(partition->log));
    kt_fs *fs = kt_storage_fs(partition->set->storage);
    kt_snapshot snapshot;
    kt_status rc = kt_snapshot_take(&snapshot, partition->log, &partition->sequences, err);
    if (rc == KT_OK)
        rc = kt_seglog_sync(partition->log, err);
    if (rc == KT_OK)
        rc = kt_snapshot_discard(&snapshot, fs, err);
    if (rc == KT_OK)
        rc = kt_snapshot_store(&snapshot, fs, err);
    kt_snapshot_free(&snapshot);
    return rc;
}

static kt_status recover_producers(kt_partition *partition, kt_error *err)
{
    kt_partitions *set = partition->set;
    int64_t offset;
    kt_error why;
    kt_status rc = kt_snapshot_load(partition->log, kt_storage_fs(set->storage),
                                    &partition->sequences, &offset, &why);
    if (rc == KT_ECORRUPT) {
        kt_log(set->broker->logger, KT_LOG_WARNING, "%s; rebuilding it from the log", why.message);
        partition->sequences_unsaved = true;
    } else if (rc != KT_OK) {
        return kt_fail(err, rc, "%s", why.message);
    }

    int64_t end = kt_seglog_end_offset(partition->log);
    if (offset > end)
        return replace_snapshot(partition, err);
    if (offset == end)
        return KT_OK;
    return kt_seglog_replay(partition->log, offset, replay_batch, partition, err);
}

static kt_status open_log(kt_partition *partition, kt_error *err)
{
    kt_partitions *set = partition->set;
    const char *data_dir = set->broker->settings->data_dir;
    char dir[PATH_MAX];
    if (snprintf(dir, sizeof dir, "%s/%s", data_dir, partition->name) >= (int)sizeof dir)
        return kt_fail(err, KT_EINVAL, "its path is too long; choose a shorter log.dirs");

    kt_seglog_config config = log_config(&partition->settings);
    kt_status rc = kt_seglog_open(set->storage, dir, &config, &partition->log, err);
    if (rc != KT_OK)
        return rc;
    partition->syncs = kt_sync_queue_open(set->syncer, partition->log, partition->name);
    return partition->syncs ? recover_producers(partition, err) : kt_fail_nomem(err);
}

kt_status kt_partition_open(kt_partitions *partitions, const char *topic, int32_t index,
                            const kt_topic_settings *settings, kt_partition **out, kt_error *err)
{
    *out = NULL;
    size_t topic_size = strlen(topic) + 1;
    size_t name_size = topic_size + sizeof "-2147483647";
    kt_partition *partition = calloc(1, sizeof *partition + name_size + topic_size);
    if (!partition)
        return kt_fail_nomem(err);
    snprintf(partition->name, name_size, "%s-%" PRId32, topic, index);
    partition->topic = memcpy(partition->name + name_size, topic, topic_size);
    partition->set = partitions;
    partition->index = index;
    partition->settings = *settings;
    partition->sequences.population = &partitions->producer_count;
    TAILQ_INSERT_TAIL(&partitions->all, partition, link);

    kt_status rc = open_log(partition, err);
    if (rc != KT_OK) {
        kt_wrap(err, rc, "partition %s", partition->name);
        kt_partition_free(partition);
        return rc;
    }
    *out = partition;
    return KT_OK;
}

void kt_partition_configure(kt_partition *partition, const kt_topic_settings *settings)
{
    bool flush_changed = settings->flush_ms != partition->settings.flush_ms;
    partition->settings = *settings;
    kt_seglog_config config = log_config(settings);
    kt_seglog_configure(partition->log, &config);
    if (flush_changed && partition->flush_timer)
        event_del(partition->flush_timer);
    kt_partition_schedule_flush(partition);
}

void kt_partition_watch(kt_partition *partition, kt_watcher *watcher)
{
    watcher->watching = true;
    LIST_INSERT_HEAD(&partition->watchers, watcher, link);
}

void kt_partition_unwatch(kt_watcher *watcher)
{
    if (watcher->watching)
        LIST_REMOVE(watcher, link);
    watcher->watching = false;
}

void kt_partition_free(kt_partition *partition)
{
    for (kt_watcher *watcher; (watcher = LIST_FIRST(&partition->watchers));) {
        kt_partition_unwatch(watcher);
        watcher->grown(watcher, SIZE_MAX);
    }
    kt_cleaner_forget(partition->set->cleaner, partition);
    kt_checkpoint_abandon(partition);
    kt_sync_cancel(&partition->flush);
    kt_timer_free(partition->flush_timer);
    kt_sync_queue_close(partition->syncs);
    kt_seglog_close(partition->log);
    kt_sequences_clear(&partition->sequences);
    TAILQ_REMOVE(&partition->set->all, partition, link);
    free(partition);
}

void kt_partition_delete(kt_partition *partition)
{
    kt_partitions *set = partition->set;
    char dir[PATH_MAX];
    snprintf(dir, sizeof dir, "%s", kt_seglog_dir(partition->log));
    kt_partition_free(partition);
    kt_trash_folder(set, dir);
}

int16_t kt_partition_storage_error(kt_partition *partition, const kt_error *err)
{
    if (kt_throttle_allows(&partition->quiet_until_ms, COMPLAINT_INTERVAL_MS))
        kt_log(partition->set->broker->logger, KT_LOG_ERROR, "%s: %s", partition->name,
               err->message);
    return KT_ERR_KAFKA_STORAGE_ERROR;
}

int16_t kt_partition_wait_error(kt_status status)
{
    if (status == KT_OK)
        return KT_ERR_NONE;
    return status == KT_ENOTFOUND ? KT_ERR_UNKNOWN_TOPIC_OR_PARTITION : KT_ERR_KAFKA_STORAGE_ERROR;
}

kt_seglog *kt_partition_log(kt_partition *partition)
{
    return partition->log;
}

const kt_topic_settings *kt_partition_settings(const kt_partition *partition)
{
    return &partition->settings;
}

int64_t kt_partition_start_offset(const kt_partition *partition)
{
    return kt_seglog_start_offset(partition->log);
}

int64_t kt_partition_end_offset(const kt_partition *partition)
{
    return kt_seglog_end_offset(partition->log);
}

int64_t kt_partition_size_bytes(const kt_partition *partition)
{
    return kt_seglog_size(partition->log);
}
