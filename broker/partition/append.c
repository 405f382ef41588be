/* The way of a produced batch: validate, check its sequence, write, wake the readers. */
#include "base/clock.h"
#include "base/error.h"
#include "broker/partition/state.h"
#include "broker/partition/timer.h"
#include "protocol/error_code.h"

#include <inttypes.h>

#define FLUSH_RETRY_MS 500

static kt_sequenced_batch sequenced(const kt_batch *batch)
{
    return (kt_sequenced_batch){.first_sequence = batch->base_sequence,
                                .last_offset_delta = batch->last_offset_delta,
                                .base_offset = batch->base_offset,
                                .max_timestamp = batch->max_timestamp};
}

void kt_partition_note_batch(kt_partition *partition, const kt_batch *batch, int64_t now_ms)
{
    if (batch->producer_id >= 0 && batch->base_sequence >= 0) {
        kt_sequenced_batch entry = sequenced(batch);
        kt_sequences_record(&partition->sequences, batch->producer_id, batch->producer_epoch,
                            &entry, now_ms);
        partition->sequences_unsaved = true;
    }
    partition->unsaved_bytes += (int64_t)batch->size;
}

static void on_flushed(kt_sync_waiter *waiter, kt_status status)
{
    kt_partition *partition = waiter->context;
    if (status == KT_OK)
        kt_partition_schedule_flush(partition);
    else if (partition->flush_timer)
        kt_timer_start(partition->flush_timer, FLUSH_RETRY_MS);
}

static void on_flush_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    kt_partition *partition = context;
    kt_sync_cancel(&partition->flush);
    partition->flush = (kt_sync_waiter){.done = on_flushed, .context = partition};
    kt_sync_force(partition->syncs, kt_seglog_end_offset(partition->log), &partition->flush);
}

void kt_partition_schedule_flush(kt_partition *partition)
{
    if (partition->settings.flush_ms == INT64_MAX || !kt_seglog_needs_sync(partition->log))
        return;
    if (!partition->flush_timer)
        partition->flush_timer = evtimer_new(partition->set->broker->loop, on_flush_due, partition);
    if (!partition->flush_timer)
        on_flush_due(-1, 0, partition); /* early is safe */
    else if (!evtimer_pending(partition->flush_timer, NULL))
        kt_timer_start(partition->flush_timer, partition->settings.flush_ms);
}

static kt_batch_rules rules_of(const kt_partition *partition, int16_t produce_version)
{
    const kt_topic_settings *settings = &partition->settings;
    bool recompress = settings->compression_type != KT_TOPIC_PRODUCER_CODEC;
    return (kt_batch_rules){
        .produce_version = produce_version,
        .max_message_bytes = (int32_t)settings->max_message_bytes,
        .segment_bytes = (int32_t)settings->segment_bytes,
        .compacted = (settings->cleanup_policy & KT_CLEANUP_COMPACT) != 0,
        .recompress = recompress,
        .codec = recompress ? (kt_codec)settings->compression_type : KT_CODEC_NONE,
        .append_time = settings->message_timestamp_type == KT_TOPIC_LOG_APPEND_TIME,
        .now_ms = kt_epoch_ms(),
        .timestamp_before_max_ms = settings->message_timestamp_before_max_ms,
        .timestamp_after_max_ms = settings->message_timestamp_after_max_ms,
        .topic = partition->topic,
        .partition = partition->index,
    };
}

static int16_t refuse_sequence(const kt_partition *partition, const kt_batch *batch,
                               kt_sequence_verdict verdict, kt_error *err)
{
    const kt_known_producer *known = kt_sequences_find(&partition->sequences, batch->producer_id);
    if (verdict == KT_SEQUENCE_OLD_EPOCH) {
        kt_fail(err, KT_EREJECTED, "%s: producer %" PRId64 " sent epoch %d, but has reached %d",
                partition->name, known->id, batch->producer_epoch, known->epoch);
        return KT_ERR_INVALID_PRODUCER_EPOCH;
    }
    kt_fail(err, KT_EREJECTED, "%s: producer %" PRId64 " sent sequence %d, expected %d",
            partition->name, known->id, batch->base_sequence,
            batch->producer_epoch == known->epoch ? kt_sequences_expected(known) : 0);
    return KT_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER;
}

void kt_partition_await_retry(kt_partition *partition, const void *data, size_t len)
{
    kt_batch batch;
    if (len < KT_BATCH_HEADER_SIZE || !kt_batch_parse(data, &batch) || batch.producer_id < 0 ||
        batch.base_sequence < 0)
        return;
    kt_sequenced_batch refused = {.first_sequence = batch.base_sequence,
                                  .base_offset = kt_seglog_end_offset(partition->log)};
    kt_sequences_expect(&partition->sequences, batch.producer_id, batch.producer_epoch, &refused,
                        kt_epoch_ms());
}

static int16_t write_batch(kt_partition *partition, uint8_t *data, kt_batch *batch, int64_t now_ms,
                           kt_error *err)
{
    if (batch->producer_id >= 0 &&
        !kt_sequences_reserve(&partition->sequences, batch->producer_id)) {
        kt_fail_nomem(err);
        return kt_partition_storage_error(partition, err);
    }
    kt_batch_stamp(data, kt_seglog_end_offset(partition->log), KT_LEADER_EPOCH);
    if (kt_seglog_append(partition->log, data, batch->size, &batch->base_offset, err) != KT_OK) {
        kt_partition_await_retry(partition, data, batch->size);
        return kt_partition_storage_error(partition, err);
    }

    kt_partition_note_batch(partition, batch, now_ms);
    for (kt_watcher *each = LIST_FIRST(&partition->watchers); each; each = LIST_NEXT(each, link))
        each->grown(each, batch->size);
    kt_partition_schedule_flush(partition);
    kt_checkpoints_note_append(partition, batch->size);
    return KT_ERR_NONE;
}

/* `*missing` says that no batch of the log holds `offset`. */
static kt_status look_for(kt_partition *partition, int64_t offset, bool *missing, kt_error *err)
{
    kt_region region = {0};
    kt_status rc = kt_seglog_read(partition->log, offset, 0, true, &region, err);
    if (rc != KT_OK)
        return rc;
    *missing = region.size == 0;
    if (*missing)
        return KT_OK;
    uint8_t header[KT_BATCH_HEADER_SIZE];
    kt_batch found;
    rc = kt_file_read_at(region.file, header, sizeof header, region.position, err);
    kt_file_release(region.file);
    *missing = rc == KT_OK && (!kt_batch_parse(header, &found) || found.base_offset > offset);
    return rc;
}

/* Compaction takes only closed segments. In a damaged one, a repeat is the lesser risk. */
static bool may_be_compacted(const kt_partition *partition, int64_t offset)
{
    return (partition->settings.cleanup_policy & KT_CLEANUP_COMPACT) &&
           offset < kt_seglog_active_base_offset(partition->log) &&
           !kt_seglog_segment_was_damaged(partition->log, offset);
}

/* A failed sync can lose a batch, and a later one then calls the gap at its offset durable. */
static kt_status check_original(kt_partition *partition, int64_t offset, bool *lost, kt_error *err)
{
    bool missing = false;
    kt_status rc = KT_OK;
    if (offset >= kt_seglog_start_offset(partition->log))
        rc = look_for(partition, offset, &missing, err);
    *lost = missing && !may_be_compacted(partition, offset);
    return rc;
}

/* `stored` describes the batch in the log: this one, or the one that it repeats. */
static int16_t store_once(kt_partition *partition, kt_batch_validator *valid, int64_t now_ms,
                          kt_sequenced_batch *stored)
{
    kt_batch *batch = &valid->batch;
    *stored = sequenced(batch);
    kt_sequence_verdict verdict = KT_SEQUENCE_NEXT;
    if (batch->producer_id >= 0)
        verdict = kt_sequences_check(&partition->sequences, batch->producer_id,
                                     batch->producer_epoch, stored);
    if (verdict == KT_SEQUENCE_DUPLICATE) {
        bool lost;
        if (check_original(partition, stored->base_offset, &lost, &valid->error) != KT_OK)
            return kt_partition_storage_error(partition, &valid->error);
        if (!lost)
            return KT_ERR_NONE;
    } else if (verdict != KT_SEQUENCE_NEXT) {
        return refuse_sequence(partition, batch, verdict, &valid->error);
    }
    int16_t code = write_batch(partition, valid->data, batch, now_ms, &valid->error);
    *stored = sequenced(batch);
    return code;
}

int16_t kt_partition_append(kt_partition *partition, int16_t produce_version, void *data,
                            size_t len, kt_appended *out)
{
    kt_batch_validator *validator = &partition->set->validator;
    kt_batch_rules rules = rules_of(partition, produce_version);
    *out = (kt_appended){.base_offset = -1, .append_time_ms = -1};

    int64_t end_before = kt_seglog_end_offset(partition->log);
    kt_sequenced_batch stored;
    int16_t code = kt_batch_validate(validator, &rules, data, len);
    if (code == KT_ERR_NONE) {
        code = store_once(partition, validator, rules.now_ms, &stored);
    } else {
        out->record_errors = validator->record_errors;
        out->record_error_count = validator->record_error_count;
    }
    if (code != KT_ERR_NONE) {
        out->message = validator->error.message;
        return code;
    }
    out->base_offset = stored.base_offset;
    out->end_offset = stored.base_offset + stored.last_offset_delta + 1;
    bool is_duplicate = stored.base_offset < end_before;
    if (rules.append_time || is_duplicate)
        out->append_time_ms = stored.max_timestamp;
    return KT_ERR_NONE;
}

uint64_t kt_partitions_expanded_bytes(const kt_partitions *partitions)
{
    return partitions->validator.codecs.expanded;
}

bool kt_partition_await_sync(kt_partition *partition, int64_t end_offset, bool acks_all,
                             kt_sync_waiter *waiter)
{
    int64_t unsynced = end_offset - kt_seglog_durable_offset(partition->log);
    if (unsynced >= partition->settings.flush_messages || partition->settings.flush_ms == 0)
        return kt_sync_force(partition->syncs, end_offset, waiter);
    return acks_all && kt_sync_wait(partition->syncs, end_offset, waiter);
}
