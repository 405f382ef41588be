#include "protocol/message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define BYTES(literal) kt_reader_of(literal, sizeof(literal) - 1)

static kt_arena arena;
static kt_writer out;
static kt_error err;

static int clean_up(void **state)
{
    (void)state;
    kt_arena_free(&arena);
    kt_writer_free(&out);
    return 0;
}

static void *read_request(int16_t key, int16_t version, kt_reader frame)
{
    void *body;
    kt_request_header header = {.api_key = key, .api_version = version};
    kt_request_body_read(&frame, &header, &arena, &body, &err);
    return body;
}

static void assert_refused(int16_t key, int16_t version, kt_reader frame, const char *message)
{
    assert_null(read_request(key, version, frame));
    assert_string_equal(err.message, message);
}

static void bad_requests_are_refused_by_field(void **state)
{
    (void)state;
    assert_refused(KT_API_HEARTBEAT, 0, BYTES("\0\1g\0\0"),
                   "Heartbeat v0 request: generation_id is cut short");
    assert_refused(KT_API_METADATA, 0, BYTES("\xff\xff\xff\xff"),
                   "Metadata v0 request: topics must not be null");
    assert_refused(KT_API_METADATA, 1, BYTES("\x7f\xff\xff\xff\0\0"),
                   "Metadata v1 request: topics counts more items than follow");
    assert_refused(KT_API_METADATA, 9, BYTES("\0\xff\xff\xff\xff\x10"),
                   "Metadata v9 request: topics has a varint of more than 32 bits");
    assert_refused(KT_API_PRODUCE, 2, BYTES(""), "Produce version 2 is not supported, only 3 to 9");
    assert_refused(-1, 0, BYTES(""), "API key -1 is not supported");
    assert_true(arena.size < 4096);
}

static void decoded_size_is_bounded(void **state)
{
    (void)state;
    kt_write_count(&out, 1000000);
    for (int i = 0; i < 1000000; i++)
        kt_write_string(&out, "");
    assert_refused(KT_API_METADATA, 1, kt_reader_of(out.data, out.len),
                   "Metadata v1 request: topics takes the message over its memory limit");
    assert_true(arena.size < 4096);
}

static void unknown_tags_and_trailing_bytes_are_skipped(void **state)
{
    (void)state;
    kt_heartbeat_request *request =
        read_request(KT_API_HEARTBEAT, 4, BYTES("\1\7\2xy\2g\0\0\0\5\2m\0\1\11\1z trailing"));
    assert_non_null(request);
    assert_int_equal(request->generation_id, 5);
    assert_string_equal(request->member_id, "m");
}

static void a_nul_neither_ends_a_string_nor_can_be_forged(void **state)
{
    (void)state;
    kt_reader reader = BYTES("\0\3x\0y\0\4x\xc0\x80y");
    const char *with_nul = kt_read_string(&reader, &arena, "first");
    assert_string_not_equal(with_nul, "x");
    assert_string_not_equal(with_nul, kt_read_string(&reader, &arena, "second"));
    kt_write_string(&out, with_nul);
    assert_int_equal(out.len, 5);
    assert_memory_equal(out.data, "\0\3x\0y", 5);
}

static void a_string_too_long_for_its_length_is_not_written(void **state)
{
    (void)state;
    kt_write_string(&out, kt_arena_printf(&arena, "%32768s", ""));
    assert_int_equal(kt_writer_check(&out, &err), KT_ETOOLARGE);
}

static void regions_become_gaps_that_count_in_the_size(void **state)
{
    kt_fetch_response *response = kt_message_new(&arena, &kt_fetch_response_schema);
    assert_true(kt_items_alloc(&arena, &response->responses, 1));
    for (int i = 0; i < 9; i++) {
        kt_fetch_response_partition *partition =
            kt_items_add(&arena, &response->responses.items[0].partitions);
        assert_int_equal(partition->preferred_read_replica, -1);
        partition->records = (kt_records){.region = state, .len = 100};
    }
    kt_request_header header = {.api_key = KT_API_FETCH, .api_version = 11};
    assert_int_equal(kt_response_write(&out, &header, response, &err), KT_OK);

    kt_reader frame = kt_reader_of(out.data, out.len);
    assert_int_equal(kt_read_i32(&frame, "size"), out.len - 4 + 900);
    assert_int_equal(out.gap_count, 9);
    for (size_t i = 0; i < out.gap_count; i++)
        assert_memory_equal(out.data + out.gaps[i].at - 4, "\0\0\0\x64", 4);
}

static void error_codes_have_names(void **state)
{
    (void)state;
    assert_string_equal(kt_error_code_name(87), "INVALID_RECORD");
    assert_string_equal(kt_error_code_name(30000), "UNKNOWN_SERVER_ERROR");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(bad_requests_are_refused_by_field, clean_up),
        cmocka_unit_test_teardown(decoded_size_is_bounded, clean_up),
        cmocka_unit_test_teardown(unknown_tags_and_trailing_bytes_are_skipped, clean_up),
        cmocka_unit_test_teardown(a_nul_neither_ends_a_string_nor_can_be_forged, clean_up),
        cmocka_unit_test_teardown(a_string_too_long_for_its_length_is_not_written, clean_up),
        cmocka_unit_test_teardown(regions_become_gaps_that_count_in_the_size, clean_up),
        cmocka_unit_test(error_codes_have_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
