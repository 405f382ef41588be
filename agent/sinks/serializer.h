/* How events are laid out in a file: Flume's event serializers. */
#pragma once

#include "agent/event.h"

typedef enum {
    KT_SERIALIZER_TEXT,
    KT_SERIALIZER_HEADER_AND_TEXT,
    KT_SERIALIZER_AVRO_EVENT,
} kt_serializer_format;

extern const char *const kt_serializer_names[];

typedef struct {
    kt_serializer_format format;
    bool append_newline;
    char marker[16]; /* ends each block of the Avro file in hand */
} kt_serializer;

/* Appends what a new file begins with. */
void kt_serializer_start(kt_serializer *serializer, kt_buffer *out);

void kt_serializer_add(const kt_serializer *serializer, const kt_event *events, size_t count,
                       kt_buffer *out);
