/* Finding a partitioner or interceptor by name or path. It runs in the folder of plugins/. */
#include "base/error.h"
#include "interceptors/chain.h"
#include "partitioner/chooser.h"
#include "tests/unit/plugin_fixtures.h"

#include <unistd.h>

static void a_partitioner_loads_by_any_path(void **state)
{
    const char *paths[] = {PLUGIN_DIR "/sample.so", "./sample.so", "sample.so"};
    kt_cluster cluster = {.topic = &(kt_topic_info){.partition_count = 5}};
    for (size_t i = 0; i < KT_COUNT(paths); i++) {
        kt_chooser *chooser;
        int32_t partition;
        assert_int_equal(kt_chooser_open(*state, paths[i], false, 1, &chooser, NULL), KT_OK);
        assert_false(kt_chooser_is_builtin(chooser));
        assert_int_equal(kt_choose_custom(chooser, &(kt_record){0}, &cluster, &partition, NULL),
                         KT_OK);
        assert_int_equal(partition, 4);
        kt_chooser_close(chooser);
    }
}

static void an_interceptor_loads_beside_built_ins(void **state)
{
    kt_chain *chain;
    assert_int_equal(kt_chain_open(*state, "./sample.so,record-id", &chain, NULL), KT_OK);
    kt_draft draft;
    kt_draft_init(&draft, &(kt_record){.topic = "t"});
    kt_chain_on_send(chain, &draft);
    kt_chain_close(chain);
    assert_bytes(kt_draft_record(&draft)->key, "loaded");
    assert_string_equal(kt_draft_record(&draft)->headers[0].name, "record-id");
    kt_draft_release(&draft);
}

static void a_bad_interceptor_is_explained(void **state)
{
    static const char *const cases[][2] = {
        {"timestmap", "did you mean 'timestamp'?"},
        {"audti", "did you mean 'audit'?"},
        {"gzip", "one of timestamp, counter, header, record-id, audit, or the path"},
        {"com.example.Audit", "com.example.Audit is a Java class"},
        {"com.example.Audit", "shared object that defines kt_interceptor_plugin_v1"},
        {"missing.so", "./missing.so: cannot open shared object file"},
        {"./cmake_install.cmake", "invalid ELF header"},
        {"hollow.so", "must define kt_interceptor_plugin_v1"},
        {"too_new.so", "kt_not_invented_yet; it needs a newer libkt"},
    };
    kt_interceptor audit = {.size = sizeof audit};
    assert_int_equal(kt_config_register_interceptor(*state, "audit", &audit, NULL), KT_OK);
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        kt_chain *chain;
        kt_error err;
        assert_int_equal(kt_chain_open(*state, cases[i][0], &chain, &err), KT_ECONFIG);
        assert_contains(err.message, "interceptor.classes: ");
        assert_contains(err.message, cases[i][1]);
    }
}

static void a_bad_partitioner_is_explained(void **state)
{
    static const char *const cases[][2] = {
        {"roundrobin", "did you mean 'round-robin'?"},
        {"org.apache.kafka.clients.producer.RoundRobinPartioner", ".RoundRobinPartitioner'?"},
        {"kafka.producer.DefaultPartitioner", "is a Java class"},
        {"hollow.so", "kt_partitioner_plugin_v1 returned NULL"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        kt_chooser *chooser;
        kt_error err;
        assert_int_equal(kt_chooser_open(*state, cases[i][0], false, 1, &chooser, &err),
                         KT_ECONFIG);
        assert_contains(err.message, "partitioner.class: ");
        assert_contains(err.message, cases[i][1]);
    }
}

static int enter_plugin_dir(void **state)
{
    (void)state;
    return chdir(PLUGIN_DIR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONFIG_TEST(a_partitioner_loads_by_any_path),
        CONFIG_TEST(an_interceptor_loads_beside_built_ins),
        CONFIG_TEST(a_bad_interceptor_is_explained),
        CONFIG_TEST(a_bad_partitioner_is_explained),
    };
    return cmocka_run_group_tests(tests, enter_plugin_dir, NULL);
}
