/* kt_client against librdkafka's mock cluster, which can show any fault at once. */
#include "cluster/diagnose.h"
#include "mock_cluster.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    AMPLE_MS = 30000,
    BRIEF_MS = 300
};

/* Two brokers; "events" has partition 0 on broker 1 and partition 1 on broker 2. */
typedef struct {
    rd_kafka_mock_cluster_t *mock;
    kt_settings *settings;
    kt_client *client;
    kt_topology topology;
    kt_error err;
} fixture;

static int start(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    assert_non_null(f);
    f->mock = mock_cluster_start(2);
    rd_kafka_mock_topic_create(f->mock, "events", 2, 2);
    rd_kafka_mock_partition_set_leader(f->mock, "events", 0, 1);
    rd_kafka_mock_partition_set_leader(f->mock, "events", 1, 2);
    return 0;
}

static void open_client(fixture *f)
{
    kt_config *config = kt_config_new();
    kt_config_set(config, "bootstrap.servers", rd_kafka_mock_cluster_bootstraps(f->mock), NULL);
    assert_int_equal(kt_settings_resolve(config, KT_ROLE_ADMIN, &f->settings, NULL), KT_OK);
    kt_config_free(config);
    assert_int_equal(kt_client_open(f->settings, NULL, NULL, &f->client, NULL), KT_OK);
}

static int stop(void **state)
{
    fixture *f = *state;
    kt_topology_clear(&f->topology);
    kt_client_close(f->client);
    kt_settings_free(f->settings);
    mock_cluster_stop(f->mock);
    free(f);
    return 0;
}

static kt_status fetch(fixture *f, int timeout_ms)
{
    kt_topology_clear(&f->topology);
    return kt_client_metadata(f->client, "events", timeout_ms, &f->topology, &f->err);
}

static kt_status check_leaders(fixture *f, int32_t partition)
{
    return kt_client_check_leaders(f->client, &f->topology, "events", partition, AMPLE_MS, &f->err);
}

static kt_status explain(fixture *f, int32_t partition, int timeout_ms)
{
    return kt_client_explain_undelivered(f->client, "events", partition, timeout_ms, &f->err);
}

static void assert_says(const fixture *f, const char *words)
{
    if (!strstr(f->err.message, words))
        fail_msg("\"%s\" lacks \"%s\"", f->err.message, words);
}

static void a_healthy_cluster_passes_every_check(void **state)
{
    fixture *f = *state;
    open_client(f);
    assert_int_equal(fetch(f, AMPLE_MS), KT_OK);
    assert_int_equal(f->topology.broker_count, 2);
    assert_int_equal(f->topology.topics[0].partitions[1].leader, 2);
    assert_int_equal(f->topology.topics[0].available_count, 2);
    assert_int_equal(check_leaders(f, KT_ALL_PARTITIONS), KT_OK);
    assert_int_equal(explain(f, 0, AMPLE_MS), KT_OK);
    assert_int_equal(explain(f, 0, 0), KT_OK);
}

static void a_topics_error_is_in_its_status(void **state)
{
    fixture *f = *state;
    rd_kafka_mock_topic_set_error(f->mock, "events", RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    open_client(f);
    assert_int_equal(fetch(f, AMPLE_MS), KT_OK);
    assert_int_equal(f->topology.topics[0].status, KT_EDENIED);
}

static void one_dead_bootstrap_address_does_no_harm(void **state)
{
    fixture *f = *state;
    rd_kafka_mock_broker_set_down(f->mock, 1);
    open_client(f);
    assert_int_equal(kt_client_connect(f->client, &f->err), KT_OK);
}

static void a_dead_cluster_is_unreachable_until_it_returns(void **state)
{
    fixture *f = *state;
    rd_kafka_mock_broker_set_down(f->mock, 1);
    rd_kafka_mock_broker_set_down(f->mock, 2);
    open_client(f);
    assert_int_equal(kt_client_connect(f->client, &f->err), KT_EUNREACHABLE);
    assert_says(f, "none of the 2 bootstrap addresses answers");
    assert_int_equal(explain(f, 0, 0), KT_EUNREACHABLE);
    assert_says(f, "connection refused");

    rd_kafka_mock_broker_set_up(f->mock, 1);
    assert_int_equal(fetch(f, AMPLE_MS), KT_OK);
}

static void a_slow_cluster_times_out_or_is_waited_for(void **state)
{
    fixture *f = *state;
    open_client(f);
    assert_int_equal(fetch(f, AMPLE_MS), KT_OK);
    assert_int_equal(check_leaders(f, KT_ALL_PARTITIONS), KT_OK);
    rd_kafka_mock_broker_set_rtt(f->mock, 1, 2 * BRIEF_MS);
    rd_kafka_mock_broker_set_rtt(f->mock, 2, 2 * BRIEF_MS);
    assert_int_equal(fetch(f, BRIEF_MS / 2), KT_ETIMEOUT);
    assert_int_equal(fetch(f, AMPLE_MS), KT_OK);
}

static void only_the_leaders_that_are_needed_must_be_reachable(void **state)
{
    fixture *f = *state;
    open_client(f);
    assert_int_equal(fetch(f, AMPLE_MS), KT_OK);
    kt_client_close(f->client);
    rd_kafka_mock_broker_set_down(f->mock, 2);
    assert_int_equal(kt_client_open(f->settings, NULL, NULL, &f->client, NULL), KT_OK);
    assert_int_equal(kt_client_connect(f->client, &f->err), KT_OK);

    assert_int_equal(check_leaders(f, 0), KT_OK);
    assert_int_equal(
        kt_client_check_leaders(f->client, &f->topology, "events", 1, BRIEF_MS, &f->err),
        KT_EUNREACHABLE);
    assert_says(f, "cannot connect to 127.0.0.1:");
}

static void undelivered_records_are_explained(void **state)
{
    fixture *f = *state;
    rd_kafka_mock_partition_set_leader(f->mock, "events", 1, -1);
    open_client(f);
    assert_int_equal(explain(f, 1, AMPLE_MS), KT_EREPLICAS);
    assert_says(f, "partition events-1 has no leader");
    assert_int_equal(explain(f, 2, AMPLE_MS), KT_ENOTFOUND);
    assert_says(f, "has no partition 2");

    rd_kafka_mock_topic_set_error(f->mock, "events", RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    assert_int_equal(explain(f, 0, AMPLE_MS), KT_ENOTFOUND);
    assert_says(f, "may have been deleted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_healthy_cluster_passes_every_check, start, stop),
        cmocka_unit_test_setup_teardown(a_topics_error_is_in_its_status, start, stop),
        cmocka_unit_test_setup_teardown(one_dead_bootstrap_address_does_no_harm, start, stop),
        cmocka_unit_test_setup_teardown(a_dead_cluster_is_unreachable_until_it_returns, start,
                                        stop),
        cmocka_unit_test_setup_teardown(a_slow_cluster_times_out_or_is_waited_for, start, stop),
        cmocka_unit_test_setup_teardown(only_the_leaders_that_are_needed_must_be_reachable, start,
                                        stop),
        cmocka_unit_test_setup_teardown(undelivered_records_are_explained, start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
