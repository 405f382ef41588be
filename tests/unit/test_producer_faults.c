/* Faults at an exact moment, which only the mock broker can stage. */
#include "tests/unit/producer_rig.h"

#include "base/error.h"

enum {
    API_PRODUCE = 0
};

static void answer_next_produce(rig *r, rd_kafka_resp_err_t code, int after_ms)
{
    rd_kafka_mock_broker_push_request_error_rtts(r->mock, RIG_BROKER_ID, API_PRODUCE, 1, code,
                                                 after_ms);
}

static void a_full_buffer_refuses_and_recovers(void **state)
{
    rig *r = *state;
    rig_open(r, "buffer.memory", "10000", "max.block.ms", "100", NULL);
    rig_warm_up(r);
    rd_kafka_mock_broker_set_down(r->mock, RIG_BROKER_ID);
    size_t accepted = 0;
    kt_error err = {0};
    while (accepted < 10000 && rig_try_send(r, rig_record(r, NULL), &err) == KT_OK)
        accepted++;
    assert_int_equal(err.code, KT_EFULL);
    rig_assert_contains(err.message, "buffer.memory (10000) stayed full for max.block.ms (100)");
    assert_in_range(accepted, 10, 1000);
    assert_int_equal(kt_producer_flush(r->producer, 20, NULL), KT_ETIMEOUT);

    rd_kafka_mock_broker_set_up(r->mock, RIG_BROKER_ID);
    assert_int_equal(kt_producer_flush(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    assert_int_equal(r->report_count, accepted);
    assert_int_equal(r->last_failure.code, KT_OK);
}

static void close_tells_unsent_from_unanswered(void **state)
{
    rig *r = *state;
    rig_open(r, "enable.idempotence", "false", "max.in.flight.requests.per.connection", "1",
             "batch.size", "0", NULL);
    rig_warm_up(r);
    answer_next_produce(r, RD_KAFKA_RESP_ERR_NO_ERROR, RIG_WAIT_MS);
    fate unanswered = {0};
    fate unsent = {0};
    rig_send(r, rig_record_for(r, 0, &unanswered));
    rig_send(r, rig_record_for(r, 0, &unsent));
    assert_int_equal(kt_producer_close(r->producer, 1000, NULL), KT_ETIMEOUT);
    rig_assert_fate(&unanswered, KT_ECLOSED, KT_MAYBE_WRITTEN);
    rig_assert_fate(&unsent, KT_ECLOSED, KT_NOT_WRITTEN);
}

typedef struct {
    rig *r;
    size_t accepted;
    kt_status refusal;
} flood;

static void *send_until_refused(void *arg)
{
    flood *self = arg;
    while ((self->refusal = rig_try_send(self->r, rig_record(self->r, NULL), NULL)) == KT_OK)
        self->accepted++;
    return NULL;
}

static void close_wakes_senders_and_reports_all_they_sent(void **state)
{
    rig *r = *state;
    rig_open(r, "buffer.memory", "50000", NULL);
    flood floods[3] = {{.r = r}, {.r = r}, {.r = r}};
    pthread_t threads[KT_COUNT(floods)];
    for (size_t i = 0; i < KT_COUNT(floods); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, send_until_refused, &floods[i]), 0);
    rig_await_reports(r, 1000);
    rd_kafka_mock_broker_set_down(r->mock, RIG_BROKER_ID);
    kt_producer_close(r->producer, 50, NULL);
    size_t reported = r->report_count;
    size_t accepted = 0;
    for (size_t i = 0; i < KT_COUNT(floods); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(floods[i].refusal, KT_ECLOSED);
        accepted += floods[i].accepted;
    }
    assert_int_equal(reported, accepted);
}

/* librdkafka holds a gap in the sequence fatal. The direct engine, like Java, bumps its epoch. */
static void a_gap_in_the_sequence_does_not_end_the_producer(void **state)
{
    rig *r = *state;
    rig_open(r, NULL);
    rig_warm_up(r);
    answer_next_produce(r, RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER, 0);
    fate refused = {0};
    rig_send(r, rig_record_for(r, 0, &refused));
    rig_await_reports(r, 1);
    assert_int_equal(refused.reports, 1);
    assert_int_equal(refused.report.status, r->direct ? KT_OK : KT_EBROKER);

    fate later = {0};
    rig_send(r, rig_record_for(r, 0, &later));
    rig_await_reports(r, 2);
    rig_assert_fate(&later, KT_OK, KT_WRITTEN);
}

static void only_a_refusal_before_the_append_is_not_written(void **state)
{
    static const struct {
        rd_kafka_resp_err_t answer;
        kt_outcome outcome;
    } cases[] = {
        {RD_KAFKA_RESP_ERR_INVALID_RECORD, KT_NOT_WRITTEN},
        {RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, KT_NOT_WRITTEN},
        {RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, KT_NOT_WRITTEN},
        {RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND, KT_MAYBE_WRITTEN},
        {RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT, KT_MAYBE_WRITTEN},
        {RD_KAFKA_RESP_ERR_UNKNOWN, KT_MAYBE_WRITTEN},
        {RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR, KT_MAYBE_WRITTEN},
    };
    rig *r = *state;
    rig_open(r, "retries", "0", NULL);
    rig_warm_up(r);
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        answer_next_produce(r, cases[i].answer, 0);
        fate refused = {0};
        rig_send(r, rig_record_for(r, 0, &refused));
        rig_await_reports(r, i + 1);
        if (refused.report.status == KT_OK || refused.report.outcome != cases[i].outcome)
            fail_msg("%s gave %s, outcome %d", rd_kafka_err2name(cases[i].answer),
                     kt_status_name(refused.report.status), refused.report.outcome);
    }
}

static void a_refused_retry_may_have_been_written_before(void **state)
{
    rig *r = *state;
    rig_open(r, "enable.idempotence", "false", NULL);
    rig_warm_up(r);
    answer_next_produce(r, RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT, 0);
    answer_next_produce(r, RD_KAFKA_RESP_ERR_INVALID_RECORD, 0);
    fate retried = {0};
    rig_send(r, rig_record_for(r, 0, &retried));
    rig_await_reports(r, 1);
    rig_assert_fate(&retried, KT_EREJECTED, KT_MAYBE_WRITTEN);
}

static void a_timeout_in_flight_may_have_been_written(void **state)
{
    rig *r = *state;
    rig_open(r, "delivery.timeout.ms", "1500", "request.timeout.ms", "1000", NULL);
    rig_warm_up(r);
    for (int retry = 0; retry < 10; retry++)
        answer_next_produce(r, RD_KAFKA_RESP_ERR_NO_ERROR, RIG_WAIT_MS);
    fate unanswered = {0};
    rig_send(r, rig_record_for(r, 0, &unanswered));
    rig_await_reports(r, 1);
    assert_int_not_equal(unanswered.report.status, KT_OK);
    assert_int_equal(unanswered.report.outcome, KT_MAYBE_WRITTEN);
}

static void close_on_report(void *context, const kt_report *report)
{
    rig *r = context;
    kt_producer_close(r->producer, KT_FOREVER, NULL);
    rig_on_report(r, report);
}

static void close_tells_of_records_that_a_callback_gave_up(void **state)
{
    rig *r = *state;
    rig_open(r, "enable.idempotence", "false", "max.in.flight.requests.per.connection", "1",
             "batch.size", "0", NULL);
    rig_warm_up(r);
    answer_next_produce(r, RD_KAFKA_RESP_ERR_NO_ERROR, 0);
    answer_next_produce(r, RD_KAFKA_RESP_ERR_NO_ERROR, RIG_WAIT_MS);
    fate given_up = {0};
    kt_record records[] = {rig_record_for(r, 0, NULL), rig_record_for(r, 0, &given_up)};
    assert_int_equal(kt_producer_send_batch(r->producer, records, KT_COUNT(records),
                                            sizeof *records, 0, close_on_report, r, NULL, NULL),
                     KT_OK);
    assert_int_equal(kt_producer_close(r->producer, KT_FOREVER, NULL), KT_ETIMEOUT);
    assert_int_equal(given_up.report.status, KT_ECLOSED);
}

static void a_topic_deleted_meanwhile_is_named(void **state)
{
    rig *r = *state;
    if (r->direct) /* as in Java, the topic has until then to come back */
        rig_open(r, "delivery.timeout.ms", "1500", "request.timeout.ms", "1000", NULL);
    else
        rig_open(r, "topic.metadata.propagation.max.ms", "0", NULL);
    rig_warm_up(r);
    rd_kafka_mock_topic_set_error(r->mock, r->topic, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    for (int retry = 0; retry < 100; retry++)
        answer_next_produce(r, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, 0);
    fate orphan = {0};
    rig_send(r, rig_record_for(r, 0, &orphan));
    rig_await_reports(r, 1);
    rig_assert_fate(&orphan, KT_ENOTFOUND, KT_NOT_WRITTEN);
    rig_assert_contains(r->last_failure.message,
                        r->direct ? "topic 'events' does not exist; it may have been deleted"
                                  : "was topic events deleted?");
}

static void a_delivery_timeout_names_the_lost_broker(void **state)
{
    rig *r = *state;
    rig_open(r, "delivery.timeout.ms", "2000", "request.timeout.ms", "1000", NULL);
    rig_warm_up(r);
    rd_kafka_mock_broker_set_down(r->mock, RIG_BROKER_ID);
    rig_send(r, rig_record(r, NULL));
    rig_await_reports(r, 1);
    assert_int_equal(r->last_failure.code, KT_EUNREACHABLE);
    rig_assert_contains(r->last_failure.message, "delivery.timeout.ms (2000)");
    rig_assert_contains(r->last_failure.message, rd_kafka_mock_cluster_bootstraps(r->mock));
}

static void a_denied_topic_fails_without_waiting(void **state)
{
    rig *r = *state;
    rd_kafka_mock_topic_set_error(r->mock, r->topic, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    rig_open(r, "max.block.ms", "600000", NULL);
    kt_error err;
    assert_int_equal(rig_try_send(r, rig_record(r, NULL), &err), KT_EDENIED);
    rig_assert_contains(err.message, "Write ACL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_full_buffer_refuses_and_recovers),
        rig_test(close_tells_unsent_from_unanswered),
        rig_test(close_wakes_senders_and_reports_all_they_sent),
        rig_test(a_gap_in_the_sequence_does_not_end_the_producer),
        rig_test(only_a_refusal_before_the_append_is_not_written),
        rig_test(a_refused_retry_may_have_been_written_before),
        rig_test(a_timeout_in_flight_may_have_been_written),
        rig_test(close_tells_of_records_that_a_callback_gave_up),
        rig_test(a_topic_deleted_meanwhile_is_named),
        rig_test(a_delivery_timeout_names_the_lost_broker),
        rig_test(a_denied_topic_fails_without_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
