/* The order of the Kafka channel's takes and commits, and its threads for TSan, on a mock broker.
 */
#include "agent/config/flow.h"
#include "base/clock.h"
#include "base/thread.h"
#include "expect.h"
#include "producer_rig.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PUT_SIZE = 50,
    WORKERS = 3,
    PUTS_EACH = 40,
    ALL_EVENTS = WORKERS * PUTS_EACH * PUT_SIZE,
    LOOK_MS = 5,
};

static kt_flow *flow;
static kt_counters counters;
static kt_component context;
static kt_bell *stop, *arrived;
static kt_channel *channel;

static void open_channel(const rig *r)
{
    char text[1024];
    snprintf(text, sizeof text,
             "a.channels=c\na.sinks=k\na.sinks.k.channel=c\na.sinks.k.type=null\n"
             "a.channels.c.type=org.apache.flume.channel.kafka.KafkaChannel\n"
             "a.channels.c.kafka.topic=%s\na.channels.c.kafka.bootstrap.servers=%s\n"
             "a.channels.c.defaultPartitionId=0\na.channels.c.kafka.consumer.group.id=g\n",
             r->topic, rd_kafka_mock_cluster_bootstraps(r->mock));
    kt_span contents = kt_span_of(text);
    kt_flow_request request = {
        .agent = "a", .files = (const char *[]){"a.conf"}, .texts = &contents, .file_count = 1};
    EXPECT_OK(kt_flow_load(&request, &flow, &err));
    assert_int_equal(flow->channel_count, 1);
    EXPECT_OK(kt_bell_open(&stop, &err));
    EXPECT_OK(kt_bell_open(&arrived, &err));
    context = (kt_component){.agent = "a",
                             .name = "c",
                             .conf = flow->channels[0].part.conf,
                             .counters = &counters,
                             .stop = stop};
    EXPECT_OK(kt_channel_open(flow->channels[0].type, &context, &channel, &err));
    EXPECT_OK(kt_channel_watch(channel, arrived, &err));
}

static void close_channel(void)
{
    kt_channel_close(channel);
    channel = NULL;
}

static int64_t committed(const rig *r)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "group.id", "g", NULL, 0);
    rd_kafka_conf_set(conf, "bootstrap.servers", rd_kafka_mock_cluster_bootstraps(r->mock), NULL,
                      0);
    rd_kafka_t *asker = rd_kafka_new(RD_KAFKA_CONSUMER, conf, NULL, 0);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, r->topic, 0);
    assert_int_equal(rd_kafka_committed(asker, list, RIG_WAIT_MS), RD_KAFKA_RESP_ERR_NO_ERROR);
    int64_t offset = list->elems[0].offset;
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_destroy(asker);
    return offset;
}

/* Each body is its number, as the bytes of an int. */
static kt_status put_numbers(int first)
{
    kt_chunk *chunk = kt_chunk_new(PUT_SIZE, 0);
    for (int number = first; number < first + PUT_SIZE; number++)
        (void)kt_chunk_add(chunk, (kt_event){.body = kt_chunk_copy(chunk, &number, sizeof number)});
    kt_status rc = kt_channel_put(channel, (kt_slice){chunk, 0, PUT_SIZE}, KT_NEVER, NULL, NULL);
    kt_chunk_done(chunk);
    return rc;
}

static int number_of(const kt_event *event)
{
    int number;
    memcpy(&number, event->body.at, sizeof number);
    return number;
}

static void take_ten(kt_take *take, int first)
{
    EXPECT_OK(kt_channel_take(channel, 10, take, &err));
    assert_int_equal(take->count, 10);
    for (int i = 0; i < 10; i++)
        assert_int_equal(number_of(&take->events[i]), first + i);
}

static void no_commit_passes_a_take_that_was_rolled_back(void **state)
{
    open_channel(*state);
    assert_int_equal(put_numbers(0), KT_OK);
    assert_int_equal(put_numbers(PUT_SIZE), KT_OK);
    int64_t deadline = kt_deadline(RIG_WAIT_MS);
    while (kt_channel_size(channel) < 2 * (int64_t)PUT_SIZE && kt_now_ms() < deadline)
        (void)poll(NULL, 0, LOOK_MS);

    kt_take takes[10] = {0};
    for (int i = 0; i < 10; i++)
        take_ten(&takes[i], 10 * i);
    for (int i = 9; i > 3; i--)
        kt_channel_commit(channel, &takes[i]);
    kt_channel_rollback(channel, &takes[3]);
    kt_channel_rollback(channel, &takes[1]);
    kt_channel_commit(channel, &takes[2]);
    take_ten(&takes[1], 10);
    kt_channel_commit(channel, &takes[1]);

    kt_channel_wind_down(channel);
    EXPECT_OK(kt_channel_take(channel, 10, &takes[3], &err));
    assert_int_equal(takes[3].count, 0);
    assert_int_equal(kt_channel_size(channel), 10);
    kt_channel_commit(channel, &takes[0]);
    assert_int_equal(kt_channel_size(channel), 0);
    close_channel();
    assert_int_equal(committed(*state), 30);
    for (int i = 0; i < 10; i++)
        kt_take_free(&takes[i]);
}

static atomic_int next_worker, delivered, failures;
static atomic_int deliveries[ALL_EVENTS];

static void *work(void *unused)
{
    int worker = next_worker++;
    for (int i = 0; i < PUTS_EACH; i++)
        failures += put_numbers((worker * PUTS_EACH + i) * PUT_SIZE) != KT_OK;
    kt_take take = {0};
    int64_t deadline = kt_deadline(RIG_WAIT_MS);
    for (size_t round = 0; delivered < ALL_EVENTS && kt_now_ms() < deadline; round++) {
        failures += kt_channel_take(channel, 1 + round * 37 % 90, &take, NULL) != KT_OK;
        if (take.count == 0)
            (void)poll(NULL, 0, LOOK_MS);
        if (round % 3 == 0)
            kt_channel_rollback(channel, &take);
        for (size_t i = 0; i < take.count; i++)
            deliveries[number_of(&take.events[i])]++;
        delivered += (int)take.count;
        kt_channel_commit(channel, &take);
    }
    kt_take_free(&take);
    return unused;
}

static void threads_put_and_take_each_event_once(void **state)
{
    open_channel(*state);
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        EXPECT_OK(kt_thread_start(&threads[i], "worker", work, NULL, &err));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
    for (int i = 0; i < ALL_EVENTS; i++)
        assert_int_equal(deliveries[i], 1);
    close_channel();
    assert_int_equal(committed(*state), ALL_EVENTS);
}

static int set_up(void **state)
{
    return unsetenv("KT_TEST_BROKER") != 0 || rig_setup(state) != 0;
}

static int tear_down(void **state)
{
    close_channel();
    kt_bell_close(stop);
    kt_bell_close(arrived);
    kt_flow_free(flow);
    return rig_teardown(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(no_commit_passes_a_take_that_was_rolled_back, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(threads_put_and_take_each_event_once, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
