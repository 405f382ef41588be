#include "agent/sources/ip_filter.h"
#include "agent/sources/ip_rules.h"
#include "base/error.h"

#include <event2/event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static kt_ip_verdict verdict_of(const char *text, const char *address, const kt_peer_facts *facts)
{
    kt_ip_rules *rules;
    kt_error err;
    assert_int_equal(kt_ip_rules_parse(text, &rules, &err), KT_OK);
    kt_ip_verdict verdict = kt_ip_rules_judge(rules, address, facts);
    kt_ip_rules_free(rules);
    return verdict;
}

static void first_matching_address_decides(void **state)
{
    (void)state;
    static const struct {
        const char *rules, *address;
        kt_ip_verdict verdict;
    } cases[] = {
        {"allow:ip:10.*, deny:ip:*", "10.1.2.3", KT_IP_ALLOW},
        {"allow:ip:10.*, deny:ip:*", "110.1.2.3", KT_IP_DENY},
        {"allow:ip:10.*, deny:ip:*", "101.1.2.3", KT_IP_DENY},
        {"allow:ip:10.*", "11.1.2.3", KT_IP_ALLOW},
        {"deny:ip:10.0.0.?", "10.0.0.7", KT_IP_DENY},
        {"deny:ip:10.0.0.?", "10.0.0.77", KT_IP_ALLOW},
        {"deny:ip:10.0.[0-4].1|10.9.9.9", "10.0.4.1", KT_IP_DENY},
        {"deny:ip:10.0.[0-4].1|10.9.9.9", "10.0.4.11", KT_IP_ALLOW},
        {"deny:ip:0:0:0:0:0:0:0:1", "::1", KT_IP_DENY},
        {"deny:ip:2001:DB8::*", "2001:db8::1", KT_IP_DENY},
        {"deny:name:localhost", "127.0.0.1", KT_IP_DENY},
        {"allow:ip:10.*, deny:name:*", "10.1.2.3", KT_IP_ALLOW},
        {"allow:ip:10.*, deny:name:*", "11.1.2.3", KT_IP_NEEDS_FACTS},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++)
        if (verdict_of(cases[i].rules, cases[i].address, NULL) != cases[i].verdict)
            fail_msg("%s for %s", cases[i].rules, cases[i].address);
}

static void names_match_whole(void **state)
{
    (void)state;
    const char *rules = "allow:name:*.example.com, allow:name:localhost, deny:ip:*";
    const kt_peer_facts member = {{"A.Example.com"}, false}, own = {{"here"}, true},
                        longer = {{"a.example.com.test"}, false}, namesake = {{"localhost"}, false};
    assert_int_equal(verdict_of(rules, "192.0.2.1", &member), KT_IP_ALLOW);
    assert_int_equal(verdict_of(rules, "192.0.2.1", &own), KT_IP_ALLOW);
    assert_int_equal(verdict_of(rules, "192.0.2.1", &longer), KT_IP_DENY);
    assert_int_equal(verdict_of(rules, "192.0.2.1", &namesake), KT_IP_DENY);
}

static void malformed_rules_are_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {",",
                                        "allow",
                                        "Allow:ip:*",
                                        "ip:*",
                                        "deny:host:a",
                                        "deny:ip:",
                                        "deny:ip:(",
                                        "deny:ip:10.0.0.0/8",
                                        "allow:ip:10.* deny:ip:*"};
    kt_ip_rules *rules;
    kt_error err;
    for (size_t i = 0; i < KT_COUNT(texts); i++)
        assert_int_equal(kt_ip_rules_parse(texts[i], &rules, &err), KT_ECONFIG);
}

typedef struct {
    size_t admitted, refused;
} outcomes;

static void on_admitted(void *context, int fd, const kt_endpoint *peer)
{
    (void)peer;
    ((outcomes *)context)->admitted++;
    assert_int_equal(close(fd), 0);
}

static void on_refused(void *context, const kt_endpoint *peer, const char *reason)
{
    (void)peer;
    (void)reason;
    ((outcomes *)context)->refused++;
}

/* Returns what became of the clients, after waiting for the verdicts on `awaited` of them. */
static outcomes filter_clients(const char *rules, size_t clients, size_t awaited)
{
    outcomes seen = {0};
    struct event_base *loop = event_base_new();
    kt_ip_filter_options options = {rules, on_admitted, on_refused, &seen};
    kt_ip_filter *filter;
    kt_error err;
    assert_int_equal(kt_ip_filter_open(loop, &options, &filter, &err), KT_OK);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    for (size_t i = 0; i < clients; i++)
        kt_ip_filter_accept(filter, dup(ends[0]), &(kt_endpoint){"127.0.0.1", 1});
    while (seen.admitted + seen.refused < awaited)
        assert_int_equal(event_base_loop(loop, EVLOOP_ONCE), 0);
    kt_ip_filter_close(filter);
    event_base_free(loop);

    close(ends[0]);
    assert_int_equal(read(ends[1], &(char){0}, 1), 0); /* every copy has been closed */
    close(ends[1]);
    return seen;
}

static void names_are_looked_up_beside_the_loop(void **state)
{
    (void)state;
    assert_int_equal(filter_clients("allow:name:localhos*, deny:ip:*", 40, 40).admitted, 40);
    assert_int_equal(filter_clients("allow:name:*.invalid, deny:ip:*", 40, 40).refused, 40);
}

static void closing_admits_nobody_who_waits(void **state)
{
    (void)state;
    assert_int_equal(filter_clients("allow:name:*", 40, 0).admitted, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_matching_address_decides),
        cmocka_unit_test(names_match_whole),
        cmocka_unit_test(malformed_rules_are_refused),
        cmocka_unit_test(names_are_looked_up_beside_the_loop),
        cmocka_unit_test(closing_admits_nobody_who_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
