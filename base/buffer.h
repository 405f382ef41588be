/* Growing memory: a byte buffer, and arrays of anything. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

/* Starts zeroed. It remembers a failed allocation, so append freely and check `failed` once. */
typedef struct {
    char *data;
    size_t len;
    size_t capacity;
    bool failed;
    bool secret; /* set while it is empty: the memory that it outgrows or frees is wiped */
} kt_buffer;

/* Room for `len` more bytes at data + len, or NULL. The caller adds to `len` what it writes. */
char *kt_buffer_reserve(kt_buffer *buffer, size_t len);

void kt_buffer_append(kt_buffer *buffer, const void *data, size_t len);
void kt_buffer_puts(kt_buffer *buffer, const char *text);
void kt_buffer_putc(kt_buffer *buffer, char byte);
void kt_buffer_printf(kt_buffer *buffer, const char *format, ...) KT_PRINTF(2, 3);

/* The contents as a C string, until the next change; "" after a failure. */
const char *kt_buffer_text(kt_buffer *buffer);

/* Empties it and forgets a failure, keeping the memory. */
void kt_buffer_clear(kt_buffer *buffer);
void kt_buffer_free(kt_buffer *buffer);

/*
 * Makes the array whose pointer is at `array` hold at least `needed` items; new ones are zeroed.
 * False, with nothing changed, when out of memory.
 */
bool kt_array_reserve(void *array, size_t *capacity, size_t needed, size_t item_size);
