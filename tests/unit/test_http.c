#include "net/http.h"

#include "base/error.h"
#include "expect.h"

#include <errno.h>
#include <event2/event.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_BODY = 200000
};

/* The server echoes "METHOD PATH TYPE [BODY]", but keeps a request for /hold in hand. */
static struct {
    struct event_base *loop;
    kt_http_options options;
    kt_http_server *server;
    kt_http_request *held;
    int refusals;
    kt_buffer got;
} rig;

static void on_request(void *context, kt_http_request *request)
{
    (void)context;
    if (strcmp(request->path, "/hold") == 0) {
        rig.held = request;
        return;
    }
    kt_span type = kt_http_header(request, "content-type");
    kt_buffer echo = {0};
    kt_buffer_printf(&echo, "%s %s %.*s [%s]", request->method, request->path, (int)type.len,
                     type.at ? type.at : "", request->body.at);
    kt_http_respond_text(request, 200, kt_buffer_text(&echo));
    kt_buffer_free(&echo);
}

static void on_refused(void *context, int status)
{
    (void)context;
    (void)status;
    rig.refusals++;
}

static void reopen(void)
{
    kt_http_close(rig.server, 0);
    EXPECT_OK(kt_http_open(rig.loop, &rig.options, &rig.server, &err));
}

static int open_rig(void **state)
{
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.loop = event_base_new();
    rig.options = (kt_http_options){.name = "test",
                                    .host = "127.0.0.1",
                                    .max_body_bytes = MAX_BODY,
                                    .max_connections = 8,
                                    .timeout_ms = 600000,
                                    .handle = on_request,
                                    .refused = on_refused};
    reopen();
    return 0;
}

static int close_rig(void **state)
{
    (void)state;
    kt_http_close(rig.server, 0);
    event_base_free(rig.loop);
    kt_buffer_free(&rig.got);
    return 0;
}

static void turn(void)
{
    assert_true(event_base_loop(rig.loop, EVLOOP_ONCE | EVLOOP_NONBLOCK) >= 0);
}

static void say(int fd, const char *text)
{
    for (size_t left = strlen(text); left > 0; turn()) {
        ssize_t sent = send(fd, text, left, MSG_DONTWAIT);
        assert_true(sent > 0 || errno == EAGAIN);
        text += sent > 0 ? sent : 0;
        left -= sent > 0 ? (size_t)sent : 0;
    }
}

static int dial(const char *text)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)kt_http_endpoint(rig.server)->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    turn();
    say(fd, text);
    return fd;
}

/* Reads until `text` has come. With NULL, reads to an orderly end and closes. */
static const char *hear(int fd, const char *text)
{
    kt_buffer_clear(&rig.got);
    while (!text || !strstr(kt_buffer_text(&rig.got), text)) {
        turn();
        ssize_t got = recv(fd, kt_buffer_reserve(&rig.got, 65536), 65536, MSG_DONTWAIT);
        if (got == 0 && !text) {
            (void)close(fd);
            break;
        }
        if (got == 0 || (got < 0 && errno != EAGAIN))
            fail_msg("the connection ended after '%s'", kt_buffer_text(&rig.got));
        rig.got.len += got > 0 ? (size_t)got : 0;
    }
    return kt_buffer_text(&rig.got);
}

static int dial_and_hold(const char *text)
{
    rig.held = NULL;
    int fd = dial(text);
    while (!rig.held)
        turn();
    return fd;
}

/* Lasts until the next call. */
static const char *padded(const char *head, size_t padding)
{
    static char text[2 * MAX_BODY];
    char *end = stpcpy(text, head);
    memset(end, 'x', padding);
    end[padding] = '\0';
    return text;
}

#define EXPECT_TEXT(whole, part) assert_non_null(strstr(whole, part))
#define CHUNKED "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"

static void test_one_connection_serves_every_framing(void **state)
{
    (void)state;
    int fd = dial("POST /a?q HTTP/1.1\r\nCONTENT-TYPE:  x/y \r\nContent-Length: 2\r\n\r\nhi");
    hear(fd, "POST /a x/y [hi]\n");
    say(fd, CHUNKED "1;e=f\r\na\r\nA\r\n0123456789\r\n0\r\nTrailer: t\r\n\r\n");
    hear(fd, "[a0123456789]\n");
    say(fd, "PUT http://h/b HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n");
    hear(fd, "HTTP/1.1 100 Continue\r\n\r\n");
    say(fd, "z");
    hear(fd, "PUT /b  [z]\n");
    say(fd, "HEAD / HTTP/1.0\r\n\r\n");
    assert_true(kt_ends_with(hear(fd, NULL), "\r\n\r\n"));
    EXPECT_TEXT(rig.got.data, "Content-Length: 11\r\nConnection: close");
}

static void test_pipelined_requests_wait_for_a_late_answer(void **state)
{
    (void)state;
    int fd = dial_and_hold("GET /hold HTTP/1.1\r\n\r\n"
                           "GET /next HTTP/1.1\r\nConnection: close\r\n\r\n");
    kt_http_respond_text(rig.held, 503, "late");
    EXPECT_TEXT(hear(fd, NULL), "late\nHTTP/1.1 200 OK");
    EXPECT_TEXT(rig.got.data, "GET /next");
}

static void test_a_request_outlives_its_client(void **state)
{
    (void)state;
    (void)close(dial_and_hold("POST /hold HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"));
    hear(dial("GET / HTTP/1.0\r\n\r\n"), NULL);
    assert_string_equal(rig.held->body.at, "hi");
    kt_http_respond_text(rig.held, 200, "unheard");
    EXPECT_TEXT(hear(dial("GET / HTTP/1.0\r\n\r\n"), NULL), "200 OK");
}

static void test_bad_requests_are_told_why(void **state)
{
    (void)state;
    static const struct {
        const char *request;
        size_t padding;
        const char *status, *reason;
    } cases[] = {
        {"hello\r\n\r\n", 0, " 400 ", "first line"},
        {"GET / HTTP/2.0\r\n\r\n", 0, " 400 ", "first line"},
        {"\x16\x03\x01", 0, " 400 ", "without TLS"},
        {"GET / HTTP/1.1\r\nA : b\r\n\r\n", 0, " 400 ", "Name: value"},
        {"GET / HTTP/1.1\r\nA: b\rc\r\n\r\n", 0, " 400 ", "control character"},
        {"GET / HTTP/1.1\r\nA: ", 20000, " 431 ", "16384 bytes"},
        {"PUT / HTTP/1.1\r\nContent-Length: +1\r\n\r\n", 0, " 400 ", "not a number"},
        {"PUT / HTTP/1.1\r\nContent-Length:\r\n\r\n", 0, " 400 ", "not a number"},
        {"PUT / HTTP/1.1\r\nContent-Length: 200001\r\n\r\n", 200001, " 413 ", "200000 bytes"},
        {"PUT / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 0, " 400 ",
         "more than one"},
        {"PUT / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", 0, " 501 ", "chunked"},
        {CHUNKED "g\r\n", 0, " 400 ", "hexadecimal"},
        {CHUNKED "1\r\nab\r\n", 0, " 400 ", "longer than its size"},
        {CHUNKED "1\na", 0, " 400 ", "CRLF"},
        {CHUNKED "1\r\na\r\nffffffffffffffff\r\n", 0, " 413 ", "200000 bytes"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        const char *answer = hear(dial(padded(cases[i].request, cases[i].padding)), NULL);
        if (!strstr(answer, cases[i].status) || !strstr(answer, cases[i].reason))
            fail_msg("case %zu got %s", i, answer);
    }
    assert_int_equal(rig.refusals, KT_COUNT(cases));
}

static void test_requests_share_a_bound_on_memory(void **state)
{
    (void)state;
    const char *other = "PUT / HTTP/1.0\r\nContent-Length: 200000\r\n\r\n";
    int fd =
        dial_and_hold(padded("PUT /hold HTTP/1.0\r\nContent-Length: 200000\r\n\r\n", MAX_BODY));
    EXPECT_TEXT(hear(dial(padded(other, MAX_BODY)), NULL), " 503 ");
    kt_http_respond_text(rig.held, 200, "done");
    hear(fd, NULL);
    EXPECT_TEXT(hear(dial(padded(other, MAX_BODY)), NULL), " 200 ");
}

static void test_only_an_idle_connection_makes_room(void **state)
{
    (void)state;
    rig.options.max_connections = 1;
    reopen();
    int idle = dial("");
    int busy = dial_and_hold("GET /hold HTTP/1.0\r\n\r\n");
    assert_string_equal(hear(idle, NULL), "");
    assert_string_equal(hear(dial(""), NULL), "");
    kt_http_respond_text(rig.held, 200, "kept");
    EXPECT_TEXT(hear(busy, NULL), "kept");
}

static void test_silent_clients_are_dropped(void **state)
{
    (void)state;
    rig.options.timeout_ms = 300;
    reopen();
    int idle = dial("");
    EXPECT_TEXT(hear(dial("GET / HT"), NULL), " 408 ");
    assert_string_equal(hear(idle, NULL), "");
}

static void test_answers_given_at_a_stop_arrive(void **state)
{
    (void)state;
    int unanswered = dial_and_hold("GET /hold HTTP/1.1\r\n\r\n");
    int fd = dial_and_hold("GET /hold HTTP/1.1\r\n\r\nGET /unseen HTTP/1.1\r\n\r\n");
    kt_http_stop(rig.server);
    kt_http_respond_text(rig.held, 200, "last");
    rig.options.port = kt_http_endpoint(rig.server)->port;
    kt_http_close(rig.server, 60000);
    rig.server = NULL;
    assert_true(kt_ends_with(hear(fd, NULL), "last\n"));
    EXPECT_TEXT(rig.got.data, "Connection: close");
    assert_string_equal(hear(unanswered, NULL), "");
    reopen();
}

static SSL_CTX *self_signed_context(void)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    assert_true(X509_sign(certificate, key, EVP_sha256()) > 0);
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    assert_int_equal(SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1), 1);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return context;
}

static void test_tls_carries_a_large_body_both_ways(void **state)
{
    (void)state;
    rig.options.tls = self_signed_context();
    reopen();
    int fd = dial("");
    assert_int_equal(evutil_make_socket_nonblocking(fd), 0);
    SSL *client = SSL_new(rig.options.tls);
    SSL_set_fd(client, fd);
    SSL_set_connect_state(client);
    const char *request = padded("PUT / HTTP/1.0\r\nContent-Length: 200000\r\n\r\n", MAX_BODY);
    while (SSL_write(client, request, (int)strlen(request)) <= 0)
        turn();
    for (int got = 1; got > 0 || SSL_get_error(client, got) == SSL_ERROR_WANT_READ;) {
        turn();
        got = SSL_read(client, kt_buffer_reserve(&rig.got, 16384), 16384);
        rig.got.len += got > 0 ? (size_t)got : 0;
    }
    assert_true(SSL_get_shutdown(client) & SSL_RECEIVED_SHUTDOWN);
    EXPECT_TEXT(kt_buffer_text(&rig.got), padded("PUT /  [", MAX_BODY));
    SSL_free(client);
    (void)close(fd);
    kt_http_close(rig.server, 0);
    rig.server = NULL;
    SSL_CTX_free(rig.options.tls);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        TEST(test_one_connection_serves_every_framing),
        TEST(test_pipelined_requests_wait_for_a_late_answer),
        TEST(test_a_request_outlives_its_client),
        TEST(test_bad_requests_are_told_why),
        TEST(test_requests_share_a_bound_on_memory),
        TEST(test_only_an_idle_connection_makes_room),
        TEST(test_silent_clients_are_dropped),
        TEST(test_answers_given_at_a_stop_arrive),
        TEST(test_tls_carries_a_large_body_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
