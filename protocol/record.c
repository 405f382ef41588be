#include "protocol/record.h"

#include "protocol/record_decode.h"

#include <inttypes.h>

kt_status kt_record_reader_open(kt_record_reader *reader, kt_codecs *codecs, const kt_batch *batch,
                                const void *data, kt_error *err)
{
    const uint8_t *at = (const uint8_t *)data + KT_BATCH_HEADER_SIZE;
    size_t len = batch->size - KT_BATCH_HEADER_SIZE;
    *reader = (kt_record_reader){.at = at, .end = at, .batch = *batch};
    if (kt_batch_codec(batch) != KT_CODEC_NONE && len > 0) {
        kt_status rc =
            kt_decompress(codecs, kt_batch_codec(batch), at, len, KT_DECOMPRESSED_MAX, err);
        if (rc != KT_OK)
            return rc;
        at = (const uint8_t *)codecs->plain.data;
        len = codecs->plain.len;
    }
    reader->at = at;
    reader->end = at + len;
    reader->left = batch->count;
    return KT_OK;
}

bool kt_record_next(kt_record_reader *reader, kt_batch_record *record)
{
    if (reader->failed)
        return false;
    if (reader->left <= 0) {
        if (reader->at != reader->end)
            reader->failed = "it is beyond the batch's count of records";
        return false;
    }
    reader->failed = kt_decode_record(&reader->at, reader->end, &reader->batch, record);
    if (reader->failed)
        return false;
    if (reader->batch.attributes & KT_BATCH_APPEND_TIME)
        record->timestamp = reader->batch.max_timestamp;
    reader->left--;
    return true;
}

kt_status kt_record_reader_status(const kt_record_reader *reader, kt_error *err)
{
    if (!reader->failed)
        return KT_OK;
    return kt_fail(err, KT_ECORRUPT, "record %" PRId32 " of the batch is invalid: %s",
                   reader->batch.count - reader->left, reader->failed);
}

bool kt_record_next_header(kt_record_bytes *headers, kt_record_bytes *name, kt_record_bytes *value)
{
    if (headers->len == 0)
        return false;
    const uint8_t *end = headers->data + headers->len;
    bool found = kt_decode_header(&headers->data, end, name, value);
    headers->len = found ? (size_t)(end - headers->data) : 0;
    return found;
}
