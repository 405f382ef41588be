/* Memory that is handed out piece by piece and freed all at once. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

/* Starts zeroed, and may be moved. It remembers a failed allocation. One thread at a time. */
typedef struct kt_arena {
    struct kt_arena_block *blocks;
    char *next;
    size_t left;
    size_t size; /* bytes taken from the heap */
    bool failed;
} kt_arena;

/* An arena that uses up the caller's memory, aligned as malloc's, before it takes any more. */
static inline kt_arena kt_arena_starting_in(void *memory, size_t size)
{
    return (kt_arena){.next = memory, .left = size};
}

/* `count` zeroed items, aligned for pointers and 64-bit numbers. NULL only on failure. */
void *kt_arena_alloc(kt_arena *arena, size_t count, size_t item_size);

/* These return NULL on failure. kt_arena_strdup also passes NULL through. */
void *kt_arena_copy(kt_arena *arena, const void *data, size_t len);
char *kt_arena_strdup(kt_arena *arena, const char *text);
char *kt_arena_printf(kt_arena *arena, const char *format, ...) KT_PRINTF(2, 3);

/* Frees everything, leaving an empty arena. */
void kt_arena_free(kt_arena *arena);
