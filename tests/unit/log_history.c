#include "log_history.h"

#include "expect.h"
#include "protocol/batch_builder.h"
#include "whole_compaction.h"

#include <stdlib.h>

#define FETCH_BYTES 300
#define RETAINED_BYTES 900

typedef struct {
    int64_t offset;
    int id;
    uint8_t filler[28];
} record_value;

void history_fail(history *h, const char *what, const char *file, int line)
{
    fail_msg("%s: %s:%d: expected %s\nThe log reported:\n%s", h->label, file, line, what,
             kt_buffer_text(&h->reports));
    abort();
}

static void note_report(void *context, kt_log_level level, const char *line)
{
    (void)level;
    kt_buffer_printf(&((history *)context)->reports, "%s\n", line);
}

bool history_reported(history *h, const char *word)
{
    return strstr(kt_buffer_text(&h->reports), word) != NULL;
}

history *history_new(void)
{
    history *h = calloc(1, sizeof *h);
    assert_non_null(h);
    h->memory = kt_memory_fs_new();
    h->config = (kt_seglog_config){.segment_bytes = 700, .index_interval_bytes = 150};
    EXPECT_OK(kt_fs_make_dirs(kt_memory_fs_calls(h->memory), "/data", &err));
    return h;
}

void history_free(history *h)
{
    history_close(h);
    kt_memory_fs_free(h->memory);
    kt_buffer_free(&h->reports);
    free(h);
}

/* Steps */

/* Also takes the log at its word on what is durable. */
static bool succeeded(history *h, kt_status status, const kt_error *err)
{
    if (status != KT_OK) {
        h->failures++;
        HISTORY_REQUIRE(h, err->message[0] != '\0');
        kt_buffer_printf(&h->reports, "(a call failed: %s)\n", err->message);
    }
    if (h->log && kt_seglog_durable_offset(h->log) > h->acked)
        h->acked = kt_seglog_durable_offset(h->log);
    if (h->log && kt_seglog_durable_start_offset(h->log) > h->acked_start)
        h->acked_start = kt_seglog_durable_start_offset(h->log);
    return status == KT_OK;
}

#define TRY(h, call)                                                                               \
    do {                                                                                           \
        kt_error err = {0};                                                                        \
        if (is_open(h))                                                                            \
            succeeded(h, call, &err);                                                              \
    } while (0)

void history_open(history *h)
{
    if (h->log)
        return;
    kt_storage_opts opts = {.fs = kt_memory_fs_calls(h->memory),
                            .max_open_files = HISTORY_MAX_OPEN,
                            .logger = {note_report, h, KT_LOG_WARNING}};
    if (!h->storage)
        EXPECT_OK(kt_storage_open(&opts, &h->storage, &err));
    kt_error err = {0};
    succeeded(h, kt_seglog_open(h->storage, HISTORY_DIR, &h->config, &h->log, &err), &err);
    h->compaction = (kt_compaction_state){0};
}

static bool is_open(history *h)
{
    history_open(h);
    return h->log != NULL;
}

void history_close(history *h)
{
    kt_seglog_close(h->log);
    kt_storage_close(h->storage);
    h->log = NULL;
    h->storage = NULL;
    HISTORY_REQUIRE(h, kt_memory_fs_open_files(h->memory) == 0);
}

void history_restart(history *h)
{
    history_close(h);
    history_open(h);
}

static void expose_unacked(history *h)
{
    for (int64_t offset = h->acked; offset < HISTORY_RECORDS; offset++)
        h->exposed[offset] = true;
}

void history_power_off(history *h, uint64_t seed)
{
    history_close(h);
    kt_memory_fs_cut_power(h->memory, seed);
    expose_unacked(h);
}

void history_cut_power(history *h, uint64_t seed)
{
    history_power_off(h, seed);
    kt_memory_fs_inject(h->memory, (kt_fault){0});
    history_open(h);
}

static int key_of(int id)
{
    return id * id / 7 % HISTORY_KEYS;
}

static record_value value_of(int64_t offset, int id)
{
    record_value value = {.offset = offset, .id = id};
    memset(value.filler, id | 1, sizeof value.filler);
    return value;
}

static void build_batch(history *h, int64_t offset, int count, kt_buffer *bytes)
{
    HISTORY_REQUIRE(h, offset + count <= HISTORY_RECORDS);
    kt_batch header = kt_batch_plain(0);
    kt_batch_builder builder = {0};
    kt_batch_begin(&builder, &header);
    for (int i = 0; i < count; i++) {
        int id = h->ids[offset + i] = ++h->last_id, key = key_of(id);
        record_value value = value_of(offset + i, id);
        kt_batch_add(&builder, &(kt_batch_record){.offset = i,
                                                  .timestamp = id,
                                                  .key = {(uint8_t *)&key, sizeof key},
                                                  .value = {(uint8_t *)&value, sizeof value}});
    }
    kt_codecs codecs = {0};
    EXPECT_OK(kt_batch_finish(&builder, &codecs, bytes, &err));
    kt_codecs_free(&codecs);
    kt_batch_builder_free(&builder);
}

void history_append(history *h)
{
    if (!is_open(h))
        return;
    int64_t end = kt_seglog_end_offset(h->log), offset = -1;
    int count = 1 + h->last_id % 5 % 3;
    HISTORY_REQUIRE(h, end >= h->acked);
    kt_buffer bytes = {0};
    build_batch(h, end, count, &bytes);
    kt_error err = {0};
    bool taken = succeeded(h, kt_seglog_append(h->log, bytes.data, bytes.len, &offset, &err), &err);
    kt_buffer_free(&bytes);
    memset(h->exposed + end, !taken, (size_t)count);
    HISTORY_REQUIRE(h, !taken || offset == end);
    HISTORY_REQUIRE(h, kt_seglog_end_offset(h->log) == end + (taken ? count : 0));
}

void history_roll(history *h)
{
    TRY(h, kt_seglog_roll(h->log, &err));
}

static void sync_around(history *h, history_step *meanwhile)
{
    if (!is_open(h))
        return;
    int64_t end = kt_seglog_end_offset(h->log), start = kt_seglog_start_offset(h->log);
    kt_error err = {0};
    kt_sync *job;
    kt_status status = kt_sync_begin(h->log, &job, &err);
    if (status == KT_OK && job) {
        kt_sync_run(job);
        if (meanwhile)
            meanwhile(h);
        status = kt_sync_finish(job, &err);
    }
    if (succeeded(h, status, &err))
        HISTORY_REQUIRE(h, h->acked >= end && h->acked_start >= start);
    else if (h->evicting)
        expose_unacked(h);
}

void history_sync(history *h)
{
    sync_around(h, NULL);
}

void history_sync_while_appending(history *h)
{
    sync_around(h, history_append);
}

void history_checkpoint(history *h)
{
    TRY(h, kt_seglog_checkpoint(h->log, &err));
}

static void allow_start(history *h, int64_t offset)
{
    if (offset > h->asked_start)
        h->asked_start = offset;
}

static void delete_all_but(history *h, int64_t kept)
{
    if (!is_open(h) || kt_seglog_end_offset(h->log) < kept)
        return;
    int64_t offset = kt_seglog_end_offset(h->log) - kept;
    allow_start(h, offset);
    TRY(h, kt_seglog_advance_start(h->log, offset, &err));
}

void history_delete_some(history *h)
{
    delete_all_but(h, 14);
}

void history_delete_all(history *h)
{
    delete_all_but(h, 0);
}

void history_retain(history *h)
{
    TRY(h, kt_seglog_advance_start(
               h->log, kt_seglog_retention_offset(h->log, -1, RETAINED_BYTES, 0), &err));
    if (h->log)
        allow_start(h, kt_seglog_start_offset(h->log));
}

void history_compact(history *h)
{
    kt_compaction_rules rules = {.segment_bytes = 1500, .max_lag_ms = INT64_MAX};
    h->compacted = true;
    TRY(h, compact_whole(h->log, &h->compaction, &rules, &err));
}

void history_sweep(history *h)
{
    if (is_open(h))
        kt_storage_sweep(h->storage);
}

/* Reading */

typedef struct {
    history *h;
    bool *served;
    int64_t next;
} reading;

static void check_record(reading *r, const kt_batch_record *record)
{
    history *h = r->h;
    HISTORY_REQUIRE(h, record->offset < kt_seglog_end_offset(h->log));
    record_value value, expected = value_of(record->offset, h->ids[record->offset]);
    HISTORY_REQUIRE(h, record->value.len == sizeof value);
    memcpy(&value, record->value.data, sizeof value);
    HISTORY_REQUIRE(h, value.offset == expected.offset);
    /* Where nothing was acknowledged, a crash may bring back an earlier append. */
    if (h->exposed[record->offset])
        expected = value_of(record->offset, h->ids[record->offset] = value.id);
    HISTORY_REQUIRE(h, memcmp(&value, &expected, sizeof value) == 0);
    r->served[record->offset] = true;
}

static size_t check_batch(reading *r, const uint8_t *data, size_t left)
{
    kt_batch batch;
    HISTORY_REQUIRE(r->h, left >= KT_BATCH_HEADER_SIZE && kt_batch_parse(data, &batch));
    HISTORY_REQUIRE(r->h, batch.size <= left && kt_batch_intact(&batch, data));
    HISTORY_REQUIRE(r->h, batch.base_offset >= r->next);
    kt_codecs codecs = {0};
    kt_record_reader reader;
    EXPECT_OK(kt_record_reader_open(&reader, &codecs, &batch, data, &err));
    for (kt_batch_record record; kt_record_next(&reader, &record);)
        check_record(r, &record);
    kt_codecs_free(&codecs);
    r->next = kt_batch_last_offset(&batch) + 1;
    return batch.size;
}

static kt_status fetch_all(history *h, bool served[HISTORY_RECORDS], kt_error *err)
{
    memset(served, 0, HISTORY_RECORDS);
    reading r = {.h = h, .served = served};
    kt_buffer bytes = {0};
    kt_status status = KT_OK;
    int64_t offset = kt_seglog_start_offset(h->log);
    while (status == KT_OK && offset < kt_seglog_end_offset(h->log)) {
        kt_region region;
        if ((status = kt_seglog_read(h->log, offset, FETCH_BYTES, true, &region, err)) != KT_OK)
            break;
        uint8_t *data = (uint8_t *)kt_buffer_reserve(&bytes, region.size + 1);
        if (region.file)
            status = kt_file_read_at(region.file, data, region.size, region.position, err);
        kt_file_release(region.file);
        for (size_t at = 0; status == KT_OK && at < region.size;)
            at += check_batch(&r, data + at, region.size - at);
        HISTORY_REQUIRE(h, region.next_offset > offset);
        offset = region.next_offset;
    }
    kt_buffer_free(&bytes);
    return status;
}

void history_read(history *h)
{
    bool served[HISTORY_RECORDS];
    TRY(h, fetch_all(h, served, &err));
}

/* Checks */

void history_fetch(history *h, bool served[HISTORY_RECORDS])
{
    kt_error err = {0};
    HISTORY_REQUIRE(h, is_open(h));
    HISTORY_REQUIRE(h, succeeded(h, fetch_all(h, served, &err), &err));
}

void history_check(history *h)
{
    bool served[HISTORY_RECORDS], has_newer[HISTORY_KEYS] = {0};
    history_fetch(h, served);
    int64_t start = kt_seglog_start_offset(h->log), end = kt_seglog_end_offset(h->log);
    HISTORY_REQUIRE(h, start >= h->acked_start);
    HISTORY_REQUIRE(h, end >= h->acked && end >= start);
    int64_t first_owed = start < h->asked_start ? start : h->asked_start;
    for (int64_t offset = end; offset-- > first_owed;) {
        int key = key_of(h->ids[offset]);
        HISTORY_REQUIRE(h,
                        served[offset] || h->exposed[offset] || (h->compacted && has_newer[key]));
        has_newer[key] |= served[offset];
        h->exposed[offset] &= !served[offset];
    }
    HISTORY_REQUIRE(h, kt_memory_fs_open_files(h->memory) <= HISTORY_MAX_OPEN);
}

void history_check_usable(history *h)
{
    int failures = h->failures;
    history_append(h);
    history_sync(h);
    HISTORY_REQUIRE(h, h->failures == failures && h->acked == kt_seglog_end_offset(h->log));
    history_cut_power(h, 0);
    history_check(h);
}
