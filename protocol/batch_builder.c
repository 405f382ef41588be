#include "protocol/batch_builder.h"

#include "base/error.h"
#include "protocol/varint.h"

#include <string.h>

static int64_t encoded_length(kt_record_bytes bytes)
{
    return bytes.data ? (int64_t)bytes.len : -1;
}

static size_t bytes_size(kt_record_bytes bytes)
{
    return kt_varlong_size(encoded_length(bytes)) + bytes.len;
}

static uint8_t *copy(uint8_t *at, kt_record_bytes bytes)
{
    if (bytes.data)
        memcpy(at, bytes.data, bytes.len);
    return at + bytes.len;
}

static uint8_t *put_bytes(uint8_t *at, kt_record_bytes bytes)
{
    return copy(kt_varlong_write(at, encoded_length(bytes)), bytes);
}

static uint8_t *extend(kt_buffer *buffer, size_t len)
{
    char *at = kt_buffer_reserve(buffer, len);
    if (at)
        buffer->len += len;
    return (uint8_t *)at;
}

void kt_batch_begin(kt_batch_builder *builder, const kt_batch *like)
{
    kt_batch *batch = &builder->batch;
    *batch = *like;
    batch->count = 0;
    if (!(batch->attributes & KT_BATCH_DELETE_HORIZON))
        batch->base_timestamp = KT_NO_TIMESTAMP;
    if (!(batch->attributes & KT_BATCH_APPEND_TIME))
        batch->max_timestamp = KT_NO_TIMESTAMP;
    kt_buffer_clear(&builder->records);
}

static void account_for(kt_batch *batch, const kt_batch_record *record, int32_t offset_delta)
{
    if (batch->count == 0 && !(batch->attributes & KT_BATCH_DELETE_HORIZON))
        batch->base_timestamp = record->timestamp;
    if (record->timestamp > batch->max_timestamp && !(batch->attributes & KT_BATCH_APPEND_TIME))
        batch->max_timestamp = record->timestamp;
    if (offset_delta > batch->last_offset_delta)
        batch->last_offset_delta = offset_delta;
    batch->count++;
}

void kt_batch_add(kt_batch_builder *builder, const kt_batch_record *record)
{
    kt_batch *batch = &builder->batch;
    int32_t offset_delta = (int32_t)(record->offset - batch->base_offset);
    account_for(batch, record, offset_delta);
    int64_t time_delta = (int64_t)((uint64_t)record->timestamp - (uint64_t)batch->base_timestamp);

    size_t size = 1 + kt_varlong_size(time_delta) + kt_varlong_size(offset_delta) +
                  bytes_size(record->key) + bytes_size(record->value) +
                  kt_varlong_size(record->header_count) + record->headers.len;
    uint8_t *at = extend(&builder->records, kt_varlong_size((int64_t)size) + size);
    if (!at)
        return;
    at = kt_varlong_write(at, (int64_t)size);
    *at++ = 0; /* attributes */
    at = kt_varlong_write(at, time_delta);
    at = kt_varlong_write(at, offset_delta);
    at = put_bytes(at, record->key);
    at = put_bytes(at, record->value);
    at = kt_varlong_write(at, record->header_count);
    copy(at, record->headers);
}

kt_status kt_batch_finish(kt_batch_builder *builder, kt_codecs *codecs, kt_buffer *out,
                          kt_error *err)
{
    kt_batch *batch = &builder->batch;
    const kt_buffer *records = &builder->records;
    if (batch->count == 0)
        batch->attributes &= (uint16_t)~KT_BATCH_CODEC_MASK;
    size_t most = kt_batch_codec(batch) == KT_CODEC_NONE ? INT32_MAX - KT_BATCH_HEADER_SIZE
                                                         : KT_DECOMPRESSED_MAX;
    if (records->len > most)
        return kt_fail(err, KT_ETOOLARGE, "%zu bytes of records exceed a batch's limit of %zu",
                       records->len, most);

    size_t start = out->len;
    if (records->failed || !extend(out, KT_BATCH_HEADER_SIZE))
        return kt_fail_nomem(err);
    kt_status rc =
        kt_compress(codecs, kt_batch_codec(batch), records->data, records->len, out, err);
    if (rc != KT_OK) {
        out->len = start;
        return rc;
    }
    batch->size = out->len - start;
    kt_batch_seal(batch, out->data + start);
    return KT_OK;
}

void kt_batch_builder_free(kt_batch_builder *builder)
{
    kt_buffer_free(&builder->records);
}
