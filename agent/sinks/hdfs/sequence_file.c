#include "agent/sinks/hdfs/sequence_file.h"

#include "base/clock.h"
#include "base/error.h"
#include "protocol/big_endian.h"

enum {
    KEY_BYTES = 8,
    MARKER_EVERY = 100 * 1024, /* as Hadoop's writer does; a job can split a file only there */
    MOST_BODY_BYTES = 1 << 30,
};

/* A compressed block holds these, one after the other, each for all of its records. */
typedef enum {
    KEY_SIZES,
    KEYS,
    VALUE_SIZES,
    VALUES,
    COLUMNS
} column;

static void put_int(kt_buffer *out, uint32_t value)
{
    uint8_t bytes[4];
    kt_store_be32(bytes, value);
    kt_buffer_append(out, bytes, sizeof bytes);
}

/* Hadoop's VInt: a small number is its own byte; otherwise a byte says how many follow. */
static size_t vint_size(size_t value)
{
    size_t size = 1;
    if (value > INT8_MAX)
        for (; value > 0; value >>= 8)
            size++;
    return size;
}

static void put_vint(kt_buffer *out, size_t value)
{
    size_t following = vint_size(value) - 1;
    kt_buffer_putc(out, (char)(following ? 0x90 - following : value));
    while (following-- > 0)
        kt_buffer_putc(out, (char)(value >> 8 * following));
}

static void put_text(kt_buffer *out, kt_span text)
{
    put_vint(out, text.len);
    kt_buffer_append(out, text.at, text.len);
}

static void put_key(kt_buffer *out, const kt_event *event, int64_t now_ms)
{
    const kt_span *header = kt_event_header_value(event, "timestamp");
    int64_t timestamp;
    if (!header || !kt_parse_int(*header, INT64_MIN, INT64_MAX, &timestamp))
        timestamp = now_ms;
    uint8_t bytes[KEY_BYTES];
    kt_store_be64(bytes, (uint64_t)timestamp);
    kt_buffer_append(out, bytes, sizeof bytes);
}

static size_t value_size(const kt_sequence_writer *writer, kt_span body)
{
    return (writer->text ? vint_size(body.len) : 4) + body.len;
}

static void put_value(const kt_sequence_writer *writer, kt_buffer *out, kt_span body)
{
    if (writer->text)
        put_vint(out, body.len);
    else
        put_int(out, (uint32_t)body.len);
    kt_buffer_append(out, body.at, body.len);
}

static void put_marker(kt_hdfs_encoding *file, kt_buffer *out)
{
    put_int(out, UINT32_MAX); /* where a record's size would be */
    kt_buffer_append(out, file->marker.bytes, sizeof file->marker.bytes);
    file->unmarked = 0;
}

void kt_sequence_start(const kt_sequence_writer *writer, const kt_hdfs_encoding *file,
                       kt_buffer *out)
{
    bool compressed = writer->codec_class != NULL;
    kt_buffer_puts(out, "SEQ\6");
    put_text(out, kt_span_of("org.apache.hadoop.io.LongWritable"));
    put_text(out, kt_span_of(writer->text ? "org.apache.hadoop.io.Text"
                                          : "org.apache.hadoop.io.BytesWritable"));
    kt_buffer_putc(out, (char)compressed);
    kt_buffer_putc(out, (char)compressed); /* in blocks */
    if (compressed)
        put_text(out, kt_span_of(writer->codec_class));
    put_int(out, 0); /* no metadata */
    kt_buffer_append(out, file->marker.bytes, sizeof file->marker.bytes);
}

static void add_records(const kt_sequence_writer *writer, kt_hdfs_encoding *file,
                        const kt_event *events, size_t count, kt_buffer *out)
{
    int64_t now_ms = kt_epoch_ms();
    for (size_t i = 0; i < count; i++) {
        if (file->unmarked >= MARKER_EVERY)
            put_marker(file, out);
        size_t start = out->len;
        put_int(out, (uint32_t)(KEY_BYTES + value_size(writer, events[i].body)));
        put_int(out, KEY_BYTES);
        put_key(out, &events[i], now_ms);
        put_value(writer, out, events[i].body);
        file->unmarked += out->len - start;
    }
}

static void fill_column(kt_sequence_writer *writer, column which, const kt_event *events,
                        size_t count)
{
    kt_buffer *out = &writer->column;
    int64_t now_ms = kt_epoch_ms();
    kt_buffer_clear(out);
    for (size_t i = 0; i < count; i++) {
        if (which == KEY_SIZES)
            put_vint(out, KEY_BYTES);
        else if (which == KEYS)
            put_key(out, &events[i], now_ms);
        else if (which == VALUE_SIZES)
            put_vint(out, value_size(writer, events[i].body));
        else
            put_value(writer, out, events[i].body);
    }
}

static kt_status add_block(kt_sequence_writer *writer, kt_hdfs_encoding *file,
                           const kt_event *events, size_t count, kt_buffer *out, kt_error *err)
{
    kt_buffer *compressed = &writer->compressed;
    put_marker(file, out);
    put_vint(out, count);
    for (column which = KEY_SIZES; which < COLUMNS; which++) {
        fill_column(writer, which, events, count);
        kt_buffer_clear(compressed);
        kt_status rc = kt_compressor_run(writer->compressor, &writer->column, compressed, err);
        if (rc != KT_OK)
            return rc;
        put_text(out, (kt_span){compressed->data, compressed->len});
    }
    return KT_OK;
}

kt_status kt_sequence_add(kt_sequence_writer *writer, kt_hdfs_encoding *file,
                          const kt_event *events, size_t count, kt_buffer *out, kt_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (events[i].body.len > MOST_BODY_BYTES)
            return kt_fail(err, KT_ETOOLARGE,
                           "an event of %zu bytes is too large for a SequenceFile",
                           events[i].body.len);
    kt_status rc = KT_OK;
    if (!writer->codec_class)
        add_records(writer, file, events, count, out);
    else if (count > 0)
        rc = add_block(writer, file, events, count, out, err);
    return rc == KT_OK && out->failed ? kt_fail_nomem(err) : rc;
}

void kt_sequence_writer_free(kt_sequence_writer *writer)
{
    kt_buffer_free(&writer->column);
    kt_buffer_free(&writer->compressed);
}
