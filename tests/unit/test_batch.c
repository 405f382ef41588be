#include "base/error.h"
#include "protocol/batch_filter.h"
#include "protocol/batch_validate.h"
#include "protocol/error_code.h"
#include "seeded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define NOW 1000000
#define TEXT(literal) ((kt_record_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static kt_batch_validator validator;
static kt_batch_builder builder;
static kt_batch_rules rules;
static kt_codecs codecs;
static kt_buffer bytes;
static kt_batch batch; /* the header of `bytes` */
static kt_batch_record records[200];

static int reset(void **state)
{
    (void)state;
    rules = (kt_batch_rules){.produce_version = 9,
                             .max_message_bytes = 1 << 20,
                             .segment_bytes = 1 << 20,
                             .now_ms = NOW,
                             .timestamp_before_max_ms = INT64_MAX,
                             .timestamp_after_max_ms = INT64_MAX,
                             .topic = "t"};
    for (int i = 0; i < (int)KT_COUNT(records); i++)
        records[i] = (kt_batch_record){
            .offset = i, .timestamp = NOW + i, .key = TEXT("key"), .value = TEXT("value")};
    return 0;
}

static int release(void **state)
{
    (void)state;
    kt_batch_validator_free(&validator);
    kt_batch_builder_free(&builder);
    kt_codecs_free(&codecs);
    kt_buffer_free(&bytes);
    return 0;
}

static void build(kt_codec codec, int count)
{
    batch = kt_batch_plain(0);
    batch.attributes = (uint16_t)codec;
    kt_batch_begin(&builder, &batch);
    for (int i = 0; i < count; i++)
        kt_batch_add(&builder, &records[i]);
    kt_buffer_clear(&bytes);
    assert_int_equal(kt_batch_finish(&builder, &codecs, &bytes, NULL), KT_OK);
    batch = builder.batch;
}

static int16_t validate(void)
{
    return kt_batch_validate(&validator, &rules, bytes.data, bytes.len);
}

static int16_t validate_edited(void)
{
    kt_batch_seal(&batch, bytes.data);
    return validate();
}

static void assert_same(kt_record_bytes a, kt_record_bytes b)
{
    assert_int_equal(!a.data, !b.data);
    assert_int_equal(a.len, b.len);
    if (a.len)
        assert_memory_equal(a.data, b.data, a.len);
}

/* Returns the header. */
static kt_batch assert_holds(const void *data, const kt_batch_record *expected, int count)
{
    kt_batch header;
    kt_record_reader reader;
    kt_batch_record record;
    assert_true(kt_batch_parse(data, &header) && kt_batch_intact(&header, data));
    assert_int_equal(kt_record_reader_open(&reader, &codecs, &header, data, NULL), KT_OK);
    for (int i = 0; i < count; i++) {
        assert_true(kt_record_next(&reader, &record));
        assert_int_equal(record.offset, expected[i].offset);
        assert_int_equal(record.timestamp, expected[i].timestamp);
        assert_same(record.key, expected[i].key);
        assert_same(record.value, expected[i].value);
        assert_int_equal(record.header_count, expected[i].header_count);
    }
    assert_false(kt_record_next(&reader, &record));
    assert_null(reader.failed);
    return header;
}

static kt_record_bytes random_bytes(uint64_t *seed)
{
    static const uint8_t pool[400] = "some bytes, and then zeros";
    if (random_below(seed, 4) == 0)
        return (kt_record_bytes){0};
    return (kt_record_bytes){pool + random_below(seed, 20), (size_t)random_below(seed, 300)};
}

static void any_records_survive_any_recompression(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        int count = 1 + random_below(&seed, 50);
        for (int i = 0; i < count; i++) {
            records[i].timestamp = (int64_t)(random_bits(&seed) >> (1 + random_below(&seed, 63)));
            records[i].key = random_bytes(&seed);
            records[i].value = random_bytes(&seed);
        }
        build((kt_codec)(round % 5), count);
        rules.recompress = true;
        rules.codec = (kt_codec)(round / 5 % 5);
        assert_int_equal(validate(), KT_ERR_NONE);
        kt_batch stored = assert_holds(validator.data, records, count);
        assert_int_equal(kt_batch_codec(&stored), rules.codec);
        assert_int_equal(stored.size, validator.batch.size);
        assert_int_equal((void *)validator.data == bytes.data, rules.codec == round % 5);
    }
}

static void headers_come_back_in_order(void **state)
{
    (void)state;
    /* a=1, then an empty name with a null value. Lengths are zigzag varints. */
    records[0].headers = TEXT("\002a\0021\000\001");
    records[0].header_count = 2;
    build(KT_CODEC_NONE, 1);

    kt_record_reader reader;
    kt_batch_record record;
    kt_record_bytes name, value;
    assert_int_equal(kt_record_reader_open(&reader, &codecs, &batch, bytes.data, NULL), KT_OK);
    assert_true(kt_record_next(&reader, &record));
    assert_true(kt_record_next_header(&record.headers, &name, &value));
    assert_same(name, TEXT("a"));
    assert_same(value, TEXT("1"));
    assert_true(kt_record_next_header(&record.headers, &name, &value));
    assert_same(name, TEXT(""));
    assert_null(value.data);
    assert_false(kt_record_next_header(&record.headers, &name, &value));

    for (records[0].header_count = -1; records[0].header_count <= 3; records[0].header_count++) {
        build(KT_CODEC_NONE, 1);
        assert_int_equal(validate(), records[0].header_count == 2 ? 0 : KT_ERR_INVALID_RECORD);
    }
}

#define ASSERT_REFUSED(edit, code)                                                                 \
    do {                                                                                           \
        build(KT_CODEC_NONE, 3);                                                                   \
        (edit);                                                                                    \
        assert_int_equal(validate_edited(), code);                                                 \
    } while (0)

static void bad_headers_get_kafkas_codes(void **state)
{
    (void)state;
    ASSERT_REFUSED(batch.base_offset = 1, KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED(batch.count = 2, KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED((batch.count = 0, batch.last_offset_delta = -1), KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED((batch.count = 2, batch.last_offset_delta = 1), KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED((batch.count = 4, batch.last_offset_delta = 3), KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED(batch.attributes = KT_BATCH_CONTROL, KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED(batch.attributes = KT_CODEC_GZIP, KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED(batch.attributes = 5, KT_ERR_UNSUPPORTED_COMPRESSION_TYPE);
    ASSERT_REFUSED(batch.producer_id = 7, KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED(kt_buffer_putc(&bytes, 0), KT_ERR_INVALID_RECORD);
    ASSERT_REFUSED(rules.segment_bytes = (int32_t)batch.size - 1, KT_ERR_RECORD_LIST_TOO_LARGE);
    ASSERT_REFUSED(rules.max_message_bytes = (int32_t)batch.size - 1, KT_ERR_MESSAGE_TOO_LARGE);
    rules.segment_bytes = rules.max_message_bytes = (int32_t)batch.size;
    assert_int_equal(validate(), KT_ERR_NONE);

    rules.produce_version = 6;
    build(KT_CODEC_ZSTD, 1);
    assert_int_equal(validate(), KT_ERR_UNSUPPORTED_COMPRESSION_TYPE);
}

static void every_cut_and_every_flipped_bit_is_refused(void **state)
{
    (void)state;
    build(KT_CODEC_NONE, 3);
    for (size_t len = 0; len < bytes.len; len++)
        assert_int_equal(kt_batch_validate(&validator, &rules, bytes.data, len),
                         KT_ERR_INVALID_RECORD);
    uint8_t *data = (uint8_t *)bytes.data;
    for (size_t bit = (size_t)KT_BATCH_MAGIC_AT * 8; bit < bytes.len * 8; bit++) {
        data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_int_not_equal(validate(), KT_ERR_NONE);
        data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    data[bytes.len - 2] ^= 1;
    assert_int_equal(validate(), KT_ERR_CORRUPT_MESSAGE);
}

static void bad_records_are_named(void **state)
{
    (void)state;
    rules.compacted = true;
    records[1].key = (kt_record_bytes){0};
    build(KT_CODEC_LZ4, 200);
    assert_int_equal(validate(), KT_ERR_INVALID_RECORD);
    assert_int_equal(validator.record_error_count, 1);
    assert_int_equal(validator.record_errors[0].index, 1);

    rules.timestamp_before_max_ms = 0;
    rules.timestamp_after_max_ms = 5;
    records[2].timestamp = KT_NO_TIMESTAMP;
    records[3].timestamp = NOW - 1;
    build(KT_CODEC_NONE, 200);
    assert_int_equal(validate(), KT_ERR_INVALID_TIMESTAMP);
    assert_int_equal(validator.record_error_count, KT_RECORD_ERRORS_MAX);
    assert_non_null(strstr(validator.record_errors[0].message, "without key"));
    assert_int_equal(validator.record_errors[1].index, 3);
    assert_int_equal(validator.record_errors[2].index, 6);
    assert_non_null(strstr(validator.record_errors[2].message, "[1000000, 1000005]"));
}

static void the_broker_decides_times_and_offsets(void **state)
{
    (void)state;
    records[1].timestamp = NOW + 50;
    build(KT_CODEC_SNAPPY, 3);
    batch.max_timestamp = KT_NO_TIMESTAMP;
    batch.attributes |= KT_BATCH_DELETE_HORIZON | KT_BATCH_APPEND_TIME;
    assert_int_equal(validate_edited(), KT_ERR_NONE);
    kt_batch stored = assert_holds(validator.data, records, 3);
    assert_int_equal(stored.max_timestamp, NOW + 50);
    assert_int_equal(stored.attributes, KT_CODEC_SNAPPY);

    records[1].offset = 0;
    build(KT_CODEC_NONE, 3);
    rules.append_time = true;
    rules.now_ms = 77;
    assert_int_equal(validate(), KT_ERR_NONE);
    records[1].offset = 1;
    records[0].timestamp = records[1].timestamp = records[2].timestamp = 77;
    assert_holds(validator.data, records, 3);
}

static bool is_second(void *context, const kt_batch_record *record)
{
    (void)context;
    return record->offset == 1;
}

static const void *filter_in_place(kt_batch_filter *filter)
{
    const void *data = bytes.data;
    assert_int_equal(kt_batch_filter_apply(filter, &batch, &data, NULL), KT_OK);
    if (data != bytes.data) {
        kt_buffer_clear(&bytes);
        kt_buffer_append(&bytes, data, batch.size);
    }
    return bytes.data;
}

static void a_tombstone_gets_one_horizon_and_goes_at_it(void **state)
{
    (void)state;
    records[1].value = (kt_record_bytes){0};
    build(KT_CODEC_ZSTD, 3);
    batch.producer_id = 9;
    kt_batch_filter filter = {.keep = is_second, .delete_horizon = 5000000, .known_below = 2};
    assert_int_equal(assert_holds(filter_in_place(&filter), &records[1], 1).attributes,
                     KT_CODEC_ZSTD);

    filter.known_below = 3;
    assert_int_equal(assert_holds(filter_in_place(&filter), &records[1], 1).base_timestamp,
                     5000000);
    filter.delete_horizon = 9000000;
    filter.now_ms = 4999999;
    assert_int_equal(assert_holds(filter_in_place(&filter), &records[1], 1).base_timestamp,
                     5000000);

    filter.now_ms = 5000000;
    kt_batch empty = assert_holds(filter_in_place(&filter), NULL, 0);
    assert_int_equal(empty.size, KT_BATCH_HEADER_SIZE);
    assert_int_equal(empty.last_offset_delta, 2);
    assert_int_equal(empty.producer_id, 9);
    assert_int_equal(empty.max_timestamp, NOW + 1);
    kt_batch_filter_free(&filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(any_records_survive_any_recompression, reset),
        cmocka_unit_test_setup(headers_come_back_in_order, reset),
        cmocka_unit_test_setup(bad_headers_get_kafkas_codes, reset),
        cmocka_unit_test_setup(every_cut_and_every_flipped_bit_is_refused, reset),
        cmocka_unit_test_setup(bad_records_are_named, reset),
        cmocka_unit_test_setup(the_broker_decides_times_and_offsets, reset),
        cmocka_unit_test_setup(a_tombstone_gets_one_horizon_and_goes_at_it, reset),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
