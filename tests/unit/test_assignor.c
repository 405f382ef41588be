/* The contract of kt_assign. tests/interop/test_assignors.py compares its results with Java's. */
#include <kt/assignor.h>

#include "base/error.h"
#include "partitioner/java_string.h"
#include "tests/unit/expect.h"

#define LAYOUT(topic_array, member_array)                                                          \
    (kt_assignor_group)                                                                            \
    {                                                                                              \
        sizeof(kt_assignor_group), topic_array, KT_COUNT(topic_array), sizeof(topic_array)[0],     \
            member_array, KT_COUNT(member_array), sizeof(member_array)[0]                          \
    }

static const char *const both[] = {"a", "first", "a", "absent"};
static const kt_assignor_topic topics[] = {{"first", 2}, {"unread", 1}, {"a", 1}};
static const kt_assignor_member pair[] = {{"B", NULL, both, 4}, {"A", NULL, both, 4}};

/* `expected` has the first letter of each partition's owner, or '-'. */
static void expect_owners(kt_assignor assignor, kt_assignor_group group, const char *expected)
{
    int32_t owners[8];
    char got[9] = "";
    EXPECT_OK(kt_assign(assignor, &group, owners, strlen(expected), &err));
    for (size_t i = 0; expected[i]; i++)
        got[i] = *(owners[i] < 0 ? "-" : group.members[owners[i]].id);
    assert_string_equal(got, expected);
}

static void owners_follow_the_callers_order(void **state)
{
    (void)state;
    expect_owners(KT_ASSIGNOR_RANGE, LAYOUT(topics, pair), "AB-A");
    expect_owners(KT_ASSIGNOR_ROUNDROBIN, LAYOUT(topics, pair), "BA-A");
    expect_owners(KT_ASSIGNOR_ROUNDROBIN_0_11, LAYOUT(topics, pair), "AB-A");

    kt_assignor_group nobody = LAYOUT(topics, pair);
    nobody.member_count = 0;
    expect_owners(KT_ASSIGNOR_RANGE, nobody, "----");
    expect_owners(KT_ASSIGNOR_ROUNDROBIN, nobody, "----");
}

static void only_java_consumers_put_static_members_first(void **state)
{
    (void)state;
    const kt_assignor_member members[] = {{"A", NULL, both, 2}, {"B", "z", both, 2}};
    expect_owners(KT_ASSIGNOR_RANGE, LAYOUT(topics, members), "BA-B");
    expect_owners(KT_ASSIGNOR_ROUNDROBIN_1_1, LAYOUT(topics, members), "AB-A");
}

static void text_is_ordered_and_hashed_as_utf16(void **state)
{
    (void)state;
    assert_int_equal((int32_t)kt_java_hash(0, "[first,10]"), -571085017);
    assert_int_equal(kt_java_hash(0, "\U0001F600"), 0xd83d * 31 + 0xde00);
    assert_true(kt_java_compare("\U0001F600", "\uFF21") < 0);
    assert_true(kt_java_compare("a", "ab") < 0);
    assert_true(kt_java_compare("\xfe", "\xff") < 0);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    int32_t owners[4];
#define REFUSED(topic_array, member_array, count, text)                                            \
    EXPECT_ERROR(                                                                                  \
        kt_assign(KT_ASSIGNOR_RANGE, &LAYOUT(topic_array, member_array), owners, count, &err),     \
        KT_EINVAL, text)
    const kt_assignor_topic twice[] = {{"a", 2}, {"a", 2}}, huge[] = {{"a", 1}, {"b", SIZE_MAX}};
    const kt_assignor_member twins[] = {{.id = "A"}, {.id = "A", .instance_id = "i"}};
    const kt_assignor_member fenced[] = {{"A", "i", NULL, 0}, {"B", "i", NULL, 0}};
    const kt_assignor_member nameless[] = {{0}}, hollow[] = {{.id = "A", .topic_count = 1}};
    REFUSED(topics, pair, 3, "the topics have 4 partitions");
    REFUSED(twice, pair, 4, "topic 'a' is given twice");
    REFUSED(huge, pair, 0, "topic 'b' takes the group past");
    REFUSED(topics, twins, 4, "member 'A' is given twice");
    REFUSED(topics, fenced, 4, "the instance id 'i'");
    REFUSED(topics, nameless, 4, "member 0 has no id");
    REFUSED(topics, hollow, 4, "topic 0 of member 'A'");
    EXPECT_ERROR(kt_assign(KT_ASSIGNOR_RANGE, NULL, owners, 4, &err), KT_EINVAL, "needs a group");
}

static void newer_members_work_until_they_use_what_is_new(void **state)
{
    (void)state;
    struct {
        kt_assignor_member known;
        const char *rack;
    } newer[] = {{pair[0], NULL}, {pair[1], NULL}};
    kt_assignor_group group = LAYOUT(topics, pair);
    group.members = &newer[0].known;
    group.member_size = sizeof newer[0];
    int32_t owners[4];
    EXPECT_OK(kt_assign(KT_ASSIGNOR_RANGE, &group, owners, 4, &err));
    assert_memory_equal(owners, ((int32_t[]){1, 0, -1, 1}), sizeof owners);
    newer[1].rack = "r";
    EXPECT_ERROR(kt_assign(KT_ASSIGNOR_RANGE, &group, owners, 4, &err), KT_EINVAL, "upgrade");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(owners_follow_the_callers_order),
        cmocka_unit_test(only_java_consumers_put_static_members_first),
        cmocka_unit_test(text_is_ordered_and_hashed_as_utf16),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(newer_members_work_until_they_use_what_is_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
