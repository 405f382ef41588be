/* kt-produce's decoder and line reader, fed in reads of every size. */
#include "base/buffer.h"
#include "base/error.h"
#include "tools/produce/decoder.h"
#include "tools/produce/line_reader.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define BYTES(literal) ((kt_bytes){literal, sizeof(literal) - 1})

typedef struct {
    kt_bytes rest;
    size_t step;
    bool stalls; /* fails where a slow pipe would block */
} script;

static kt_status read_script(void *context, char *buffer, size_t room, size_t *len, kt_error *err)
{
    script *input = context;
    if (input->rest.len == 0 && input->stalls)
        return kt_fail(err, KT_ECLOSED, "would block");
    *len = input->rest.len < input->step ? input->rest.len : input->step;
    *len = *len < room ? *len : room;
    memcpy(buffer, input->rest.data, *len);
    input->rest = (kt_bytes){(const char *)input->rest.data + *len, input->rest.len - *len};
    return KT_OK;
}

/* Renders each whole line followed by '|', and checks the numbering. */
static kt_status render(script input, kt_line_rules rules, kt_buffer *out, kt_error *err)
{
    kt_decoder decoder = {.source = {read_script, &input}};
    kt_line_reader reader = {
        .source = kt_decoder_stream(&decoder), .rules = rules, .next = {"x", 1}};
    int64_t number = 1;
    kt_block *block;
    kt_status rc;
    while ((rc = kt_line_reader_next(&reader, &block, err)) == KT_OK && block) {
        assert_true(block->len <= rules.max_line_len + rules.delimiter.len + rules.read_size);
        for (size_t i = 0; i < block->line_count; i++) {
            assert_int_equal(kt_block_position(block, i).line, number);
            kt_buffer_append(out, kt_block_text(block, i).data, kt_block_text(block, i).len);
            if (!kt_block_lacks_end(block, i)) {
                kt_buffer_putc(out, '|');
                number++;
            }
        }
        kt_block_free(block);
    }
    assert_int_equal(reader.next.line, number);
    assert_int_equal(kt_line_reader_finished(&reader), rc == KT_OK);
    kt_line_reader_clear(&reader);
    kt_decoder_clear(&decoder);
    return rc;
}

static void check(script input, kt_bytes delimiter, kt_bytes expected, const char *error)
{
    for (input.step = 1; input.step <= input.rest.len + 1; input.step++) {
        kt_buffer out = {0};
        kt_error err = {0};
        kt_status rc = render(input, (kt_line_rules){delimiter, 10, 16}, &out, &err);
        assert_int_equal(rc == KT_OK, error == NULL);
        if (error)
            assert_non_null(strstr(err.message, error));
        assert_int_equal(out.len, expected.len);
        assert_memory_equal(kt_buffer_text(&out), expected.data, expected.len);
        kt_buffer_free(&out);
    }
}

#define LINES(input, lines) check((script){.rest = BYTES(input)}, BYTES(""), BYTES(lines), NULL)
#define SPLIT(input, delimiter, lines)                                                             \
    check((script){.rest = BYTES(input)}, BYTES(delimiter), BYTES(lines), NULL)
#define FAILS(input, lines, error)                                                                 \
    check((script){.rest = BYTES(input)}, BYTES(""), BYTES(lines), error)
#define BEFORE_BLOCKING(input, lines)                                                              \
    check((script){.rest = BYTES(input), .stalls = true}, BYTES(""), BYTES(lines), "would block")

static void lines_end_as_in_kafka(void **state)
{
    (void)state;
    LINES("", "");
    LINES("a\nb\r\nc\rd", "a|b|c|d|");
    LINES("\n\r\n\r\r\n\n", "|||||");
    LINES("a\r\n", "a|");
    LINES("a\n\rb", "a||b|");
    LINES("a\0\xFF\x80\n", "a\0\xFF\x80|");
}

static void a_delimiter_replaces_the_line_ends(void **state)
{
    (void)state;
    SPLIT("a\r\nb\n", "\n", "a\r|b|");
    SPLIT("a\nb--c----d-", "--", "a\nb|c||d-|");
    SPLIT("0123456789abcdefghij<=>k<=", "<=>", "0123456789abcdefghij|k<=|");
}

static void a_whole_line_never_waits_for_more_input(void **state)
{
    (void)state;
    BEFORE_BLOCKING("\n", "|");
    BEFORE_BLOCKING("a\r", "a|");
    BEFORE_BLOCKING("a\r\nhalf", "a|");
    BEFORE_BLOCKING("\xEF\n", "\xEF|");
    BEFORE_BLOCKING("\xFF\xFEx\0\r\0", "x|");
}

static void long_lines_pass_in_pieces(void **state)
{
    (void)state;
    LINES("a\n0123456789012345678901234567890123456789\r\nb",
          "a|0123456789012345678901234567890123456789|b|");
    LINES("0123456789x", "0123456789x|");
}

static void only_a_leading_mark_is_dropped(void **state)
{
    (void)state;
    LINES("\xEF\xBB\xBF", "");
    LINES("\xEF\xBB\xBFx\n\xEF\xBB\xBFy", "x|\xEF\xBB\xBFy|");
    LINES("\xEF\xBB", "\xEF\xBB|");
}

static void utf16_is_converted(void **state)
{
    (void)state;
    /* U+010A holds the byte of LF, and U+1F600 is a surrogate pair. */
    LINES("\xFF\xFEx\0\r\0\n\0\x0A\x01\x3D\xD8\x00\xDE", "x|\xC4\x8A\xF0\x9F\x98\x80|");
    LINES("\xFE\xFF\0x\0\n\0y", "x|y|");
    FAILS("\xFF\xFEx\0\n\0\x3D\xD8y\0", "x|", "unpaired surrogate");
    FAILS("\xFF\xFEx\0\n\0y", "x|", "half a character");
    FAILS("\xFF\xFE\0\0x\0\0\0", "", "UTF-32LE");
}

static void more_lines_than_a_block_holds_are_carried_over(void **state)
{
    (void)state;
    kt_buffer in = {0};
    kt_buffer expected = {0};
    kt_buffer out = {0};
    for (int i = 0; i < 5 * KT_BLOCK_MAX_LINES; i++) {
        kt_buffer_printf(&in, "%d\r\n", i);
        kt_buffer_printf(&expected, "%d|", i);
    }
    script input = {.rest = {in.data, in.len}, .step = in.len};
    assert_int_equal(render(input, (kt_line_rules){BYTES(""), 10, in.len}, &out, NULL), KT_OK);
    assert_string_equal(kt_buffer_text(&out), kt_buffer_text(&expected));
    kt_buffer_free(&in);
    kt_buffer_free(&expected);
    kt_buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_end_as_in_kafka),
        cmocka_unit_test(a_delimiter_replaces_the_line_ends),
        cmocka_unit_test(a_whole_line_never_waits_for_more_input),
        cmocka_unit_test(long_lines_pass_in_pieces),
        cmocka_unit_test(only_a_leading_mark_is_dropped),
        cmocka_unit_test(utf16_is_converted),
        cmocka_unit_test(more_lines_than_a_block_holds_are_carried_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
