/* server.properties: values, listeners, and the names that are ignored or refused. */
#include "broker/settings.h"
#include "broker/settings/parts.h"
#include "broker/topics/topic_configs.h"
#include "settings_support.h"

#include <stdio.h>

static kt_broker_settings settings;
static kt_buffer logged;
static kt_error err;

static int clear(void **state)
{
    (void)state;
    kt_broker_settings_clear(&settings);
    kt_buffer_free(&logged);
    return 0;
}

/* From "name=value" items with ';' between. */
static kt_status load(const char *text)
{
    clear(NULL);
    kt_config *config = kt_config_new();
    kt_config_set_log(config, KT_LOG_INFO, log_to_buffer, &logged);
    kt_span rest = kt_span_of(text);
    for (kt_span item; kt_list_next(&rest, ';', &item);) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", KT_SPAN_ARGS(item));
        char *equals = strchr(name, '=');
        *equals = '\0';
        assert_int_equal(kt_config_set(config, name, equals + 1, &err), KT_OK);
    }
    kt_status status = kt_broker_settings_load(config, &settings, &err);
    kt_config_free(config);
    return status;
}

static void the_defaults_are_local_durable_and_quiet(void **state)
{
    (void)state;
    assert_int_equal(load(""), KT_OK);
    assert_int_equal(settings.listener_count, 1);
    assert_string_equal(settings.listeners[0].host, "127.0.0.1");
    assert_int_equal(settings.listeners[0].port, 9092);
    assert_string_equal(settings.data_dir, "kt-data");
    assert_int_equal(settings.sync, KT_SYNC_ALWAYS);
    assert_int_equal(settings.topic_defaults.cleanup_policy, KT_CLEANUP_DELETE);
    assert_null(settings.zookeeper_connect);
    assert_int_equal(logged.len, 0);
}

static void listeners_skip_the_controllers_and_take_their_advertised_address(void **state)
{
    (void)state;
    assert_int_equal(load("listeners=plaintext://:1,C://:2,SIX://[::1]:3;"
                          "controller.listener.names=C;"
                          "listener.security.protocol.map=SIX:PLAINTEXT,C:SSL;"
                          "advertised.listeners=SIX://example.org:4,C://localhost:2"),
                     KT_OK);
    assert_int_equal(settings.listener_count, 2);
    assert_string_equal(settings.listeners[0].host, "127.0.0.1");
    assert_string_equal(settings.listeners[0].advertised_host, "");
    assert_string_equal(settings.listeners[1].host, "::1");
    assert_string_equal(settings.listeners[1].advertised_host, "example.org");
    assert_int_equal(settings.listeners[1].advertised_port, 4);
    assert_contains(kt_buffer_text(&logged), "only this machine can connect");
}

static void the_finest_unit_of_time_wins(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {
        {"log.retention.hours=2", 7200000},
        {"log.retention.hours=2147483647", INT64_C(2147483647) * 3600000},
        {"log.retention.hours=-1", -1},
        {"log.retention.minutes=3;log.retention.hours=2", 180000},
        {"log.retention.ms=5;log.retention.minutes=3", 5},
        {"log.retention.ms=5;log.retention.hours=0", 5},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        assert_int_equal(load(cases[i].text), KT_OK);
        assert_int_equal(settings.topic_defaults.retention_ms, cases[i].ms);
    }
}

static void each_refusal_names_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"listeners=localhost:9092", "is not a listener"},
        {"listeners=PLAINTEXT://a:65536", "is not a listener"},
        {"listeners=PLAINTEXT://a\"b:1", "is not a listener"},
        {"listeners=", "no listener for clients"},
        {"listeners=PLAINTEXT://:1,PLAINTEXT://:2", "two listeners"},
        {"listeners=INNER://:1", "no known security protocol"},
        {"listeners=PLAINTEXT://:1,SASL_SSL://:2", "no TLS or SASL"},
        {"advertised.listeners=SSL://a:1", "no TLS or SASL"},
        {"advertised.listeners=PLAINTEXT://0.0.0.0:1", "clients cannot connect"},
        {"sasl.enabled.mechanisms=PLAIN", "asks for security"},
        {"listener.name.a.ssl.keystore.location=k", "asks for security"},
        {"ssl.client.auth=required", "asks for security"},
        {"super.users=User:a", "asks for security"},
        {"authorizor.class.name=A", "asks for security"},
        {"create.topic.policy.class.name=A", "asks for security"},
        {"zookeeper.set.acl=true", "asks for security"},
        {"broker.id=1;node.id=2", "differs from node.id"},
        {"log.dirs=", "it is empty"},
        {"log.dirs=data # mine", "comment"},
        {"kt.sync=sometimes", "never"},
        {"log.retention.hours=0", "every record"},
        {"log.retention.ms=0;log.retention.hours=1", "every record"},
        {"log.retention.hours=1.5", "Not a number"},
        {"log.cleanup.policy=shred", "delete, compact"},
        {"group.max.session.timeout.ms=1", "no consumer could join"},
        {"num.partitions=3;kt.max.partitions=2", "kt.max.partitions"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        if (load(cases[i][0]) != KT_ECONFIG)
            fail_msg("'%s' was not refused", cases[i][0]);
        assert_contains(err.message, cases[i][1]);
    }
}

static void a_security_setting_that_asks_for_none_is_only_listed(void **state)
{
    (void)state;
    assert_int_equal(load("security.inter.broker.protocol=PLAINTEXT;authorizer.class.name="),
                     KT_OK);
    assert_contains(kt_buffer_text(&logged), "no effect");
    assert_contains(kt_buffer_text(&logged), "authorizer.class.name");
}

static void the_manual_names_every_setting_and_topic_config(void **state)
{
    (void)state;
    static char manual[32 << 10];
    FILE *file = fopen(BROKER_SETTINGS_MANUAL, "re");
    assert_non_null(file);
    assert_in_range(fread(manual, 1, sizeof manual, file), 1, sizeof manual - 1);
    fclose(file);
    for (const kt_prop *prop = kt_broker_props; prop->name; prop++)
        assert_contains(manual, prop->name);
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++)
        assert_contains(manual, kt_topic_props[i].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_are_local_durable_and_quiet),
        cmocka_unit_test(listeners_skip_the_controllers_and_take_their_advertised_address),
        cmocka_unit_test(the_finest_unit_of_time_wins),
        cmocka_unit_test(each_refusal_names_its_cause),
        cmocka_unit_test(a_security_setting_that_asks_for_none_is_only_listed),
        cmocka_unit_test(the_manual_names_every_setting_and_topic_config),
    };
    return cmocka_run_group_tests(tests, NULL, clear);
}
