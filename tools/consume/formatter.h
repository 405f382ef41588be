/* A record as text, in the layout of Kafka's DefaultMessageFormatter. */
#pragma once

#include "cluster/consumer.h"
#include "tools/consume/deserializer.h"

typedef struct {
    unsigned fields; /* a bit for each print.* property that is on */
    kt_bytes key_separator;
    kt_bytes line_separator;
    kt_bytes headers_separator;
    kt_bytes null_literal;
    const kt_deserializer *key_type; /* NULL for raw bytes, like the next two */
    const kt_deserializer *value_type;
    const kt_deserializer *headers_type;
} kt_formatter;

/* `class_name` is --formatter, or NULL. The result points into `properties`. */
kt_status kt_formatter_init(kt_formatter *formatter, const char *class_name,
                            const kt_config *properties, kt_error *err);

/* Appends the whole record, or nothing. KT_ECORRUPT if it cannot be decoded. */
kt_status kt_formatter_write(const kt_formatter *formatter, const kt_consumed *record,
                             kt_buffer *out, kt_error *err);
