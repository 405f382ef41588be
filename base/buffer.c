#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t next_capacity(size_t capacity, size_t needed, size_t least)
{
    size_t doubled = capacity > SIZE_MAX / 2 ? SIZE_MAX : capacity * 2;
    size_t wanted = doubled > least ? doubled : least;
    return wanted > needed ? wanted : needed;
}

static void release(const kt_buffer *buffer)
{
    if (buffer->secret && buffer->data)
        explicit_bzero(buffer->data, buffer->capacity);
    free(buffer->data);
}

static char *resize(const kt_buffer *buffer, size_t capacity)
{
    if (!buffer->secret || !buffer->data)
        return realloc(buffer->data, capacity);
    char *data = malloc(capacity);
    if (data) {
        memcpy(data, buffer->data, buffer->len);
        release(buffer);
    }
    return data;
}

char *kt_buffer_reserve(kt_buffer *buffer, size_t len)
{
    if (buffer->failed)
        return NULL;
    if (buffer->data && len <= buffer->capacity - buffer->len)
        return buffer->data + buffer->len;
    size_t capacity = next_capacity(buffer->capacity, buffer->len + len, 64);
    char *data = len > SIZE_MAX - buffer->len ? NULL : resize(buffer, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->len;
}

void kt_buffer_append(kt_buffer *buffer, const void *data, size_t len)
{
    char *end = len ? kt_buffer_reserve(buffer, len) : NULL;
    if (!end)
        return;
    memcpy(end, data, len);
    buffer->len += len;
}

void kt_buffer_puts(kt_buffer *buffer, const char *text)
{
    kt_buffer_append(buffer, text, strlen(text));
}

void kt_buffer_putc(kt_buffer *buffer, char byte)
{
    kt_buffer_append(buffer, &byte, 1);
}

void kt_buffer_printf(kt_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *end = len < 0 ? NULL : kt_buffer_reserve(buffer, (size_t)len + 1);
    if (!end) {
        buffer->failed = true;
        return;
    }
    va_start(args, format);
    vsnprintf(end, (size_t)len + 1, format, args);
    va_end(args);
    buffer->len += (size_t)len;
}

const char *kt_buffer_text(kt_buffer *buffer)
{
    char *end = kt_buffer_reserve(buffer, 1);
    if (!end)
        return "";
    *end = '\0';
    return buffer->data;
}

void kt_buffer_clear(kt_buffer *buffer)
{
    buffer->len = 0;
    buffer->failed = false;
}

void kt_buffer_free(kt_buffer *buffer)
{
    release(buffer);
    *buffer = (kt_buffer){0};
}

bool kt_array_reserve(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = next_capacity(*capacity, needed, 4);
    char *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items)
        return false;
    memset(items + *capacity * item_size, 0, (grown - *capacity) * item_size);
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}
