#include "producer/rdkafka/staging.h"

#include <stdlib.h>

enum {
    BLOCK_BYTES = 120 * 1024, /* below the size that malloc would map and unmap */
    BLOCKS_PER_TAKE = 4,
    SPARE_BLOCKS = 16,
};

static size_t staged_size(const kt_record *record, bool borrow)
{
    size_t size = sizeof(kt_staged) + record->header_count * sizeof(kt_header);
    if (!borrow)
        size += record->key.len + record->value.len;
    for (size_t i = 0; i < record->header_count; i++)
        size += strlen(record->headers[i].name) + 1 + record->headers[i].value.len;
    return (size + _Alignof(kt_staged) - 1) / _Alignof(kt_staged) * _Alignof(kt_staged);
}

static kt_staging_block *begin_block(kt_staging *staging, size_t size)
{
    kt_staging_block *block = size <= BLOCK_BYTES ? staging->spare : NULL;
    size_t capacity = size > BLOCK_BYTES ? size : BLOCK_BYTES;
    if (block) {
        staging->spare = block->next;
        staging->spare_count--;
    } else if (!(block = malloc(sizeof *block + capacity))) {
        return NULL;
    }
    *block = (kt_staging_block){.capacity = capacity};
    *(staging->tail ? &staging->tail->next : &staging->head) = block;
    staging->tail = block;
    staging->blocks_begun++;
    return block;
}

/* Null stays null. */
static const void *keep(char **cursor, const void *data, size_t len)
{
    if (!data)
        return NULL;
    const void *copy = memcpy(*cursor, data, len);
    *cursor += len;
    return copy;
}

static void fill(kt_staged *staged, const kt_route *route, const kt_parcel *parcel, bool borrow)
{
    const kt_record *record = &parcel->record;
    char *cursor = (char *)(staged->headers + record->header_count);
    staged->next = NULL;
    staged->route = route;
    staged->ticket = parcel->ticket;
    staged->key = borrow ? record->key.data : keep(&cursor, record->key.data, record->key.len);
    staged->value =
        borrow ? record->value.data : keep(&cursor, record->value.data, record->value.len);
    staged->timestamp_ms = record->timestamp_ms;
    staged->partition = record->partition;
    staged->header_count = record->header_count & INT32_MAX;
    staged->borrowed = borrow;
    for (size_t i = 0; i < record->header_count; i++) {
        const kt_header *header = &record->headers[i];
        staged->headers[i].name = keep(&cursor, header->name, strlen(header->name) + 1);
        staged->headers[i].value.data = keep(&cursor, header->value.data, header->value.len);
        staged->headers[i].value.len = header->value.len;
    }
}

bool kt_staging_add(kt_staging *staging, const kt_route *route, const kt_parcel *parcel,
                    bool borrow)
{
    size_t size = staged_size(&parcel->record, borrow);
    kt_staging_block *block = staging->tail;
    if ((!block || size > block->capacity - block->used) && !(block = begin_block(staging, size)))
        return false;
    kt_staged *staged = (kt_staged *)(void *)(block->bytes + block->used);
    fill(staged, route, parcel, borrow);
    if (block->last)
        block->last->next = staged;
    block->last = staged;
    block->used += size;
    return true;
}

kt_staging_block *kt_staging_take(kt_staging *staging)
{
    kt_staging_block *first = staging->head;
    kt_staging_block *last = first;
    if (!first)
        return NULL;
    for (int taken = 1; taken < BLOCKS_PER_TAKE && last->next; taken++)
        last = last->next;
    staging->head = last->next;
    if (!staging->head)
        staging->tail = NULL;
    last->next = NULL;
    return first;
}

size_t kt_staging_recycle(kt_staging *staging, kt_staging_block *blocks)
{
    size_t count = 0;
    for (; blocks; count++) {
        kt_staging_block *block = blocks;
        blocks = block->next;
        if (block->capacity != BLOCK_BYTES || staging->spare_count == SPARE_BLOCKS) {
            free(block);
            continue;
        }
        block->next = staging->spare;
        staging->spare = block;
        staging->spare_count++;
    }
    return count;
}

void kt_staging_free(kt_staging *staging)
{
    while (staging->spare) {
        kt_staging_block *block = staging->spare;
        staging->spare = block->next;
        free(block);
    }
}
