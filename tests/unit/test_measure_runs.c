/* Whole measuring runs, for the sake of their threads. No figure of time is asserted. */
#include "tests/unit/producer_rig.h"

#include "tools/common/signals.h"
#include "tools/measure/consume_run.h"
#include "tools/measure/latency_run.h"
#include "tools/measure/produce_run.h"
#include "tools/size/load_watch.h"

enum {
    RECORD_SIZE = 10
};

static kt_status produce(const rig *r, kt_produce_plan plan, kt_produce_result *result)
{
    plan.config = r->config;
    plan.topic = r->topic;
    assert_int_equal(kt_payloads_random(RECORD_SIZE, &plan.payloads, NULL), KT_OK);
    kt_error err;
    kt_status rc = kt_measure_produce(&plan, result, &err);
    kt_payloads_free(plan.payloads);
    return rc;
}

static void add_interval(void *context, const kt_produced *interval)
{
    *(int64_t *)context += interval->flow.records;
}

static void what_is_counted_as_written_is_read(void **state)
{
    const rig *r = *state;
    kt_load_watch *watch;
    assert_int_equal(kt_load_watch_start(true, &watch, NULL), KT_OK);
    int64_t in_intervals = 0;
    kt_produce_plan writing = {.limit.records = 600,
                               .warm_up.records = 100,
                               .rate = 2000,
                               .on_interval = add_interval,
                               .interval_ms = 5,
                               .context = &in_intervals};
    kt_produce_result written;
    assert_int_equal(produce(r, writing, &written), KT_OK);
    (void)kt_load_watch_finish(watch);
    assert_int_equal(written.total.flow.records, 600);
    assert_int_equal(written.steady.latency.count, 500);
    assert_in_range(in_intervals, 0, 600);

    kt_consume_plan reading = {
        .config = r->config, .topic = r->topic, .until_end = true, .idle_timeout_ms = RIG_WAIT_MS};
    kt_consume_result read;
    assert_int_equal(kt_measure_consume(&reading, &read, NULL), KT_OK);
    assert_int_equal(read.total.bytes, 600 * RECORD_SIZE);
}

static void latency_leaves_out_its_warm_up(void **state)
{
    const rig *r = *state;
    assert_int_equal(kt_config_set(r->config, "fetch.max.wait.ms", "10", NULL), KT_OK);
    kt_latency_plan plan = {.producer_config = r->config,
                            .consumer_config = r->config,
                            .topic = r->topic,
                            .records = 4,
                            .warm_up_records = 1,
                            .timeout_ms = RIG_WAIT_MS};
    assert_int_equal(kt_payloads_random(RECORD_SIZE, &plan.payloads, NULL), KT_OK);
    kt_latency_result result;
    assert_int_equal(kt_measure_latency(&plan, &result, NULL), KT_OK);
    assert_int_equal(result.latency.count, 3);
    kt_payloads_free(plan.payloads);
}

static void a_slow_warm_up_leaves_time_for_the_steady_part(void **state)
{
    const rig *r = *state;
    if (!r->mock)
        skip();
    rd_kafka_mock_broker_set_rtt(r->mock, RIG_BROKER_ID, 60);
    kt_produce_plan plan = {.limit.ms = 50, .warm_up.ms = 10, .rate = 1000};
    kt_produce_result result;
    assert_int_equal(produce(r, plan, &result), KT_OK);
    assert_true(result.steady.flow.records > 0);
}

static void a_refusal_ends_an_endless_run(void **state)
{
    const rig *r = *state;
    if (!r->mock)
        skip();
    const int16_t produce_request = 0;
    rd_kafka_mock_push_request_errors(r->mock, produce_request, 1,
                                      RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    kt_produce_result result;
    assert_int_equal(produce(r, (kt_produce_plan){.rate = 2000}, &result), KT_EDENIED);
    assert_true(result.failed > 0);
}

static void stop_once_acknowledged(void *context, const kt_produced *interval)
{
    (void)context;
    if (interval->flow.records > 0)
        kt_stop_request();
}

static void a_stop_ends_an_endless_run(void **state)
{
    kt_produce_plan plan = {.rate = 2000, .on_interval = stop_once_acknowledged, .interval_ms = 5};
    kt_produce_result result;
    assert_int_equal(produce(*state, plan, &result), KT_OK);
    assert_true(result.interrupted);
    assert_true(result.total.flow.records > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(what_is_counted_as_written_is_read),
        rig_test(latency_leaves_out_its_warm_up),
        rig_test(a_slow_warm_up_leaves_time_for_the_steady_part),
        rig_test(a_refusal_ends_an_endless_run),
        rig_test(a_stop_ends_an_endless_run), /* last, as a stop cannot be taken back */
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
