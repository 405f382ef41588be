#include "agent/sinks/serializer.h"

#include "agent/avro/datum.h"

#include <sys/random.h>

const char *const kt_serializer_names[] = {"TEXT", "HEADER_AND_TEXT", "AVRO_EVENT", NULL};

static const char avro_schema[] =
    "{\"type\":\"record\",\"name\":\"Event\",\"fields\":["
    "{\"name\":\"headers\",\"type\":{\"type\":\"map\",\"values\":\"string\"}},"
    "{\"name\":\"body\",\"type\":\"bytes\"}]}";

void kt_serializer_start(kt_serializer *serializer, kt_buffer *out)
{
    if (serializer->format != KT_SERIALIZER_AVRO_EVENT)
        return;
    /* Any marker makes a valid file; a random one only helps readers that seek. */
    if (getrandom(serializer->marker, sizeof serializer->marker, GRND_NONBLOCK) < 0)
        serializer->marker[0]++;
    kt_buffer_puts(out, "Obj\1");
    kt_avro_put_long(out, 1); /* the metadata, as a map of one entry */
    kt_avro_put_bytes(out, kt_span_of("avro.schema"));
    kt_avro_put_bytes(out, kt_span_of(avro_schema));
    kt_avro_put_long(out, 0);
    kt_buffer_append(out, serializer->marker, sizeof serializer->marker);
}

static void add_avro_block(const kt_serializer *serializer, const kt_event *events, size_t count,
                           kt_buffer *out)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += kt_avro_event_size(&events[i]);
    kt_avro_put_long(out, (int64_t)count);
    kt_avro_put_long(out, (int64_t)size);
    for (size_t i = 0; i < count; i++)
        kt_avro_put_event(out, &events[i]);
    kt_buffer_append(out, serializer->marker, sizeof serializer->marker);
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

void kt_serializer_add(const kt_serializer *serializer, const kt_event *events, size_t count,
                       kt_buffer *out)
{
    if (serializer->format == KT_SERIALIZER_AVRO_EVENT) {
        add_avro_block(serializer, events, count, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (serializer->format == KT_SERIALIZER_HEADER_AND_TEXT)
            add_headers(&events[i], out);
        kt_buffer_append(out, events[i].body.at, events[i].body.len);
        if (serializer->append_newline)
            kt_buffer_putc(out, '\n');
    }
}
