/* kt-produce's accounting: blocks settle in any order, and are counted and saved in input order. */
#include "tools/produce/window.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    char path[32];
    kt_failed_file *failed;
    kt_window *window;
} fixture;

static int set_up(void **state)
{
    static fixture test;
    test = (fixture){.path = "/tmp/kt-failed-XXXXXX"};
    assert_int_equal(close(mkstemp(test.path)), 0);
    assert_int_equal(kt_failed_file_open(test.path, kt_text(""), false, &test.failed, NULL), KT_OK);
    test.window = kt_window_new(100, test.failed);
    *state = &test;
    return 0;
}

static int tear_down(void **state)
{
    fixture *test = *state;
    kt_window_free(test->window);
    kt_failed_file_close(test->failed, NULL);
    return unlink(test->path);
}

static void assert_saved(fixture *test, const char *expected)
{
    assert_int_equal(kt_failed_file_close(test->failed, NULL), KT_OK);
    test->failed = NULL;
    char text[64] = "";
    FILE *file = fopen(test->path, "re");
    assert_non_null(file);
    assert_int_equal(fread(text, 1, sizeof text - 1, file), strlen(expected));
    assert_int_equal(fclose(file), 0);
    assert_string_equal(text, expected);
}

/* Each byte is a line: a capital is acknowledged, '!' is refused, and any other fails. */
static kt_block *admit(fixture *test, int64_t first, const char *lines, size_t cost)
{
    kt_block *block = kt_block_new(strlen(lines));
    assert_non_null(block);
    block->first = (kt_line_place){"input", first};
    for (uint32_t i = 0; lines[i]; i++) {
        kt_line_fate fate = lines[i] == '!' ? KT_LINE_REFUSED : KT_LINE_FAILED;
        if (lines[i] >= 'A' && lines[i] <= 'Z')
            fate = KT_LINE_ACKNOWLEDGED;
        block->data[i] = lines[i];
        block->lines[block->line_count++] = (kt_line){i, 1, fate};
    }
    kt_window_admit(test->window, block, cost);
    return block;
}

static void blocks_leave_in_input_order(void **state)
{
    fixture *test = *state;
    kt_block *first = admit(test, 1, "A!cD", 1);
    kt_window_let_go(admit(test, 5, "eF", 1));
    assert_int_equal(kt_window_tally(test->window).lines[KT_LINE_ACKNOWLEDGED], 0);

    kt_window_let_go(first);
    kt_line_tally tally = kt_window_tally(test->window);
    assert_int_equal(tally.lines[KT_LINE_ACKNOWLEDGED], 3);
    assert_int_equal(tally.lines[KT_LINE_FAILED], 2);
    assert_int_equal(tally.first_missing.line, 3);
    assert_int_equal(tally.acknowledged_since, 2);
    assert_saved(test, "!\nc\ne\n");
}

static void the_budget_binds_unless_the_window_is_empty(void **state)
{
    fixture *test = *state;
    assert_true(kt_window_await_room(test->window, 500, 0));
    kt_block *block = admit(test, 1, "A", 60);
    assert_true(kt_window_await_room(test->window, 40, 0));
    assert_false(kt_window_await_room(test->window, 41, 0));
    kt_window_let_go(block);
    assert_true(kt_window_await_room(test->window, 41, 0));
}

static void the_pulse_follows_the_oldest_block(void **state)
{
    fixture *test = *state;
    kt_block *block = admit(test, 1, "A", 1);
    kt_window_hold(block, 1);
    uint64_t pulse = kt_window_pulse(test->window);
    kt_window_let_go(admit(test, 2, "B", 1));
    assert_int_equal(kt_window_pulse(test->window), pulse);
    kt_window_let_go(block);
    assert_int_not_equal(kt_window_pulse(test->window), pulse);
    kt_window_release(block, 1);
    assert_int_equal(kt_window_pulse(test->window), 0);
}

static void half_a_line_is_neither_counted_nor_saved(void **state)
{
    fixture *test = *state;
    kt_block *block = admit(test, 1, "a!", 1);
    block->cuts_line = true;
    kt_window_let_go(block);
    assert_int_equal(kt_window_tally(test->window).lines[KT_LINE_REFUSED], 0);
    assert_saved(test, "a\n");
}

static void a_first_line_that_resembles_a_mark_is_shielded(void **state)
{
    fixture *test = *state;
    kt_failed_file_write(test->failed, kt_text("\xFF\xFEx"), true);
    assert_saved(test, "\xEF\xBB\xBF\xFF\xFEx\n");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(blocks_leave_in_input_order),
        TEST(the_budget_binds_unless_the_window_is_empty),
        TEST(the_pulse_follows_the_oldest_block),
        TEST(half_a_line_is_neither_counted_nor_saved),
        TEST(a_first_line_that_resembles_a_mark_is_shielded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
