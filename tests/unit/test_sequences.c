#include "broker/partition/snapshot.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static size_t population;
static kt_sequences table;
static int64_t end_offset;

static int start_empty(void **state)
{
    (void)state;
    population = 0;
    end_offset = 0;
    table = (kt_sequences){.population = &population};
    return 0;
}

static int clear(void **state)
{
    (void)state;
    kt_sequences_clear(&table);
    return population != 0;
}

/* Offers two records as a partition would, its clock being the offset. */
static kt_sequence_verdict offer(int64_t id, int16_t epoch, int32_t sequence)
{
    kt_sequenced_batch batch = {sequence, 1, end_offset, end_offset + 1000};
    kt_sequence_verdict verdict = kt_sequences_check(&table, id, epoch, &batch);
    if (verdict == KT_SEQUENCE_NEXT) {
        assert_true(kt_sequences_reserve(&table, id));
        kt_sequences_record(&table, id, epoch, &batch, end_offset);
        end_offset += 2;
    }
    return verdict;
}

static void a_retry_of_the_last_five_gets_its_offset(void **state)
{
    (void)state;
    for (int32_t sequence = 100; sequence < 112; sequence += 2)
        assert_int_equal(offer(1, 0, sequence), KT_SEQUENCE_NEXT);
    for (int32_t sequence = 102; sequence < 112; sequence += 2) {
        kt_sequenced_batch retry = {.first_sequence = sequence, .last_offset_delta = 1};
        assert_int_equal(kt_sequences_check(&table, 1, 0, &retry), KT_SEQUENCE_DUPLICATE);
        assert_int_equal(retry.base_offset, sequence - 100);
        assert_int_equal(retry.max_timestamp, sequence + 900);
    }
    kt_sequenced_batch longer = {.first_sequence = 110, .last_offset_delta = 2};
    assert_int_equal(kt_sequences_check(&table, 1, 0, &longer), KT_SEQUENCE_OUT_OF_ORDER);
    assert_int_equal(offer(1, 0, 100), KT_SEQUENCE_OUT_OF_ORDER);
    assert_int_equal(offer(1, 0, 113), KT_SEQUENCE_OUT_OF_ORDER);
}

static void sequences_wrap(void **state)
{
    (void)state;
    offer(1, 0, INT32_MAX - 1);
    offer(2, 0, INT32_MAX);
    assert_int_equal(offer(1, 0, 0), KT_SEQUENCE_NEXT);
    assert_int_equal(offer(2, 0, 0), KT_SEQUENCE_OUT_OF_ORDER);
    assert_int_equal(offer(2, 0, 1), KT_SEQUENCE_NEXT);
}

static void a_new_epoch_starts_afresh_and_fences_the_old(void **state)
{
    (void)state;
    offer(1, 0, 0);
    offer(1, 0, 2);
    assert_int_equal(offer(1, 1, 4), KT_SEQUENCE_OUT_OF_ORDER);
    assert_int_equal(offer(1, 1, 0), KT_SEQUENCE_NEXT);
    assert_int_equal(offer(1, 1, 2), KT_SEQUENCE_NEXT);
    assert_int_equal(offer(1, 0, 4), KT_SEQUENCE_OLD_EPOCH);
}

static void a_full_partition_drops_its_longest_idle_producer(void **state)
{
    (void)state;
    for (int64_t id = 0; id < KT_PRODUCERS_PER_PARTITION; id++)
        offer(id, 0, 0);
    offer(0, 0, 2);
    offer(KT_PRODUCERS_PER_PARTITION, 0, 0);
    assert_int_equal(population, KT_PRODUCERS_PER_PARTITION);
    assert_non_null(kt_sequences_find(&table, 0));
    assert_null(kt_sequences_find(&table, 1));
}

static void a_full_broker_leaves_each_partition_some_producers(void **state)
{
    (void)state;
    population += KT_PRODUCERS_PER_BROKER;
    for (int64_t id = 100; id > 0; id--)
        offer(id, 0, 0);
    population -= KT_PRODUCERS_PER_BROKER;
    assert_int_equal(table.count, KT_PRODUCERS_ALWAYS_ALLOWED);
    assert_int_equal(offer(1, 0, 0), KT_SEQUENCE_DUPLICATE);
}

static void producers_are_forgotten_by_time_and_by_offset(void **state)
{
    (void)state;
    for (int64_t id = 0; id < 4; id++)
        offer(id, 0, 0);
    assert_false(kt_sequences_expire(&table, 0));
    assert_true(kt_sequences_expire(&table, 2));
    assert_false(kt_sequences_forget_from(&table, 8));
    assert_true(kt_sequences_forget_from(&table, 7));
    for (int64_t id = 0; id < 4; id++)
        assert_int_equal(kt_sequences_find(&table, id) != NULL, id == 1 || id == 2);
}

static kt_writer snapshot_of_two_producers(void)
{
    offer(9, 3, 0);
    for (int32_t sequence = 0; sequence < 14; sequence += 2)
        offer(5, 0, sequence);
    kt_writer body = {0};
    kt_write_i64(&body, end_offset);
    kt_sequences_encode(&table, &body);
    kt_sequences_clear(&table);
    return body;
}

static void a_snapshot_restores_every_producer(void **state)
{
    (void)state;
    kt_writer body = snapshot_of_two_producers();
    int64_t offset;
    assert_int_equal(kt_snapshot_decode(body.data, body.len, &table, &offset, NULL), KT_OK);
    assert_int_equal(offset, 16);
    assert_int_equal(kt_sequences_find(&table, 5)->seen_ms, 14);
    assert_int_equal(offer(5, 0, 4), KT_SEQUENCE_DUPLICATE);
    assert_int_equal(offer(5, 0, 14), KT_SEQUENCE_NEXT);
    assert_int_equal(offer(9, 2, 2), KT_SEQUENCE_OLD_EPOCH);
    kt_writer_free(&body);
}

static void assert_refused(const void *data, size_t len, const char *cause)
{
    int64_t offset;
    kt_error err;
    assert_int_equal(kt_snapshot_decode(data, len, &table, &offset, &err), KT_ECORRUPT);
    assert_non_null(strstr(err.message, cause));
    assert_int_equal(offset, 0);
    assert_int_equal(population, 0);
}

static void a_damaged_snapshot_restores_none(void **state)
{
    (void)state;
    kt_writer body = snapshot_of_two_producers();
    for (size_t len = 0; len < body.len; len++)
        assert_refused(body.data, len, "");
    static const struct {
        size_t position;
        const char *cause;
    } negated[] = {{0, "offset"}, {12, "producer id"}, {30, "batch count"}, {31, "a batch"}};
    uint8_t *bytes = (uint8_t *)body.data;
    for (size_t i = 0; i < sizeof negated / sizeof *negated; i++) {
        bytes[negated[i].position] ^= 0x80;
        assert_refused(bytes, body.len, negated[i].cause);
        bytes[negated[i].position] ^= 0x80;
    }
    kt_writer_free(&body);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_empty, clear)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_retry_of_the_last_five_gets_its_offset),
        TEST(sequences_wrap),
        TEST(a_new_epoch_starts_afresh_and_fences_the_old),
        TEST(a_full_partition_drops_its_longest_idle_producer),
        TEST(a_full_broker_leaves_each_partition_some_producers),
        TEST(producers_are_forgotten_by_time_and_by_offset),
        TEST(a_snapshot_restores_every_producer),
        TEST(a_damaged_snapshot_restores_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
