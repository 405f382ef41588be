#include "agent/sinks/serializer.h"

const char *const kt_serializer_names[] = {"TEXT", "HEADER_AND_TEXT", NULL};

void kt_serializer_start(kt_serializer *serializer, kt_buffer *out)
{
    (void)serializer;
    (void)out;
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
    for (size_t i = 0; i < count; i++) {
        if (serializer->format == KT_SERIALIZER_HEADER_AND_TEXT)
            add_headers(&events[i], out);
        kt_buffer_append(out, events[i].body.at, events[i].body.len);
        if (serializer->append_newline)
            kt_buffer_putc(out, '\n');
    }
}
