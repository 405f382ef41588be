/*
 * A whole agent, from seq through each channel to the Kafka sink, so that TSan sees its threads
 * meet the producer's. The mock broker supplies the faults; the system tests use real brokers.
 */
#include "agent/agent.h"
#include "base/clock.h"
#include "expect.h"
#include "producer_rig.h"
#include "storage/fs.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EVENTS = 3000,
    PRODUCE_API = 0,
    LOOK_MS = 5,
    NO_ANSWER_MS = 600000,
};

static const char *channel_type;
static char folder[PATH_MAX / 2];
static kt_flow *flow;
static kt_agent *agent;
static const char *awaited; /* part of a line of the log */
static atomic_bool logged;

static void watch_log(void *context, kt_log_level level, const char *message)
{
    (void)context;
    (void)level;
    if (awaited && strstr(message, awaited))
        logged = true;
}

static void start(const rig *r, int events, const char *awaited_text)
{
    const char *servers = rd_kafka_mock_cluster_bootstraps(r->mock);
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text,
             "a.sources=r\na.channels=c\na.sinks=k\na.sources.r.channels=c\na.sinks.k.channel=c\n"
             "a.sources.r.type=seq\na.sources.r.batchSize=70\na.sources.r.totalEvents=%d\n"
             "a.channels.c.type=%s\na.channels.c.capacity=1000\n"
             "a.channels.c.transactionCapacity=100\na.channels.c.dataDirs=%s\n"
             "a.channels.c.minimumRequiredSpace=1\na.channels.c.checkpointInterval=5\n"
             "a.sinks.k.type=org.apache.flume.sink.kafka.KafkaSink\na.sinks.k.kafka.topic=%s\n"
             "a.sinks.k.kafka.bootstrap.servers=%s\na.sinks.k.defaultPartitionId=0\n"
             "a.sinks.k.kt.deadLetter.file=%s/letters\n",
             events, channel_type, folder, r->topic, servers, folder);
    kt_span contents = kt_span_of(text);
    kt_flow_request request = {
        .agent = "a", .files = (const char *[]){"a.conf"}, .texts = &contents, .file_count = 1};
    EXPECT_OK(kt_flow_load(&request, &flow, &err));
    assert_int_equal(flow->sink_count, 1);
    assert_int_equal(rd_kafka_brokers_add(rd_kafka_mock_cluster_handle(r->mock), servers), 1);
    awaited = awaited_text;
    logged = false;
    kt_logger logger = {.write = watch_log, .level = KT_LOG_INFO};
    EXPECT_OK(kt_agent_start(flow, &logger, &agent, &err));
}

static bool stop(int64_t drain_ms)
{
    bool clean = kt_agent_halt(agent, drain_ms);
    kt_agent_free(agent);
    agent = NULL;
    return clean;
}

/* Returns how many records the broker has, once that is `least` or more. */
static int64_t await_records(const rig *r, int64_t least)
{
    int64_t low, high = 0, deadline = kt_deadline(RIG_WAIT_MS);
    for (; high < least && kt_now_ms() < deadline; (void)poll(NULL, 0, LOOK_MS))
        (void)rd_kafka_query_watermark_offsets(rd_kafka_mock_cluster_handle(r->mock), r->topic, 0,
                                               &low, &high, RIG_WAIT_MS);
    assert_true(high >= least);
    return high;
}

static void a_rejected_batch_is_sifted_and_arrives_once(void **state)
{
    const rig *r = *state;
    rd_kafka_mock_push_request_errors(r->mock, PRODUCE_API, 2, RD_KAFKA_RESP_ERR_NO_ERROR,
                                      RD_KAFKA_RESP_ERR_INVALID_RECORD);
    start(r, EVENTS, "3000 events accepted, 3000 delivered");
    await_records(r, EVENTS);
    assert_true(stop(RIG_WAIT_MS));
    assert_true(logged);
    assert_int_equal(await_records(r, EVENTS), EVENTS);
}

static void a_revoked_permission_is_retried(void **state)
{
    const rig *r = *state;
    rd_kafka_mock_push_request_errors(r->mock, PRODUCE_API, 2, RD_KAFKA_RESP_ERR_NO_ERROR,
                                      RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    start(r, EVENTS, "delivering again");
    await_records(r, EVENTS);
    assert_true(stop(RIG_WAIT_MS));
    assert_true(logged);
    char letters[PATH_MAX];
    snprintf(letters, sizeof letters, "%s/letters", folder);
    assert_null(fopen(letters, "r"));
}

static void a_stop_gives_up_on_a_silent_broker_and_says_what_is_left(void **state)
{
    const rig *r = *state;
    bool durable = strcmp(channel_type, "file") == 0;
    assert_int_equal(
        rd_kafka_mock_broker_push_request_error_rtts(r->mock, RIG_BROKER_ID, PRODUCE_API, 1,
                                                     RD_KAFKA_RESP_ERR_NO_ERROR, NO_ANSWER_MS),
        RD_KAFKA_RESP_ERR_NO_ERROR);
    start(r, 500, durable ? "events: kept on disk" : "events: lost");
    await_records(r, 1); /* written, but not acknowledged */
    assert_int_equal(stop(100), durable);
    assert_true(logged);
}

static int set_up(void **state)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/kt-sink-XXXXXX", temporary ? temporary : "/tmp");
    return !mkdtemp(folder) || unsetenv("KT_TEST_BROKER") != 0 || rig_setup(state) != 0;
}

static int tear_down(void **state)
{
    if (agent)
        (void)stop(0);
    kt_flow_free(flow);
    char log[PATH_MAX];
    snprintf(log, sizeof log, "%s/events", folder);
    return rig_teardown(state) != 0 || kt_fs_remove_dir(kt_fs_system(), log, NULL) != KT_OK ||
           kt_fs_remove_dir(kt_fs_system(), folder, NULL) != KT_OK;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_rejected_batch_is_sifted_and_arrives_once),
        TEST(a_revoked_permission_is_retried),
        TEST(a_stop_gives_up_on_a_silent_broker_and_says_what_is_left),
    };
    channel_type = "memory";
    int failures = cmocka_run_group_tests_name(channel_type, tests, NULL, NULL);
    channel_type = "file";
    return failures + cmocka_run_group_tests_name(channel_type, tests, NULL, NULL);
}
