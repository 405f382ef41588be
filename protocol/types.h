/*
 * What messages are made of.
 *
 * A message is a plain struct with the members of every version; those that a version lacks hold
 * their default when read and are left out when written.
 *
 * Strings are C strings, with NULL for null; where null is not allowed, NULL is written as "". A
 * NUL inside a string is held as the bytes C0 80, which UTF-8 never uses, and is written as NUL
 * again. So "a\0b" is never mistaken for "a", and comes back to its sender unchanged.
 *
 * Strings that were read are copies in the arena; bytes and records point into the frame.
 */
#pragma once

#include "protocol/arena.h"

#include <kt/record.h>

enum {
    KT_NUL_LEAD = 0xc0,
    KT_NUL_TRAIL = 0x80
};

typedef struct kt_schema kt_schema;

typedef struct {
    uint8_t bytes[16]; /* all zero for none */
} kt_uuid;

/* Record batches. */
typedef struct {
    const uint8_t *data;
    size_t len;
    void *region; /* in place of `data`: the writer leaves a gap of `len` bytes under this name */
    bool is_null;
} kt_records;

#define KT_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        const kt_schema *schema; /* of an item; set with the defaults of the enclosing struct */   \
        uint32_t capacity;                                                                         \
        bool is_null;                                                                              \
    }

/*
 * Makes `array` (a pointer to a KT_ARRAY) hold `count` items with their defaults. When out of
 * memory it is left empty, the arena remembers, and the result is false.
 */
bool kt_items_alloc(kt_arena *arena, void *array, size_t count);

/* Appends an item with its defaults, which may move the others. NULL when out of memory. */
void *kt_items_add(kt_arena *arena, void *array);
