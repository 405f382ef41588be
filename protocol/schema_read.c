/*
 * Reads any message from untrusted bytes.
 *
 * An array is allocated only once the bytes that remain could hold all its items, so memory is in
 * proportion to the input, and `memory_left` caps it. Recursion is only as deep as the schema.
 */
#include "protocol/schema.h"

typedef struct {
    kt_reader *reader;
    kt_arena *arena;
    kt_encoding encoding;
    size_t memory_left;
} decoder;

static void read_struct(decoder *d, const kt_schema *schema, void *object);

/* The fewest bytes that a struct takes on the wire. */
static size_t least_size(const kt_schema *schema, kt_encoding encoding)
{
    static const struct {
        uint8_t classic, flexible;
    } sizes[] = {
        [KT_FIELD_BOOL] = {1, 1},   [KT_FIELD_INT8] = {1, 1},   [KT_FIELD_INT16] = {2, 2},
        [KT_FIELD_INT32] = {4, 4},  [KT_FIELD_INT64] = {8, 8},  [KT_FIELD_UUID] = {16, 16},
        [KT_FIELD_STRING] = {2, 1}, [KT_FIELD_BYTES] = {4, 1},  [KT_FIELD_RECORDS] = {4, 1},
        [KT_FIELD_ARRAY] = {4, 1},  [KT_FIELD_STRUCT] = {0, 1},
    };
    size_t size = encoding.flexible && !schema->bare ? 1 : 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        const kt_field *field = &schema->fields[i];
        if (!field->tagged && kt_field_in_version(field, encoding.version))
            size += encoding.flexible ? sizes[field->type].flexible : sizes[field->type].classic;
    }
    return size;
}

static void spend(decoder *d, const kt_field *field, uint64_t bytes)
{
    if (bytes > d->memory_left)
        kt_reader_fail(d->reader, field->name, "takes the message over its memory limit");
    else
        d->memory_left -= bytes;
}

/* False for null. */
static bool read_length(decoder *d, const kt_field *field, size_t *out)
{
    int64_t len;
    if (d->encoding.flexible)
        len = (int64_t)kt_read_uvarint(d->reader, field->name) - 1;
    else if (field->type == KT_FIELD_STRING)
        len = kt_read_i16(d->reader, field->name);
    else
        len = kt_read_i32(d->reader, field->name);

    if (len < 0 && !kt_field_allows_null(field, d->encoding.version))
        kt_reader_fail(d->reader, field->name, "must not be null");
    *out = len < 0 ? 0 : (size_t)len;
    return len >= 0;
}

static const char *read_string(decoder *d, const kt_field *field)
{
    size_t len;
    if (!read_length(d, field, &len))
        return NULL;
    if (len > INT16_MAX)
        kt_reader_fail(d->reader, field->name, "is longer than 32767 bytes");
    size_t before = d->arena->size;
    const char *text = kt_read_text(d->reader, len, d->arena, field->name);
    spend(d, field, d->arena->size - before);
    return text;
}

static kt_bytes read_bytes(decoder *d, const kt_field *field)
{
    size_t len;
    if (!read_length(d, field, &len))
        return (kt_bytes){0};
    return (kt_bytes){kt_read_raw(d->reader, len, field->name), len};
}

static kt_records read_records(decoder *d, const kt_field *field)
{
    kt_bytes bytes = read_bytes(d, field);
    return (kt_records){.data = bytes.data, .len = bytes.len, .is_null = !bytes.data};
}

static void read_array(decoder *d, const kt_field *field, kt_any_array *array)
{
    const kt_schema *item = field->schema;
    size_t count;
    *array = (kt_any_array){.schema = item, .is_null = !read_length(d, field, &count)};
    if (count == 0)
        return;
    if ((uint64_t)count * least_size(item, d->encoding) > d->reader->left)
        kt_reader_fail(d->reader, field->name, "counts more items than follow");
    spend(d, field, (uint64_t)count * item->size);

    array->items = kt_reader_alloc(d->reader, d->arena, count, item->size, field->name);
    for (; array->count < count && !d->reader->failed; array->count++) {
        void *object = (char *)array->items + array->count * item->size;
        kt_schema_set_defaults(item, object);
        read_struct(d, item, object);
    }
}

static void read_field(decoder *d, const kt_field *field, void *object)
{
    void *value = (char *)object + field->offset;
    switch (field->type) {
    case KT_FIELD_BOOL:
        *(bool *)value = kt_read_bool(d->reader, field->name);
        break;
    case KT_FIELD_INT8:
        *(int8_t *)value = kt_read_i8(d->reader, field->name);
        break;
    case KT_FIELD_INT16:
        *(int16_t *)value = kt_read_i16(d->reader, field->name);
        break;
    case KT_FIELD_INT32:
        *(int32_t *)value = kt_read_i32(d->reader, field->name);
        break;
    case KT_FIELD_INT64:
        *(int64_t *)value = kt_read_i64(d->reader, field->name);
        break;
    case KT_FIELD_UUID:
        *(kt_uuid *)value = kt_read_uuid(d->reader, field->name);
        break;
    case KT_FIELD_STRING:
        *(const char **)value = read_string(d, field);
        break;
    case KT_FIELD_BYTES:
        *(kt_bytes *)value = read_bytes(d, field);
        break;
    case KT_FIELD_RECORDS:
        *(kt_records *)value = read_records(d, field);
        break;
    case KT_FIELD_ARRAY:
        read_array(d, field, value);
        break;
    case KT_FIELD_STRUCT:
        read_struct(d, field->schema, value);
        break;
    }
}

static const kt_field *find_tag(const kt_schema *schema, uint32_t tag, int16_t version)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const kt_field *field = &schema->fields[i];
        if (field->tagged && field->tag == tag && kt_field_in_version(field, version))
            return field;
    }
    return NULL;
}

static void read_tagged_fields(decoder *d, const kt_schema *schema, void *object)
{
    static const char what[] = "a tagged field";
    kt_reader *reader = d->reader;
    for (uint32_t n = kt_read_uvarint(reader, what); n > 0 && !reader->failed; n--) {
        const kt_field *field =
            find_tag(schema, kt_read_uvarint(reader, what), d->encoding.version);
        size_t size = kt_read_uvarint(reader, what);
        if (!field) {
            kt_read_raw(reader, size, what);
            continue;
        }
        size_t before = reader->left;
        read_field(d, field, object);
        if (before - reader->left != size)
            kt_reader_fail(reader, field->name, "differs from the size that its tag gives");
    }
}

static void read_struct(decoder *d, const kt_schema *schema, void *object)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const kt_field *field = &schema->fields[i];
        if (!field->tagged && kt_field_in_version(field, d->encoding.version))
            read_field(d, field, object);
    }
    if (d->encoding.flexible && !schema->bare)
        read_tagged_fields(d, schema, object);
}

void kt_schema_read(const kt_schema *schema, kt_encoding encoding, kt_reader *reader,
                    kt_arena *arena, size_t memory_limit, void *object)
{
    decoder d = {
        .reader = reader, .arena = arena, .encoding = encoding, .memory_left = memory_limit};
    kt_schema_set_defaults(schema, object);
    read_struct(&d, schema, object);
}
