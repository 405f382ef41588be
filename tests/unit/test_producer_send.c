/* The ways to send, and what each accepts. Also run against real brokers, by tests/system. */
#include "tests/unit/producer_rig.h"

#include "base/error.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void callback_future_and_sync_agree(void **state)
{
    rig *r = *state;
    rig_open(r, NULL);
    fate first = {0};
    kt_record record = rig_record_for(r, 2, &first);
    record.key = kt_text("");
    rig_send(r, record);

    kt_future *future;
    assert_int_equal(kt_producer_send_future(r->producer, &record, sizeof record, &future, NULL),
                     KT_OK);
    kt_report third;
    assert_int_equal(
        kt_producer_send_sync(r->producer, &record, sizeof record, &third, sizeof third, NULL),
        KT_OK);
    kt_producer_free(r->producer);
    r->producer = NULL;

    const kt_report *second = kt_future_wait(future, 0);
    rig_assert_fate(&first, KT_OK, KT_WRITTEN);
    assert_string_equal(second->topic, r->topic);
    assert_int_equal(second->offset, first.report.offset + 1);
    assert_int_equal(third.offset, first.report.offset + 2);
    assert_int_equal(third.partition, 2);
    assert_int_equal(third.key_len, 0);
    assert_int_equal(third.value_len, 5);
    assert_ptr_equal(third.tag, &first);
    kt_future_free(future);
}

static void a_zeroed_record_goes_round_robin(void **state)
{
    rig *r = *state;
    rig_open(r, NULL);
    fate fates[RIG_PARTITIONS * 3] = {0};
    for (size_t i = 0; i < KT_COUNT(fates); i++)
        rig_send(r, rig_record(r, &fates[i]));
    assert_int_equal(kt_producer_close(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    for (size_t i = 1; i < KT_COUNT(fates); i++) {
        assert_int_equal(fates[i].report.partition,
                         (fates[i - 1].report.partition + 1) % RIG_PARTITIONS);
        assert_int_equal(fates[i].report.key_len, -1);
    }
}

static void acks_0_reports_no_offset(void **state)
{
    rig *r = *state;
    rig_open(r, "acks", "0", "linger.ms", "10000", NULL);
    static fate fates[2000]; /* one batch, long enough for librdkafka's offsets to pass zero */
    for (size_t i = 0; i < KT_COUNT(fates); i++)
        rig_send(r, rig_record_for(r, 0, &fates[i]));
    assert_int_equal(kt_producer_flush(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    for (size_t i = 0; i < KT_COUNT(fates); i++) {
        rig_assert_fate(&fates[i], KT_OK, KT_MAYBE_WRITTEN);
        assert_int_equal(fates[i].report.offset, -1);
    }
}

static void bad_records_are_refused_by_name(void **state)
{
    rig *r = *state;
    rig_open(r, "max.request.size", "1000", NULL);
    static const char large[1000];
    const kt_header unnamed = {0};
    const char *topic = r->topic;
    const struct {
        kt_record record;
        kt_status status;
        const char *cause;
    } cases[] = {
        {{0}, KT_EINVAL, "no topic"},
        {{.topic = "a/b"}, KT_EINVAL, "illegal character"},
        {{.topic = topic, .partition = 1}, KT_EINVAL, "lack KT_RECORD_PARTITION"},
        {{.topic = topic, .partition = -1, .flags = KT_RECORD_PARTITION}, KT_EINVAL, "negative"},
        {{.topic = topic, .timestamp_ms = 7}, KT_EINVAL, "lack KT_RECORD_TIMESTAMP"},
        {{.topic = topic, .flags = 0x80}, KT_EINVAL, "unknown flags"},
        {{.topic = topic, .key = {NULL, 3}}, KT_EINVAL, "key is NULL"},
        {{.topic = topic, .header_count = 1}, KT_EINVAL, "no headers"},
        {{.topic = topic, .headers = &unnamed, .header_count = 1}, KT_EINVAL, "header_size"},
        {{.topic = topic, .headers = &unnamed, .header_count = 1, .header_size = sizeof unnamed},
         KT_EINVAL,
         "header 0 has no name"},
        {{.topic = topic, .value = {large, sizeof large}},
         KT_ETOOLARGE,
         "1086 bytes when serialized, more than max.request.size (1000)"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        kt_error err;
        assert_int_equal(rig_try_send(r, cases[i].record, &err), cases[i].status);
        rig_assert_contains(err.message, cases[i].cause);
    }
    assert_int_equal(kt_producer_close(r->producer, 0, NULL), KT_OK);
    assert_int_equal(r->report_count, 0);
    assert_int_equal(rig_try_send(r, rig_record(r, NULL), NULL), KT_ECLOSED);
}

static void a_batch_stops_at_the_first_refusal(void **state)
{
    rig *r = *state;
    rig_open(r, "max.block.ms", "200", NULL);
    rig_warm_up(r);
    fate fates[4] = {0};
    kt_record records[] = {rig_record(r, &fates[0]), rig_record(r, &fates[1]),
                           rig_record_for(r, RIG_PARTITIONS, &fates[2]), rig_record(r, &fates[3])};
    size_t accepted;
    kt_error err;
    assert_int_equal(kt_producer_send_batch(r->producer, records, 4, sizeof *records, 0,
                                            rig_on_report, r, &accepted, &err),
                     KT_ENOTFOUND);
    assert_int_equal(accepted, 2);
    rig_assert_contains(err.message, "has no partition 4: its last is 3");
    assert_int_equal(kt_producer_close(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    rig_assert_fate(&fates[1], KT_OK, KT_WRITTEN);
    assert_int_equal(r->report_count, 2);
}

typedef struct {
    fate outcome;
    char *value;
} lent;

static void release_at_report(void *context, const kt_report *report)
{
    free(((lent *)report->tag)->value);
    rig_on_report(context, report);
}

/* Plain records and those with headers or timestamps take different ways into librdkafka. */
static void a_mixed_batch_keeps_its_order_without_copies(void **state)
{
    rig *r = *state;
    rig_open(r, "buffer.memory", "100000", NULL);
    static lent loans[3000];
    static kt_record records[KT_COUNT(loans)];
    const kt_header header = {"name", kt_text("value")};
    for (size_t i = 0; i < KT_COUNT(loans); i++) {
        loans[i].value = calloc(1, 1 + i % 200);
        records[i] = rig_record_for(r, (int32_t)(i % 2), &loans[i].outcome);
        records[i].value = (kt_bytes){loans[i].value, i % 200};
        records[i].headers = &header;
        records[i].header_size = sizeof header;
        records[i].header_count = i % 7 == 0;
        records[i].timestamp_ms = i % 11 ? 0 : 1700000000000;
        records[i].flags |= i % 11 ? 0 : KT_RECORD_TIMESTAMP;
    }
    assert_int_equal(kt_producer_send_batch(r->producer, records, KT_COUNT(records),
                                            sizeof *records, KT_SEND_NO_COPY, release_at_report, r,
                                            NULL, NULL),
                     KT_OK);
    assert_int_equal(kt_producer_close(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    for (size_t i = 2; i < KT_COUNT(loans); i++) {
        rig_assert_fate(&loans[i].outcome, KT_OK, KT_WRITTEN);
        assert_int_equal(loans[i].outcome.report.offset, loans[i - 2].outcome.report.offset + 1);
        assert_int_equal(loans[i].outcome.report.value_len, i % 200);
    }
}

static void structs_from_a_newer_header_work_until_they_ask_for_more(void **state)
{
    rig *r = *state;
    rig_open(r, NULL);
    struct {
        kt_header header;
        int64_t added;
    } headers[2] = {{{"a", kt_text("1")}, 0}, {{"b", kt_text("2")}, 0}};
    struct {
        kt_record record;
        int64_t added;
    } records[3] = {{rig_record(r, NULL), 0}, {rig_record(r, NULL), 0}, {rig_record(r, NULL), 1}};
    records[1].record.headers = &headers->header;
    records[1].record.header_count = 2;
    records[1].record.header_size = sizeof *headers;
    size_t accepted;
    kt_error err;
    assert_int_equal(kt_producer_send_batch(r->producer, &records->record, 3, sizeof *records, 0,
                                            rig_on_report, r, &accepted, &err),
                     KT_EINVAL);
    assert_int_equal(accepted, 2);
    rig_assert_contains(err.message, "upgrade libkt");
    assert_int_equal(kt_producer_close(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    assert_int_equal(r->report_count, 2);
    assert_int_equal(r->last_failure.code, KT_OK);
}

typedef struct {
    rig *r;
    pthread_t thread;
    fate fates[4000];
    size_t refused;
} sender;

static void *send_and_flush(void *arg)
{
    sender *self = arg;
    for (size_t i = 0; i < KT_COUNT(self->fates); i++) {
        self->refused += rig_try_send(self->r, rig_record(self->r, &self->fates[i]), NULL) != KT_OK;
        if (i % 1000 == 999)
            self->refused += kt_producer_flush(self->r->producer, RIG_WAIT_MS, NULL) != KT_OK ||
                             self->fates[i].reports != 1;
    }
    return NULL;
}

static void threads_share_a_small_buffer(void **state)
{
    rig *r = *state;
    rig_open(r, "buffer.memory", "200000", NULL);
    static sender senders[4];
    for (size_t t = 0; t < KT_COUNT(senders); t++) {
        senders[t].r = r;
        assert_int_equal(pthread_create(&senders[t].thread, NULL, send_and_flush, &senders[t]), 0);
    }
    for (size_t t = 0; t < KT_COUNT(senders); t++)
        pthread_join(senders[t].thread, NULL);
    for (size_t t = 0; t < KT_COUNT(senders); t++) {
        assert_int_equal(senders[t].refused, 0);
        int64_t next[RIG_PARTITIONS] = {0};
        for (size_t i = 0; i < KT_COUNT(senders[t].fates); i++) {
            const fate *outcome = &senders[t].fates[i];
            rig_assert_fate(outcome, KT_OK, KT_WRITTEN);
            assert_true(outcome->report.offset >= next[outcome->report.partition]);
            next[outcome->report.partition] = outcome->report.offset + 1;
        }
    }
}

static void flush_cancels_linger(void **state)
{
    rig *r = *state;
    rig_open(r, "linger.ms", "80000", NULL);
    kt_record record = rig_record(r, NULL);
    kt_future *future;
    assert_int_equal(kt_producer_send_future(r->producer, &record, sizeof record, &future, NULL),
                     KT_OK);
    assert_null(kt_future_wait(future, 50));
    assert_int_equal(kt_producer_flush(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    assert_int_equal(kt_future_wait(future, 0)->status, KT_OK);
    kt_future_free(future);
}

/* Its first record is held back until the earlier ones, which linger, have been reported. */
static void flush_cancels_linger_before_a_topic_with_smaller_batches(void **state)
{
    rig *r = *state;
    kt_record small = {.topic = getenv("KT_TEST_SMALL_TOPIC"), .value = kt_text("value")};
    if (!small.topic)
        skip(); /* the mock has no topic settings */
    rig_open(r, "linger.ms", "600000", NULL);
    rig_warm_up(r);
    rig_send(r, rig_record(r, NULL));
    rig_send(r, small);
    assert_int_equal(kt_producer_flush(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    assert_int_equal(r->report_count, 2);
    assert_int_equal(r->last_failure.code, KT_OK);
}

static void a_forked_child_is_refused(void **state)
{
    rig *r = *state;
    rig_open(r, NULL);
    rig_warm_up(r);
    pid_t child = fork();
    if (child == 0) {
        kt_status rc = rig_try_send(r, rig_record(r, NULL), NULL);
        kt_producer_free(r->producer);
        _exit((int)rc);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), KT_ESTATE);
    rig_warm_up(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(callback_future_and_sync_agree),
        rig_test(a_zeroed_record_goes_round_robin),
        rig_test(acks_0_reports_no_offset),
        rig_test(bad_records_are_refused_by_name),
        rig_test(a_batch_stops_at_the_first_refusal),
        rig_test(a_mixed_batch_keeps_its_order_without_copies),
        rig_test(structs_from_a_newer_header_work_until_they_ask_for_more),
        rig_test(threads_share_a_small_buffer),
        rig_test(flush_cancels_linger),
        rig_test(flush_cancels_linger_before_a_topic_with_smaller_batches),
        rig_test(a_forked_child_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
