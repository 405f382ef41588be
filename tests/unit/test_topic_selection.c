#include "base/buffer.h"
#include "base/error.h"
#include "tools/common/topic_pattern.h"
#include "tools/topics/selection.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static kt_topic_info topics[] = {
    {.name = "__consumer_offsets"},
    {.name = "a-b"},
    {.name = "a.b"},
    {.name = "c-d"},
    {.name = "first"},
    {.name = "first2"},
};
static const kt_topology topology = {.topics = topics, .topic_count = KT_COUNT(topics)};

/* `expected` is the names, each followed by a space, or else the error. */
static void check(kt_topic_query query, const char *expected)
{
    kt_topic_selection selection;
    kt_error err;
    kt_buffer got = {0};
    if (kt_topics_select(&topology, &query, &selection, &err) != KT_OK)
        kt_buffer_puts(&got, err.message);
    for (size_t i = 0; i < selection.count; i++)
        kt_buffer_printf(&got, "%s ", selection.names[i]);
    assert_string_equal(kt_buffer_text(&got), expected);
    kt_buffer_free(&got);
    kt_topic_selection_clear(&selection);
}

static void patterns_match_whole_names(void **state)
{
    (void)state;
    check((kt_topic_query){.text = "firs"}, "");
    check((kt_topic_query){.text = "f.*t"}, "first ");
    check((kt_topic_query){.text = "first|first2|a"}, "first first2 ");
    check((kt_topic_query){.text = "'first2, c-d'"}, "c-d first2 ");
    check((kt_topic_query){.text = "(a,c)-."}, "a-b c-d ");
    check((kt_topic_query){.text = "\\p{Ll}{4,5}"}, "first ");
}

static void an_exact_name_means_only_that_topic(void **state)
{
    (void)state;
    check((kt_topic_query){.text = "a.b"}, "a.b ");
    check((kt_topic_query){.text = "\"a.b\",f.*2", .destructive = true}, "a.b first2 ");
}

static void a_missing_name_is_a_pattern_only_for_reading(void **state)
{
    (void)state;
    check((kt_topic_query){.text = "c.d"}, "c-d ");
    check((kt_topic_query){.text = "c.d", .destructive = true}, "");
}

static void internal_topics_change_only_by_name(void **state)
{
    (void)state;
    check((kt_topic_query){.text = "_.*"}, "__consumer_offsets ");
    check((kt_topic_query){.text = "_.*", .destructive = true}, "");
    check((kt_topic_query){.text = "__consumer_offsets", .destructive = true},
          "__consumer_offsets ");
    check((kt_topic_query){.exclude_internal = true}, "a-b a.b c-d first first2 ");
}

static void failures_name_the_remedy(void **state)
{
    (void)state;
    check((kt_topic_query){.text = "frist", .must_match = true},
          "Topic 'frist' does not exist as expected; did you mean 'first'?");
    check((kt_topic_query){.text = "*"},
          "'*' is an invalid regular expression: quantifier does not follow a repeatable item; "
          "write .* for any text");
}

static void endless_backtracking_is_an_error(void **state)
{
    (void)state;
    char name[64] = "";
    memset(name, 'a', sizeof name - 2);
    name[sizeof name - 2] = '-';
    kt_topic_pattern *pattern;
    bool matches;
    assert_int_equal(kt_topic_pattern_compile("(a|aa)+", &pattern, NULL), KT_OK);
    assert_int_equal(kt_topic_pattern_match(pattern, name, &matches, NULL), KT_EINVAL);
    kt_topic_pattern_free(pattern);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_whole_names),
        cmocka_unit_test(an_exact_name_means_only_that_topic),
        cmocka_unit_test(a_missing_name_is_a_pattern_only_for_reading),
        cmocka_unit_test(internal_topics_change_only_by_name),
        cmocka_unit_test(failures_name_the_remedy),
        cmocka_unit_test(endless_backtracking_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
