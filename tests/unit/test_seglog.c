/* The log without faults: random operations against a model, and what they may cost. */
#include "expect.h"
#include "memory_fs.h"
#include "protocol/batch_builder.h"
#include "seeded.h"
#include "storage/rewrite.h"

#include <stdlib.h>

#define DIR "/log"

enum {
    MAX_BATCHES = 4096,
    MAX_RECORDS = 4
};

typedef struct {
    int64_t base_offset;
    int count;
    int64_t timestamps[MAX_RECORDS];
    kt_buffer bytes;
} model_batch;

typedef struct {
    kt_memory_fs *memory;
    kt_storage *storage;
    kt_seglog *log;
    kt_seglog_config config;
    uint64_t seed;
    int complaints;

    model_batch batches[MAX_BATCHES];
    size_t count;
    int64_t start, end, clock;
} rig;

static void count_complaint(void *context, kt_log_level level, const char *message)
{
    (void)level;
    (void)message;
    ((rig *)context)->complaints++;
}

static rig *rig_open(uint64_t seed, kt_seglog_config config)
{
    rig *r = calloc(1, sizeof *r);
    assert_non_null(r);
    r->seed = seed;
    r->config = config;
    r->memory = kt_memory_fs_new();
    kt_storage_opts opts = {.fs = kt_memory_fs_calls(r->memory),
                            .max_open_files = 4,
                            .logger = {count_complaint, r, KT_LOG_WARNING}};
    EXPECT_OK(kt_storage_open(&opts, &r->storage, &err));
    EXPECT_OK(kt_seglog_open(r->storage, DIR, &config, &r->log, &err));
    return r;
}

static void rig_close(rig *r)
{
    kt_seglog_close(r->log);
    kt_storage_close(r->storage);
    assert_int_equal(kt_memory_fs_open_files(r->memory), 0);
    kt_memory_fs_free(r->memory);
    for (size_t i = 0; i < r->count; i++)
        kt_buffer_free(&r->batches[i].bytes);
    free(r);
}

static void reopen(rig *r, bool checkpoint)
{
    EXPECT_OK(kt_seglog_sync(r->log, &err));
    if (checkpoint)
        EXPECT_OK(kt_seglog_checkpoint(r->log, &err));
    kt_seglog_close(r->log);
    EXPECT_OK(kt_seglog_open(r->storage, DIR, &r->config, &r->log, &err));
    if (checkpoint) {
        assert_int_equal(kt_seglog_unchecked_bytes(r->log), 0);
        assert_false(kt_seglog_needs_sync(r->log));
    }
}

/* Timestamps mostly rise, but not always. */
static void append(rig *r)
{
    static const uint8_t filler[600];
    assert_true(r->count < MAX_BATCHES);
    model_batch *batch = &r->batches[r->count++];
    *batch = (model_batch){.base_offset = r->end, .count = 1 + random_below(&r->seed, MAX_RECORDS)};
    kt_batch like = kt_batch_plain(0);
    kt_batch_builder builder = {0};
    kt_codecs codecs = {0};
    like.attributes = random_below(&r->seed, 8) ? KT_CODEC_NONE : KT_CODEC_SNAPPY;
    kt_batch_begin(&builder, &like);
    for (int i = 0; i < batch->count; i++) {
        r->clock += random_below(&r->seed, 5);
        batch->timestamps[i] = r->clock + random_below(&r->seed, 30);
        kt_record_bytes value = {filler, (size_t)random_below(&r->seed, sizeof filler)};
        kt_batch_add(&builder, &(kt_batch_record){i, batch->timestamps[i], .value = value});
    }
    EXPECT_OK(kt_batch_finish(&builder, &codecs, &batch->bytes, &err));
    kt_batch_builder_free(&builder);
    kt_codecs_free(&codecs);
    int64_t base;
    EXPECT_OK(kt_seglog_append(r->log, batch->bytes.data, batch->bytes.len, &base, &err));
    assert_int_equal(base, r->end);
    r->end += batch->count;
}

static size_t first_reaching(const rig *r, int64_t offset)
{
    size_t i = 0;
    while (i < r->count && r->batches[i].base_offset + r->batches[i].count <= offset)
        i++;
    return i;
}

static int64_t segment_end(const rig *r, int64_t offset)
{
    size_t i = 0;
    while (kt_seglog_segment(r->log, i).end_offset <= offset)
        i++;
    return kt_seglog_segment(r->log, i).end_offset;
}

static int64_t check_read(rig *r, int64_t offset, size_t max_bytes, bool at_least_one)
{
    kt_buffer expected = {0};
    size_t i = first_reaching(r, offset);
    int64_t next = i < r->count ? offset : r->end;
    int64_t limit = i < r->count ? segment_end(r, r->batches[i].base_offset) : 0;
    for (; i < r->count && r->batches[i].base_offset < limit; i++) {
        const model_batch *batch = &r->batches[i];
        if (expected.len + batch->bytes.len > max_bytes && (expected.len > 0 || !at_least_one))
            break;
        kt_buffer_append(&expected, batch->bytes.data, batch->bytes.len);
        next = batch->base_offset + batch->count;
    }
    kt_region region;
    EXPECT_OK(kt_seglog_read(r->log, offset, max_bytes, at_least_one, &region, &err));
    assert_int_equal(region.size, expected.len);
    /* Anywhere in a gap is as good. */
    int64_t gap_end = i < r->count ? r->batches[i].base_offset : r->end;
    assert_in_range(region.next_offset, next, gap_end > next ? gap_end : next);
    if (region.size > 0) {
        char *data = test_malloc(region.size);
        EXPECT_OK(kt_file_read_at(region.file, data, region.size, region.position, &err));
        assert_memory_equal(data, expected.data, region.size);
        test_free(data);
    }
    kt_file_release(region.file);
    kt_buffer_free(&expected);
    return region.next_offset;
}

static int64_t random_offset(rig *r)
{
    return r->start + random_below(&r->seed, (int)(r->end - r->start) + 1);
}

static void check_reads(rig *r)
{
    int64_t offset = random_offset(r);
    for (int i = 0; i < 3; i++) {
        int max_bytes = 61 + random_below(&r->seed, 64 << random_below(&r->seed, 12));
        offset = check_read(r, offset, (size_t)max_bytes, random_below(&r->seed, 2));
    }
}

static void check_times(rig *r)
{
    int64_t wanted = random_below(&r->seed, (int)r->clock + 40);
    kt_timed_offset first = {-1, -1}, greatest = {-1, -1}, found;
    for (const model_batch *batch = r->batches; batch < r->batches + r->count; batch++) {
        for (int i = 0; i < batch->count; i++) {
            kt_timed_offset record = {batch->base_offset + i, batch->timestamps[i]};
            if (record.offset >= r->start && first.offset < 0 && record.timestamp >= wanted)
                first = record;
            if (record.offset >= r->start && record.timestamp > greatest.timestamp)
                greatest = record;
        }
    }
    EXPECT_OK(kt_seglog_find_time(r->log, wanted, &found, &err));
    assert_memory_equal(&found, &first, sizeof found);
    EXPECT_OK(kt_seglog_find_max_time(r->log, &found, &err));
    assert_memory_equal(&found, &greatest, sizeof found);
}

static kt_status expect_next(void *context, const uint8_t *batch, size_t size, kt_error *err)
{
    (void)err;
    const model_batch **next = context;
    assert_int_equal(size, (*next)->bytes.len);
    assert_memory_equal(batch, (*next)->bytes.data, size);
    ++*next;
    return KT_OK;
}

static void check_replay(rig *r, int64_t offset)
{
    const model_batch *next = r->batches + first_reaching(r, offset);
    EXPECT_OK(kt_seglog_replay(r->log, offset, expect_next, &next, &err));
    assert_ptr_equal(next, r->batches + r->count);
}

static void copy_some(rig *r, size_t index, kt_segment_draft *draft)
{
    kt_segment_source *source;
    EXPECT_OK(kt_segment_source_open(r->log, index, &source, &err));
    for (;;) {
        const uint8_t *data;
        size_t size;
        kt_batch batch;
        EXPECT_OK(kt_segment_source_next(source, &data, &size, &err));
        if (!data)
            break;
        assert_true(kt_batch_parse(data, &batch));
        if (random_below(&r->seed, 3)) {
            EXPECT_OK(kt_segment_draft_append(draft, data, size, &err));
            continue;
        }
        model_batch *gone = r->batches + first_reaching(r, batch.base_offset);
        kt_buffer_free(&gone->bytes);
        memmove(gone, gone + 1, (size_t)(r->batches + --r->count - gone) * sizeof *gone);
    }
    kt_segment_source_close(source);
}

static void rewrite(rig *r)
{
    EXPECT_OK(kt_seglog_sync(r->log, &err));
    size_t index = (size_t)random_below(&r->seed, (int)kt_seglog_segment_count(r->log)), count = 0;
    while (count < 3 && kt_seglog_segment(r->log, index + count).durable)
        count++;
    if (count == 0)
        return;
    kt_segment_draft *draft;
    EXPECT_OK(kt_segment_draft_open(r->log, index, count, &draft, &err));
    for (size_t i = 0; i < count; i++)
        copy_some(r, index + i, draft);
    EXPECT_OK(kt_segment_draft_seal(draft, &err));
    EXPECT_OK(kt_segment_draft_commit(draft, &err));
    kt_segment_draft_close(draft);
}

static void sync_while_appending(rig *r)
{
    kt_sync *sync;
    append(r);
    int64_t end = r->end;
    EXPECT_OK(kt_sync_begin(r->log, &sync, &err));
    append(r);
    kt_sync_run(sync);
    EXPECT_OK(kt_sync_finish(sync, &err));
    assert_int_equal(kt_seglog_durable_offset(r->log), end);
    EXPECT_OK(kt_seglog_checkpoint(r->log, &err));
    assert_int_equal(kt_seglog_unchecked_bytes(r->log), r->batches[r->count - 1].bytes.len);
}

static void step(rig *r)
{
    int choice = random_below(&r->seed, 100);
    if (choice < 50) {
        append(r);
    } else if (choice < 72) {
        check_reads(r);
    } else if (choice < 84) {
        check_times(r);
    } else if (choice < 87) {
        check_replay(r, random_offset(r));
    } else if (choice < 90) {
        sync_while_appending(r);
    } else if (choice < 94) {
        reopen(r, choice % 2);
    } else if (choice < 97) {
        rewrite(r);
    } else if (choice < 98) {
        EXPECT_OK(kt_seglog_roll(r->log, &err));
    } else if (choice < 99) {
        kt_storage_sweep(r->storage);
    } else {
        r->start = random_below(&r->seed, 4) ? random_offset(r) : r->end;
        EXPECT_OK(kt_seglog_advance_start(r->log, r->start, &err));
    }
    assert_int_equal(kt_seglog_start_offset(r->log), r->start);
    assert_int_equal(kt_seglog_end_offset(r->log), r->end);
}

static void it_agrees_with_a_model(void **state)
{
    (void)state;
    static const kt_seglog_config configs[] = {
        {.segment_bytes = 3000},
        {.segment_bytes = 40000, .index_interval_bytes = 4096},
        {.segment_ms = 200, .index_interval_bytes = 1000},
        {.index_max_bytes = 120},
        {0},
    };
    for (uint64_t seed = 0; seed < 30; seed++) {
        rig *r = rig_open(seed, configs[seed % 5]);
        for (int i = 0; i < 600; i++)
            step(r);
        check_replay(r, r->start);
        assert_int_equal(r->complaints, 0);
        rig_close(r);
    }
}

static void large_indexes_are_searched_on_disk_and_rebuilt(void **state)
{
    (void)state;
    rig *r = rig_open(1, (kt_seglog_config){0});
    for (int i = 0; i < 3000; i++)
        append(r);
    const char *spoiled[] = {NULL, DIR "/00000000000000000000.index",
                             DIR "/00000000000000000000.timeindex"};
    for (int round = 0; round < 3; round++) {
        reopen(r, true);
        kt_buffer index = {0};
        if (spoiled[round] && kt_memory_fs_load(r->memory, spoiled[round], &index)) {
            index.data[index.len / 2] ^= 1;
            kt_memory_fs_store(r->memory, spoiled[round], index.data, index.len);
        }
        kt_buffer_free(&index);
        for (int i = 0; i < 100; i++) {
            check_times(r);
            check_reads(r);
        }
        assert_int_equal(r->complaints, round);
    }
    rig_close(r);
}

static void following_the_writer_costs_one_write_a_batch(void **state)
{
    (void)state;
    rig *r = rig_open(2, (kt_seglog_config){0});
    append(r);
    for (int i = 0; i < 100; i++) {
        int64_t offset = r->end;
        kt_region region;
        kt_memory_fs_inject(r->memory, (kt_fault){.calls = KT_CALL_ANY, .skip = 1});
        append(r);
        EXPECT_OK(kt_seglog_read(r->log, offset, 1 << 20, true, &region, &err));
        assert_int_equal(region.next_offset, r->end);
        assert_false(kt_memory_fs_has_failed(r->memory));
        kt_file_release(region.file);
    }
    rig_close(r);
}

static void an_empty_log_costs_one_call(void **state)
{
    (void)state;
    rig *r = rig_open(3, (kt_seglog_config){0});
    kt_memory_fs_inject(r->memory, (kt_fault){.calls = KT_CALL_ANY, .skip = 1});
    reopen(r, true);
    check_reads(r);
    check_times(r);
    assert_false(kt_memory_fs_has_failed(r->memory));
    rig_close(r);
}

static void retention_frees_a_full_disk_and_keeps_the_end(void **state)
{
    (void)state;
    rig *r = rig_open(4, (kt_seglog_config){.segment_bytes = 3000});
    for (int i = 0; i < 50; i++)
        append(r);
    int64_t size = kt_seglog_size(r->log), oldest = kt_seglog_segment(r->log, 0).size;
    int64_t second = kt_seglog_segment(r->log, 1).base_offset;
    int64_t newest = kt_seglog_segment(r->log, 0).max_timestamp;
    assert_int_equal(kt_seglog_retention_offset(r->log, -1, size - oldest + 1, 0), 0);
    assert_int_equal(kt_seglog_retention_offset(r->log, -1, size - oldest, 0), second);
    assert_int_equal(kt_seglog_retention_offset(r->log, 10, -1, newest + 10), 0);
    assert_true(kt_seglog_retention_offset(r->log, 10, -1, newest + 11) >= second);

    kt_memory_fs_limit_space(r->memory, 0);
    int64_t start = kt_seglog_retention_offset(r->log, 10, -1, r->clock + 1000);
    EXPECT_OK(kt_seglog_advance_start(r->log, start, &err));
    reopen(r, false);
    assert_int_equal(kt_memory_fs_used_space(r->memory), 0);
    assert_int_equal(kt_seglog_start_offset(r->log), r->end);
    assert_int_equal(kt_seglog_end_offset(r->log), r->end);
    kt_region region;
    EXPECT_ERROR(kt_seglog_read(r->log, 0, 1000, true, &region, &err), KT_EINVAL, "outside");
    EXPECT_ERROR(kt_seglog_advance_start(r->log, r->end + 1, &err), KT_EINVAL, "beyond the end");
    rig_close(r);
}

static void the_runner_up_in_time_costs_one_decompression(void **state)
{
    (void)state;
    static const uint8_t filler[1000];
    rig *r = rig_open(1, (kt_seglog_config){0});
    kt_batch like = kt_batch_plain(0);
    like.attributes = KT_CODEC_SNAPPY;
    kt_batch_builder builder = {0};
    kt_codecs codecs = {0};
    for (int i = 0; i < 10; i++) {
        kt_buffer bytes = {0};
        kt_batch_begin(&builder, &like);
        kt_batch_add(&builder, &(kt_batch_record){0, i ? i : 99, .value = {filler, sizeof filler}});
        EXPECT_OK(kt_batch_finish(&builder, &codecs, &bytes, &err));
        EXPECT_OK(kt_seglog_append(r->log, bytes.data, bytes.len, NULL, &err));
        kt_buffer_free(&bytes);
    }
    kt_batch_builder_free(&builder);
    kt_codecs_free(&codecs);

    kt_timed_offset found;
    EXPECT_OK(kt_seglog_advance_start(r->log, 1, &err));
    EXPECT_OK(kt_seglog_find_max_time(r->log, &found, &err));
    assert_int_equal(found.offset, 9);
    assert_int_equal(found.timestamp, 9);
    assert_int_equal(kt_seglog_expanded_bytes(r->log) / sizeof filler, 1);
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_model),
        cmocka_unit_test(large_indexes_are_searched_on_disk_and_rebuilt),
        cmocka_unit_test(following_the_writer_costs_one_write_a_batch),
        cmocka_unit_test(the_runner_up_in_time_costs_one_decompression),
        cmocka_unit_test(an_empty_log_costs_one_call),
        cmocka_unit_test(retention_frees_a_full_disk_and_keeps_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
