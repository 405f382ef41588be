/* The tables that describe messages, and the one reader and one writer that they drive. */
#pragma once

#include "protocol/reader.h"
#include "protocol/writer.h"

typedef enum {
    KT_FIELD_BOOL,
    KT_FIELD_INT8,
    KT_FIELD_INT16,
    KT_FIELD_INT32,
    KT_FIELD_INT64,
    KT_FIELD_UUID,
    KT_FIELD_STRING,
    KT_FIELD_BYTES,
    KT_FIELD_RECORDS,
    KT_FIELD_ARRAY,
    KT_FIELD_STRUCT,
} kt_field_type;

typedef struct {
    const char *name;
    const kt_schema *schema; /* of an array's item, or of a nested struct */
    int64_t fallback;        /* the default of a number or a bool */
    kt_field_type type;
    uint16_t offset;
    int16_t first_version;
    int16_t last_version;
    int16_t nullable_since;
    bool nullable;
    bool null_by_default;
    bool tagged; /* written after the others, and only when it differs from its default */
    uint8_t tag;
} kt_field;

struct kt_schema {
    const kt_field *fields; /* in the order of the wire; tags ascend */
    size_t field_count;
    size_t size;
    bool bare; /* an array's plain item: one field, and no tagged fields after it */
};

extern const kt_schema kt_int32_schema, kt_string_schema;

/* The layout of every KT_ARRAY. */
typedef KT_ARRAY(void) __attribute__((may_alias)) kt_any_array;

typedef struct {
    int16_t version;
    bool flexible;
} kt_encoding;

static inline bool kt_field_in_version(const kt_field *field, int16_t version)
{
    return version >= field->first_version && version <= field->last_version;
}

static inline bool kt_field_allows_null(const kt_field *field, int16_t version)
{
    return field->nullable && version >= field->nullable_since;
}

/* Gives a zeroed struct its defaults. */
void kt_schema_set_defaults(const kt_schema *schema, void *object);

/*
 * Fills a zeroed struct. It fails rather than take more than `memory_limit` bytes for arrays and
 * strings. Tagged fields that the schema lacks are skipped.
 */
void kt_schema_read(const kt_schema *schema, kt_encoding encoding, kt_reader *reader,
                    kt_arena *arena, size_t memory_limit, void *object);

void kt_schema_write(const kt_schema *schema, kt_encoding encoding, kt_writer *writer,
                     const void *object);
