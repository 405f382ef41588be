#include "compaction_model.h"
#include "expect.h"
#include "seeded.h"
#include "storage/rewrite.h"
#include "whole_compaction.h"

#include <pthread.h>

#define APPEND(m, ...)                                                                             \
    model_append(m, (const int[]){__VA_ARGS__}, sizeof((const int[]){__VA_ARGS__}) / sizeof(int))

static int new_model(void **state)
{
    *state = model_new(1);
    return 0;
}

static int free_model(void **state)
{
    model_free(*state);
    return 0;
}

static model_view compacted(model *m)
{
    model_compact(m);
    return model_check(m);
}

static kt_compaction *begin(model *m)
{
    kt_compaction *pass;
    assert_int_equal(kt_compaction_begin(m->log, &m->state, &m->rules, &pass, NULL), KT_OK);
    return pass;
}

static void assert_converges(model *m)
{
    model_settle(m);
    model_compact(m);
    m->rules.now_ms += m->rules.delete_retention_ms;
    model_view view = compacted(m);
    assert_int_equal(view.records, view.keys);
    assert_int_equal(view.tombstones, 0);
    assert_int_equal(view.end_offset, kt_seglog_end_offset(m->log));
}

static void a_tombstone_lasts_from_its_first_pass(void **state)
{
    model *m = *state;
    APPEND(m, 1, 2, 1);
    APPEND(m, -2);
    model_settle(m);
    m->rules.now_ms += 10000;
    assert_int_equal(compacted(m).records, 2);

    model_close(m);
    model_open(m);
    m->rules.now_ms += m->rules.delete_retention_ms - 1;
    assert_null(begin(m));
    m->rules.now_ms++;
    model_view view = compacted(m);
    assert_int_equal(view.records, 1);
    assert_int_equal(view.empty_batches, 1);
    assert_int_equal(view.end_offset, 4);
}

static void only_synced_records_replace_older_ones(void **state)
{
    model *m = *state;
    APPEND(m, 1, 1);
    model_settle(m);
    APPEND(m, 1);
    assert_int_equal(kt_seglog_roll(m->log, NULL), KT_OK);
    assert_int_equal(compacted(m).records, 2);
}

static void the_ratio_and_the_lags_decide_when(void **state)
{
    model *m = *state;
    m->rules.min_dirty_ratio = 0.5;
    m->rules.min_lag_ms = 100;
    for (int key = 1; key <= 5; key++)
        APPEND(m, key, key);
    model_settle(m);
    m->rules.now_ms += 99;
    assert_null(begin(m));
    m->rules.now_ms++;
    assert_int_equal(compacted(m).records, 5);

    APPEND(m, 1);
    m->rules.max_lag_ms = 1000;
    m->rules.now_ms += 1000;
    size_t segments = kt_seglog_segment_count(m->log);
    assert_null(begin(m));
    assert_int_equal(kt_seglog_segment_count(m->log), segments);
    m->rules.now_ms++;
    assert_null(begin(m));
    assert_int_equal(kt_seglog_sync(m->log, NULL), KT_OK);
    m->rules.max_lag_ms = INT64_MAX;
    assert_null(begin(m));
    m->rules.max_lag_ms = 1000;
    assert_int_equal(compacted(m).records, 5);
}

static void an_idle_log_is_compacted_without_another_sync(void **state)
{
    model *m = *state;
    APPEND(m, 1, 1);
    EXPECT_OK(kt_seglog_sync(m->log, &err));
    m->rules.max_lag_ms = 10;
    m->rules.now_ms += 11;
    assert_int_equal(compacted(m).records, 1);
}

static void an_active_producers_last_batch_stays(void **state)
{
    model *m = *state;
    for (int i = 0; i < 4; i++)
        APPEND(m, 1, 1);
    model_settle(m);
    m->rules.producer_offsets = (const int64_t[]){5, 1};
    m->rules.producer_count = 2;
    assert_int_equal(compacted(m).empty_batches, 2);

    m->rules.producer_count = 0;
    APPEND(m, 2);
    model_settle(m);
    assert_int_equal(compacted(m).empty_batches, 0);
}

static void small_segments_are_merged(void **state)
{
    model *m = *state;
    m->rules.segment_bytes = 1 << 20;
    for (int i = 0; i < 100; i++) {
        APPEND(m, i % MODEL_KEYS);
        model_settle(m);
    }
    assert_int_equal(compacted(m).records, MODEL_KEYS);
    assert_in_range(kt_seglog_segment_count(m->log), 2, 5);
}

static void a_cancelled_pass_outlives_its_log(void **state)
{
    model *m = *state;
    model_append_random(m, 40);
    model_settle(m);
    for (int steps = 0; steps < 3; steps++) {
        kt_compaction *pass = begin(m);
        for (int i = 0; i < steps; i++) {
            kt_compaction_run(pass);
            assert_true(kt_compaction_advance(pass));
        }
        kt_compaction_cancel(pass);
        kt_seglog_close(m->log);
        m->log = NULL;
        kt_compaction_run(pass);
        assert_false(kt_compaction_advance(pass));
        assert_int_equal(kt_compaction_finish(pass, NULL), KT_OK);
        model_close(m);
        model_open(m);
        model_check(m);
    }
    assert_converges(m);
}

static void *run_step(void *pass)
{
    kt_compaction_run(pass);
    return NULL;
}

static void use_the_log(model *m)
{
    model_append_random(m, random_below(&m->seed, 2));
    model_check(m);
    if (random_below(&m->seed, 8) == 0) {
        int64_t start = kt_seglog_start_offset(m->log) + random_below(&m->seed, 60);
        if (start < kt_seglog_end_offset(m->log))
            assert_int_equal(kt_seglog_advance_start(m->log, start, NULL), KT_OK);
        assert_int_equal(kt_seglog_sync(m->log, NULL), KT_OK);
    }
    kt_storage_sweep(m->storage);
}

static void compact_while_in_use(model *m)
{
    kt_compaction *pass = begin(m);
    if (!pass)
        return;
    do {
        pthread_t worker;
        assert_int_equal(pthread_create(&worker, NULL, run_step, pass), 0);
        use_the_log(m);
        pthread_join(worker, NULL);
    } while (kt_compaction_advance(pass));
    EXPECT_OK(kt_compaction_finish(pass, &err));
}

static void random_histories_keep_every_newest_record(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        model *m = model_new(seed);
        m->rules.map_bytes = seed % 2 ? 0 : 200 + 20 * seed; /* from 7 keys up */
        for (int round = 0; round < 10; round++) {
            model_append_random(m, 1 + random_below(&m->seed, 20));
            assert_int_equal(kt_seglog_sync(m->log, NULL), KT_OK);
            m->rules.now_ms += random_below(&m->seed, 400);
            compact_while_in_use(m);
            if (random_below(&m->seed, 4) == 0) {
                model_close(m);
                model_open(m);
            }
            model_check(m);
        }
        assert_converges(m);
        model_free(m);
    }
}

/* False once the pass makes too few calls to meet the fault. */
static bool compact_into(kt_fault fault)
{
    model *m = model_new(7);
    model_append_random(m, 20);
    model_settle(m);
    model_compact(m);
    model_append_random(m, 10);
    model_settle(m);
    m->rules.now_ms += m->rules.delete_retention_ms;

    kt_memory_fs_inject(m->memory, fault);
    (void)compact_whole(m->log, &m->state, &m->rules, NULL);
    kt_storage_sweep(m->storage);
    bool failed = kt_memory_fs_has_failed(m->memory);
    kt_memory_fs_inject(m->memory, (kt_fault){0});
    if (!fault.lasting)
        assert_converges(m);

    model_close(m);
    kt_memory_fs_cut_power(m->memory, (uint64_t)fault.skip);
    model_open(m);
    model_check(m);
    assert_converges(m);
    model_free(m);
    return failed;
}

/* Above all, no value comes back after its tombstone has gone. */
static void any_file_call_may_fail(void **state)
{
    (void)state;
    for (int lasting = 0; lasting < 2; lasting++) {
        kt_fault fault = {.calls = KT_CALL_ANY, .tear = true, .lasting = lasting};
        while (compact_into(fault))
            fault.skip++;
        assert_true(fault.skip > 20);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, new_model, free_model)
    const struct CMUnitTest tests[] = {
        TEST(a_tombstone_lasts_from_its_first_pass),
        TEST(only_synced_records_replace_older_ones),
        TEST(the_ratio_and_the_lags_decide_when),
        TEST(an_idle_log_is_compacted_without_another_sync),
        TEST(an_active_producers_last_batch_stays),
        TEST(small_segments_are_merged),
        TEST(a_cancelled_pass_outlives_its_log),
        cmocka_unit_test(random_histories_keep_every_newest_record),
        cmocka_unit_test(any_file_call_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
