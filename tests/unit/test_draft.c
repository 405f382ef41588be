#include "interceptors/draft.h"
#include "tests/unit/plugin_fixtures.h"

static const kt_header headers[] = {{"a", {"1", 1}}, {"b", {NULL, 0}}, {"a", {"3", 1}}};
static const kt_record original = {.topic = "t",
                                   .key = {"k", 1},
                                   .value = {"v", 1},
                                   .headers = headers,
                                   .header_count = 3,
                                   .header_size = sizeof(kt_header)};
static kt_draft draft;
static const kt_record *record;

static int start(void **state)
{
    (void)state;
    kt_draft_init(&draft, &original);
    record = kt_draft_record(&draft);
    return 0;
}

static int release(void **state)
{
    (void)state;
    kt_draft_release(&draft);
    return 0;
}

static void setters_copy_and_small_edits_stay_off_the_heap(void **state)
{
    (void)state;
    char text[] = "new";
    assert_int_equal(kt_draft_set_topic(&draft, text), KT_OK);
    assert_int_equal(kt_draft_add_header(&draft, text, kt_text(text)), KT_OK);
    assert_false(kt_draft_owns_payload(&draft));
    assert_int_equal(kt_draft_set_key(&draft, kt_text(text)), KT_OK);
    assert_true(kt_draft_owns_payload(&draft));
    text[0] = 'x';

    assert_string_equal(record->topic, "new");
    assert_bytes(record->key, "new");
    assert_string_equal(record->headers[3].name, "new");
    assert_bytes(record->headers[3].value, "new");
    assert_null(draft.blocks);
}

static void null_and_empty_stay_apart(void **state)
{
    (void)state;
    assert_int_equal(kt_draft_set_key(&draft, kt_text("")), KT_OK);
    assert_int_equal(kt_draft_set_value(&draft, kt_text(NULL)), KT_OK);
    assert_bytes(record->key, "");
    assert_null(record->value.data);
}

static void partition_and_timestamp_carry_their_flags(void **state)
{
    (void)state;
    assert_int_equal(kt_draft_set_partition(&draft, 0), KT_OK);
    assert_int_equal(kt_draft_set_timestamp(&draft, 7), KT_OK);
    assert_int_equal(record->flags, KT_RECORD_PARTITION | KT_RECORD_TIMESTAMP);
    assert_int_equal(record->timestamp_ms, 7);
    assert_int_equal(kt_draft_set_partition(&draft, -1), KT_OK);
    assert_int_equal(kt_draft_set_timestamp(&draft, -1), KT_OK);
    assert_int_equal(record->flags, 0);
    assert_int_equal(record->partition, 0);
    assert_int_equal(record->timestamp_ms, 0);
}

static void a_bad_edit_changes_nothing(void **state)
{
    (void)state;
    assert_int_equal(kt_draft_set_topic(&draft, NULL), KT_EINVAL);
    assert_int_equal(kt_draft_set_topic(&draft, "a b"), KT_EINVAL);
    assert_int_equal(kt_draft_set_partition(&draft, -2), KT_EINVAL);
    assert_int_equal(kt_draft_set_timestamp(&draft, -2), KT_EINVAL);
    assert_int_equal(kt_draft_set_key(&draft, (kt_bytes){NULL, 1}), KT_EINVAL);
    assert_int_equal(kt_draft_set_value(&draft, (kt_bytes){"", SIZE_MAX}), KT_ETOOLARGE);
    assert_int_equal(kt_draft_add_header(&draft, NULL, kt_text("")), KT_EINVAL);
    assert_int_equal(kt_draft_add_header(&draft, "h", (kt_bytes){NULL, 1}), KT_EINVAL);
    assert_int_equal(kt_draft_remove_headers(&draft, NULL), KT_EINVAL);
    assert_memory_equal(record, &original, sizeof original);
    assert_false(kt_draft_owns_payload(&draft));
}

static void earlier_views_survive_many_large_edits(void **state)
{
    (void)state;
    char text[5000];
    assert_int_equal(kt_draft_add_header(&draft, "c", kt_text("4")), KT_OK);
    assert_int_equal(kt_draft_set_value(&draft, kt_text("first")), KT_OK);
    const kt_record earlier = *record;

    assert_int_equal(kt_draft_remove_headers(&draft, "a"), KT_OK);
    for (int i = 0; i < 1000; i++) {
        snprintf(text, sizeof text, "%*d", i * 4, i);
        assert_int_equal(kt_draft_add_header(&draft, "n", kt_text(text)), KT_OK);
        assert_int_equal(kt_draft_set_value(&draft, kt_text(text)), KT_OK);
    }

    assert_int_equal(record->header_count, 1002);
    assert_string_equal(record->headers[0].name, "b");
    assert_string_equal(record->headers[1].name, "c");
    for (int i = 0; i < 1000; i++) {
        snprintf(text, sizeof text, "%*d", i * 4, i);
        assert_bytes(record->headers[2 + i].value, text);
    }
    assert_bytes(earlier.value, "first");
    assert_memory_equal(earlier.headers, headers, sizeof headers);
    assert_bytes(earlier.headers[3].value, "4");
}

#define DRAFT_TEST(test) cmocka_unit_test_setup_teardown(test, start, release)

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRAFT_TEST(setters_copy_and_small_edits_stay_off_the_heap),
        DRAFT_TEST(null_and_empty_stay_apart),
        DRAFT_TEST(partition_and_timestamp_carry_their_flags),
        DRAFT_TEST(a_bad_edit_changes_nothing),
        DRAFT_TEST(earlier_views_survive_many_large_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
