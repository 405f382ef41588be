#include "agent/sinks/serializer.h"

#include "agent/avro/datum.h"
#include "base/clock.h"
#include "base/error.h"

#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#define BUILDER(name) "org.apache.flume.serialization." name "EventSerializer$Builder"

static const struct {
    const char *alias;
    const char *java_class;
} formats[] = {
    [KT_SERIALIZER_TEXT] = {"TEXT", BUILDER("BodyText")},
    [KT_SERIALIZER_HEADER_AND_TEXT] = {"HEADER_AND_TEXT", BUILDER("HeaderAndBodyText")},
    [KT_SERIALIZER_AVRO_EVENT] = {"AVRO_EVENT", BUILDER("FlumeEventAvro")},
};

static const struct {
    const char *name;
    kt_compressor_kind method;
} avro_codecs[] = {
    {"deflate", KT_COMPRESS_RAW_DEFLATE}, {"snappy", KT_COMPRESS_AVRO_SNAPPY},
    {"bzip2", KT_COMPRESS_BZIP2},         {"xz", KT_COMPRESS_XZ},
    {"zstandard", KT_COMPRESS_ZSTD},
};

static const char avro_schema[] =
    "{\"type\":\"record\",\"name\":\"Event\",\"fields\":["
    "{\"name\":\"headers\",\"type\":{\"type\":\"map\",\"values\":\"string\"}},"
    "{\"name\":\"body\",\"type\":\"bytes\"}]}";

static kt_compressor_kind avro_compression(const kt_serializer_conf *conf)
{
    for (size_t i = 0; conf->codec && i < KT_COUNT(avro_codecs); i++)
        if (strcmp(conf->codec, avro_codecs[i].name) == 0)
            return avro_codecs[i].method;
    return KT_COMPRESS_NONE;
}

static void check_avro_codec(kt_review *review, const char *key, const kt_serializer_conf *conf)
{
    if (!conf->codec || strcmp(conf->codec, "null") == 0 ||
        avro_compression(conf) != KT_COMPRESS_NONE)
        return;
    char property[64];
    (void)snprintf(property, sizeof property, "%s.compressionCodec", key);
    kt_review_warn(review, property,
                   "Avro has no codec '%s', so the files are not compressed; it has deflate, "
                   "snappy, bzip2, xz and zstandard",
                   KT_SHOW(conf->codec));
}

/* A name holds no spaces, so what follows one is a comment. */
static bool find_format(const char *value, kt_serializer_format *format)
{
    kt_span name = {value, strcspn(value, " \t#")};
    kt_span rest = kt_trim(kt_span_of(value + name.len));
    if (rest.len > 0 && rest.at[0] != '#' && !kt_starts_with(rest.at, "//"))
        return false;
    for (size_t i = 0; i < KT_COUNT(formats); i++) {
        *format = (kt_serializer_format)i;
        if (kt_span_is_nocase(name, formats[i].alias) || kt_span_is(name, formats[i].java_class))
            return true;
    }
    return false;
}

void kt_serializer_check(kt_review *review, const char *key, kt_serializer_conf *conf)
{
    const char *name = conf->name ? conf->name : "TEXT";
    if (find_format(name, &conf->format)) {
        if (conf->format == KT_SERIALIZER_AVRO_EVENT)
            check_avro_codec(review, key, conf);
    } else if (strchr(name, '.')) {
        kt_review_fault(review, key, "%s is a Java class, which cannot run here; the nearest is %s",
                        KT_SHOW(name), strstr(name, "Avro") ? "AVRO_EVENT" : "TEXT");
    } else {
        kt_review_fault(review, key, "'%s' is not one of TEXT, HEADER_AND_TEXT, AVRO_EVENT",
                        KT_SHOW(name));
    }
}

kt_file_marker kt_file_marker_new(void)
{
    /* Any marker makes a valid file; a random one is unlikely to be among the events. */
    kt_file_marker marker = {{0}};
    if (getrandom(marker.bytes, sizeof marker.bytes, GRND_NONBLOCK) < 0) {
        int64_t now = kt_now_ns();
        memcpy(marker.bytes, &now, sizeof now);
    }
    return marker;
}

kt_serializer kt_serializer_of(const kt_serializer_conf *conf)
{
    return (kt_serializer){.conf = conf, .compressor.method = avro_compression(conf)};
}

void kt_serializer_free(kt_serializer *serializer)
{
    kt_compressor_free(&serializer->compressor);
    kt_buffer_free(&serializer->block);
    kt_buffer_free(&serializer->compressed);
}

void kt_serializer_start(const kt_serializer *serializer, const kt_file_marker *marker,
                         kt_buffer *out)
{
    if (serializer->conf->format != KT_SERIALIZER_AVRO_EVENT)
        return;
    bool compressed = serializer->compressor.method != KT_COMPRESS_NONE;
    kt_buffer_puts(out, "Obj\1");
    kt_avro_put_long(out, compressed ? 2 : 1); /* the entries of the metadata */
    kt_avro_put_bytes(out, kt_span_of("avro.schema"));
    kt_avro_put_bytes(out, kt_span_of(avro_schema));
    if (compressed) {
        kt_avro_put_bytes(out, kt_span_of("avro.codec"));
        kt_avro_put_bytes(out, kt_span_of(serializer->conf->codec));
    }
    kt_avro_put_long(out, 0);
    kt_buffer_append(out, marker->bytes, sizeof marker->bytes);
}

static void add_plain_avro(const kt_event *events, size_t count, kt_buffer *out)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += kt_avro_event_size(&events[i]);
    kt_avro_put_long(out, (int64_t)size);
    for (size_t i = 0; i < count; i++)
        kt_avro_put_event(out, &events[i]);
}

static kt_status add_compressed_avro(kt_serializer *serializer, const kt_event *events,
                                     size_t count, kt_buffer *out, kt_error *err)
{
    kt_buffer *compressed = &serializer->compressed;
    kt_buffer_clear(&serializer->block);
    kt_buffer_clear(compressed);
    for (size_t i = 0; i < count; i++)
        kt_avro_put_event(&serializer->block, &events[i]);
    kt_status rc = kt_compressor_run(&serializer->compressor, &serializer->block, compressed, err);
    if (rc == KT_OK)
        kt_avro_put_bytes(out, (kt_span){compressed->data, compressed->len});
    return rc;
}

static kt_status add_avro_block(kt_serializer *serializer, const kt_file_marker *marker,
                                const kt_event *events, size_t count, kt_buffer *out, kt_error *err)
{
    kt_status rc = KT_OK;
    kt_avro_put_long(out, (int64_t)count);
    if (serializer->compressor.method == KT_COMPRESS_NONE)
        add_plain_avro(events, count, out);
    else
        rc = add_compressed_avro(serializer, events, count, out, err);
    kt_buffer_append(out, marker->bytes, sizeof marker->bytes);
    return rc;
}

static void add_headers(const kt_event *event, kt_buffer *out)
{
    kt_buffer_putc(out, '{');
    for (size_t i = 0; i < event->header_count; i++) {
        const kt_event_header *header = &event->headers[i];
        if (i > 0)
            kt_buffer_puts(out, ", ");
        kt_buffer_append(out, header->name.at, header->name.len);
        kt_buffer_putc(out, '=');
        kt_buffer_append(out, header->value.at, header->value.len);
    }
    kt_buffer_puts(out, "} ");
}

static void add_text(const kt_serializer_conf *conf, const kt_event *events, size_t count,
                     kt_buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        if (conf->format == KT_SERIALIZER_HEADER_AND_TEXT)
            add_headers(&events[i], out);
        kt_buffer_append(out, events[i].body.at, events[i].body.len);
        if (conf->append_newline)
            kt_buffer_putc(out, '\n');
    }
}

kt_status kt_serializer_add(kt_serializer *serializer, const kt_file_marker *marker,
                            const kt_event *events, size_t count, kt_buffer *out, kt_error *err)
{
    kt_status rc = KT_OK;
    if (serializer->conf->format != KT_SERIALIZER_AVRO_EVENT)
        add_text(serializer->conf, events, count, out);
    else if (count > 0) /* Avro's reader would stop at an empty block */
        rc = add_avro_block(serializer, marker, events, count, out, err);
    return rc == KT_OK && out->failed ? kt_fail_nomem(err) : rc;
}
