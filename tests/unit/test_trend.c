/* --watch's rates and verdicts, on simulated groups that commit every 5 s, sampled every 2 s. */
#include "tests/unit/expect.h"
#include "tools/groups/watch_view.h"

#include <stdlib.h>

typedef struct {
    size_t members, partitions;
    int64_t in, out; /* a second, on each partition */
    int64_t backlog; /* on each partition, at the start */
    int64_t hot;     /* more backlog, on the last */
    int64_t now_s;
    kt_trend trend;
} group;

static void sample(group *g)
{
    static const kt_group_member someone;
    kt_lag_sample s = {.group = {.state = g->members ? KT_GROUP_STATE_STABLE : KT_GROUP_STATE_EMPTY,
                                 .members = calloc(g->members + 1, sizeof someone),
                                 .member_count = g->members},
                       .rows = calloc(g->partitions, sizeof *s.rows),
                       .row_count = g->partitions,
                       .taken_ms = g->now_s * 1000};
    for (size_t p = 0; p < g->partitions; p++) {
        kt_lag_row *row = &s.rows[p];
        *row = (kt_lag_row){.topic = "t",
                            .partition = (int32_t)p,
                            .committed = g->now_s / 5 * 5 * g->out,
                            .end = g->backlog + g->now_s * g->in,
                            .owner = g->members ? &someone : NULL};
        row->end += p + 1 == g->partitions ? g->hot : 0;
        s.total += row->end - row->committed;
    }
    kt_trend_add(&g->trend, &s);
    g->now_s += 2;
}

static kt_outlook play(group *g, int64_t until_s)
{
    while (g->now_s <= until_s)
        sample(g);
    return kt_trend_outlook(&g->trend);
}

static void expect_words(group g, int64_t until_s, const char *pace, const char *advice)
{
    kt_outlook outlook = play(&g, until_s);
    kt_buffer text = {0};
    kt_watch_put_pace(&text, &outlook);
    if (!strstr(kt_buffer_text(&text), pace))
        fail_msg("'%s' lacks '%s'", kt_buffer_text(&text), pace);
    kt_buffer_clear(&text);
    kt_watch_put_advice(&text, &g.trend.last, &outlook);
    assert_string_equal(kt_buffer_text(&text), advice);
    kt_buffer_free(&text);
    kt_trend_clear(&g.trend);
}

static void steps_in_commits_hardly_move_the_rates(void **state)
{
    (void)state;
    group g = {.members = 2, .partitions = 4, .in = 100, .out = 200, .backlog = 1000000};
    for (int64_t s = 30; s < 1000; s += 2) {
        kt_outlook outlook = play(&g, s);
        assert_in_range(outlook.produce_rate, 399, 400);
        assert_in_range(outlook.consume_rate, 760, 840);
        assert_in_range(outlook.catch_up_s, (10000 - s) * 9 / 10, (10000 - s) * 11 / 10);
    }
    kt_trend_clear(&g.trend);
}

static void a_healthy_group_never_raises_an_alarm(void **state)
{
    (void)state;
    group g = {.members = 2, .partitions = 4, .in = 100, .out = 100};
    for (int64_t s = 0; s < 100; s += 2) {
        kt_pace pace = play(&g, s).pace;
        assert_true(pace == KT_PACE_CAUGHT_UP ||
                    pace == (s < 10 ? KT_PACE_MEASURING : KT_PACE_KEEPING_UP));
    }
    kt_trend_clear(&g.trend);
}

static void each_trouble_gets_its_own_advice(void **state)
{
    (void)state;
    const int64_t lots = 100000;
    expect_words((group){2, 8, .in = 180, .out = 100, .backlog = lots}, 60, "falling behind by 6",
                 "more consumers would help: up to 8 can work, and about 4 are needed");
    expect_words((group){2, 3, .in = 225, .out = 100, .backlog = lots}, 60, "falling behind",
                 "partitions are the limit: at most 3 consumers can work, and about 5 are needed");
    expect_words((group){5, 3, .out = 100, .backlog = lots}, 60, "catches up in about 15m",
                 "partitions are the limit: only 3 consumers can work");
    expect_words((group){2, 8, .out = 100, .backlog = 7000, .hot = lots}, 60, "catches up",
                 "more consumers cannot share the one partition with most lag: t-7");
    expect_words((group){2, 8, .in = 100, .backlog = lots}, 10, "measuring", "");
    expect_words((group){2, 8, .in = 100, .backlog = lots}, 12, "stalled", "");
    expect_words((group){0, 8, .backlog = lots}, 0, "no consumers", "");
    expect_words((group){0, 8, .out = 100, .backlog = lots}, 60, "catches up", "");
}

static void changes_to_the_group_are_not_taken_for_traffic(void **state)
{
    (void)state;
    group g = {.members = 2, .partitions = 2, .out = 100, .backlog = 100000};
    play(&g, 30);
    g.partitions = 3;
    assert_true(play(&g, 32).produce_rate == 0);
    g.out = 1; /* a rewind */
    assert_true(play(&g, 34).consume_rate < 0);
    assert_true(play(&g, 40).consume_rate > 0);
    g.members = 3;
    assert_true(play(&g, 42).consume_rate < 0);
    kt_trend_clear(&g.trend);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_in_commits_hardly_move_the_rates),
        cmocka_unit_test(a_healthy_group_never_raises_an_alarm),
        cmocka_unit_test(each_trouble_gets_its_own_advice),
        cmocka_unit_test(changes_to_the_group_are_not_taken_for_traffic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
