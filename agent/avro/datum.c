#include "agent/avro/datum.h"

#include "protocol/varint.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEW_HEADERS = 32 /* so few that comparing each pair beats sorting */
};

static size_t bytes_size(kt_span bytes)
{
    return kt_varlong_size((int64_t)bytes.len) + bytes.len;
}

static uint8_t *write_bytes(uint8_t *at, kt_span bytes)
{
    at = kt_varlong_write(at, (int64_t)bytes.len);
    if (bytes.len)
        memcpy(at, bytes.at, bytes.len);
    return at + bytes.len;
}

size_t kt_avro_event_size(const kt_event *event)
{
    size_t size = 1 + bytes_size(event->body);
    if (event->header_count)
        size += kt_varlong_size((int64_t)event->header_count);
    for (size_t i = 0; i < event->header_count; i++)
        size += bytes_size(event->headers[i].name) + bytes_size(event->headers[i].value);
    return size;
}

uint8_t *kt_avro_event_write(uint8_t *at, const kt_event *event)
{
    if (event->header_count)
        at = kt_varlong_write(at, (int64_t)event->header_count);
    for (size_t i = 0; i < event->header_count; i++)
        at = write_bytes(write_bytes(at, event->headers[i].name), event->headers[i].value);
    *at++ = 0;
    return write_bytes(at, event->body);
}

void kt_avro_put_event(kt_buffer *out, const kt_event *event)
{
    uint8_t *at = (uint8_t *)kt_buffer_reserve(out, kt_avro_event_size(event));
    if (at)
        out->len += (size_t)(kt_avro_event_write(at, event) - at);
}

void kt_avro_put_long(kt_buffer *out, int64_t value)
{
    uint8_t bytes[KT_VARLONG_MAX];
    kt_buffer_append(out, bytes, (size_t)(kt_varlong_write(bytes, value) - bytes));
}

void kt_avro_put_bytes(kt_buffer *out, kt_span bytes)
{
    kt_avro_put_long(out, (int64_t)bytes.len);
    kt_buffer_append(out, bytes.at, bytes.len);
}

static int64_t read_long(kt_reader *reader, const char *field)
{
    if (reader->failed)
        return 0;
    const uint8_t *at = reader->at;
    int64_t value;
    if (!reader->left || !kt_varlong_read(&at, at + reader->left, &value)) {
        kt_reader_fail(reader, field,
                       reader->left < KT_VARLONG_MAX ? "is cut short" : "has an overlong number");
        return 0;
    }
    reader->left -= (size_t)(at - reader->at);
    reader->at = at;
    return value;
}

kt_span kt_avro_read_bytes(kt_reader *reader, const char *field)
{
    int64_t len = read_long(reader, field);
    if (len < 0)
        kt_reader_fail(reader, field, "has a negative length");
    const uint8_t *at = kt_read_raw(reader, (size_t)len, field);
    return at ? (kt_span){(const char *)at, (size_t)len} : (kt_span){"", 0};
}

int kt_avro_read_index(kt_reader *reader, int choices, const char *field)
{
    int64_t index = read_long(reader, field);
    if (index < 0 || index >= choices)
        kt_reader_fail(reader, field, "is none of its choices");
    return reader->failed ? 0 : (int)index;
}

size_t kt_avro_read_block(kt_reader *reader, const char *field)
{
    int64_t stated = read_long(reader, field);
    uint64_t count = (uint64_t)stated;
    if (stated < 0) {
        count = 0 - count;
        (void)read_long(reader, field); /* its size, for readers that skip it */
    }
    if (count > reader->left)
        kt_reader_fail(reader, field, "counts more items than can follow");
    return reader->failed ? 0 : (size_t)count;
}

size_t kt_avro_skip_map(kt_reader *reader, const char *field)
{
    size_t entries = 0;
    for (size_t count; (count = kt_avro_read_block(reader, field)) > 0; entries += count) {
        for (size_t i = 0; i < 2 * count && !reader->failed; i++)
            (void)kt_avro_read_bytes(reader, field);
    }
    return entries;
}

static int compare_names(const kt_event_header *a, const kt_event_header *b)
{
    if (a->name.len != b->name.len)
        return a->name.len < b->name.len ? -1 : 1;
    return memcmp(a->name.at, b->name.at, a->name.len);
}

/* Names point into one message, so their addresses give the order in which they came. */
static int by_name_then_arrival(const void *left, const void *right)
{
    const kt_event_header *a = left, *b = right;
    int order = compare_names(a, b);
    return order ? order : (a->name.at > b->name.at) - (a->name.at < b->name.at);
}

/* Returns how many remain. */
static size_t merge_namesakes(kt_event_header *headers, size_t count)
{
    bool sorted = count > FEW_HEADERS;
    if (sorted)
        qsort(headers, count, sizeof *headers, by_name_then_arrival);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = sorted && kept ? kept - 1 : 0;
        while (place < kept && compare_names(&headers[place], &headers[i]) != 0)
            place++;
        headers[place] = headers[i];
        kept += place == kept;
    }
    return kept;
}

static void read_new_headers(kt_avro_decoder *decoder, kt_reader *reader)
{
    kt_reader again = *reader;
    size_t count = kt_avro_skip_map(reader, "the header map");
    if (count > KT_AVRO_MAX_HEADERS - decoder->headers_stored)
        kt_reader_fail(reader, "the batch", "has too many headers");
    if (reader->failed)
        return;
    decoder->last_encoded = (kt_span){(const char *)again.at, again.left - reader->left};
    decoder->last = (kt_event){0};
    if (!count)
        return;
    kt_event_header *headers = kt_chunk_alloc(decoder->chunk, count * sizeof *headers);
    if (!headers) {
        kt_reader_fail(reader, "the header map", "does not fit in memory");
        return;
    }
    size_t filled = 0;
    for (size_t block; (block = kt_avro_read_block(&again, "")) > 0;) {
        for (; block > 0; block--, filled++) {
            headers[filled].name = kt_avro_read_bytes(&again, "");
            headers[filled].value = kt_avro_read_bytes(&again, "");
        }
    }
    decoder->headers_stored += filled;
    decoder->last.headers = headers;
    decoder->last.header_count = merge_namesakes(headers, filled);
}

void kt_avro_decode_event(kt_avro_decoder *decoder, kt_reader *reader)
{
    kt_span last = decoder->last_encoded;
    if (last.len && last.len <= reader->left && memcmp(reader->at, last.at, last.len) == 0)
        (void)kt_read_raw(reader, last.len, "the header map");
    else
        read_new_headers(decoder, reader);
    decoder->last.body = kt_avro_read_bytes(reader, "the body");
}

void kt_avro_read_event(kt_avro_decoder *decoder, kt_reader *reader)
{
    kt_avro_decode_event(decoder, reader);
    if (!reader->failed && !kt_chunk_add(decoder->chunk, decoder->last))
        kt_reader_fail(reader, "the event", "does not fit in memory");
}
