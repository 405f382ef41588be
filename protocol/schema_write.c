/* Writes any message, choosing the same bytes as Java wherever the protocol leaves a choice. */
#include "protocol/schema.h"

#include <string.h>

static void write_null(kt_writer *writer, kt_encoding encoding)
{
    if (encoding.flexible)
        kt_write_uvarint(writer, 0);
    else
        kt_write_i32(writer, -1);
}

static void write_length(kt_writer *writer, kt_encoding encoding, size_t len)
{
    if (encoding.flexible && len <= INT32_MAX)
        kt_write_uvarint(writer, (uint32_t)len + 1);
    else
        kt_write_count(writer, len); /* which refuses a greater length */
}

static void write_string(kt_writer *writer, kt_encoding encoding, const char *text, bool nullable)
{
    if (!text && !nullable)
        text = "";
    size_t len = text ? kt_text_wire_len(text) : 0;
    if (!encoding.flexible || len > INT16_MAX) {
        kt_write_string(writer, text); /* which refuses a greater length */
    } else if (!text) {
        write_null(writer, encoding);
    } else {
        write_length(writer, encoding, len);
        kt_write_text(writer, text);
    }
}

static void write_bytes(kt_writer *writer, kt_encoding encoding, const kt_bytes *bytes)
{
    write_length(writer, encoding, bytes->len);
    kt_write_raw(writer, bytes->data, bytes->len);
}

static void write_records(kt_writer *writer, kt_encoding encoding, const kt_records *records)
{
    if (records->is_null) {
        write_null(writer, encoding);
        return;
    }
    write_length(writer, encoding, records->len);
    if (records->region)
        kt_write_gap(writer, records->region, records->len);
    else
        kt_write_raw(writer, records->data, records->len);
}

static void write_array(kt_writer *writer, kt_encoding encoding, const kt_field *field,
                        const kt_any_array *array)
{
    if (array->is_null && kt_field_allows_null(field, encoding.version)) {
        write_null(writer, encoding);
        return;
    }
    write_length(writer, encoding, array->count);
    for (size_t i = 0; i < array->count && !writer->failed; i++)
        kt_schema_write(field->schema, encoding, writer,
                        (const char *)array->items + i * field->schema->size);
}

static void write_field(kt_writer *writer, kt_encoding encoding, const kt_field *field,
                        const void *object)
{
    const void *value = (const char *)object + field->offset;
    switch (field->type) {
    case KT_FIELD_BOOL:
        kt_write_bool(writer, *(const bool *)value);
        break;
    case KT_FIELD_INT8:
        kt_write_i8(writer, *(const int8_t *)value);
        break;
    case KT_FIELD_INT16:
        kt_write_i16(writer, *(const int16_t *)value);
        break;
    case KT_FIELD_INT32:
        kt_write_i32(writer, *(const int32_t *)value);
        break;
    case KT_FIELD_INT64:
        kt_write_i64(writer, *(const int64_t *)value);
        break;
    case KT_FIELD_UUID:
        kt_write_uuid(writer, *(const kt_uuid *)value);
        break;
    case KT_FIELD_STRING:
        write_string(writer, encoding, *(const char *const *)value,
                     kt_field_allows_null(field, encoding.version));
        break;
    case KT_FIELD_BYTES:
        write_bytes(writer, encoding, value);
        break;
    case KT_FIELD_RECORDS:
        write_records(writer, encoding, value);
        break;
    case KT_FIELD_ARRAY:
        write_array(writer, encoding, field, value);
        break;
    case KT_FIELD_STRUCT:
        kt_schema_write(field->schema, encoding, writer, value);
        break;
    }
}

static bool has_default(const kt_field *field, const void *object)
{
    const void *value = (const char *)object + field->offset;
    switch (field->type) {
    case KT_FIELD_BOOL:
        return *(const bool *)value == (field->fallback != 0);
    case KT_FIELD_INT8:
        return *(const int8_t *)value == field->fallback;
    case KT_FIELD_INT16:
        return *(const int16_t *)value == field->fallback;
    case KT_FIELD_INT32:
        return *(const int32_t *)value == field->fallback;
    case KT_FIELD_INT64:
        return *(const int64_t *)value == field->fallback;
    case KT_FIELD_UUID:
        return memcmp(value, &(kt_uuid){0}, sizeof(kt_uuid)) == 0;
    case KT_FIELD_STRING: {
        const char *text = *(const char *const *)value;
        return field->null_by_default ? !text : text && !*text;
    }
    case KT_FIELD_BYTES:
        return ((const kt_bytes *)value)->len == 0;
    case KT_FIELD_RECORDS:
        return ((const kt_records *)value)->len == 0;
    case KT_FIELD_ARRAY:
        return ((const kt_any_array *)value)->count == 0;
    case KT_FIELD_STRUCT:
        for (size_t i = 0; i < field->schema->field_count; i++)
            if (!has_default(&field->schema->fields[i], value))
                return false;
        break;
    }
    return true;
}

static bool needs_tag(const kt_field *field, int16_t version, const void *object)
{
    return field->tagged && kt_field_in_version(field, version) && !has_default(field, object);
}

/* Its size comes first, so it is written twice: once only to be measured. Tags are rare. */
static void write_tagged_field(kt_writer *writer, kt_encoding encoding, const kt_field *field,
                               const void *object)
{
    size_t start = writer->len;
    write_field(writer, encoding, field, object);
    size_t size = writer->len - start;
    writer->len = start;

    kt_write_uvarint(writer, field->tag);
    kt_write_uvarint(writer, (uint32_t)size);
    write_field(writer, encoding, field, object);
}

void kt_schema_write(const kt_schema *schema, kt_encoding encoding, kt_writer *writer,
                     const void *object)
{
    uint32_t tags = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        const kt_field *field = &schema->fields[i];
        if (!field->tagged && kt_field_in_version(field, encoding.version))
            write_field(writer, encoding, field, object);
        else if (needs_tag(field, encoding.version, object))
            tags++;
    }
    if (!encoding.flexible || schema->bare)
        return;
    kt_write_uvarint(writer, tags);
    for (size_t i = 0; tags > 0 && i < schema->field_count; i++)
        if (needs_tag(&schema->fields[i], encoding.version, object))
            write_tagged_field(writer, encoding, &schema->fields[i], object);
}
