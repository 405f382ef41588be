#include "tools/produce/block.h"

#include <stdalign.h>
#include <stdlib.h>

enum {
    SCRATCH_SIZE = 16 * 1024
};

struct kt_block_scratch {
    struct kt_block_scratch *next;
    size_t left; /* handed out from the end */
    alignas(max_align_t) char data[];
};

kt_block *kt_block_new(size_t capacity)
{
    kt_block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    memset(block, 0, offsetof(kt_block, lines));
    block->capacity = capacity;
    block->data = malloc(capacity);
    if (!block->data) {
        free(block);
        return NULL;
    }
    return block;
}

void kt_block_free(kt_block *block)
{
    if (!block)
        return;
    while (block->scratch) {
        struct kt_block_scratch *next = block->scratch->next;
        free(block->scratch);
        block->scratch = next;
    }
    free(block->data);
    free(block);
}

void kt_block_drop_text(kt_block *block)
{
    free(block->data);
    block->data = NULL;
}

void *kt_block_alloc(kt_block *block, size_t size)
{
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct kt_block_scratch *scratch = block->scratch;
    if (!scratch || scratch->left < size) {
        size_t room = size > SCRATCH_SIZE ? size : SCRATCH_SIZE;
        scratch = malloc(sizeof *scratch + room);
        if (!scratch)
            return NULL;
        scratch->next = block->scratch;
        scratch->left = room;
        block->scratch = scratch;
        block->scratch_size += room;
    }
    scratch->left -= size;
    return scratch->data + scratch->left;
}
