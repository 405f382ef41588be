/* The direct engine's directory against librdkafka's mock cluster, which can show any fault. */
#include "mock_cluster.h"
#include "producer/direct/directory.h"
#include "settings_support.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    AMPLE_MS = 30000,
    BRIEF_MS = 100,
    PAUSED_MS = 3600000,
};

static const kt_route events = {.name = "events"};

/* Two brokers, of which only the first is a bootstrap address. Broker 2 leads events-0. */
typedef struct {
    rd_kafka_mock_cluster_t *mock;
    kt_settings *settings;
    kt_dialer *dialer;
    int wake_fd;
    kt_directory *directory;
    kt_topology topology;
    kt_error err;
} fixture;

static int start(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    assert_non_null(f);
    f->mock = mock_cluster_start(2);
    rd_kafka_mock_topic_create(f->mock, "events", 1, 2);
    rd_kafka_mock_partition_set_leader(f->mock, "events", 0, 2);

    const char *servers = rd_kafka_mock_cluster_bootstraps(f->mock);
    char *first = strndup(servers, strcspn(servers, ","));
    kt_config *config = kt_config_new();
    kt_config_set(config, "bootstrap.servers", first, NULL);
    kt_config_set(config, "request.timeout.ms", "3600000", NULL);
    kt_config_set(config, "retry.backoff.ms", "10", NULL);
    assert_int_equal(kt_settings_resolve(config, KT_ROLE_PRODUCER, &f->settings, NULL), KT_OK);
    kt_config_free(config);
    free(first);
    f->wake_fd = eventfd(0, EFD_CLOEXEC);
    assert_int_equal(kt_dialer_open(f->settings, &f->dialer, NULL), KT_OK);
    assert_int_equal(kt_directory_open(f->settings, f->dialer, f->wake_fd, &f->directory, NULL),
                     KT_OK);
    return 0;
}

static int stop(void **state)
{
    fixture *f = *state;
    kt_topology_clear(&f->topology);
    kt_directory_close(f->directory);
    kt_dialer_close(f->dialer);
    kt_settings_free(f->settings);
    close(f->wake_fd);
    mock_cluster_stop(f->mock);
    free(f);
    return 0;
}

static kt_status describe(fixture *f, int timeout_ms)
{
    kt_topology_clear(&f->topology);
    return kt_directory_describe(f->directory, &events, timeout_ms, &f->topology, &f->err);
}

static void await_news(const fixture *f)
{
    eventfd_t count;
    assert_int_equal(poll(&(struct pollfd){.fd = f->wake_fd, .events = POLLIN}, 1, AMPLE_MS), 1);
    eventfd_read(f->wake_fd, &count);
}

static int32_t leader(fixture *f)
{
    kt_leader found;
    assert_int_equal(kt_directory_leader(f->directory, &events, 0, &found, &f->err), KT_OK);
    return found.id;
}

static kt_status await_id(fixture *f, int64_t *id)
{
    int16_t epoch;
    kt_status rc;
    while ((rc = kt_directory_producer_id(f->directory, id, &epoch, &f->err)) == KT_ETIMEOUT)
        await_news(f);
    return rc;
}

static void a_paused_broker_does_not_hide_a_new_leader(void **state)
{
    fixture *f = *state;
    assert_int_equal(describe(f, AMPLE_MS), KT_OK);
    assert_int_equal(leader(f), 2);
    uint64_t version = kt_directory_version(f->directory);
    rd_kafka_mock_broker_set_rtt(f->mock, 1, PAUSED_MS);
    rd_kafka_mock_partition_set_leader(f->mock, "events", 0, 1);
    kt_directory_refresh(f->directory, &events);
    while (leader(f) != 1)
        await_news(f);
    assert_int_not_equal(kt_directory_version(f->directory), version);
}

static void it_outlives_its_seed_and_returns_to_it(void **state)
{
    fixture *f = *state;
    assert_int_equal(describe(f, AMPLE_MS), KT_OK);
    rd_kafka_mock_broker_set_down(f->mock, 1);
    assert_int_equal(describe(f, AMPLE_MS), KT_OK);
    rd_kafka_mock_broker_set_down(f->mock, 2);
    rd_kafka_mock_broker_set_up(f->mock, 1);
    assert_int_equal(describe(f, AMPLE_MS), KT_OK);
}

/* NULL in an older librdkafka. */
__attribute__((weak)) void rd_kafka_mock_broker_set_host_port(rd_kafka_mock_cluster_t *mock,
                                                              int32_t broker_id, const char *host,
                                                              int port);

/*
 * Leaves broker 2 in the metadata, at an address that refuses. A newer mock does not list a broker
 * that is down, so there it advertises the port of `deaf`, a socket that does not listen.
 */
static void cut_off_the_leader(fixture *f, int deaf)
{
    if (!rd_kafka_mock_broker_set_host_port) {
        rd_kafka_mock_broker_set_down(f->mock, 2);
        return;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    assert_int_equal(bind(deaf, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(deaf, (struct sockaddr *)&address, &size), 0);
    rd_kafka_mock_broker_set_host_port(f->mock, 2, "127.0.0.1", ntohs(address.sin_port));
}

static void a_dead_leader_is_named(void **state)
{
    fixture *f = *state;
    assert_int_equal(kt_directory_explain_stall(f->directory, "events", AMPLE_MS, &f->err), KT_OK);
    assert_false(kt_directory_explain(f->directory, &events, 0, &f->err));
    int deaf = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cut_off_the_leader(f, deaf);
    assert_int_equal(kt_directory_check_leaders(f->directory, "events", AMPLE_MS, &f->err),
                     KT_EUNREACHABLE);
    assert_contains(f->err.message, "broker 2 at its advertised address");
    assert_true(kt_directory_explain(f->directory, &events, 0, &f->err));
    assert_contains(f->err.message, "the leader of events-0 is out of reach");
    close(deaf);
}

static void a_dead_cluster_is_named(void **state)
{
    fixture *f = *state;
    rd_kafka_mock_broker_set_down(f->mock, 1);
    assert_int_equal(kt_directory_connect(f->directory, &f->err), KT_EUNREACHABLE);
    assert_contains(f->err.message, "connection refused");
}

static void a_denied_topic_fails_its_records(void **state)
{
    fixture *f = *state;
    rd_kafka_mock_topic_set_error(f->mock, "events", RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    assert_int_equal(describe(f, AMPLE_MS), KT_OK);
    assert_int_equal(f->topology.topics[0].status, KT_EDENIED);
    kt_leader found;
    assert_int_equal(kt_directory_leader(f->directory, &events, 0, &found, &f->err), KT_EDENIED);
}

static void producer_ids_are_retried_and_given_once(void **state)
{
    fixture *f = *state;
    rd_kafka_mock_push_request_errors(
        f->mock, KT_API_INIT_PRODUCER_ID, 3, RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS,
        RD_KAFKA_RESP_ERR__TRANSPORT, RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED);
    int64_t first, second;
    assert_int_equal(await_id(f, &first), KT_EDENIED);
    assert_int_equal(await_id(f, &first), KT_OK);
    assert_int_equal(await_id(f, &second), KT_OK);
    assert_int_not_equal(first, second);
}

static void *describe_for_ever(void *state)
{
    describe(state, KT_FOREVER);
    return NULL;
}

static void closing_does_not_wait_for_an_answer(void **state)
{
    fixture *f = *state;
    assert_int_equal(kt_directory_connect(f->directory, &f->err), KT_OK);
    rd_kafka_mock_broker_set_rtt(f->mock, 1, PAUSED_MS);
    rd_kafka_mock_broker_set_rtt(f->mock, 2, PAUSED_MS);
    pthread_t asker;
    assert_int_equal(pthread_create(&asker, NULL, describe_for_ever, f), 0);
    assert_int_equal(kt_directory_check_leaders(f->directory, "events", BRIEF_MS, NULL),
                     KT_ETIMEOUT);
    kt_directory_interrupt(f->directory);
    pthread_join(asker, NULL);
    assert_int_equal(f->err.code, KT_ECLOSED);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_paused_broker_does_not_hide_a_new_leader),
        TEST(it_outlives_its_seed_and_returns_to_it),
        TEST(a_dead_leader_is_named),
        TEST(a_dead_cluster_is_named),
        TEST(a_denied_topic_fails_its_records),
        TEST(producer_ids_are_retried_and_given_once),
        TEST(closing_does_not_wait_for_an_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
