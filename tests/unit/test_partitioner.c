#include "base/error.h"
#include "partitioner/chooser.h"
#include "tests/unit/plugin_fixtures.h"

#define JAVA "org.apache.kafka.clients.producer."
#define PARTITIONS 10
#define ALL_LED 0x3ffu

typedef struct {
    kt_topic_info info;
    kt_partition_info partitions[PARTITIONS];
    int32_t available[PARTITIONS];
} topic;

static const kt_record keyless = {.topic = "t"};
static const kt_record keyed = {.topic = "t", .key = {"foobar", 6}}; /* hashes to 6 */

/* Partition p has a leader if bit p of `led` is set. */
static void make_topic(topic *t, unsigned led)
{
    static char name[] = "t";
    *t = (topic){.info = {.name = name,
                          .partitions = t->partitions,
                          .partition_count = PARTITIONS,
                          .available = t->available}};
    for (int32_t p = 0; p < PARTITIONS; p++) {
        t->partitions[p].leader = led >> p & 1 ? 1 : -1;
        if (led >> p & 1)
            t->available[t->info.available_count++] = p;
    }
}

static kt_chooser *open_chooser(const kt_config *config, const char *name, bool ignore_keys)
{
    kt_chooser *chooser;
    assert_int_equal(kt_chooser_open(config, name, ignore_keys, 80, &chooser, NULL), KT_OK);
    return chooser;
}

/* The partitions of ten such records, as bits. */
static unsigned spread(const kt_config *config, const char *name, bool ignore_keys,
                       const kt_record *record, unsigned led)
{
    topic t;
    make_topic(&t, led);
    kt_chooser *chooser = open_chooser(config, name, ignore_keys);
    assert_true(kt_chooser_is_builtin(chooser));
    kt_topic_cursor cursor = {0};
    unsigned seen = 0;
    for (int i = 0; i < PARTITIONS; i++)
        seen |= 1u << kt_choose_builtin(chooser, &cursor, record, &t.info);
    kt_chooser_close(chooser);
    return seen;
}

static void murmur2_gives_javas_answers(void **state)
{
    (void)state;
    static const struct {
        const char *key;
        int32_t hash;
        int32_t of_ten;
    } cases[] = {
        {"21", -973932308, 0},
        {"foobar", -790332482, 6},
        {"a-little-bit-long-string", -985981536, 2},
        {"a-little-bit-longer-string", -1486304829, 9},
        {"abc", 479470107, 7},
        {"", 275646681, 1},
        {"\xff\xfe\xfd", 998637092, 2},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        assert_int_equal(kt_murmur2(cases[i].key, strlen(cases[i].key)), cases[i].hash);
        assert_int_equal(kt_partition_for_key(kt_text(cases[i].key), 10), cases[i].of_ten);
    }
    assert_int_equal(kt_partition_for_key(kt_text(NULL), 10), -1);
    assert_int_equal(kt_partition_for_key(kt_text("abc"), 0), -1);
}

static void a_key_keeps_its_partition_even_without_a_leader(void **state)
{
    const char *java_default = JAVA "internals.DefaultPartitioner";
    const char *names[] = {NULL, "", "classic", "sticky", java_default};
    const kt_record empty_key = {.topic = "t", .key = {"", 0}};
    for (size_t i = 0; i < KT_COUNT(names); i++) {
        assert_int_equal(spread(*state, names[i], false, &keyed, 0x1), 1 << 6);
        assert_int_equal(spread(*state, names[i], false, &empty_key, ALL_LED), 1 << 1);
    }
}

static void classic_takes_turns_among_partitions_with_a_leader(void **state)
{
    assert_int_equal(spread(*state, NULL, false, &keyless, ALL_LED), ALL_LED);
    assert_int_equal(spread(*state, NULL, false, &keyless, 0x125), 0x125);
    assert_int_equal(spread(*state, NULL, false, &keyless, 0), ALL_LED);
}

static void classic_producers_start_at_different_partitions(void **state)
{
    topic t;
    make_topic(&t, ALL_LED);
    unsigned firsts = 0;
    for (int i = 0; i < 1000; i++) {
        kt_chooser *chooser = open_chooser(*state, NULL, false);
        firsts |= 1u << kt_choose_builtin(chooser, &(kt_topic_cursor){0}, &keyless, &t.info);
        kt_chooser_close(chooser);
    }
    assert_true(__builtin_popcount(firsts) > 1);
}

static void keys_can_be_ignored(void **state)
{
    assert_int_equal(spread(*state, "classic", true, &keyed, ALL_LED), ALL_LED);
    assert_int_equal(spread(*state, JAVA "RoundRobinPartitioner", false, &keyed, 0x0f), 0x0f);
    assert_int_equal(spread(*state, JAVA "UniformStickyPartitioner", false, &keyed, 0x1), 0x1);
}

static void round_robin_starts_at_zero_and_survives_overflow(void **state)
{
    topic t;
    make_topic(&t, ALL_LED);
    kt_chooser *chooser = open_chooser(*state, "round-robin", false);
    kt_topic_cursor cursor = {0};
    for (int i = 0; i < 25; i++)
        assert_int_equal(kt_choose_builtin(chooser, &cursor, &keyed, &t.info), i % PARTITIONS);

    make_topic(&t, 0);
    cursor.turn = INT32_MAX;
    assert_int_equal(kt_choose_builtin(chooser, &cursor, &keyed, &t.info), INT32_MAX % PARTITIONS);
    assert_int_equal(kt_choose_builtin(chooser, &cursor, &keyed, &t.info), 0);
    kt_chooser_close(chooser);
}

static void sticky_moves_on_after_a_batch_of_bytes(void **state)
{
    topic t;
    make_topic(&t, ALL_LED);
    kt_chooser *chooser = open_chooser(*state, "sticky", false);
    const kt_record quarter_batch = {.topic = "t", .value = {"twelve bytes", 12}};
    kt_topic_cursor cursor = {0};
    int32_t first = kt_choose_builtin(chooser, &cursor, &quarter_batch, &t.info);
    for (int i = 1; i < 100; i++)
        assert_int_equal(kt_choose_builtin(chooser, &cursor, &quarter_batch, &t.info),
                         (first + i / 4) % PARTITIONS);
    kt_chooser_close(chooser);
}

static void sticky_leaves_a_partition_that_is_lost(void **state)
{
    topic t;
    make_topic(&t, 1 << 9);
    kt_chooser *chooser = open_chooser(*state, "sticky", false);
    kt_topic_cursor cursor = {0};
    assert_int_equal(kt_choose_builtin(chooser, &cursor, &keyless, &t.info), 9);
    make_topic(&t, 1 << 7);
    assert_int_equal(kt_choose_builtin(chooser, &cursor, &keyless, &t.info), 7);
    make_topic(&t, 0);
    t.info.partition_count = 1;
    assert_int_equal(kt_choose_builtin(chooser, &cursor, &keyless, &t.info), 0);
    kt_chooser_close(chooser);
}

static void remainders_equal_those_of_a_division(void **state)
{
    (void)state;
    static const uint32_t divisors[] = {1, 2, 3, 7, 12, 200, 65535, 65536, 1000003, INT32_MAX};
    kt_divisor_cache cache = 0;
    for (size_t i = 0; i < KT_COUNT(divisors); i++) {
        uint32_t value = divisors[i];
        kt_divisor divisor = kt_divisor_of(&cache, value);
        for (uint32_t step = 0; step < 1000; step++) {
            uint32_t multiple = (INT32_MAX / value - step) * value;
            const uint32_t numbers[] = {step, ~step, multiple, multiple - 1, step * 2654435761u};
            for (size_t n = 0; n < KT_COUNT(numbers); n++)
                assert_int_equal(kt_remainder(numbers[n], divisor),
                                 (numbers[n] & INT32_MAX) % value);
        }
    }
}

static void a_run_is_placed_as_its_records_are_singly(void **state)
{
    static const char *const rules[] = {"classic", "sticky", "round-robin", "uniform-sticky"};
    const kt_record named = {.topic = "t", .partition = 3, .flags = KT_RECORD_PARTITION};
    topic t;
    make_topic(&t, 0x1b5);
    for (size_t rule = 0; rule < KT_COUNT(rules); rule++) {
        kt_chooser *chooser = open_chooser(*state, rules[rule], false);
        kt_topic_cursor together = {0};
        kt_topic_cursor singly = {0};
        for (int round = 0; round < 3; round++) {
            kt_record records[50];
            for (size_t i = 0; i < KT_COUNT(records); i++)
                records[i] = i % 7 == 0 ? named : i % 5 == 0 ? keyed : keyless;
            records[42].partition = PARTITIONS;
            kt_record_run run = {records, sizeof *records, KT_COUNT(records)};
            assert_int_equal(kt_choose_builtin_run(chooser, &together, run, &t.info), 42);
            for (size_t i = 0; i < 42; i++)
                assert_int_equal(records[i].partition,
                                 i % 7 ? kt_choose_builtin(chooser, &singly, &records[i], &t.info)
                                       : 3);
        }
        kt_chooser_close(chooser);
    }
}

typedef struct {
    kt_status configure_result;
    kt_status result;
    int32_t answer;
    int calls;
    int closes;
} script;

static kt_status configure(void *context, const kt_config *config, void **state, kt_error *err)
{
    (void)config;
    const script *s = *state = context;
    return s->configure_result ? kt_fail(err, s->configure_result, "no zone") : KT_OK;
}

static kt_status answer(void *state, const kt_record *record, const kt_cluster *cluster,
                        int32_t *partition, kt_error *err)
{
    (void)cluster;
    (void)err;
    script *s = state;
    assert_ptr_equal(record, &keyed);
    s->calls++;
    *partition = s->answer;
    return s->result;
}

static void count_close(void *state)
{
    ((script *)state)->closes++;
}

static void register_script(kt_config *config, const char *name, script *s)
{
    kt_partitioner partitioner = {sizeof partitioner, s, configure, answer, count_close};
    assert_int_equal(kt_config_register_partitioner(config, name, &partitioner, NULL), KT_OK);
}

static void a_custom_partitioner_is_called_once_and_checked(void **state)
{
    script s = {.answer = 9};
    register_script(*state, "sticky", &s); /* a registered name hides a built-in */
    kt_chooser *chooser = open_chooser(*state, "sticky", true);
    assert_false(kt_chooser_is_builtin(chooser));
    topic t;
    make_topic(&t, ALL_LED);
    kt_cluster cluster = {.topic = &t.info};
    int32_t partition;
    kt_error err;

    assert_int_equal(kt_choose_custom(chooser, &keyed, &cluster, &partition, &err), KT_OK);
    assert_int_equal(partition, 9);
    s.answer = 10;
    assert_int_equal(kt_choose_custom(chooser, &keyed, &cluster, &partition, &err), KT_EPLUGIN);
    assert_contains(err.message, "chose partition 10, but topic t has only 0 to 9");
    assert_int_equal(partition, -1);
    s.answer = -1;
    assert_int_equal(kt_choose_custom(chooser, &keyed, &cluster, &partition, NULL), KT_EPLUGIN);
    s.result = KT_EIO;
    assert_int_equal(kt_choose_custom(chooser, &keyed, &cluster, &partition, &err), KT_EPLUGIN);
    assert_string_equal(err.message, "partitioner sticky failed: KT_EIO");

    kt_chooser_close(chooser);
    assert_int_equal(s.calls, 4);
    assert_int_equal(s.closes, 1);
}

static void a_failed_configure_is_not_closed(void **state)
{
    script s = {.configure_result = KT_ECONFIG};
    register_script(*state, "zone", &s);
    kt_chooser *chooser;
    kt_error err;
    assert_int_equal(kt_chooser_open(*state, "zone", false, 1, &chooser, &err), KT_ECONFIG);
    assert_string_equal(err.message, "partitioner.class: zone: no zone");
    assert_null(chooser);
    assert_int_equal(s.closes, 0);
}

static void registering_checks_the_struct(void **state)
{
    kt_error err;
    struct {
        kt_partitioner known;
        const char *later;
    } newer = {.known.partition = answer};
    assert_int_equal(kt_config_register_partitioner(*state, "p", NULL, &err), KT_EINVAL);
    assert_int_equal(kt_config_register_partitioner(*state, "p", &newer.known, &err), KT_EINVAL);
    assert_contains(err.message, "sizeof(kt_partitioner)");

    newer.known.size = sizeof newer;
    assert_int_equal(kt_config_register_partitioner(*state, "p", &newer.known, &err), KT_OK);
    kt_chooser_close(open_chooser(*state, "p", false));
    newer.later = "set";
    assert_int_equal(kt_config_register_partitioner(*state, "q", &newer.known, &err), KT_EINVAL);

    kt_partitioner idle = {.size = sizeof idle};
    assert_int_equal(kt_config_register_partitioner(*state, "q", &idle, &err), KT_EINVAL);
    assert_contains(err.message, "partition is NULL");
}

static void the_cluster_view_answers_for_any_index(void **state)
{
    (void)state;
    topic t;
    make_topic(&t, 0x6);
    int32_t replicas[] = {1, 2};
    t.partitions[1] = (kt_partition_info){1, replicas, 2, replicas, 1};
    char host[] = "one";
    kt_topology topology = {.brokers = &(kt_broker_info){1, 9092, host}, .broker_count = 1};
    kt_cluster cluster = {&topology, &t.info};
    size_t count;

    assert_int_equal(kt_cluster_partition_count(&cluster), PARTITIONS);
    assert_int_equal(kt_cluster_available(&cluster, &count)[1], 2);
    assert_int_equal(count, 2);
    assert_int_equal(kt_cluster_leader(&cluster, 1), 1);
    assert_int_equal(kt_cluster_replicas(&cluster, 1, &count)[1], 2);
    assert_int_equal(count, 2);
    assert_int_equal(kt_cluster_isr(&cluster, 1, &count)[0], 1);
    assert_int_equal(count, 1);
    assert_int_equal(kt_cluster_leader(&cluster, PARTITIONS), -1);
    assert_null(kt_cluster_isr(&cluster, -1, &count));
    assert_int_equal(count, 0);

    int32_t port;
    assert_string_equal(kt_cluster_broker(&cluster, 0, NULL, &port), "one");
    assert_int_equal(port, 9092);
    assert_null(kt_cluster_broker(&cluster, 1, NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(murmur2_gives_javas_answers),
        CONFIG_TEST(a_key_keeps_its_partition_even_without_a_leader),
        CONFIG_TEST(classic_takes_turns_among_partitions_with_a_leader),
        CONFIG_TEST(classic_producers_start_at_different_partitions),
        CONFIG_TEST(keys_can_be_ignored),
        CONFIG_TEST(round_robin_starts_at_zero_and_survives_overflow),
        CONFIG_TEST(sticky_moves_on_after_a_batch_of_bytes),
        CONFIG_TEST(sticky_leaves_a_partition_that_is_lost),
        CONFIG_TEST(remainders_equal_those_of_a_division),
        CONFIG_TEST(a_run_is_placed_as_its_records_are_singly),
        CONFIG_TEST(a_custom_partitioner_is_called_once_and_checked),
        CONFIG_TEST(a_failed_configure_is_not_closed),
        CONFIG_TEST(registering_checks_the_struct),
        cmocka_unit_test(the_cluster_view_answers_for_any_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
