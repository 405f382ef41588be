/* Addresses, and connection failures from librdkafka's log line to our sentence. */
#include "base/error.h"
#include "cluster/health.h"

#include <openssl/x509.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static kt_failure parsed(const char *line)
{
    kt_failure failure;
    assert_true(kt_failure_parse(line, &failure));
    return failure;
}

static void addresses_have_one_spelling(void **state)
{
    (void)state;
    static const char *const good[][2] = {
        {"a:1", "a:1"},
        {" kafka_1.example ", "kafka_1.example:9092"},
        {"SASL_SSL://a:65535", "a:65535"},
        {"[::1]:9093", "[::1]:9093"},
        {"::1:9093", "[::1]:9093"},
        {"[::1]", "[::1]:9092"},
    };
    static const char *const bad[] = {"",        ":9092", "a:",    "a:0",          "a:65536",
                                      "a:90x92", "a b:1", "a/b:1", "a:4294976388", "\x1b[2J:1"};
    kt_address address;
    for (size_t i = 0; i < KT_COUNT(good); i++) {
        assert_true(kt_address_parse(&address, good[i][0], strlen(good[i][0]), 9092));
        assert_string_equal(address.text, good[i][1]);
    }
    for (size_t i = 0; i < KT_COUNT(bad); i++)
        assert_false(kt_address_parse(&address, bad[i], strlen(bad[i]), 9092));
}

static void every_form_of_broker_name_is_read(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        const char *address;
        int32_t id;
    } cases[] = {
        {"a:9092/bootstrap: Connection refused", "a:9092", -1},
        {"sasl_ssl://a:9093/12: Connection refused", "a:9093", 12},
        {"[thrd:a:1/bootstrap]: b:2/3: Connection refused", "b:2", 3},
        {"GroupCoordinator: a:9092: Connection refused", "a:9092", -1},
        {"GroupCoordinator/1: ::1:9092: Connection refused", "[::1]:9092", -1},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        kt_failure failure = parsed(cases[i].line);
        assert_string_equal(failure.address.text, cases[i].address);
        assert_int_equal(failure.broker_id, cases[i].id);
        assert_int_equal(failure.cause, KT_CAUSE_REFUSED);
    }
}

static void old_and_new_librdkafka_give_the_same_cause(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        kt_cause cause;
    } cases[] = {
        {"a:1/1: Failed to resolve 'a:1': Name or service not known (after 2ms in state CONNECT)",
         KT_CAUSE_DNS},
        {"a:1/1: Disconnected while requesting ApiVersion (after 1ms in state APIVERSION_QUERY)",
         KT_CAUSE_HUNG_UP},
        {"a:1/1: Disconnected: connection closed by peer (after 0ms in state APIVERSION_QUERY)",
         KT_CAUSE_HUNG_UP},
        {"a:1/1: Disconnected: broker might require SASL authentication (after 5ms in state UP)",
         KT_CAUSE_DROPPED},
        {"a:1/1: Disconnected: connection closed by peer (after 1ms in state UP)",
         KT_CAUSE_DROPPED},
        {"a:1/1: Receive failed: sslv3 alert bad certificate (after 5ms in state APIVERSION_QUERY)",
         KT_CAUSE_CLIENT_CERTIFICATE},
        {"a:1/1: Disconnected: SSL connection closed by peer (after 1ms in state SSL_HANDSHAKE)",
         KT_CAUSE_TLS_HUNG_UP},
        /* A broker that stops during a login has not refused it. */
        {"a:1/1: SASL authentication error: SaslAuthenticateRequest failed: Local: Broker "
         "transport "
         "failure (after 0ms in state DOWN)",
         KT_CAUSE_OTHER},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++)
        assert_int_equal(parsed(cases[i].line).cause, cases[i].cause);

    kt_failure failure;
    assert_false(kt_failure_parse(
        "a:1/1: 1 request(s) timed out: disconnect (after 9ms in state UP)", &failure));
}

static void the_peers_words_are_made_safe(void **state)
{
    (void)state;
    kt_failure failure =
        parsed("a:1/1: SASL authentication error: \x1b[2Jno (after 1ms in state X)");
    assert_string_equal(failure.detail, "SASL authentication error: ?[2Jno");
}

static void only_an_old_librdkafka_is_blamed_for_scram(void **state)
{
    (void)state;
    kt_failure failure = parsed("a:1/bootstrap: SASL authentication error: invalid credentials");
    kt_security_settings scram = {.sasl = true, .sasl_mechanism = "SCRAM-SHA-256"};
    kt_failure_context context = {.security = &scram, .rdkafka_version = 0x020600ff};
    kt_error err;
    assert_int_equal(kt_failure_explain(&failure, &context, &err), KT_EAUTH);
    assert_non_null(strstr(err.message, "librdkafka 2.6.0 cannot do SCRAM with Kafka 4.x"));

    context.rdkafka_version = 0x020601ff;
    assert_int_equal(kt_failure_explain(&failure, &context, &err), KT_EAUTH);
    assert_null(strstr(err.message, "librdkafka"));
}

static void an_advertised_name_that_does_not_resolve_points_at_the_broker(void **state)
{
    (void)state;
    kt_failure failure = parsed("kafka:9092/7: Failed to resolve 'kafka:9092'");
    kt_failure_context context = {.security = &(kt_security_settings){0}, .advertised = true};
    kt_error err;
    assert_int_equal(kt_failure_explain(&failure, &context, &err), KT_EUNREACHABLE);
    assert_non_null(strstr(err.message, "broker 7 at its advertised address kafka:9092"));
    assert_non_null(strstr(err.message, "does not resolve"));
    assert_non_null(strstr(err.message, "advertised.listeners"));
}

static void a_failure_stands_until_its_address_works_or_it_grows_old(void **state)
{
    (void)state;
    kt_health health;
    kt_health_init(&health);
    kt_failure refused = parsed("a:1/1: Connection refused");
    kt_failure found;

    kt_health_note_failure(&health, &refused, 1000);
    kt_health_note_failure(&health, &refused, 31000);
    assert_true(kt_health_find(&health, &refused.address, 90000, &found));
    assert_int_equal(found.since_ms, 1000);
    assert_false(kt_health_find(&health, &refused.address, 100000, &found));

    kt_health_note_connected(&health, &refused.address);
    assert_false(kt_health_find(&health, &refused.address, 32000, &found));
    kt_health_destroy(&health);
}

static void a_hang_up_does_not_hide_the_reason_for_it(void **state)
{
    (void)state;
    kt_health health;
    kt_health_init(&health);
    kt_failure rejected = parsed("ssl://a:1/1: certificate verify failed");
    kt_failure hung_up = parsed("ssl://a:1/1: Disconnected (after 1ms in state SSL_HANDSHAKE)");
    kt_failure found;

    kt_health_note_certificate(&health, &rejected.address, X509_V_ERR_HOSTNAME_MISMATCH);
    kt_health_note_failure(&health, &rejected, 1000);
    kt_health_note_failure(&health, &hung_up, 1001);
    assert_true(kt_health_find(&health, &rejected.address, 1002, &found));
    assert_int_equal(found.cause, KT_CAUSE_BROKER_CERTIFICATE);
    assert_int_equal(found.x509_error, X509_V_ERR_HOSTNAME_MISMATCH);
    kt_health_destroy(&health);
}

static void an_idle_disconnect_is_not_a_failure(void **state)
{
    (void)state;
    kt_health health;
    kt_health_init(&health);
    kt_failure dropped = parsed("a:1/1: Disconnected (after 600000ms in state UP)");
    kt_health_note_answer(&health, 1000);
    kt_health_note_failure(&health, &dropped, 2000);
    assert_false(kt_health_find(&health, &dropped.address, 2000, &dropped));
    kt_health_destroy(&health);
}

static void only_a_fresh_failure_of_the_only_address_settles_at_once(void **state)
{
    (void)state;
    kt_failure numeric = parsed("127.0.0.1:1/1: Connection refused");
    kt_failure named = parsed("localhost:1/1: Connection refused");
    numeric.since_ms = numeric.latest_ms = named.since_ms = named.latest_ms = 1000;

    assert_true(kt_failure_is_settled(&numeric, 1000, 1000));
    assert_false(kt_failure_is_settled(&named, 1000, 1100));
    assert_true(kt_failure_is_settled(&named, 1000, 2000));
    assert_false(kt_failure_is_settled(&numeric, 9000, 9100));
    assert_true(kt_failure_is_settled(&numeric, 9000, 10000));
}

static bool suggests_kt_broker(const char *line, bool advertised)
{
    kt_failure failure = parsed(line);
    kt_failure_context context = {.security = &(kt_security_settings){0}, .advertised = advertised};
    kt_error err;
    assert_int_equal(kt_failure_explain(&failure, &context, &err), KT_EUNREACHABLE);
    return strstr(err.message, "kt-broker --daemon") != NULL;
}

static void nothing_at_the_default_address_says_how_to_start_a_broker(void **state)
{
    (void)state;
    assert_true(suggests_kt_broker("localhost:9092/bootstrap: Connection refused", false));
    assert_false(suggests_kt_broker("localhost:9092/1: Connection refused", true));
    assert_false(suggests_kt_broker("localhost:9093/bootstrap: Connection refused", false));
    assert_false(suggests_kt_broker("a:9092/bootstrap: Connection refused", false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_at_the_default_address_says_how_to_start_a_broker),
        cmocka_unit_test(addresses_have_one_spelling),
        cmocka_unit_test(every_form_of_broker_name_is_read),
        cmocka_unit_test(old_and_new_librdkafka_give_the_same_cause),
        cmocka_unit_test(the_peers_words_are_made_safe),
        cmocka_unit_test(only_an_old_librdkafka_is_blamed_for_scram),
        cmocka_unit_test(an_advertised_name_that_does_not_resolve_points_at_the_broker),
        cmocka_unit_test(a_failure_stands_until_its_address_works_or_it_grows_old),
        cmocka_unit_test(a_hang_up_does_not_hide_the_reason_for_it),
        cmocka_unit_test(an_idle_disconnect_is_not_a_failure),
        cmocka_unit_test(only_a_fresh_failure_of_the_only_address_settles_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
