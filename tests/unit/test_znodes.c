/* The znodes of every Kafka release that used ZooKeeper, and damaged ones. */
#include "base/error.h"
#include "cluster/znodes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The samples use ' for ". Valid until the next call. */
static const char *json(const char *sample)
{
    static char text[512];
    size_t len = strlen(sample);
    assert_true(len < sizeof text);
    for (size_t i = 0; i <= len; i++)
        text[i] = (char)(sample[i] == '\'' ? '"' : sample[i]);
    return text;
}

#define NODE(sample) json(sample), strlen(sample)

static const char named_listeners[] =
    "{'version':5,'host':null,'port':-1,'features':{},"
    "'endpoints':['IN_HOUSE://[::1]:9094','SSL://b:9095'],"
    "'listener_security_protocol_map':{'IN_HOUSE':'SSL','SSL':'SASL_SSL'}}";

static void the_listener_is_chosen_by_protocol_in_every_version(void **state)
{
    (void)state;
    static const char version_2[] =
        "{'version':2,'host':'a','port':1,'endpoints':['SSL://a:2','PLAINTEXT://a:1']}";
    static const char *const cases[][3] = {
        {"{'version':1,'host':'old','port':9092,'jmx_port':-1}", "PLAINTEXT", "old:9092"},
        {version_2, "PLAINTEXT", "a:1"},
        {version_2, "ssl", "a:2"},
        {version_2, NULL, "a:2"},
        {named_listeners, "SSL", "[::1]:9094"},
        {named_listeners, "SASL_SSL", "b:9095"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        kt_address address;
        assert_int_equal(kt_znode_read_broker(NODE(cases[i][0]), cases[i][1], &address, NULL),
                         KT_OK);
        assert_string_equal(address.text, cases[i][2]);
    }
}

static void a_missing_listener_names_those_on_offer(void **state)
{
    (void)state;
    kt_address address;
    kt_error err;
    assert_int_equal(kt_znode_read_broker(NODE(named_listeners), "PLAINTEXT", &address, &err),
                     KT_ENOTFOUND);
    assert_string_equal(err.message, "it has no PLAINTEXT listener, only SSL, SASL_SSL");
}

static void a_damaged_broker_is_refused(void **state)
{
    (void)state;
    static const char *const samples[] = {"",
                                          "[]",
                                          "{}",
                                          "{'host':'a','port':70000}",
                                          "{'host':'a,b','port':1}",
                                          "{'endpoints':[1]}",
                                          "{'endpoints':['PLAINTEXT://a']}"};
    kt_address address;
    for (size_t i = 0; i < KT_COUNT(samples); i++)
        assert_int_equal(kt_znode_read_broker(NODE(samples[i]), NULL, &address, NULL), KT_ECORRUPT);
}

static kt_status read_topic(const char *sample, kt_topology *topology)
{
    *topology = (kt_topology){.topics = calloc(1, sizeof(kt_topic_info)), .topic_count = 1};
    assert_non_null(topology->topics);
    return kt_znode_read_topic(NODE(sample), topology->topics, NULL);
}

static void partitions_are_placed_by_number(void **state)
{
    (void)state;
    kt_topology topology;
    assert_int_equal(read_topic("{'partitions':{'1':[3],'0':[2,1]},'topic_id':'x'}", &topology),
                     KT_OK);
    assert_int_equal(topology.topics->partition_count, 2);
    kt_partition_info *partitions = topology.topics->partitions;
    assert_int_equal(partitions[0].replica_count, 2);
    assert_memory_equal(partitions[0].replicas, ((int32_t[]){2, 1}), 2 * sizeof(int32_t));
    assert_int_equal(partitions[0].leader, -1);

    assert_int_equal(kt_znode_read_state(NODE("{'leader':1,'isr':[1]}"), &partitions[0], NULL),
                     KT_OK);
    assert_int_equal(partitions[0].leader, 1);
    assert_int_equal(partitions[0].isr_count, 1);
    assert_int_equal(kt_znode_read_state(NODE("{'leader':-2,'isr':[]}"), &partitions[1], NULL),
                     KT_OK);
    assert_int_equal(partitions[1].leader, -1);
    kt_topology_clear(&topology);
}

static void a_damaged_topic_is_refused(void **state)
{
    (void)state;
    static const char *const samples[] = {"{}",
                                          "{'partitions':{'1':[1]}}",
                                          "{'partitions':{'-1':[1]}}",
                                          "{'partitions':{'0':[1],'00':[1]}}",
                                          "{'partitions':{'0':['1']}}",
                                          "{'partitions':{'0':[4294967297]}}"};
    for (size_t i = 0; i < KT_COUNT(samples); i++) {
        kt_topology topology;
        assert_int_equal(read_topic(samples[i], &topology), KT_ECORRUPT);
        kt_topology_clear(&topology);
    }
}

static void overrides_keep_their_order(void **state)
{
    (void)state;
    static const char sample[] = "{'config':{'retention.ms':'5','min.insync.replicas':'2'}}";
    kt_topic_config config = {0};
    assert_int_equal(kt_znode_read_config(NODE(sample), &config, NULL), KT_OK);
    assert_int_equal(config.count, 2);
    assert_string_equal(config.entries[0].name, "retention.ms");
    assert_int_equal(config.entries[0].source, KT_SOURCE_TOPIC);
    assert_int_equal(kt_topic_config_min_isr(&config), 2);
    kt_topic_config_clear(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_listener_is_chosen_by_protocol_in_every_version),
        cmocka_unit_test(a_missing_listener_names_those_on_offer),
        cmocka_unit_test(a_damaged_broker_is_refused),
        cmocka_unit_test(partitions_are_placed_by_number),
        cmocka_unit_test(a_damaged_topic_is_refused),
        cmocka_unit_test(overrides_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
