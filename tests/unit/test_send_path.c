/* Sends that skip the shared locks must be as exact as those that take them. */
#include "producer/state.h"
#include "tests/unit/paper_engine.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    VALUE_LEN = 37,
    CHARGE = VALUE_LEN + 3 + PAPER_OVERHEAD, /* three lengths of a byte each */
    CAPACITY = 1000,                         /* in such records */
    CROWD = KT_SEAT_COUNT + 8,
};

static const char filler[CAPACITY * CHARGE];
static const kt_record small = {.topic = "t", .value = {filler, VALUE_LEN}};
static kt_producer *producer;
static atomic_long reports;

/* The test's own timeout ends a wait that never does. */
#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    usleep(100)

static void open_producer(const char *max_block_ms, const char *metadata_max_age_ms)
{
    kt_config *config = kt_config_new();
    kt_config_set(config, "bootstrap.servers", "127.0.0.1:1", NULL);
    kt_config_set(config, "buffer.memory", "50000", NULL);
    kt_config_set(config, "max.block.ms", max_block_ms, NULL);
    kt_config_set(config, "metadata.max.age.ms", metadata_max_age_ms, NULL);
    assert_int_equal(kt_producer_open(config, &producer, NULL), KT_OK);
    kt_config_free(config);
    kt_patience patience = {.timeout_ms = KT_FOREVER};
    assert_int_equal(kt_topics_await(&producer->topics, "t", &patience, NULL, NULL), KT_OK);
    reports = 0;
}

static int free_producer(void **state)
{
    (void)state;
    kt_producer_close(producer, 0, NULL);
    kt_producer_free(producer);
    return 0;
}

static void count_report(void *context, const kt_report *report)
{
    (void)context, (void)report;
    reports++;
}

static kt_status send_one(const kt_record *record)
{
    return kt_producer_send(producer, record, sizeof *record, count_report, NULL, NULL);
}

typedef struct {
    pthread_t thread;
    kt_record record;
    size_t run;  /* records a call; 1 means single sends */
    long wanted; /* a multiple of that */
    long accepted;
    kt_status refusal;
} sender;

static void *send_wanted(void *arg)
{
    sender *self = arg;
    kt_record records[10];
    for (size_t i = 0; i < self->run; i++)
        records[i] = self->record;
    while (self->refusal == KT_OK && self->accepted < self->wanted) {
        size_t accepted = 0;
        if (self->run == 1)
            accepted = (self->refusal = send_one(records)) == KT_OK;
        else
            self->refusal = kt_producer_send_batch(producer, records, self->run, sizeof *records, 0,
                                                   count_report, NULL, &accepted, NULL);
        self->accepted += (long)accepted;
    }
    return NULL;
}

static void start(sender *senders, size_t count, kt_record record, long wanted)
{
    for (size_t i = 0; i < count; i++) {
        senders[i] = (sender){.record = record, .run = i % 2 ? 10 : 1, .wanted = wanted};
        assert_int_equal(pthread_create(&senders[i].thread, NULL, send_wanted, &senders[i]), 0);
    }
}

/* Returns how many records they had accepted. */
static long join(sender *senders, size_t count, kt_status refusal)
{
    long accepted = 0;
    for (size_t i = 0; i < count; i++)
        pthread_join(senders[i].thread, NULL);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(senders[i].refusal, refusal);
        accepted += senders[i].accepted;
    }
    return accepted;
}

static long fill(size_t threads)
{
    sender senders[CROWD];
    start(senders, threads, small, LONG_MAX);
    return join(senders, threads, KT_EFULL);
}

static void the_common_send_takes_no_shared_lock(void **state)
{
    (void)state;
    open_producer("0", "300000");
    while (!producer->ledger.lent)
        assert_int_equal(send_one(&small), KT_OK);
    const kt_record run[] = {small, small, small};
    pthread_mutex_lock(&producer->topics.lock);
    pthread_mutex_lock(&producer->ledger.lock);
    kt_status single = send_one(&small);
    kt_status batch =
        kt_producer_send_batch(producer, run, 3, sizeof small, 0, NULL, NULL, NULL, NULL);
    pthread_mutex_unlock(&producer->ledger.lock);
    pthread_mutex_unlock(&producer->topics.lock);
    assert_int_equal(single, KT_OK);
    assert_int_equal(batch, KT_OK);
}

static void the_buffer_fills_to_the_byte_whoever_holds_credit(void **state)
{
    (void)state;
    open_producer("0", "300000");
    for (size_t threads = 1; threads <= CROWD; threads += 13) {
        paper.may_report = 0;
        sender gone[CROWD];
        start(gone, CROWD, small, 10);
        long accepted = join(gone, CROWD, KT_OK);
        assert_int_equal(accepted + fill(threads), CAPACITY);
        paper.may_report = LONG_MAX;
        assert_int_equal(kt_producer_flush(producer, KT_FOREVER, NULL), KT_OK);
        assert_int_equal(reports, paper.taken);
    }
}

static void an_engine_without_memory_costs_no_room(void **state)
{
    (void)state;
    open_producer("0", "300000");
    paper.may_report = 0;
    paper.may_take = 25;
    sender senders[2];
    start(senders, 2, small, LONG_MAX);
    assert_int_equal(join(senders, 2, KT_ENOMEM), 25);
    paper.may_take = LONG_MAX;
    assert_int_equal(fill(1), CAPACITY - 25);
}

static bool someone_waits(void)
{
    pthread_mutex_lock(&producer->ledger.lock);
    bool waits = producer->ledger.queue;
    pthread_mutex_unlock(&producer->ledger.lock);
    return waits;
}

static void report_on_sending(void *context, const kt_report *report)
{
    (void)report;
    *(_Atomic kt_status *)context = send_one(&small);
}

static void credit_does_not_jump_the_queue(void **state)
{
    (void)state;
    open_producer("600000", "300000");
    paper.may_report = 0;
    /* Twice, a callback tries a small record while a large one waits and most room is free. */
    _Atomic kt_status tries[2] = {KT_OK, KT_OK};
    for (size_t i = 0; i < 2; i++)
        kt_producer_send(producer, &small, sizeof small, report_on_sending, &tries[i], NULL);
    for (size_t i = 0; i < 10; i++)
        assert_int_equal(send_one(&small), KT_OK);
    sender large;
    start(&large, 1, (kt_record){.topic = "t", .value = {filler, sizeof filler - 100}}, 1);
    AWAIT(someone_waits());
    sender late;
    start(&late, 1, small, 1);
    paper.may_report = 3;
    AWAIT(reports == 1);
    assert_int_equal(tries[0], KT_EFULL);
    assert_int_equal(tries[1], KT_EFULL);
    assert_int_equal(paper.taken, 12);
    paper.may_report = LONG_MAX;
    assert_int_equal(join(&large, 1, KT_OK) + join(&late, 1, KT_OK), 2);
}

static void *flush(void *result)
{
    *(kt_status *)result = kt_producer_flush(producer, KT_FOREVER, NULL);
    return NULL;
}

static void a_flush_waits_for_earlier_records_only(void **state)
{
    (void)state;
    open_producer("0", "300000");
    paper.may_report = 0;
    for (int i = 0; i < 5; i++)
        assert_int_equal(send_one(&small), KT_OK);
    pthread_t flusher;
    kt_status flushed;
    assert_int_equal(pthread_create(&flusher, NULL, flush, &flushed), 0);
    AWAIT(paper.hurries > 0);
    for (int i = 0; i < 5; i++)
        assert_int_equal(send_one(&small), KT_OK);
    paper.may_report = 4;
    AWAIT(reports == 4);
    long hurries = paper.hurries;
    AWAIT(paper.hurries > hurries + 1); /* it is still waiting */
    paper.may_report = 1;
    pthread_join(flusher, NULL);
    assert_int_equal(flushed, KT_OK);
    assert_int_equal(reports, 5);
    assert_int_equal(kt_producer_flush(producer, 0, NULL), KT_ETIMEOUT);
}

static void threads_take_exact_turns_while_metadata_is_replaced(void **state)
{
    (void)state;
    open_producer("600000", "1");
    long sent = 0;
    while (paper.describes < 20) {
        sender senders[4];
        start(senders, 4, small, PAPER_PARTITIONS * 100L);
        sent += join(senders, 4, KT_OK);
    }
    for (size_t i = 0; i < PAPER_PARTITIONS; i++)
        assert_int_equal(paper.by_partition[i], sent / PAPER_PARTITIONS);
}

static void a_topic_is_known_by_its_text_not_its_address(void **state)
{
    (void)state;
    open_producer("600000", "300000");
    char name[16];
    for (int i = 0; i < 2 * (KT_TOPIC_BUCKETS + 50); i++) {
        snprintf(name, sizeof name, "topic-%d", i % (KT_TOPIC_BUCKETS + 50));
        assert_int_equal(send_one(&(kt_record){.topic = name}), KT_OK);
    }
    for (int i = 1; i <= KT_TOPIC_BUCKETS + 50; i++)
        assert_int_equal(paper.by_topic[i], 2);
}

static void a_close_among_busy_senders_reports_all_they_sent(void **state)
{
    for (int round = 0; round < 20; round++) {
        if (round)
            free_producer(state);
        open_producer("600000", "1");
        sender senders[4];
        start(senders, 4, small, LONG_MAX);
        AWAIT(paper.taken > round * 100L);
        assert_int_equal(kt_producer_close(producer, KT_FOREVER, NULL), KT_OK);
        long reported = reports;
        assert_int_equal(join(senders, 4, KT_ECLOSED), reported);
    }
}

int main(void)
{
#define TEST(function) cmocka_unit_test_teardown(function, free_producer)
    const struct CMUnitTest tests[] = {
        TEST(the_common_send_takes_no_shared_lock),
        TEST(the_buffer_fills_to_the_byte_whoever_holds_credit),
        TEST(an_engine_without_memory_costs_no_room),
        TEST(credit_does_not_jump_the_queue),
        TEST(a_flush_waits_for_earlier_records_only),
        TEST(threads_take_exact_turns_while_metadata_is_replaced),
        TEST(a_topic_is_known_by_its_text_not_its_address),
        TEST(a_close_among_busy_senders_reports_all_they_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
