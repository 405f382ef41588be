#include "compaction_model.h"

#include "expect.h"
#include "protocol/batch_builder.h"
#include "seeded.h"
#include "whole_compaction.h"

#include <stdlib.h>

#define BATCH_RECORDS 6

typedef struct {
    const model *m;
    model_view view;
    int64_t newest[MODEL_KEYS]; /* 1 + the offset */
    kt_codecs codecs;
} reading;

model *model_new(uint64_t seed)
{
    model *m = calloc(1, sizeof *m);
    assert_non_null(m);
    m->seed = seed;
    m->memory = kt_memory_fs_new();
    m->rules = (kt_compaction_rules){.now_ms = 1000000,
                                     .segment_bytes = 2000,
                                     .delete_retention_ms = 500,
                                     .max_lag_ms = INT64_MAX};
    EXPECT_OK(kt_fs_make_dirs(kt_memory_fs_calls(m->memory), "/data", &err));
    model_open(m);
    return m;
}

void model_free(model *m)
{
    model_close(m);
    kt_memory_fs_free(m->memory);
    free(m);
}

void model_open(model *m)
{
    kt_storage_opts opts = {.fs = kt_memory_fs_calls(m->memory), .max_open_files = 4};
    kt_seglog_config config = {.segment_bytes = 800, .index_interval_bytes = 200};
    EXPECT_OK(kt_storage_open(&opts, &m->storage, &err));
    EXPECT_OK(kt_seglog_open(m->storage, MODEL_DIR, &config, &m->log, &err));
    EXPECT_OK(kt_seglog_sync(m->log, &err));
    m->state = (kt_compaction_state){0};
}

void model_close(model *m)
{
    kt_seglog_close(m->log);
    kt_storage_close(m->storage);
    m->log = NULL;
    m->storage = NULL;
}

/* A record's value is its offset. */
void model_append(model *m, const int *keys, int count)
{
    int64_t offset = kt_seglog_end_offset(m->log);
    assert_true(offset + count <= MODEL_RECORDS);
    kt_batch header = kt_batch_plain(offset);
    header.attributes = (uint16_t)random_below(&m->seed, KT_CODEC_ZSTD + 1);
    kt_batch_builder builder = {0};
    kt_batch_begin(&builder, &header);
    for (int i = 0; i < count; i++, offset++) {
        model_record *sent = &m->records[offset];
        *sent = (model_record){abs(keys[i]), keys[i] < 0, m->rules.now_ms};
        kt_batch_record record = {.offset = offset,
                                  .timestamp = sent->timestamp,
                                  .key = {(const uint8_t *)&sent->key, sizeof sent->key}};
        if (!sent->tombstone)
            record.value = (kt_record_bytes){(const uint8_t *)&offset, sizeof offset};
        kt_batch_add(&builder, &record);
    }
    kt_codecs codecs = {0};
    kt_buffer bytes = {0};
    EXPECT_OK(kt_batch_finish(&builder, &codecs, &bytes, &err));
    EXPECT_OK(kt_seglog_append(m->log, bytes.data, bytes.len, NULL, &err));
    kt_buffer_free(&bytes);
    kt_codecs_free(&codecs);
    kt_batch_builder_free(&builder);
}

void model_append_random(model *m, int batches)
{
    while (batches-- > 0) {
        int keys[BATCH_RECORDS];
        for (int i = 0; i < BATCH_RECORDS; i++)
            keys[i] = random_below(&m->seed, MODEL_KEYS) * (random_below(&m->seed, 4) ? 1 : -1);
        model_append(m, keys, 1 + random_below(&m->seed, BATCH_RECORDS));
    }
}

void model_settle(model *m)
{
    EXPECT_OK(kt_seglog_roll(m->log, &err));
    EXPECT_OK(kt_seglog_sync(m->log, &err));
}

void model_compact(model *m)
{
    kt_compaction_state before;
    do {
        before = m->state;
        EXPECT_OK(compact_whole(m->log, &m->state, &m->rules, &err));
        kt_storage_sweep(m->storage);
    } while (m->state.clean_below != before.clean_below ||
             m->state.next_horizon != before.next_horizon);
}

static void check_record(reading *r, const kt_batch_record *record)
{
    const model_record *sent = &r->m->records[record->offset];
    assert_true(record->offset >= r->view.end_offset);
    assert_int_equal(record->timestamp, sent->timestamp);
    assert_memory_equal(record->key.data, &sent->key, sizeof sent->key);
    if (sent->tombstone)
        assert_null(record->value.data);
    else
        assert_memory_equal(record->value.data, &record->offset, sizeof record->offset);
    r->view.end_offset = record->offset + 1;
    if (record->offset < kt_seglog_start_offset(r->m->log))
        return;
    r->view.records++;
    r->view.tombstones += sent->tombstone;
    r->view.keys += !r->newest[sent->key];
    r->newest[sent->key] = record->offset + 1;
}

static kt_status check_batch(void *context, const uint8_t *data, size_t size, kt_error *err)
{
    reading *r = context;
    kt_batch batch;
    kt_record_reader reader;
    assert_true(kt_batch_parse(data, &batch) && batch.size == size);
    assert_true(kt_batch_intact(&batch, data));
    assert_int_equal(kt_record_reader_open(&reader, &r->codecs, &batch, data, err), KT_OK);
    for (kt_batch_record record; kt_record_next(&reader, &record);)
        check_record(r, &record);
    r->view.empty_batches += batch.count == 0;
    r->view.end_offset = kt_batch_last_offset(&batch) + 1;
    return kt_record_reader_status(&reader, err);
}

model_view model_check(model *m)
{
    reading r = {.m = m};
    EXPECT_OK(kt_seglog_replay(m->log, 0, check_batch, &r, &err));
    kt_codecs_free(&r.codecs);

    bool seen[MODEL_KEYS] = {0};
    for (int64_t end = kt_seglog_end_offset(m->log); end > kt_seglog_start_offset(m->log); end--) {
        const model_record *sent = &m->records[end - 1];
        bool may_be_gone =
            sent->tombstone && m->rules.now_ms - sent->timestamp >= m->rules.delete_retention_ms;
        if (!seen[sent->key] && (r.newest[sent->key] || !may_be_gone))
            assert_int_equal(r.newest[sent->key], end);
        seen[sent->key] = true;
    }
    return r.view;
}
