/*
 * The memory of batches. It comes in tiles of a few sizes, which are recycled newest first, so
 * that a busy producer neither calls the allocator nor touches fresh pages.
 */
#pragma once

#include "base/buffer.h"
#include "protocol/codec.h"

#include <stdint.h>

typedef struct kt_pool kt_pool;

/* Filled from both ends: bytes for the wire upwards, and what their reports need downwards. */
typedef struct kt_tile {
    struct kt_tile *next;
    uint8_t *start, *at; /* the wire bytes */
    uint8_t *floor;      /* the notes, from here to `end` */
    uint8_t *end;
} kt_tile;

/* A tile has a power of two of room, and this much more for a batch's own fields. */
#define KT_TILE_SPARE 344
#define KT_TILE_MOST ((size_t)32 << 10)

/* It frees what it is given while its tiles, idle or not, exceed `limit` bytes. */
kt_pool *kt_pool_new(size_t limit);
void kt_pool_free(kt_pool *pool);

/*
 * Any thread. An empty tile with room for `wanted` bytes or, if that would waste much, the next
 * size down. NULL without memory.
 */
kt_tile *kt_pool_take(kt_pool *pool, size_t wanted);

/* Any thread. Takes back a whole list. */
void kt_pool_give(kt_pool *pool, kt_tile *tiles);

/* The bytes of all its tiles, idle or not. */
size_t kt_pool_footprint(kt_pool *pool);

/* Where the I/O thread compresses and splits. */
typedef struct {
    kt_codecs codecs;
    kt_buffer plain;
    kt_buffer packed;
} kt_workbench;

kt_workbench *kt_pool_workbench(kt_pool *pool);

/* Empties its buffers, and frees those that an unusually large batch has stretched. */
void kt_workbench_clear(kt_workbench *bench);

static inline size_t kt_tile_room(const kt_tile *tile)
{
    return (size_t)(tile->floor - tile->at);
}
