/* Encoding sizes the batch first and then writes it in place, so a body is copied only once. */
#include "agent/channels/stored_events.h"

#include "base/clock.h"
#include "base/error.h"
#include "protocol/batch_builder.h"
#include "protocol/record_decode.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BATCH_BYTES = 1 << 30,
    FIXED_RECORD_BYTES = 3, /* the attributes, a time delta of 0 and a null key */
};

static size_t span_size(kt_span span)
{
    return kt_varlong_size((int64_t)span.len) + span.len;
}

static uint8_t *write_span(uint8_t *at, kt_span span)
{
    at = kt_varlong_write(at, (int64_t)span.len);
    if (span.len > 0)
        memcpy(at, span.at, span.len);
    return at + span.len;
}

static size_t record_size(const kt_event *event, size_t index)
{
    size_t size = FIXED_RECORD_BYTES + kt_varlong_size((int64_t)index) + span_size(event->body) +
                  kt_varlong_size((int64_t)event->header_count);
    for (size_t i = 0; i < event->header_count; i++)
        size += span_size(event->headers[i].name) + span_size(event->headers[i].value);
    return size;
}

static uint8_t *write_record(uint8_t *at, const kt_event *event, size_t index)
{
    at = kt_varlong_write(at, (int64_t)record_size(event, index));
    *at++ = 0;
    at = kt_varlong_write(at, 0);
    at = kt_varlong_write(at, (int64_t)index);
    at = kt_varlong_write(at, -1);
    at = write_span(at, event->body);
    at = kt_varlong_write(at, (int64_t)event->header_count);
    for (size_t i = 0; i < event->header_count; i++)
        at = write_span(write_span(at, event->headers[i].name), event->headers[i].value);
    return at;
}

kt_status kt_events_encode(const kt_event *events, size_t count, void **batch, size_t *size,
                           kt_error *err)
{
    kt_batch header = kt_batch_plain(0);
    header.size = KT_BATCH_HEADER_SIZE;
    for (size_t i = 0; i < count; i++) {
        size_t record = record_size(&events[i], i);
        header.size += kt_varlong_size((int64_t)record) + record;
    }
    if (header.size > MAX_BATCH_BYTES)
        return kt_fail(err, KT_ETOOLARGE,
                       "a batch of %zu bytes exceeds the limit of 1 GiB; lower the batch size",
                       header.size);
    uint8_t *bytes = malloc(header.size);
    if (!bytes)
        return kt_fail_nomem(err);
    uint8_t *at = bytes + KT_BATCH_HEADER_SIZE;
    for (size_t i = 0; i < count; i++)
        at = write_record(at, &events[i], i);
    header.count = (int32_t)count;
    header.last_offset_delta = header.count - 1;
    header.base_timestamp = header.max_timestamp = kt_epoch_ms();
    kt_batch_seal(&header, bytes);
    *batch = bytes;
    *size = header.size;
    return KT_OK;
}

static kt_span span_of(kt_record_bytes bytes)
{
    return (kt_span){bytes.data ? (const char *)bytes.data : "", bytes.len};
}

static bool same_headers(const kt_batch_record *a, const kt_batch_record *b)
{
    return a->header_count == b->header_count && a->headers.len == b->headers.len &&
           (!b->headers.data || memcmp(a->headers.data, b->headers.data, a->headers.len) == 0);
}

static bool decode_headers(const kt_batch_record *record, kt_chunk *chunk, kt_event *event)
{
    event->headers = NULL;
    event->header_count = (size_t)record->header_count;
    if (event->header_count == 0)
        return true;
    kt_event_header *headers = kt_chunk_alloc(chunk, event->header_count * sizeof *headers);
    if (!headers)
        return false;
    event->headers = headers;
    for (kt_record_bytes rest = record->headers, name, value;
         kt_record_next_header(&rest, &name, &value);)
        *headers++ = (kt_event_header){span_of(name), span_of(value)};
    return true;
}

static kt_status decode_batch(const kt_batch *batch, const uint8_t *data, kt_chunk *chunk)
{
    if (batch->attributes != 0 || batch->count - 1 != batch->last_offset_delta ||
        !kt_batch_intact(batch, data))
        return KT_ECORRUPT;
    const uint8_t *at = data + KT_BATCH_HEADER_SIZE, *end = data + batch->size;
    kt_batch_record record, headed = {0}; /* the one whose headers `event` has */
    kt_event event = {0};
    for (int32_t i = 0; i < batch->count; i++) {
        if (kt_decode_record(&at, end, batch, &record) != NULL)
            return KT_ECORRUPT;
        if (!same_headers(&record, &headed)) {
            if (!decode_headers(&record, chunk, &event))
                return KT_ENOMEM;
            headed = record;
        }
        event.body = span_of(record.value);
        if (!kt_chunk_add(chunk, event))
            return KT_ENOMEM;
    }
    return at == end ? KT_OK : KT_ECORRUPT;
}

kt_status kt_events_decode(const void *data, size_t size, kt_chunk *chunk, kt_range *offsets)
{
    const uint8_t *bytes = data;
    kt_batch batch;
    *offsets = (kt_range){0};
    for (size_t at = 0; at < size; at += batch.size) {
        if (size - at < KT_BATCH_HEADER_SIZE || !kt_batch_parse(bytes + at, &batch) ||
            batch.size > size - at || (at > 0 && batch.base_offset != offsets->to))
            return KT_ECORRUPT;
        kt_status rc = decode_batch(&batch, bytes + at, chunk);
        if (rc != KT_OK)
            return rc;
        if (at == 0)
            offsets->from = batch.base_offset;
        offsets->to = kt_batch_last_offset(&batch) + 1;
    }
    return KT_OK;
}
