/* Defaults, and arrays of items that start out with them. */
#include "protocol/schema.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 4
};

static const kt_field int32_item = {
    .name = "a number in a list", .type = KT_FIELD_INT32, .last_version = INT16_MAX};
static const kt_field string_item = {
    .name = "a string in a list", .type = KT_FIELD_STRING, .last_version = INT16_MAX};

const kt_schema kt_int32_schema = {&int32_item, 1, sizeof(int32_t), .bare = true};
const kt_schema kt_string_schema = {&string_item, 1, sizeof(const char *), .bare = true};

void kt_schema_set_defaults(const kt_schema *schema, void *object)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const kt_field *field = &schema->fields[i];
        void *value = (char *)object + field->offset;
        switch (field->type) {
        case KT_FIELD_BOOL:
            *(bool *)value = field->fallback != 0;
            break;
        case KT_FIELD_INT8:
            *(int8_t *)value = (int8_t)field->fallback;
            break;
        case KT_FIELD_INT16:
            *(int16_t *)value = (int16_t)field->fallback;
            break;
        case KT_FIELD_INT32:
            *(int32_t *)value = (int32_t)field->fallback;
            break;
        case KT_FIELD_INT64:
            *(int64_t *)value = field->fallback;
            break;
        case KT_FIELD_STRING:
            *(const char **)value = field->null_by_default ? NULL : "";
            break;
        case KT_FIELD_ARRAY:
            ((kt_any_array *)value)->schema = field->schema;
            break;
        case KT_FIELD_STRUCT:
            kt_schema_set_defaults(field->schema, value);
            break;
        case KT_FIELD_UUID:
        case KT_FIELD_BYTES:
        case KT_FIELD_RECORDS:
            break;
        }
    }
}

static void *item_at(const kt_any_array *array, size_t index)
{
    return (char *)array->items + index * array->schema->size;
}

/* Moves the items to new memory that holds `capacity` of them. */
static bool reserve(kt_arena *arena, kt_any_array *array, size_t capacity)
{
    if (capacity > INT32_MAX) {
        arena->failed = true;
        return false;
    }
    void *items = kt_arena_alloc(arena, capacity, array->schema->size);
    if (!items)
        return false;
    if (array->count)
        memcpy(items, array->items, array->count * array->schema->size);
    array->items = items;
    array->capacity = (uint32_t)capacity;
    array->is_null = false;
    return true;
}

bool kt_items_alloc(kt_arena *arena, void *array, size_t count)
{
    kt_any_array *any = array;
    any->count = 0;
    if (!reserve(arena, any, count))
        return false;
    for (; any->count < count; any->count++)
        kt_schema_set_defaults(any->schema, item_at(any, any->count));
    return true;
}

void *kt_items_add(kt_arena *arena, void *array)
{
    kt_any_array *any = array;
    if (any->count >= any->capacity &&
        !reserve(arena, any, any->count ? any->count * 2 : FIRST_CAPACITY))
        return NULL;
    /* The caller may have dropped an earlier item here by lowering the count. */
    void *item = memset(item_at(any, any->count++), 0, any->schema->size);
    kt_schema_set_defaults(any->schema, item);
    any->is_null = false;
    return item;
}
