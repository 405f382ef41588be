#include "seeded.h"
#include "settings_support.h"
#include "tools/measure/produce_tally.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void assert_just_above(int64_t reported, int64_t exact)
{
    assert_true(reported >= exact);
    assert_true(reported - exact <= exact / 1000);
}

static void percentiles_match_the_sorted_samples(void **state)
{
    (void)state;
    static int64_t samples[3000];
    kt_histogram *whole = kt_histogram_new();
    kt_histogram *part = kt_histogram_new();
    uint64_t seed = 1;
    for (int bits = 1; bits <= 63; bits++) {
        size_t count = 1 + (size_t)random_below(&seed, KT_COUNT(samples));
        for (size_t i = 0; i < count; i++) {
            samples[i] = (int64_t)(random_bits(&seed) >> (64 - bits));
            kt_histogram_add(i % 2 ? whole : part, samples[i]);
        }
        kt_histogram_merge(whole, part);
        qsort(samples, count, sizeof *samples, ascending);
        kt_latencies summary = kt_histogram_summary(whole);
        assert_int_equal(summary.count, count);
        assert_int_equal(summary.max, samples[count - 1]);
        assert_just_above(summary.p50, samples[count / 2]);
        assert_just_above(summary.p95, samples[count * 95 / 100]);
        assert_just_above(summary.p99, samples[count * 99 / 100]);
        assert_just_above(summary.p999, samples[count * 999 / 1000]);
        kt_histogram_clear(whole);
        kt_histogram_clear(part);
    }
    assert_int_equal(kt_histogram_summary(whole).p999, 0);
    kt_histogram_free(whole);
    kt_histogram_free(part);
}

static void report(kt_produce_tally *tally, kt_status status, int64_t value_len)
{
    kt_produce_tally_report(
        tally, &(kt_report){.status = status, .message = "why", .value_len = value_len});
}

static void the_tally_leaves_out_failures_and_the_warm_up(void **state)
{
    (void)state;
    kt_produce_tally tally;
    assert_int_equal(kt_produce_tally_init(&tally, NULL), KT_OK);
    kt_produce_tally_start(&tally, 0);
    report(&tally, KT_OK, 1);
    kt_produce_tally_start_steady(&tally, 500);
    report(&tally, KT_OK, 10);
    assert_int_equal(kt_produce_tally_take_interval(&tally).flow.bytes, 11);
    report(&tally, KT_EREJECTED, -1);
    report(&tally, KT_ECLOSED, -1);
    report(&tally, KT_OK, 100);
    assert_int_equal(kt_produce_tally_take_interval(&tally).flow.bytes, 100);

    kt_produce_result result = {0};
    kt_produce_tally_finish(&tally, &result);
    assert_int_equal(result.total.flow.bytes, 111);
    assert_int_equal(result.steady.flow.bytes, 110);
    assert_int_equal(result.steady.latency.count, 2);
    assert_int_equal(result.total.flow.ns - result.steady.flow.ns, 500);
    assert_int_equal(result.failed, 2);
    assert_int_equal(tally.first_failure.code, KT_EREJECTED);
    kt_produce_tally_destroy(&tally);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_match_the_sorted_samples),
        cmocka_unit_test(the_tally_leaves_out_failures_and_the_warm_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
