/* What the model's audit cannot see: timing, wording, and the count of attempts. */
#include "base/clock.h"
#include "outbox_rig.h"
#include "protocol/batch.h"
#include "protocol/error_code.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    LEADER = 1,
    OTHER = 2,
};

static const kt_error cut = {.code = KT_EUNREACHABLE, .message = "cut"};

static int open_rig(void **state)
{
    (void)state;
    rig_open();
    return 0;
}

static int close_rig(void **state)
{
    (void)state;
    rig_close();
    return 0;
}

static kt_direct_batch *next(void)
{
    return kt_outbox_next(rig.outbox, LEADER, SIZE_MAX, rig.now);
}

static kt_direct_batch *launch(int32_t count)
{
    rig_send(count);
    kt_direct_batch *batch = next();
    assert_non_null(batch);
    return batch;
}

static bool answer(kt_direct_batch *batch, int16_t code)
{
    assert_non_null(batch);
    kt_produce_response_partition reply = {.error_code = code, .base_offset = 70};
    return kt_outbox_answer(rig.outbox, batch, &reply, rig.now);
}

static void expect_last(kt_status status, kt_outcome outcome, const char *message)
{
    assert_true(rig.report_count > 0);
    const batch_report *report = &rig.reports[rig.report_count - 1];
    assert_string_equal(report->error.message, message);
    assert_int_equal(report->error.code, status);
    assert_int_equal(report->outcome, outcome);
}

static void a_batch_waits_for_linger_room_and_a_producer_id(void **state)
{
    (void)state;
    rig.rules.producer_id = KT_NO_PRODUCER_ID;
    rig_send(10);
    assert_int_equal(kt_outbox_ready_at(rig.outbox, LEADER, true), KT_NEVER);
    assert_null(next());
    rig.rules.producer_id = 7;
    assert_int_equal(kt_outbox_ready_at(rig.outbox, LEADER, false), rig.now + 5);
    assert_int_equal(kt_outbox_ready_at(rig.outbox, LEADER, true), rig.now);
    assert_null(kt_outbox_next(rig.outbox, LEADER, 9, rig.now));
    assert_non_null(rig.queued);
    answer(next(), KT_ERR_NONE);
}

static void five_fly_only_while_the_leader_knows_the_producer(void **state)
{
    (void)state;
    for (int round = 0; round < 2; round++, rig.now += 3600000) {
        kt_direct_batch *flying[5] = {launch(1)};
        rig_send(1);
        assert_null(next());
        answer(flying[0], KT_ERR_NONE);
        for (int i = 0; i < 5; i++)
            flying[i] = launch(1);
        assert_null(next());
        for (int i = 0; i < 5; i++)
            answer(flying[i], KT_ERR_NONE);
        answer(next(), KT_ERR_NONE);
    }
}

static void five_fly_again_after_a_recovery(void **state)
{
    (void)state;
    static const int16_t errors[] = {KT_ERR_NOT_LEADER_OR_FOLLOWER, KT_ERR_REQUEST_TIMED_OUT,
                                     KT_ERR_UNKNOWN_PRODUCER_ID, KT_ERR_INVALID_RECORD};
    for (size_t e = 0; e < sizeof errors / sizeof *errors; e++) {
        answer(launch(1), errors[e]);
        if (errors[e] == KT_ERR_INVALID_RECORD) /* the only one that is not retried */
            rig_send(1);
        rig.now += 1000;
        answer(next(), KT_ERR_NONE);
        kt_direct_batch *flying[5];
        for (int i = 0; i < 5; i++)
            flying[i] = launch(1);
        for (int i = 0; i < 5; i++)
            answer(flying[i], KT_ERR_NONE);
    }
}

static void backoff_doubles_to_its_limit_and_spares_a_new_leader(void **state)
{
    (void)state;
    rig_send(1);
    static const int64_t delays[] = {100, 200, 400, 800, 1000, 1000};
    for (int i = 0; i < 6; i++) {
        assert_true(answer(next(), KT_ERR_NOT_LEADER_OR_FOLLOWER));
        assert_null(next());
        assert_true(kt_outbox_ready_at(rig.outbox, OTHER, false) <= rig.now);
        int64_t delay = kt_outbox_ready_at(rig.outbox, LEADER, true) - rig.now;
        assert_in_range(delay, delays[i] * 8 / 10, i < 4 ? delays[i] * 12 / 10 : 1000);
        rig.now += delay;
    }
    answer(next(), KT_ERR_NONE);
}

static void only_attempts_that_a_broker_saw_use_up_retries(void **state)
{
    (void)state;
    rig.settings.retry_backoff_ms = 0;
    rig.settings.producer.retries = 1;
    kt_outbox_lost(rig.outbox, launch(1), false, &cut, rig.now);
    assert_false(answer(next(), KT_ERR_NOT_ENOUGH_REPLICAS));
    answer(next(), KT_ERR_NOT_ENOUGH_REPLICAS);
    expect_last(KT_EREPLICAS, KT_NOT_WRITTEN, "orders-3: Broker: Not enough in-sync replicas");
}

static void batches_behind_a_refused_one_go_on_in_a_new_epoch(void **state)
{
    (void)state;
    answer(launch(1), KT_ERR_NONE);
    kt_direct_batch *huge = launch(1), *behind = launch(4);
    answer(huge, KT_ERR_MESSAGE_TOO_LARGE);
    expect_last(KT_ETOOLARGE, KT_NOT_WRITTEN,
                "the record's batch is larger than topic orders allows; raise the topic's "
                "max.message.bytes");
    answer(behind, KT_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER);
    assert_ptr_equal(next(), behind);
    assert_int_equal(rig_wire(behind).epoch, 1);
    assert_int_equal(rig_wire(behind).sequence, 0);
    answer(behind, KT_ERR_NONE);
    expect_last(KT_OK, KT_WRITTEN, "");
}

static void a_fenced_id_is_replaced_unless_it_already_was(void **state)
{
    (void)state;
    answer(launch(1), KT_ERR_INVALID_PRODUCER_EPOCH);
    assert_int_equal(rig.rules.producer_id, KT_NO_PRODUCER_ID);
    rig.rules.producer_id = 1001;
    kt_direct_batch *batch = launch(1);
    rig.rules.producer_id = 1002;
    answer(batch, KT_ERR_INVALID_PRODUCER_EPOCH);
    batch = launch(1);
    assert_int_equal(rig_wire(batch).producer_id, 1002);
    answer(batch, KT_ERR_NONE);
}

static void expiry_names_the_last_trouble(void **state)
{
    (void)state;
    answer(launch(1), KT_ERR_UNKNOWN_TOPIC_OR_PARTITION);
    assert_int_equal(kt_outbox_expire(rig.outbox, rig.now + 119999), rig.now + 120000);
    assert_int_equal(kt_outbox_expire(rig.outbox, rig.now += 120000), KT_NEVER);
    expect_last(KT_ENOTFOUND, KT_NOT_WRITTEN,
                "not acknowledged within delivery.timeout.ms (120000): orders-3 is no longer "
                "known to the cluster; was topic orders deleted?");

    answer(launch(1), KT_ERR_NONE);
    kt_direct_batch *slow = launch(1);
    kt_outbox_expire(rig.outbox, rig.now += 120000);
    expect_last(KT_ETIMEOUT, KT_MAYBE_WRITTEN,
                "not acknowledged within delivery.timeout.ms (120000): the leader of orders-3 "
                "did not answer");
    assert_false(kt_outbox_is_idle(rig.outbox));
    answer(slow, KT_ERR_NONE);
}

static void a_refused_record_gets_the_brokers_own_words(void **state)
{
    (void)state;
    kt_produce_response_record_error culprits[] = {{2, "no key"}, {-9, NULL}};
    kt_produce_response_partition reply = {.error_code = KT_ERR_INVALID_RECORD,
                                           .record_errors = {.items = culprits, .count = 2}};
    kt_outbox_answer(rig.outbox, launch(3), &reply, rig.now);
    expect_last(KT_EREJECTED, KT_NOT_WRITTEN,
                "orders-3: Broker: Broker failed to validate record: another record of the same "
                "batch was refused");
    assert_string_equal(rig.reports[0].last_record_error.message,
                        "orders-3: Broker: Broker failed to validate record: no key");
}

static void odd_answers_claim_nothing(void **state)
{
    (void)state;
    answer(launch(1), -195);
    expect_last(KT_EBROKER, KT_MAYBE_WRITTEN,
                "orders-3: Broker: UNKNOWN_SERVER_ERROR (error code -195)");
    answer(launch(1), KT_ERR_DUPLICATE_SEQUENCE_NUMBER);
    expect_last(KT_OK, KT_WRITTEN, "");
    kt_produce_response_partition reply = {.base_offset = INT64_MAX};
    kt_outbox_answer(rig.outbox, launch(2), &reply, rig.now);
    assert_int_equal(rig.reports[1].offset, -1);
    assert_int_equal(rig.reports[2].offset, -1);
}

static void acks_0_succeeds_without_an_offset(void **state)
{
    (void)state;
    rig.settings.producer.acks = 0;
    rig.settings.producer.idempotent = false;
    kt_outbox_answer(rig.outbox, launch(1), NULL, rig.now);
    expect_last(KT_OK, KT_MAYBE_WRITTEN, "");
    assert_int_equal(rig.reports[0].offset, -1);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_batch_waits_for_linger_room_and_a_producer_id),
        RIGGED(five_fly_only_while_the_leader_knows_the_producer),
        RIGGED(five_fly_again_after_a_recovery),
        RIGGED(backoff_doubles_to_its_limit_and_spares_a_new_leader),
        RIGGED(only_attempts_that_a_broker_saw_use_up_retries),
        RIGGED(batches_behind_a_refused_one_go_on_in_a_new_epoch),
        RIGGED(a_fenced_id_is_replaced_unless_it_already_was),
        RIGGED(expiry_names_the_last_trouble),
        RIGGED(a_refused_record_gets_the_brokers_own_words),
        RIGGED(odd_answers_claim_nothing),
        RIGGED(acks_0_succeeds_without_an_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
