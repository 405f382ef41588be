#include "expect.h"
#include "tools/size/curve.h"

static void the_median_ignores_an_outlier(void **state)
{
    (void)state;
    kt_spread odd = kt_spread_of((double[]){900, 10, 12}, 3);
    assert_true(odd.median == 12 && odd.lowest == 10 && odd.highest == 900);
    assert_true(kt_spread_of((double[]){8, 2, 900, 4}, 4).median == 6);
    assert_true(kt_spread_of((double[]){7}, 1).median == 7);
}

static void counts_rise_from_one_to_the_recommendation(void **state)
{
    (void)state;
    for (int64_t wanted = 1; wanted < 300; wanted++) {
        kt_curve curve;
        kt_curve_plan(&curve, wanted);
        assert_int_equal(curve.points[0].partitions, 1);
        assert_int_equal(curve.points[curve.count - 1].partitions, wanted < 256 ? wanted : 256);
        for (size_t i = 1; i < curve.count; i++)
            assert_true(curve.points[i].partitions > curve.points[i - 1].partitions);
    }
}

static kt_curve_point judged(double producer, double consumer, bool busy_producing,
                             bool busy_consuming)
{
    kt_curve_point point = {.partitions = 4,
                            .predicted = 100e6,
                            .producer.median = producer,
                            .consumer.median = consumer};
    kt_curve_judge(&point, busy_producing, busy_consuming);
    return point;
}

static void a_shortfall_is_charged_by_the_slower_side(void **state)
{
    (void)state;
    assert_int_equal(judged(81e6, 500e6, true, true).limit, KT_LIMIT_NONE);
    assert_int_equal(judged(79e6, 500e6, true, false).limit, KT_LIMIT_CLIENT);
    assert_int_equal(judged(79e6, 500e6, false, true).limit, KT_LIMIT_BROKERS);
    assert_int_equal(judged(500e6, 79e6, false, true).limit, KT_LIMIT_CLIENT);
    assert_int_equal(judged(500e6, 79e6, true, false).limit, KT_LIMIT_BROKERS);
}

static void the_verdict_compares_with_prediction_and_target(void **state)
{
    (void)state;
    kt_curve curve = {.points = {judged(50e6, 70e6, false, false)}, .count = 1};
    char text[KT_CURVE_VERDICT_SIZE];
    kt_curve_verdict(&curve, 60e6, text, sizeof text);
    assert_non_null(strstr(text, "4 partitions carried 50 MB/s, 50% of the prediction, which "
                                 "falls short of the target of 60 MB/s. The brokers"));
    kt_curve_verdict(&curve, 50e6, text, sizeof text);
    assert_non_null(strstr(text, "meets the target"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_ignores_an_outlier),
        cmocka_unit_test(counts_rise_from_one_to_the_recommendation),
        cmocka_unit_test(a_shortfall_is_charged_by_the_slower_side),
        cmocka_unit_test(the_verdict_compares_with_prediction_and_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
