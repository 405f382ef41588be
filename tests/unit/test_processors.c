/* The sink processors, over scripted sinks and a clock that the test moves. */
#include "agent/processors/processor.h"
#include "base/clock.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    char name[2];
    bool down;
    int *waiting; /* batches in its channel */
} scripted_sink;

typedef struct {
    kt_flow_group plan;
    kt_flow_member members[4];
    kt_processor *processor;
} group;

static const kt_logger silent;
static kt_channel channels[2];
static int waiting[2];
static scripted_sink sinks[4];
static int64_t clock_ms;
static int64_t retry_at;
static char trace[4096]; /* a letter a turn: 'a' delivered, 'A' failed, '.' found nothing */

static int64_t now(void)
{
    return clock_ms;
}

static kt_sink_result scripted_turn(void *self, kt_round *round)
{
    (void)round;
    scripted_sink *sink = self;
    char *mark = trace + strlen(trace);
    if (sink->down) {
        *mark = (char)(sink->name[0] - 'a' + 'A');
        return KT_SINK_FAILED;
    }
    if (*sink->waiting == 0) {
        *mark = '.';
        return KT_SINK_IDLE;
    }
    --*sink->waiting;
    *mark = sink->name[0];
    return KT_SINK_READY;
}

static kt_sink_member sink_on(char letter, size_t channel)
{
    scripted_sink *sink = &sinks[letter - 'a'];
    *sink = (scripted_sink){.name = {letter}, .waiting = &waiting[channel]};
    return (kt_sink_member){
        .name = sink->name, .turn = scripted_turn, .self = sink, .channel = &channels[channel]};
}

static kt_sink_member sink(char letter)
{
    return sink_on(letter, 0);
}

static kt_sink_member open_group(group *g, const kt_sink_member *members, size_t count)
{
    static char name[] = "g";
    g->plan.name = name;
    g->plan.members = g->members;
    g->plan.member_count = count;
    kt_error err;
    assert_int_equal(kt_processor_open(&g->plan, members, &silent, &g->processor, &err), KT_OK);
    return kt_processor_as_member(g->processor);
}

static group failover(int64_t first, int64_t second, int64_t third)
{
    return (group){.plan = {.processor = KT_PROCESSOR_FAILOVER, .max_penalty_ms = 10000},
                   .members = {{.priority = first}, {.priority = second}, {.priority = third}}};
}

static group balance(const char *selector, bool backoff)
{
    return (group){.plan = {.processor = KT_PROCESSOR_LOAD_BALANCE,
                            .selector = (char *)selector,
                            .backoff = backoff,
                            .max_timeout_ms = 10000}};
}

static const char *play(kt_sink_member top, int rounds, bool urgent)
{
    memset(trace, 0, sizeof trace);
    for (int i = 0; i < rounds; i++) {
        kt_round round = {.now = now, .urgent = urgent, .retry_at = KT_NEVER};
        (void)top.turn(top.self, &round);
        retry_at = round.retry_at;
    }
    return trace;
}

#define EXPECT(top, rounds, turns) assert_string_equal(play(top, rounds, false), turns)

static int reset(void **state)
{
    (void)state;
    clock_ms = 1;
    waiting[0] = waiting[1] = 100000;
    return 0;
}

static void a_lone_sink_is_retried_ever_more_slowly(void **state)
{
    (void)state;
    group g = {.plan.processor = KT_PROCESSOR_DEFAULT};
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink('a')}, 1);
    sinks[0].down = true;
    static const int64_t pauses[] = {250, 500, 1000, 2000, 4000, 5000};
    for (size_t i = 0; i < KT_COUNT(pauses); i++) {
        EXPECT(top, 1, "A");
        assert_int_equal(retry_at - clock_ms, pauses[i]);
    }
    play(top, 100, false);
    assert_int_equal(retry_at - clock_ms, 5000);
    sinks[0].down = false;
    waiting[0] = 1;
    EXPECT(top, 2, "a.");
    assert_int_equal(retry_at, KT_NEVER);
    kt_processor_close(g.processor);
}

static void penalties_double_up_to_the_most_and_end_with_a_delivery(void **state)
{
    (void)state;
    group g = failover(5, 10, 0);
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink('a'), sink('b')}, 2);
    EXPECT(top, 2, "bb");
    sinks[1].down = true;
    for (int failures = 1; failures < 80; failures++) {
        EXPECT(top, 2, "Baa");
        clock_ms += (failures < 4 ? 1000 << failures : 10000) - 1;
        EXPECT(top, 1, "a");
        clock_ms++;
    }
    sinks[1].down = false;
    EXPECT(top, 2, "bb");
    sinks[1].down = true;
    EXPECT(top, 1, "Ba");
    clock_ms += 2000;
    EXPECT(top, 1, "Ba");
    kt_processor_close(g.processor);
}

static void failover_waits_for_the_first_penalty_unless_urgent(void **state)
{
    (void)state;
    group g = failover(2, 1, 2); /* c ties with a, and is never used */
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink('a'), sink('b'), sink('c')}, 3);
    sinks[0].down = true;
    EXPECT(top, 1, "Ab");
    clock_ms += 500;
    sinks[1].down = true;
    EXPECT(top, 3, "B");
    assert_int_equal(retry_at, 2001);
    sinks[0].down = sinks[1].down = false;
    assert_string_equal(play(top, 1, true), "a");
    clock_ms += 60000;
    EXPECT(top, 2, "aa");
    kt_processor_close(g.processor);
}

static void a_trickle_is_balanced_too(void **state)
{
    (void)state;
    group g = balance("round_robin", false);
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink('a'), sink('b')}, 2);
    for (int i = 0; i < 4; i++) {
        waiting[0] = 1;
        EXPECT(top, 2, i % 2 ? "b." : "a.");
    }
    kt_processor_close(g.processor);
}

static void without_backoff_a_failed_member_keeps_its_turn(void **state)
{
    (void)state;
    group g = balance("round_robin", false);
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink('a'), sink('b'), sink('c')}, 3);
    sinks[1].down = true;
    EXPECT(top, 4, "aBcaBc");
    waiting[0] = 0;
    EXPECT(top, 1, ".");
    assert_int_equal(retry_at, KT_NEVER);
    kt_processor_close(g.processor);
}

static void backoff_remembers_failures_for_an_hour(void **state)
{
    (void)state;
    group g = balance("round_robin", true);
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink('a'), sink('b')}, 2);
    static const struct {
        int64_t healthy_ms, excluded_ms;
    } outages[] = {{0, 2000}, {0, 4000}, {3599999, 8000}, {0, 10000}, {3600000, 2000}};
    for (size_t i = 0; i < KT_COUNT(outages); i++) {
        clock_ms += outages[i].healthy_ms;
        sinks[0].down = true;
        EXPECT(top, 2, "Abb");
        sinks[0].down = false;
        clock_ms += outages[i].excluded_ms - 1;
        EXPECT(top, 2, "bb");
        clock_ms++;
        EXPECT(top, 2, "ab");
    }
    kt_processor_close(g.processor);
}

static void random_reaches_every_member_that_works(void **state)
{
    (void)state;
    group g = balance("random", false);
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink('a'), sink('b'), sink('c')}, 3);
    sinks[1].down = true;
    play(top, 1000, false);
    assert_int_equal(waiting[0], 99000);
    assert_non_null(strstr(trace, "aa"));
    assert_non_null(strstr(trace, "cc"));
    assert_non_null(strstr(trace, "Ba"));
    assert_null(strstr(trace, "BB"));
    kt_processor_close(g.processor);
}

static void an_empty_channel_does_not_hold_up_another(void **state)
{
    (void)state;
    group g = balance("round_robin", true);
    kt_sink_member top = open_group(&g, (kt_sink_member[]){sink_on('a', 0), sink_on('b', 1)}, 2);
    waiting[0] = 0;
    EXPECT(top, 2, ".b.b");
    sinks[1].down = true;
    EXPECT(top, 2, ".B.");
    assert_int_equal(retry_at, clock_ms + 2000);
    kt_processor_close(g.processor);
}

static void a_nested_group_fails_when_all_of_its_members_do(void **state)
{
    (void)state;
    group pair = balance("round_robin", true);
    group outer = failover(2, 1, 0);
    kt_sink_member inner = open_group(&pair, (kt_sink_member[]){sink('a'), sink('b')}, 2);
    kt_sink_member top = open_group(&outer, (kt_sink_member[]){inner, sink('c')}, 2);
    EXPECT(top, 4, "abab");
    sinks[0].down = true;
    EXPECT(top, 2, "Abb");
    sinks[1].down = true;
    EXPECT(top, 2, "Bcc");
    sinks[0].down = sinks[1].down = false;
    clock_ms += 2000;
    EXPECT(top, 4, "abab");
    kt_processor_close(outer.processor);
    kt_processor_close(pair.processor);
}

static void a_standby_that_gets_no_turn_does_not_put_off_the_retry(void **state)
{
    (void)state;
    group g = failover(3, 2, 1);
    kt_sink_member top =
        open_group(&g, (kt_sink_member[]){sink('a'), sink_on('b', 1), sink('c')}, 3);
    sinks[0].down = true;
    waiting[1] = 0;
    EXPECT(top, 1, "A.");
    assert_int_equal(retry_at, clock_ms + 2000);
    kt_processor_close(g.processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_lone_sink_is_retried_ever_more_slowly, reset),
        cmocka_unit_test_setup(penalties_double_up_to_the_most_and_end_with_a_delivery, reset),
        cmocka_unit_test_setup(failover_waits_for_the_first_penalty_unless_urgent, reset),
        cmocka_unit_test_setup(a_trickle_is_balanced_too, reset),
        cmocka_unit_test_setup(without_backoff_a_failed_member_keeps_its_turn, reset),
        cmocka_unit_test_setup(backoff_remembers_failures_for_an_hour, reset),
        cmocka_unit_test_setup(random_reaches_every_member_that_works, reset),
        cmocka_unit_test_setup(an_empty_channel_does_not_hold_up_another, reset),
        cmocka_unit_test_setup(a_nested_group_fails_when_all_of_its_members_do, reset),
        cmocka_unit_test_setup(a_standby_that_gets_no_turn_does_not_put_off_the_retry, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
