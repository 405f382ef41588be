#include "agent/monitor/monitor.h"

#include "base/text.h"
#include "expect.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void note_port(void *port, kt_log_level level, const char *message)
{
    (void)level;
    static const char start[] = "monitoring at http://127.0.0.1:";
    if (kt_starts_with(message, start))
        *(uint16_t *)port = (uint16_t)strtol(message + strlen(start), NULL, 10);
}

static bool answer_has(uint16_t port, const char *path, const char *text)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_true(dprintf(fd, "GET %s HTTP/1.0\r\n\r\n", path) > 0);
    static char answer[65536];
    ssize_t len = recv(fd, answer, sizeof answer - 1, MSG_WAITALL);
    (void)close(fd);
    return len > 0 && memmem(answer, (size_t)len, text, strlen(text));
}

static void test_it_answers_while_events_flow_and_after_the_halt(void **state)
{
    (void)state;
    kt_span text = kt_span_of("a.sources=r\na.channels=c\na.sinks=k\na.channels.c.type=memory\n"
                              "a.sources.r.type=seq\na.sources.r.channels=c\n"
                              "a.sinks.k.type=null\na.sinks.k.channel=c\n");
    const char *file = "a.conf";
    kt_flow_request request = {.agent = "a", .files = &file, .file_count = 1, .texts = &text};
    uint16_t port = 0;
    kt_logger logger = {.write = note_port, .context = &port, .level = KT_LOG_INFO};
    kt_flow *flow;
    kt_agent *agent;
    kt_monitor *monitor;
    EXPECT_OK(kt_flow_load(&request, &flow, &err));
    EXPECT_OK(kt_agent_start(flow, &logger, &agent, &err));
    kt_monitor_settings settings = {.enabled = true, .host = "127.0.0.1"};
    EXPECT_OK(kt_monitor_start(agent, &settings, &logger, &monitor, &err));

    for (int i = 0; i < 20; i++) {
        assert_true(answer_has(port, "/metrics", "\"SINK.k\":{"));
        assert_true(answer_has(port, "/metrics/prometheus", "kt_agent_health{agent=\"a\"} 0"));
        assert_true(answer_has(port, "/status", "\"phase\":\"running\""));
    }
    assert_true(kt_agent_halt(agent, 60000));
    assert_true(answer_has(port, "/health", "agent a is stopping"));
    kt_monitor_stop(monitor);
    kt_agent_free(agent);
    kt_flow_free(flow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_answers_while_events_flow_and_after_the_halt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
