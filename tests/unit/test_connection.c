/* What a real broker cannot be made to do. tests/interop/test_security.py has the rest. */
#include "base/clock.h"
#include "base/error.h"
#include "expect.h"
#include "protocol/big_endian.h"
#include "scripted_peer.h"

#include <signal.h>
#include <stdlib.h>

#define LOGIN "security.protocol=SASL_PLAINTEXT\nsasl.username=u\nsasl.password=pw\nsasl.mechanism="
#define ACCEPTED_FOR_A_MINUTE "\0\0\xff\xff\0\0\0\0\0\0\0\0\0\0\xea\x60"

enum {
    SASL_HANDSHAKE = 17,
    SASL_AUTHENTICATE = 36
};

static void open_ready(peer *p, bool tls, const char *properties)
{
    peer_open(p, tls ? "localhost" : "127.0.0.1", tls, properties);
    peer_list_versions(p);
    peer_turn_until(p, KT_CONNECTION_READY);
}

static void send_request(peer *p, bool expects_answer)
{
    static char request[] = "\0\0\0\x08\0\0\0\3\0\0\0\x63";
    kt_connection_send(p->connection, &(struct iovec){request, 12}, 1, expects_answer);
}

static void expect_failure(peer *p, kt_cause cause, const char *detail)
{
    peer_turn_until(p, KT_CONNECTION_FAILED);
    const kt_failure *failure = kt_connection_failure(p->connection);
    if (failure->cause != cause || !strstr(failure->detail, detail))
        fail_msg("cause %d, '%s'; expected %d, '%s'", failure->cause, failure->detail, cause,
                 detail);
}

static void versions_are_the_highest_in_common(void **state)
{
    (void)state;
    peer p;
    open_ready(&p, false, "");
    assert_int_equal(kt_connection_version(p.connection, KT_API_PRODUCE, 0, 12), 9);
    assert_int_equal(kt_connection_version(p.connection, KT_API_PRODUCE, 0, 7), 7);
    assert_int_equal(kt_connection_version(p.connection, KT_API_PRODUCE, 0, 2), -1);
    assert_int_equal(kt_connection_version(p.connection, KT_API_PRODUCE, 10, 12), -1);
    assert_int_equal(kt_connection_version(p.connection, KT_API_METADATA, 0, 12), -1);
    assert_int_equal(kt_connection_deadline(p.connection), KT_NEVER);
    peer_close(&p);
}

static void a_request_of_many_pieces_survives_a_full_socket(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 7, 300, 3, 61, 0, 17000};
    static struct iovec pieces[2400]; /* more than one sendmsg takes */
    static uint8_t bytes[KT_COUNT(pieces) / KT_COUNT(sizes) * 17372];
    size_t len = 0;
    for (size_t i = 0; i < KT_COUNT(pieces); len += pieces[i++].iov_len)
        pieces[i] = (struct iovec){bytes + len, sizes[i % KT_COUNT(sizes)]};
    for (size_t i = 0; i < len; i++)
        bytes[i] = (uint8_t)(i % 251);
    kt_store_be32(bytes, (uint32_t)len - 4);

    for (int tls = 0; tls <= 1; tls++) {
        peer p;
        open_ready(&p, tls, "send.buffer.bytes=200000");
        kt_connection_send(p.connection, pieces, KT_COUNT(pieces), false);
        assert_false(kt_connection_can_send(p.connection));
        peer_read(&p);
        assert_int_equal(p.request.len, len - 4);
        assert_true(memcmp(p.request.data, bytes + 4, len - 4) == 0);
        assert_true(kt_connection_can_send(p.connection));
        peer_close(&p);
    }
}

static void answers_come_whole_and_outlive_the_connection(void **state)
{
    (void)state;
    static const char stream[] = "\0\0\0\4abcd\0\0\0\5efghi\0\0\0\6jk";
    for (int tls = 0; tls <= 1; tls++) {
        peer p;
        open_ready(&p, tls, "");
        for (size_t i = 0; i < sizeof stream - 1; i++) {
            peer_write(&p, stream + i, 1);
            peer_turn(&p);
        }
        peer_hang_up(&p);
        expect_failure(&p, KT_CAUSE_OTHER, "closed the connection");
        kt_reader frame;
        for (size_t i = 0; i < 2; i++) {
            assert_true(kt_connection_receive(p.connection, &frame));
            assert_int_equal(frame.left, 4 + i);
            assert_memory_equal(frame.at, i ? "efghi" : "abcd", frame.left);
        }
        assert_false(kt_connection_receive(p.connection, &frame));
        peer_close(&p);
    }
}

static void writing_to_a_peer_that_has_gone_raises_no_signal(void **state)
{
    (void)state;
    signal(SIGPIPE, SIG_DFL);
    for (int tls = 0; tls <= 1; tls++) {
        peer p;
        open_ready(&p, tls, "");
        peer_hang_up(&p);
        while (kt_connection_can_send(p.connection))
            send_request(&p, false);
        assert_true(kt_connection_unsent(p.connection) > 0);
        expect_failure(&p, KT_CAUSE_OTHER, "closed the connection");
        peer_close(&p);
    }
}

static void an_impossible_size_ends_the_connection(void **state)
{
    (void)state;
    static const char *const sizes[] = {"\0\0\0\3", "\xff\xff\xff\xff", "\x06\x40\0\1"};
    for (size_t i = 0; i < KT_COUNT(sizes); i++) {
        peer p;
        open_ready(&p, false, "");
        peer_write(&p, sizes[i], 4);
        expect_failure(&p, KT_CAUSE_OTHER, "the size must be 4 to 104857600");
        peer_close(&p);
    }
}

static void a_silent_peer_runs_into_the_setup_timeout(void **state)
{
    (void)state;
    peer p;
    peer_open(&p, "127.0.0.1", false, "");
    peer_read(&p);
    int64_t deadline = kt_connection_deadline(p.connection);
    assert_int_equal(kt_connection_advance(p.connection, 0, deadline - 1), KT_CONNECTION_OPENING);
    assert_int_equal(kt_connection_advance(p.connection, 0, deadline), KT_CONNECTION_FAILED);
    expect_failure(&p, KT_CAUSE_SILENT, "socket.connection.setup.timeout.ms");
    peer_close(&p);
}

static void the_host_name_is_sent_and_checked(void **state)
{
    (void)state;
    peer p;
    open_ready(&p, true, "");
    assert_string_equal(SSL_get_servername(p.ssl, TLSEXT_NAMETYPE_host_name), "localhost");
    peer_close(&p);

    peer_open(&p, "127.0.0.1", true, "");
    expect_failure(&p, KT_CAUSE_BROKER_CERTIFICATE, "");
    assert_int_equal(kt_connection_failure(p.connection)->x509_error,
                     X509_V_ERR_IP_ADDRESS_MISMATCH);
    assert_null(SSL_get_servername(p.ssl, TLSEXT_NAMETYPE_host_name));
    peer_close(&p);
}

static void versions_and_suites_are_chosen_as_in_java(void **state)
{
    (void)state;
    static const struct {
        const char *properties, *version, *suite;
    } cases[] = {
        {"", "TLSv1.3", NULL},
        {"ssl.enabled.protocols=TLSv1.2", "TLSv1.2", NULL},
        {"ssl.protocol=TLSv1.2", "TLSv1.2", NULL},
        {"ssl.cipher.suites=TLS_AES_128_GCM_SHA256", "TLSv1.3", "TLS_AES_128_GCM_SHA256"},
        {"ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLSv1.2",
         "ECDHE-ECDSA-AES128-GCM-SHA256"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        peer p;
        open_ready(&p, true, cases[i].properties);
        assert_string_equal(SSL_get_version(p.ssl), cases[i].version);
        if (cases[i].suite)
            assert_string_equal(SSL_get_cipher_name(p.ssl), cases[i].suite);
        peer_close(&p);
    }
}

static void what_cannot_be_honoured_is_refused_by_name(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"ssl.providers=legacy", "ssl.providers: kt.engine=direct cannot honour it"},
        {"ssl.ca.location=absent", "ssl.ca.location: OpenSSL cannot use it: No such file"},
        {"ssl.crl.location=absent", "ssl.crl.location: OpenSSL cannot use it"},
        {"ssl.curves.list=square", "ssl.curves.list: OpenSSL cannot use it"},
        {"ssl.key.pem=a-secret", "ssl.key.pem: OpenSSL cannot use it"},
        {"ssl.protocol=TLSv1.2\nssl.cipher.suites=TLS_AES_128_GCM_SHA256", "none is for a TLS"},
        {"security.protocol=SASL_SSL", "cannot log in with GSSAPI"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "security.protocol=SSL\n%s", cases[i][0]);
        kt_settings *settings = settings_from(text);
        kt_dialer *dialer;
        kt_error err;
        assert_int_equal(kt_dialer_open(settings, &dialer, &err), KT_ECONFIG);
        if (!strstr(err.message, cases[i][1]) || strstr(err.message, "secret"))
            fail_msg("%s", err.message);
        kt_settings_free(settings);
    }
}

static void accept_mechanism(peer *p)
{
    assert_int_equal(peer_read(p), SASL_HANDSHAKE);
    PEER_ANSWER(p, "\0\0\0\0\0\0");
    assert_int_equal(peer_read(p), SASL_AUTHENTICATE);
}

static void a_second_login_waits_for_the_answers_that_are_due(void **state)
{
    (void)state;
    peer p;
    peer_open(&p, "127.0.0.1", false, LOGIN "PLAIN");
    peer_list_versions(&p);
    accept_mechanism(&p);
    assert_memory_equal(p.request.data + p.request.len - 9, "\0\0\0\5\0u\0pw", 9);
    PEER_ANSWER(&p, ACCEPTED_FOR_A_MINUTE);
    peer_turn_until(&p, KT_CONNECTION_READY);
    int64_t due = kt_connection_deadline(p.connection);
    assert_true(due < kt_now_ms() + 60000);

    send_request(&p, true);
    assert_int_equal(kt_connection_advance(p.connection, 0, due), KT_CONNECTION_READY);
    assert_int_equal(peer_read(&p), KT_API_PRODUCE);
    PEER_ANSWER(&p, "");
    kt_reader frame;
    while (!kt_connection_receive(p.connection, &frame))
        peer_turn(&p);
    assert_int_equal(kt_connection_advance(p.connection, 0, due), KT_CONNECTION_OPENING);
    accept_mechanism(&p);
    PEER_ANSWER(&p, ACCEPTED_FOR_A_MINUTE);
    peer_turn_until(&p, KT_CONNECTION_READY);
    assert_false(kt_connection_receive(p.connection, &frame));
    peer_close(&p);
}

static void a_refusal_is_quoted_safely_though_the_peer_hangs_up(void **state)
{
    (void)state;
    for (int tls = 0; tls <= 1; tls++) {
        peer p;
        peer_open(&p, "localhost", tls,
                  tls ? LOGIN "PLAIN\nsecurity.protocol=SASL_SSL" : LOGIN "PLAIN");
        peer_list_versions(&p);
        accept_mechanism(&p);
        PEER_ANSWER(&p, "\0\x3a\0\4no\x1b!\0\0\0\0\0\0\0\0\0\0\0\0");
        peer_hang_up(&p);
        expect_failure(&p, KT_CAUSE_LOGIN, "no?!");
        peer_close(&p);
    }
}

static void a_scram_peer_must_prove_that_it_knows_the_password(void **state)
{
    (void)state;
    peer p;
    peer_open(&p, "127.0.0.1", false, LOGIN "SCRAM-SHA-512");
    peer_list_versions(&p);
    accept_mechanism(&p);
    char challenge[64];
    snprintf(challenge, sizeof challenge, "r=%.32sx,s=c2FsdA==,i=4096",
             (const char *)p.request.data + p.request.len - 32);
    kt_writer body = {0};
    kt_write_i32(&body, 0);
    kt_write_bytes(&body, challenge, strlen(challenge));
    kt_write_i64(&body, 0);
    peer_answer(&p, body.data, body.len);
    kt_writer_free(&body);
    assert_int_equal(peer_read(&p), SASL_AUTHENTICATE);
    PEER_ANSWER(&p, ACCEPTED_FOR_A_MINUTE);
    expect_failure(&p, KT_CAUSE_LOGIN, "signature is wrong");
    peer_close(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_the_highest_in_common),
        cmocka_unit_test(a_request_of_many_pieces_survives_a_full_socket),
        cmocka_unit_test(answers_come_whole_and_outlive_the_connection),
        cmocka_unit_test(writing_to_a_peer_that_has_gone_raises_no_signal),
        cmocka_unit_test(an_impossible_size_ends_the_connection),
        cmocka_unit_test(a_silent_peer_runs_into_the_setup_timeout),
        cmocka_unit_test(the_host_name_is_sent_and_checked),
        cmocka_unit_test(versions_and_suites_are_chosen_as_in_java),
        cmocka_unit_test(what_cannot_be_honoured_is_refused_by_name),
        cmocka_unit_test(a_second_login_waits_for_the_answers_that_are_due),
        cmocka_unit_test(a_refusal_is_quoted_safely_though_the_peer_hangs_up),
        cmocka_unit_test(a_scram_peer_must_prove_that_it_knows_the_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
