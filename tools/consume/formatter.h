/* A record as text, in the layout of Kafka's DefaultMessageFormatter, a template or a dump. */
#pragma once

#include "cluster/consumer.h"
#include "tools/consume/deserializer.h"

/* The flags that choose a layout; at most one may be set. */
typedef struct {
    const char *class_name;    /* --formatter */
    const char *template_text; /* --format */
    bool json;
} kt_layout_flags;

typedef struct {
    bool json;
    const char *template_text;
    unsigned fields; /* a bit for each print.* property that is on */
    kt_bytes key_separator;
    kt_bytes line_separator;
    kt_bytes headers_separator;
    kt_bytes null_literal;
    const kt_deserializer *key_type; /* NULL for raw bytes, like the next two */
    const kt_deserializer *value_type;
    const kt_deserializer *headers_type;
} kt_formatter;

/* The result points into `properties` and the template. */
kt_status kt_formatter_init(kt_formatter *formatter, const kt_layout_flags *layout,
                            const kt_config *properties, kt_error *err);

/* Appends the whole record, or nothing. KT_ECORRUPT if it cannot be decoded. */
kt_status kt_formatter_write(const kt_formatter *formatter, const kt_consumed *record,
                             kt_buffer *out, kt_error *err);

/* For the layouts: appends a key or value as `type` reads it, or null.literal. */
kt_status kt_formatter_put_data(const kt_formatter *formatter, const kt_deserializer *type,
                                kt_bytes bytes, kt_buffer *out, kt_error *err);
