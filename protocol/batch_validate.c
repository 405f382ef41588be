/* The checks come in Kafka's order, so that a batch with several faults gets the same code. */
#include "protocol/batch_validate.h"

#include "base/error.h"
#include "protocol/batch_builder.h"
#include "protocol/big_endian.h"
#include "protocol/error_code.h"
#include "protocol/record_decode.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FIRST_ZSTD_VERSION 7
#define SMALLEST_LENGTH 14 /* of a message of any magic */
#define KEPT_BYTES ((size_t)8 << 20)

/* What a walk over the records found. */
typedef struct {
    int64_t max_timestamp;
    bool misnumbered; /* the offset deltas are not 0, 1, 2... */
    int32_t rejected;
    bool bad_timestamp;
} findings;

typedef struct {
    int64_t earliest;
    int64_t latest;
} time_window;

KT_PRINTF(3, 4)
static int16_t refuse(kt_batch_validator *validator, int16_t code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    validator->error.code = KT_EREJECTED;
    vsnprintf(validator->error.message, sizeof validator->error.message, format, args);
    va_end(args);
    return code;
}

/* For a failure that is already described in validator->error. */
static int16_t code_for(kt_status status)
{
    if (status == KT_OK)
        return KT_ERR_NONE;
    if (status == KT_ECORRUPT)
        return KT_ERR_INVALID_RECORD;
    return status == KT_ETOOLARGE ? KT_ERR_MESSAGE_TOO_LARGE : KT_ERR_UNKNOWN_SERVER_ERROR;
}

/* That the bytes are exactly one batch of magic 2, whose header it reads. */
static int16_t check_framing(kt_batch_validator *validator, const uint8_t *data, size_t len)
{
    if (len < KT_BATCH_PREFIX_SIZE)
        return refuse(validator, KT_ERR_INVALID_RECORD, "A partition needs one record batch.");
    int32_t length = (int32_t)kt_load_be32(data + sizeof(int64_t));
    if (length < SMALLEST_LENGTH)
        return refuse(validator, KT_ERR_CORRUPT_MESSAGE,
                      "The batch's length of %" PRId32 " is impossible.", length);
    uint8_t magic = len > KT_BATCH_MAGIC_AT ? data[KT_BATCH_MAGIC_AT] : KT_BATCH_MAGIC;
    if (magic > KT_BATCH_MAGIC)
        return refuse(validator, KT_ERR_CORRUPT_MESSAGE, "There is no batch of magic %u.", magic);
    size_t size = (size_t)length + KT_BATCH_PREFIX_SIZE;
    if (size > len)
        return refuse(validator, KT_ERR_INVALID_RECORD,
                      "Only %zu of the batch's %zu bytes were sent.", len, size);
    if (magic != KT_BATCH_MAGIC)
        return refuse(
            validator, KT_ERR_INVALID_RECORD,
            "Messages of magic %u are not accepted; use a client for Kafka 0.11 or later.", magic);
    if (size < len)
        return refuse(validator, KT_ERR_INVALID_RECORD,
                      "A partition takes exactly one record batch, and %zu bytes follow it.",
                      len - size);
    if (size < KT_BATCH_HEADER_SIZE)
        return refuse(validator, KT_ERR_CORRUPT_MESSAGE,
                      "The batch's %zu bytes are fewer than its header.", size);
    kt_batch_parse(data, &validator->batch); /* check_header is stricter, and says why */
    return KT_ERR_NONE;
}

static int16_t check_size(kt_batch_validator *validator, const kt_batch_rules *rules)
{
    if ((int64_t)validator->batch.size <= rules->max_message_bytes)
        return KT_ERR_NONE;
    return refuse(validator, KT_ERR_MESSAGE_TOO_LARGE,
                  "The batch for %s-%" PRId32 " has %zu bytes, and the topic's max.message.bytes "
                  "is %" PRId32 ".",
                  rules->topic, rules->partition, validator->batch.size, rules->max_message_bytes);
}

static int16_t check_header(kt_batch_validator *validator, const kt_batch_rules *rules)
{
    const kt_batch *batch = &validator->batch;
    kt_codec codec = kt_batch_codec(batch);
    if (batch->attributes & KT_BATCH_TRANSACTIONAL)
        return refuse(validator, KT_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
                      "This broker has no transactions; use Apache Kafka for them.");
    if (codec > KT_CODEC_ZSTD)
        return refuse(validator, KT_ERR_UNSUPPORTED_COMPRESSION_TYPE,
                      "There is no compression codec %d.", (int)codec);
    if (codec == KT_CODEC_ZSTD && rules->produce_version < FIRST_ZSTD_VERSION)
        return refuse(validator, KT_ERR_UNSUPPORTED_COMPRESSION_TYPE,
                      "zstd needs Produce version %d or later.", FIRST_ZSTD_VERSION);
    if (batch->base_offset != 0)
        return refuse(validator, KT_ERR_INVALID_RECORD,
                      "The batch's base offset is %" PRId64 ", and must be 0.", batch->base_offset);
    int16_t code = check_size(validator, rules);
    if (code != KT_ERR_NONE)
        return code;
    if (!kt_batch_intact(batch, validator->data))
        return refuse(validator, KT_ERR_CORRUPT_MESSAGE,
                      "The batch carries the CRC %" PRIu32 ", and its bytes give %" PRIu32 ".",
                      batch->crc, kt_batch_checksum(validator->data, batch->size));
    if (batch->count < 1 || batch->count - 1 != batch->last_offset_delta)
        return refuse(validator, KT_ERR_INVALID_RECORD,
                      "The batch counts %" PRId32 " records, and its last offset is %" PRId32 ".",
                      batch->count, batch->last_offset_delta);
    if (batch->attributes & KT_BATCH_CONTROL)
        return refuse(validator, KT_ERR_INVALID_RECORD, "Clients may not write control batches.");
    if (batch->producer_id >= 0 && batch->base_sequence < 0)
        return refuse(validator, KT_ERR_INVALID_RECORD,
                      "The batch of producer %" PRId64 " has the negative sequence %" PRId32 ".",
                      batch->producer_id, batch->base_sequence);
    return KT_ERR_NONE;
}

static time_window allowed_times(const kt_batch_rules *rules)
{
    time_window window = {INT64_MIN, INT64_MAX};
    if (rules->append_time)
        return window;
    if (__builtin_sub_overflow(rules->now_ms, rules->timestamp_before_max_ms, &window.earliest))
        window.earliest = INT64_MIN;
    if (__builtin_add_overflow(rules->now_ms, rules->timestamp_after_max_ms, &window.latest))
        window.latest = INT64_MAX;
    return window;
}

/* Clients show these messages to their users, who may search for them: the words are Kafka's. */
__attribute__((cold)) static void reject_record(kt_batch_validator *validator,
                                                const kt_batch_rules *rules, int32_t index,
                                                bool keyless, int64_t timestamp)
{
    if (validator->record_error_count == KT_RECORD_ERRORS_MAX)
        return;
    validator->record_errors[validator->record_error_count++].index = index;
    kt_buffer *text = &validator->messages;
    time_window window = allowed_times(rules);
    if (keyless)
        kt_buffer_printf(text,
                         "Compacted topic cannot accept message without key in topic partition "
                         "%s-%" PRId32,
                         rules->topic, rules->partition);
    else if (rules->append_time)
        kt_buffer_puts(text, "Producer should not set timestamp type to LogAppendTime.");
    else
        kt_buffer_printf(text,
                         "Timestamp %" PRId64 " of message with offset %" PRId32 " is out of "
                         "range. The timestamp should be within [%" PRId64 ", %" PRId64 "]",
                         timestamp, index, window.earliest, window.latest);
    kt_buffer_putc(text, '\0');
}

static int16_t refuse_records(kt_batch_validator *validator, const findings *found)
{
    if (validator->messages.failed) {
        validator->record_error_count = 0;
        return code_for(kt_fail_nomem(&validator->error));
    }
    const char *text = validator->messages.data;
    for (size_t i = 0; i < validator->record_error_count; i++, text += strlen(text) + 1)
        validator->record_errors[i].message = text;
    return refuse(validator,
                  found->bad_timestamp ? KT_ERR_INVALID_TIMESTAMP : KT_ERR_INVALID_RECORD,
                  "%" PRId32 " of the batch's %" PRId32 " records were rejected. The first: %s",
                  found->rejected, validator->batch.count, validator->messages.data);
}

/* Works on copies, so that the loop keeps its state in registers. */
static int16_t check_records(kt_batch_validator *validator, const kt_batch_rules *rules,
                             kt_record_reader reader, findings *out)
{
    const time_window window = allowed_times(rules);
    const bool needs_key = rules->compacted;
    const bool claims_append_time =
        rules->append_time && (reader.batch.attributes & KT_BATCH_APPEND_TIME);
    const uint8_t *at = reader.at;
    findings found = {.max_timestamp = KT_NO_TIMESTAMP};

    for (int32_t index = 0; index < reader.batch.count; index++) {
        kt_batch_record record;
        const char *fault = kt_decode_record(&at, reader.end, &reader.batch, &record);
        if (fault)
            return refuse(validator, KT_ERR_INVALID_RECORD,
                          "Record %" PRId32 " of the batch is invalid: %s.", index, fault);
        found.misnumbered |= record.offset != index;
        if (record.timestamp > found.max_timestamp)
            found.max_timestamp = record.timestamp;

        bool keyless = needs_key && !record.key.data;
        bool untimely = (record.timestamp < window.earliest || record.timestamp > window.latest) &&
                        record.timestamp != KT_NO_TIMESTAMP;
        if (keyless || untimely || claims_append_time) {
            reject_record(validator, rules, index, keyless, record.timestamp);
            found.rejected++;
            found.bad_timestamp |= !keyless;
        }
    }
    *out = found;
    if (at != reader.end)
        return refuse(validator, KT_ERR_INVALID_RECORD,
                      "The batch holds more than the %" PRId32 " records that it counts.",
                      reader.batch.count);
    return found.rejected ? refuse_records(validator, out) : KT_ERR_NONE;
}

/* The header as it is to be stored. Only the broker may set an append time or a delete horizon. */
static kt_batch stored_header(kt_batch batch, const kt_batch_rules *rules, const findings *found)
{
    batch.attributes &= (uint16_t) ~(KT_BATCH_APPEND_TIME | KT_BATCH_DELETE_HORIZON);
    batch.max_timestamp = rules->append_time ? rules->now_ms : found->max_timestamp;
    if (rules->append_time)
        batch.attributes |= KT_BATCH_APPEND_TIME;
    if (rules->recompress)
        batch.attributes =
            (uint16_t)((batch.attributes & ~KT_BATCH_CODEC_MASK) | (int)rules->codec);
    return batch;
}

static kt_status rebuild(kt_batch_validator *validator, const kt_batch *header,
                         kt_record_reader reader)
{
    kt_batch_builder builder = {0};
    kt_batch_begin(&builder, header);
    reader.batch.attributes &= (uint16_t)~KT_BATCH_APPEND_TIME; /* each record keeps its own time */
    for (kt_batch_record record; kt_record_next(&reader, &record);) {
        record.offset = builder.batch.count;
        kt_batch_add(&builder, &record);
    }
    kt_status rc =
        kt_batch_finish(&builder, &validator->codecs, &validator->rewritten, &validator->error);
    validator->batch = builder.batch;
    validator->data = (uint8_t *)validator->rewritten.data;
    kt_batch_builder_free(&builder);
    return rc;
}

static int16_t check_and_correct(kt_batch_validator *validator, const kt_batch_rules *rules)
{
    kt_batch *batch = &validator->batch;
    kt_record_reader reader;
    findings found = {0};
    int16_t code = code_for(kt_record_reader_open(&reader, &validator->codecs, batch,
                                                  validator->data, &validator->error));
    if (code != KT_ERR_NONE || (code = check_records(validator, rules, reader, &found)))
        return code;

    kt_batch header = stored_header(*batch, rules, &found);
    if (found.misnumbered || kt_batch_codec(&header) != kt_batch_codec(batch)) {
        code = code_for(rebuild(validator, &header, reader));
        return code != KT_ERR_NONE ? code : check_size(validator, rules);
    }
    if (header.attributes != batch->attributes || header.max_timestamp != batch->max_timestamp) {
        *batch = header;
        kt_batch_seal(batch, validator->data);
    }
    return KT_ERR_NONE;
}

int16_t kt_batch_validate(kt_batch_validator *validator, const kt_batch_rules *rules, void *data,
                          size_t len)
{
    validator->data = data;
    validator->record_error_count = 0;
    kt_buffer_clear(&validator->messages);
    kt_buffer_clear(&validator->rewritten);
    if (validator->rewritten.capacity > KEPT_BYTES)
        kt_buffer_free(&validator->rewritten);

    int16_t code = check_framing(validator, data, len);
    if (code == KT_ERR_NONE)
        code = check_header(validator, rules);
    if (code == KT_ERR_NONE)
        code = check_and_correct(validator, rules);
    kt_codecs_trim(&validator->codecs);
    if (code == KT_ERR_NONE && (int64_t)validator->batch.size > rules->segment_bytes)
        return refuse(validator, KT_ERR_RECORD_LIST_TOO_LARGE,
                      "The batch for %s-%" PRId32 " has %zu bytes, and the topic's segment.bytes "
                      "is %" PRId32 ".",
                      rules->topic, rules->partition, validator->batch.size, rules->segment_bytes);
    return code;
}

void kt_batch_validator_free(kt_batch_validator *validator)
{
    kt_codecs_free(&validator->codecs);
    kt_buffer_free(&validator->rewritten);
    kt_buffer_free(&validator->messages);
}
