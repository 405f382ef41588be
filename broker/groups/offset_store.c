#include "broker/groups/offset_store.h"

#include "base/clock.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static void consider_rewrite(kt_offset_store *store)
{
    if (store->phase == KT_REWRITE_IDLE &&
        store->log_bytes > 2 * store->table.bytes + store->limits.slack_bytes) {
        store->phase = KT_REWRITE_COPYING;
        store->restated_from = -1;
    }
}

static kt_status replay_batch(void *context, const uint8_t *data, size_t size, kt_error *err)
{
    kt_offset_store *store = context;
    store->log_bytes += size;
    kt_batch batch;
    if (!kt_batch_parse(data, &batch) || kt_batch_codec(&batch) != KT_CODEC_NONE)
        return kt_fail(err, KT_ECORRUPT, "a batch was not written by the group coordinator");

    kt_record_reader reader;
    kt_batch_record record;
    kt_status rc = kt_record_reader_open(&reader, NULL, &batch, data, err);
    while (rc == KT_OK && kt_record_next(&reader, &record))
        rc = kt_offset_table_apply(&store->table, (kt_bytes){record.value.data, record.value.len},
                                   err);
    if (rc == KT_OK)
        rc = kt_record_reader_status(&reader, err);
    return rc == KT_OK ? rc : kt_wrap(err, rc, "at offset %lld", (long long)batch.base_offset);
}

kt_status kt_offset_store_open(kt_offset_store *store, kt_storage *storage, const char *dir,
                               const kt_offset_store_limits *limits, kt_error *err)
{
    static const kt_seglog_config config = {.index_interval_bytes = 64 * 1024};
    *store = (kt_offset_store){.limits = *limits};
    kt_status rc = kt_seglog_open(storage, dir, &config, &store->log, err);
    if (rc != KT_OK)
        return rc;
    if ((rc = kt_seglog_replay(store->log, 0, replay_batch, store, err)) != KT_OK)
        return kt_wrap(err, rc, "read %s", dir);
    consider_rewrite(store);
    return KT_OK;
}

void kt_offset_store_close(kt_offset_store *store)
{
    kt_seglog_close(store->log);
    kt_offset_table_free(&store->table);
    free(store->next_group);
    *store = (kt_offset_store){0};
}

static kt_status append(kt_offset_store *store, const kt_change *change, kt_error *err)
{
    kt_status rc = kt_writer_check(&change->out, err);
    if (rc != KT_OK)
        return rc;
    kt_batch_builder builder = {0};
    kt_buffer bytes = {0};
    kt_batch header = kt_batch_plain(0);
    kt_batch_begin(&builder, &header);
    kt_batch_add(&builder, &(kt_batch_record){.timestamp = kt_epoch_ms(),
                                              .value = {change->out.data, change->out.len}});
    if ((rc = kt_batch_finish(&builder, NULL, &bytes, err)) == KT_OK &&
        (rc = kt_seglog_append(store->log, bytes.data, bytes.len, NULL, err)) == KT_OK)
        store->log_bytes += bytes.len;
    kt_batch_builder_free(&builder);
    kt_buffer_free(&bytes);
    return rc;
}

static kt_status write_change(kt_offset_store *store, const kt_change *change, kt_error *err)
{
    if (change->growth > 0 && store->table.bytes + change->growth > store->limits.max_bytes)
        return kt_fail(err, KT_EFULL,
                       "all groups' offsets and members together may take %zu bytes; delete "
                       "unused groups, or lower offsets.retention.minutes",
                       store->limits.max_bytes);
    kt_status rc = append(store, change, err);
    if (rc != KT_OK)
        return rc;
    rc = kt_offset_table_apply(&store->table, (kt_bytes){change->out.data, change->out.len}, err);
    consider_rewrite(store);
    return rc;
}

kt_status kt_offset_store_write(kt_offset_store *store, kt_change *change, kt_error *err)
{
    kt_status rc = change->entries > 0 ? write_change(store, change, err) : KT_OK;
    kt_writer_free(&change->out);
    return rc;
}

static kt_status restate(kt_offset_store *store, const kt_stored_group *group, kt_error *err)
{
    kt_change change;
    kt_change_begin(&change, &store->table, group->name);
    kt_change_restate(&change);
    kt_status rc = append(store, &change, err);
    kt_writer_free(&change.out);
    return rc;
}

/* A restatement has segments of its own, because only whole segments are dropped. */
static kt_status begin_restatement(kt_offset_store *store, kt_error *err)
{
    kt_status rc = kt_seglog_roll(store->log, err);
    if (rc != KT_OK)
        return rc;
    store->restated_from = kt_seglog_end_offset(store->log);
    store->past_bytes = store->log_bytes;
    free(store->next_group);
    store->next_group = NULL;
    return KT_OK;
}

kt_status kt_offset_store_copy(kt_offset_store *store, kt_error *err)
{
    kt_status rc = store->restated_from < 0 ? begin_restatement(store, err) : KT_OK;
    const kt_name_map *groups = &store->table.groups;
    size_t at = store->next_group ? kt_name_map_position(groups, store->next_group) : 0;
    size_t stop_at = store->log_bytes + store->limits.step_bytes;
    while (rc == KT_OK && at < groups->count && store->log_bytes < stop_at)
        if ((rc = restate(store, groups->items[at], err)) == KT_OK)
            at++;

    if (at < groups->count) {
        char *next = strdup(((const kt_stored_group *)groups->items[at])->name);
        if (!next)
            return kt_fail_nomem(err);
        free(store->next_group);
        store->next_group = next;
    } else if (rc == KT_OK) {
        store->phase = KT_REWRITE_COPIED;
        store->restated_to = kt_seglog_end_offset(store->log);
    }
    return rc;
}

kt_status kt_offset_store_drop_past(kt_offset_store *store, kt_error *err)
{
    kt_status rc = kt_seglog_advance_start(store->log, store->restated_from, err);
    if (rc != KT_OK)
        return rc;
    store->log_bytes -= store->past_bytes;
    store->phase = KT_REWRITE_IDLE;
    consider_rewrite(store);
    return KT_OK;
}
