/* Kafka's standard deserializers, each followed by Java's toString. */
#pragma once

#include <kt/record.h>

#include "base/buffer.h"

typedef struct {
    const char *name;                             /* "Long", for Kafka's LongDeserializer */
    size_t width;                                 /* in bytes; 0 takes any bytes as they are */
    bool (*print)(uint64_t bits, kt_buffer *out); /* false if the bits are no such value */
} kt_deserializer;

/* By Kafka's class name, with or without its package or its "Deserializer", in any case. */
kt_status kt_deserializer_find(const char *name, const kt_deserializer **out, kt_error *err);

/* Appends the text of `bytes`, which are not null. KT_ECORRUPT if they are not of that type. */
kt_status kt_deserialize(const kt_deserializer *type, kt_bytes bytes, kt_buffer *out,
                         kt_error *err);
