#include "protocol/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 1000, /* enough for most requests, and within malloc's quickest sizes */
    LARGEST_SHARED_BLOCK = 64 * 1024,
};

struct kt_arena_block {
    struct kt_arena_block *older;
    _Alignas(ALIGNMENT) char data[];
};

static void *fail(kt_arena *arena)
{
    arena->failed = true;
    return NULL;
}

static char *add_block(kt_arena *arena, size_t size)
{
    struct kt_arena_block *block = malloc(sizeof *block + size);
    if (!block)
        return fail(arena);
    block->older = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    return block->data;
}

static size_t next_block_size(const kt_arena *arena)
{
#ifdef __SANITIZE_ADDRESS__
    (void)arena;
    return 0; /* every piece gets a block of its own, so that overruns are seen */
#else
    if (arena->size < FIRST_BLOCK)
        return FIRST_BLOCK;
    return arena->size < LARGEST_SHARED_BLOCK ? arena->size : LARGEST_SHARED_BLOCK;
#endif
}

static void *take(kt_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return fail(arena);
    size_t padded = size ? (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
    if (padded > arena->left) {
        size_t block_size = next_block_size(arena);
        if (padded > block_size / 2)
            return add_block(arena, padded);
        char *block = add_block(arena, block_size);
        if (!block)
            return NULL;
        arena->next = block;
        arena->left = block_size;
    }
    arena->next += padded;
    arena->left -= padded;
    return arena->next - padded;
}

void *kt_arena_alloc(kt_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        return fail(arena);
    void *piece = take(arena, size);
    return piece ? memset(piece, 0, size) : NULL;
}

void *kt_arena_copy(kt_arena *arena, const void *data, size_t len)
{
    void *piece = take(arena, len);
    return piece && len ? memcpy(piece, data, len) : piece;
}

char *kt_arena_strdup(kt_arena *arena, const char *text)
{
    return text ? kt_arena_copy(arena, text, strlen(text) + 1) : NULL;
}

char *kt_arena_printf(kt_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(NULL, 0, format, args);
    va_end(args);

    char *text = len < 0 ? fail(arena) : take(arena, (size_t)len + 1);
    if (!text)
        return NULL;
    va_start(args, format);
    vsnprintf(text, (size_t)len + 1, format, args);
    va_end(args);
    return text;
}

void kt_arena_free(kt_arena *arena)
{
    struct kt_arena_block *block = arena->blocks;
    *arena = (kt_arena){0};
    while (block) {
        struct kt_arena_block *older = block->older;
        free(block);
        block = older;
    }
}
