/*
 * rewrite_messages apis     prints "NAME KEY MIN MAX" for each API
 * rewrite_messages          reads lines of "request|response KEY VERSION HEX", where HEX is a frame
 *                           without its size, and prints the body as JSON and the frame written
 * anew
 */
#include "protocol/message.h"
#include "protocol/schema.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_struct(const kt_schema *schema, const void *object);

static void print_hex(const void *data, size_t len)
{
    putchar('"');
    for (size_t i = 0; i < len; i++)
        printf("%02x", ((const uint8_t *)data)[i]);
    putchar('"');
}

static void print_text(const char *text)
{
    kt_writer bytes = {0};
    kt_write_text(&bytes, text);
    print_hex(bytes.data, bytes.len);
    kt_writer_free(&bytes);
}

static void print_array(const kt_any_array *array)
{
    putchar('[');
    for (size_t i = 0; i < array->count; i++) {
        if (i)
            putchar(',');
        print_struct(array->schema, (const char *)array->items + i * array->schema->size);
    }
    putchar(']');
}

static bool is_null(kt_field_type type, const void *value)
{
    return (type == KT_FIELD_STRING && !*(const char *const *)value) ||
           (type == KT_FIELD_RECORDS && ((const kt_records *)value)->is_null) ||
           (type == KT_FIELD_ARRAY && ((const kt_any_array *)value)->is_null);
}

static void print_field(const kt_field *field, const void *object)
{
    const void *value = (const char *)object + field->offset;
    if (is_null(field->type, value)) {
        printf("null");
        return;
    }
    switch (field->type) {
    case KT_FIELD_BOOL:
        printf("%s", *(const bool *)value ? "true" : "false");
        break;
    case KT_FIELD_INT8:
        printf("%d", *(const int8_t *)value);
        break;
    case KT_FIELD_INT16:
        printf("%d", *(const int16_t *)value);
        break;
    case KT_FIELD_INT32:
        printf("%" PRId32, *(const int32_t *)value);
        break;
    case KT_FIELD_INT64:
        printf("%" PRId64, *(const int64_t *)value);
        break;
    case KT_FIELD_UUID:
        print_hex(value, sizeof(kt_uuid));
        break;
    case KT_FIELD_STRING:
        print_text(*(const char *const *)value);
        break;
    case KT_FIELD_BYTES:
        print_hex(((const kt_bytes *)value)->data, ((const kt_bytes *)value)->len);
        break;
    case KT_FIELD_RECORDS:
        print_hex(((const kt_records *)value)->data, ((const kt_records *)value)->len);
        break;
    case KT_FIELD_ARRAY:
        print_array(value);
        break;
    case KT_FIELD_STRUCT:
        print_struct(field->schema, value);
        break;
    }
}

static void print_struct(const kt_schema *schema, const void *object)
{
    if (schema->bare) {
        print_field(schema->fields, object);
        return;
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        printf("%c\"%s\":", i ? ',' : '{', schema->fields[i].name);
        print_field(&schema->fields[i], object);
    }
    putchar('}');
}

static kt_status rewrite(bool is_request, kt_request_header header, kt_reader frame,
                         kt_arena *arena, kt_error *err)
{
    kt_status rc;
    kt_writer out = {0};
    void *body = NULL;
    if (is_request) {
        if ((rc = kt_request_header_read(&frame, arena, &header, err)) == KT_OK &&
            (rc = kt_request_body_read(&frame, &header, arena, &body, err)) == KT_OK)
            rc = kt_request_write(&out, &header, body, err);
    } else if ((rc = kt_response_read(&frame, &header, arena, &body, err)) == KT_OK) {
        rc = kt_response_write(&out, &header, body, err);
    }
    if (rc == KT_OK) {
        const kt_api *api = kt_api_find(header.api_key);
        print_struct(is_request ? api->request : api->response, body);
        putchar(' ');
        print_hex(out.data, out.len);
        putchar('\n');
    }
    kt_writer_free(&out);
    return rc;
}

static kt_status rewrite_line(char *line, kt_error *err)
{
    bool is_request = strcmp(strsep(&line, " "), "request") == 0;
    kt_request_header header = {0};
    header.api_key = (int16_t)strtol(line, &line, 10);
    header.api_version = (int16_t)strtol(line, &line, 10);

    size_t len = 0;
    for (const char *hex = line + 1; hex[0] && hex[1]; hex += 2)
        line[len++] = (char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);

    kt_arena arena = {0};
    kt_status rc = rewrite(is_request, header, kt_reader_of(line, len), &arena, err);
    kt_arena_free(&arena);
    return rc;
}

static void list_apis(void)
{
    for (int key = 0; key < KT_API_KEY_LIMIT; key++) {
        const kt_api *api = kt_api_find(key);
        if (api)
            printf("%s %d %d %d\n", api->name, key, api->min_version, api->max_version);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "apis") == 0) {
        list_apis();
        return 0;
    }
    char *line = NULL;
    size_t capacity = 0;
    kt_error err;
    kt_status rc = KT_OK;
    while (rc == KT_OK && getline(&line, &capacity, stdin) > 0)
        rc = rewrite_line(line, &err);
    free(line);
    if (rc != KT_OK)
        fprintf(stderr, "%s\n", err.message);
    return rc != KT_OK;
}
