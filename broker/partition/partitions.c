/* What all partitions share, and the periodic removal of old records and idle producers. */
#include "base/clock.h"
#include "base/error.h"
#include "broker/partition/producer_ids.h"
#include "broker/partition/state.h"
#include "broker/partition/timer.h"
#include "broker/settings.h"

#include <stdlib.h>
#include <sys/resource.h>

static void apply_retention(kt_partition *partition, int64_t now_ms)
{
    const kt_topic_settings *settings = &partition->settings;
    if (!(settings->cleanup_policy & KT_CLEANUP_DELETE))
        return;
    int64_t offset = kt_seglog_retention_offset(partition->log, settings->retention_ms,
                                                settings->retention_bytes, now_ms);
    kt_partition_trim(partition, offset, NULL);
}

static void on_retention_check(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    kt_partitions *set = context;
    int64_t now_ms = kt_epoch_ms();
    int64_t idle_since_ms = now_ms - set->broker->settings->producer_id_expiration_ms;
    for (kt_partition *each = TAILQ_FIRST(&set->all); each; each = TAILQ_NEXT(each, link)) {
        if (kt_sequences_expire(&each->sequences, idle_since_ms))
            each->sequences_unsaved = true;
        apply_retention(each, now_ms);
    }
    kt_syncer_sweep(set->syncer);
}

static kt_status start_retention(kt_partitions *set, kt_error *err)
{
    set->retention_timer = event_new(set->broker->loop, -1, EV_PERSIST, on_retention_check, set);
    if (!set->retention_timer)
        return kt_fail_nomem(err);
    kt_timer_start(set->retention_timer, set->broker->settings->log_retention_check_interval_ms);
    event_active(set->retention_timer, 0, 0); /* a broker may never run for a whole interval */
    return KT_OK;
}

/* A quarter of the process's descriptors caches files, and an eighth serves unsent responses. */
static kt_status open_storage(kt_partitions *set, kt_error *err)
{
    const rlim_t most = 16384;
    struct rlimit limit = {.rlim_cur = 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    size_t descriptors = limit.rlim_cur < most ? limit.rlim_cur : most;
    set->spare_descriptors = descriptors / 8;
    kt_storage_opts opts = {.max_open_files = descriptors / 4, .logger = *set->broker->logger};
    return kt_storage_open(&opts, &set->storage, err);
}

static kt_status open_parts(kt_partitions *set, kt_error *err)
{
    kt_status rc = open_storage(set, err);
    if (rc == KT_OK)
        rc = kt_syncer_open(set->broker, set->storage, &set->syncer, err);
    if (rc == KT_OK)
        rc = kt_checkpoints_open(set, err);
    if (rc == KT_OK)
        rc =
            kt_producer_ids_open(set->broker, kt_storage_fs(set->storage), &set->producer_ids, err);
    if (rc == KT_OK && set->broker->settings->log_cleaner_enable)
        rc = kt_cleaner_open(set, &set->cleaner, err);
    return rc == KT_OK ? start_retention(set, err) : rc;
}

kt_status kt_partitions_open(kt_broker *broker, kt_partitions **out, kt_error *err)
{
    *out = NULL;
    kt_partitions *set = calloc(1, sizeof *set);
    if (!set)
        return kt_fail_nomem(err);
    set->broker = broker;
    TAILQ_INIT(&set->all);
    TAILQ_INIT(&set->checkpoint_queue);
    kt_status rc = open_parts(set, err);
    if (rc != KT_OK) {
        kt_partitions_close(set, NULL);
        return rc;
    }
    kt_trash_empty(set);
    *out = set;
    return KT_OK;
}

void kt_partitions_stop(kt_partitions *partitions)
{
    if (partitions)
        kt_cleaner_stop(partitions->cleaner);
}

static kt_status sync_and_free_all(kt_partitions *set, kt_error *err)
{
    kt_checkpoints_drain(set);
    kt_status rc = KT_OK;
    kt_partition *next = TAILQ_FIRST(&set->all);
    for (kt_partition *partition; (partition = next);) {
        next = TAILQ_NEXT(partition, link);
        /* Only one whose checkpoint failed has anything left to sync. */
        kt_error why;
        if (kt_seglog_sync(partition->log, &why) != KT_OK && rc == KT_OK)
            rc = kt_fail(err, why.code, "partition %s is not durable: %s", partition->name,
                         why.message);
        kt_partition_free(partition);
    }
    return rc;
}

kt_status kt_partitions_close(kt_partitions *partitions, kt_error *err)
{
    if (!partitions)
        return KT_OK;
    kt_partitions_stop(partitions);
    kt_workers_drain(partitions->broker->workers);
    kt_status rc = KT_OK;
    if (partitions->syncer) {
        kt_syncer_drain(partitions->syncer);
        rc = sync_and_free_all(partitions, err);
        kt_syncer_close(partitions->syncer);
        kt_storage_sweep(partitions->storage);
    }
    kt_timer_free(partitions->retention_timer);
    kt_checkpoints_close(partitions);
    kt_cleaner_close(partitions->cleaner);
    kt_producer_ids_close(partitions->producer_ids);
    kt_storage_close(partitions->storage);
    kt_batch_validator_free(&partitions->validator);
    free(partitions);
    return rc;
}

bool kt_partitions_take_descriptor(kt_partitions *partitions)
{
    if (partitions->spare_descriptors == 0)
        return false;
    partitions->spare_descriptors--;
    return true;
}

void kt_partitions_return_descriptor(kt_partitions *partitions)
{
    partitions->spare_descriptors++;
}

kt_storage *kt_partitions_storage(kt_partitions *partitions)
{
    return partitions->storage;
}

kt_syncer *kt_partitions_syncer(kt_partitions *partitions)
{
    return partitions->syncer;
}

kt_producer_ids *kt_partitions_producer_ids(kt_partitions *partitions)
{
    return partitions->producer_ids;
}
