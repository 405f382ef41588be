/* Whatever validation accepts can be read and compacted. */
#include "protocol/batch_filter.h"
#include "protocol/batch_validate.h"
#include "tests/fuzz/require.h"

#include <stdlib.h>
#include <string.h>

static kt_batch_validator validator;
static kt_codecs codecs;

static int32_t count_records(const void *data)
{
    kt_batch batch;
    kt_record_reader reader;
    require(kt_batch_parse(data, &batch) && kt_batch_intact(&batch, data));
    require(kt_record_reader_open(&reader, &codecs, &batch, data, NULL) == KT_OK);
    int64_t previous = -1;
    for (kt_batch_record record; kt_record_next(&reader, &record); previous = record.offset) {
        require(record.offset > previous && record.offset <= kt_batch_last_offset(&batch));
        require(record.timestamp <= batch.max_timestamp);
        for (kt_record_bytes name, value; kt_record_next_header(&record.headers, &name, &value);)
            record.header_count--;
        require(record.header_count == 0);
    }
    require(!reader.failed);
    return batch.count;
}

static bool has_time(const void *data, int64_t timestamp)
{
    kt_batch batch;
    kt_record_reader reader;
    require(kt_batch_parse(data, &batch));
    require(kt_record_reader_open(&reader, &codecs, &batch, data, NULL) == KT_OK);
    for (kt_batch_record record; kt_record_next(&reader, &record);)
        if (record.timestamp == timestamp)
            return true;
    return false;
}

static bool is_even(void *context, const kt_batch_record *record)
{
    (void)context;
    return record->offset % 2 == 0;
}

static void check(uint8_t options, void *data, size_t size)
{
    kt_batch_rules rules = {.produce_version = 9,
                            .max_message_bytes = 1 << 20,
                            .segment_bytes = 1 << 20,
                            .compacted = options & 1,
                            .append_time = options & 2,
                            .recompress = options & 4,
                            .codec = (kt_codec)((options >> 4) % 5),
                            .timestamp_before_max_ms = INT64_MAX,
                            .timestamp_after_max_ms = options & 8 ? 10 : INT64_MAX,
                            .topic = "t"};
    if (kt_batch_validate(&validator, &rules, data, size) != 0)
        return;
    kt_batch batch = validator.batch;
    const void *stored = validator.data;
    int32_t count = count_records(stored);

    require(batch.max_timestamp == KT_NO_TIMESTAMP || has_time(stored, batch.max_timestamp));

    kt_batch_filter filter = {.keep = is_even, .delete_horizon = 1000, .known_below = INT64_MAX};
    require(kt_batch_filter_apply(&filter, &batch, &stored, NULL) == KT_OK);
    require(count_records(stored) == (count + 1) / 2);
    kt_batch_filter_free(&filter);
}

/* Gives `body` a sound header, since no fuzzer guesses a CRC. */
static void check_body(uint8_t options, kt_codec codec, int32_t count, const void *body, size_t len)
{
    kt_batch batch = kt_batch_plain(0);
    batch.attributes = (uint16_t)codec;
    batch.count = count;
    batch.last_offset_delta = count - 1;
    batch.size = KT_BATCH_HEADER_SIZE + len;
    uint8_t *data = malloc(batch.size);
    require(data);
    memcpy(data + KT_BATCH_HEADER_SIZE, body, len);
    kt_batch_seal(&batch, data);
    check(options, data, batch.size);
    free(data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    uint8_t options = data[0];
    kt_codec codec = (kt_codec)(data[1] % 5);
    int32_t count = data[1] / 5;
    data += 2;
    size -= 2;

    void *copy = malloc(size);
    require(copy);
    check(options, memcpy(copy, data, size), size);
    free(copy);

    check_body(options, codec, count, data, size);
    kt_buffer packed = {0};
    require(kt_compress(&codecs, codec, data, size, &packed, NULL) == KT_OK);
    check_body(options, codec, count, packed.data, packed.len);
    packed.data[data[0] % packed.len] ^= (char)options;
    check_body(options, codec, count, packed.data, packed.len);
    kt_buffer_free(&packed);
    return 0;
}
