#include "base/suggest.h"
#include "settings_support.h"

static void integers_are_whole_decimal_and_in_range(void **state)
{
    (void)state;
    int64_t value;
    assert_true(kt_parse_int(kt_span_of("-9223372036854775808"), INT64_MIN, 0, &value));
    assert_true(value == INT64_MIN);
    assert_true(kt_parse_int(kt_span_of("+010"), 0, 10, &value));
    assert_int_equal(value, 10);
    const char *bad[] = {"", "-", "1 ", "10MB", "0x10", "1.0", "1,000", "9223372036854775808"};
    for (size_t i = 0; i < KT_COUNT(bad); i++)
        assert_false(kt_parse_int(kt_span_of(bad[i]), INT64_MIN, INT64_MAX, &value));
    assert_false(kt_parse_int(kt_span_of("11"), 0, 10, &value));
}

static void doubles_are_finite_and_decimal(void **state)
{
    (void)state;
    double value;
    assert_true(kt_parse_double(kt_span_of("2.5e1"), &value));
    assert_true(value == 25.0);
    const char *bad[] = {"", ".", "nan", "inf", "1e999", "0x1p2", "0,5", "1.2.3"};
    for (size_t i = 0; i < KT_COUNT(bad); i++)
        assert_false(kt_parse_double(kt_span_of(bad[i]), &value));
}

static void lists_are_trimmed_and_skip_empty_items(void **state)
{
    (void)state;
    kt_span rest = kt_span_of(" a b ,,\xc2\xa0z\t, "), item;
    assert_true(kt_list_next(&rest, ',', &item) && kt_span_is(item, "a b"));
    assert_true(kt_list_next(&rest, ',', &item) && kt_span_is(item, "z"));
    assert_false(kt_list_next(&rest, ',', &item));
}

static void every_code_point_survives_utf8(void **state)
{
    (void)state;
    kt_buffer text = {0};
    for (uint32_t c = 0; c <= 0x10ffff; c++) {
        kt_buffer_clear(&text);
        kt_utf8_append(&text, c);
        uint32_t decoded = c;
        bool is_surrogate = c >= 0xd800 && c <= 0xdfff;
        assert_int_equal(kt_utf8_decode(text.data, text.len, &decoded),
                         is_surrogate ? 0 : text.len);
        assert_int_equal(decoded, c);
    }
    kt_buffer_free(&text);
    const char *bad[] = {"\x80", "\xc0\xaf", "\xe0\x80\xaf", "\xe2\x82", "\xf4\x90\x80\x80"};
    for (size_t i = 0; i < KT_COUNT(bad); i++)
        assert_false(kt_utf8_valid(bad[i], strlen(bad[i])));
}

static void shown_text_cannot_drive_a_terminal(void **state)
{
    (void)state;
    assert_string_equal(KT_SHOW("é\x1b[2J\n\xff\xc2\x9b"), "é\\x1b[2J\\x0a\\xff\\xc2\\x9b");
    char escapes[1000];
    memset(escapes, 0x1b, sizeof escapes);
    assert_true(kt_ends_with(kt_show((kt_span){escapes, sizeof escapes}).text, "\\x1b..."));
}

static void only_a_near_name_is_suggested(void **state)
{
    (void)state;
    const char *names[] = {"acks", "bootstrap.servers", "topic", "topics", NULL};
    assert_string_equal(kt_suggest("boostrap.servers", names), "bootstrap.servers");
    assert_string_equal(kt_suggest("BOOTSTRAP_SERVERS", names), "bootstrap.servers");
    assert_string_equal(kt_suggest("akcs", names), "acks");
    assert_string_equal(kt_suggest("topcis", names), "topics");
    assert_null(kt_suggest("apps", names));
    assert_null(kt_suggest("", names));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_whole_decimal_and_in_range),
        cmocka_unit_test(doubles_are_finite_and_decimal),
        cmocka_unit_test(lists_are_trimmed_and_skip_empty_items),
        cmocka_unit_test(every_code_point_survives_utf8),
        cmocka_unit_test(shown_text_cannot_drive_a_terminal),
        cmocka_unit_test(only_a_near_name_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
