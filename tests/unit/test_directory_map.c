/* Which Metadata answers the direct engine believes. */
#include "producer/direct/directory_map.h"
#include "settings_support.h"

#include <stdlib.h>

/* Brokers 1 and 2, and two partitions of "events" that broker 1 leads in epoch 5. */
typedef struct {
    kt_map map;
    kt_map_topic *known;
    kt_metadata_response_broker brokers[2];
    kt_metadata_response_partition partitions[2];
    kt_metadata_response_topic topic;
    kt_metadata_response answer;
    uint64_t serial;
    int64_t now;
    kt_map_news news;
    kt_error err;
} fixture;

static kt_status learn(fixture *f)
{
    kt_map_wish(&f->map, f->known, ++f->serial);
    return kt_map_learn(&f->map, &f->answer, f->serial, f->now, &f->news, &f->err);
}

/* Answers that partition 0 is so, and returns the leader that is believed afterwards. */
static int32_t tell(fixture *f, int32_t leader, int32_t epoch)
{
    f->partitions[0].leader_id = leader;
    f->partitions[0].leader_epoch = epoch;
    assert_int_equal(learn(f), KT_OK);
    return f->known->info.partitions[0].leader;
}

static int start_with_id(void **state, uint8_t id)
{
    fixture *f = *state = calloc(1, sizeof *f);
    assert_non_null(f);
    for (int32_t i = 0; i < 2; i++) {
        f->brokers[i] = (kt_metadata_response_broker){.node_id = i + 1, .host = "b", .port = i + 1};
        f->partitions[i] = (kt_metadata_response_partition){
            .partition_index = i, .leader_id = 1, .leader_epoch = 5};
    }
    f->topic = (kt_metadata_response_topic){
        .name = "events", .topic_id = {{id}}, .partitions = {.items = f->partitions, .count = 2}};
    f->answer = (kt_metadata_response){.brokers = {.items = f->brokers, .count = 2},
                                       .topics = {.items = &f->topic, .count = 1}};
    f->now = 1000;
    f->known = kt_map_enter(&f->map, "events");
    assert_int_equal(tell(f, 1, 5), 1);
    return 0;
}

static int start(void **state)
{
    return start_with_id(state, 1);
}

static int start_without_ids(void **state)
{
    return start_with_id(state, 0);
}

static int stop(void **state)
{
    fixture *f = *state;
    kt_map_clear(&f->map);
    free(f);
    return 0;
}

static void only_news_is_a_change(void **state)
{
    fixture *f = *state;
    assert_int_equal(tell(f, 1, 5), 1);
    assert_false(f->news.changed);
    assert_int_equal(tell(f, 2, 6), 2);
    assert_true(f->news.changed);
    f->brokers[1].port = 9;
    assert_int_equal(tell(f, 2, 6), 2);
    assert_true(f->news.changed);
    assert_int_equal(tell(f, 77, 7), -1);
}

static void stale_answers_are_doubted(void **state)
{
    fixture *f = *state;
    f->brokers[0].port = 9;
    assert_int_equal(tell(f, 2, 4), 1);
    assert_true(f->news.doubtful);
    assert_true(kt_map_is_wanted(f->known));
    assert_int_equal(kt_topology_broker(&f->map.cluster, 1)->port, 1);

    assert_int_equal(tell(f, -1, -1), -1);
    assert_int_equal(tell(f, 2, 4), -1); /* the epoch outlasted the election */
    f->topic.partitions.count = 1;
    assert_int_equal(tell(f, 2, 6), -1);
    assert_int_equal(f->known->info.partition_count, 2);
}

static void an_overtaken_answer_is_dropped(void **state)
{
    fixture *f = *state;
    assert_int_equal(tell(f, 2, -1), 2);
    f->partitions[0].leader_id = 1;
    f->brokers[0].port = 9;
    assert_int_equal(kt_map_learn(&f->map, &f->answer, 1, f->now, &f->news, NULL), KT_OK);
    assert_false(f->news.changed);
    assert_int_equal(f->known->info.partitions[0].leader, 2);
}

static void a_new_topic_id_starts_the_epochs_over(void **state)
{
    fixture *f = *state;
    f->topic.topic_id.bytes[0] = 2;
    f->topic.partitions.count = 1;
    assert_int_equal(tell(f, 2, 0), 2);
    assert_int_equal(f->known->info.partition_count, 1);
    f->topic.topic_id.bytes[0] = 1;
    assert_int_equal(tell(f, 1, 5), 2);
    assert_true(f->news.doubtful);
}

static void without_ids_uncontradicted_news_wins(void **state)
{
    fixture *f = *state;
    assert_int_equal(tell(f, 2, 0), 1);
    f->now += KT_MAP_DOUBT_MS;
    assert_int_equal(tell(f, 1, 5), 1);
    assert_int_equal(tell(f, 2, 0), 1);
    f->now += KT_MAP_DOUBT_MS;
    assert_int_equal(tell(f, 2, 0), 2);
}

static void without_ids_a_seen_deletion_starts_over(void **state)
{
    fixture *f = *state;
    f->topic.error_code = KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
    assert_int_equal(learn(f), KT_OK);
    assert_int_equal(f->known->info.status, KT_ENOTFOUND);
    f->topic.error_code = KT_ERR_LEADER_NOT_AVAILABLE;
    assert_int_equal(learn(f), KT_OK);
    f->topic.error_code = 0;
    assert_int_equal(tell(f, 2, 0), 2);
}

static void bad_partition_numbers_give_no_partitions(void **state)
{
    fixture *f = *state;
    static const int32_t numbers[] = {0, -1, 2, INT32_MAX};
    for (size_t i = 0; i < KT_COUNT(numbers); i++) {
        f->partitions[1].partition_index = numbers[i];
        assert_int_equal(learn(f), KT_OK);
        kt_topology copy;
        assert_int_equal(kt_map_copy(&f->map, f->known, &copy, NULL), KT_OK);
        assert_int_equal(copy.topics[0].status, KT_EREPLICAS);
        assert_int_equal(copy.topics[0].partition_count, 0);
        kt_topology_clear(&copy);
    }
}

static void assert_refused(fixture *f, const char *reason)
{
    assert_int_equal(learn(f), KT_ECORRUPT);
    assert_contains(f->err.message, reason);
    assert_int_equal(f->known->answered, 1);
    assert_int_equal(f->map.cluster.broker_count, 2);
}

static void absurd_answers_change_nothing(void **state)
{
    fixture *f = *state;
    f->brokers[1].node_id = 1;
    assert_refused(f, "negative or repeated");
    f->partitions[0].isr_nodes.count = KT_MAP_MOST_REPLICAS + 1;
    assert_refused(f, "replicas");
    f->topic.partitions.count = KT_MAP_MOST_PARTITIONS + 1;
    assert_refused(f, "200001 partitions");
    f->answer.brokers.count = KT_MAP_MOST_BROKERS + 1;
    assert_refused(f, "4097 brokers");
    f->answer.brokers.count = 0;
    assert_refused(f, "no live broker");
}

static void topics_that_nobody_asked_for_are_not_kept(void **state)
{
    fixture *f = *state;
    f->topic.name = "other";
    assert_int_equal(learn(f), KT_OK);
    assert_int_equal(f->map.topic_count, 1);
    assert_true(f->news.doubtful);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_news_is_a_change, start, stop),
        cmocka_unit_test_setup_teardown(stale_answers_are_doubted, start, stop),
        cmocka_unit_test_setup_teardown(an_overtaken_answer_is_dropped, start, stop),
        cmocka_unit_test_setup_teardown(a_new_topic_id_starts_the_epochs_over, start, stop),
        cmocka_unit_test_setup_teardown(without_ids_uncontradicted_news_wins, start_without_ids,
                                        stop),
        cmocka_unit_test_setup_teardown(without_ids_a_seen_deletion_starts_over, start_without_ids,
                                        stop),
        cmocka_unit_test_setup_teardown(bad_partition_numbers_give_no_partitions, start, stop),
        cmocka_unit_test_setup_teardown(absurd_answers_change_nothing, start, stop),
        cmocka_unit_test_setup_teardown(topics_that_nobody_asked_for_are_not_kept, start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
