/*
 * Records on their way from the senders to the engine's thread, packed into recycled blocks.
 * It has no lock of its own: the engine's guards the queue, and taken blocks belong to the taker.
 */
#pragma once

#include "producer/engine.h"

/* Followed in its block by its headers, then by the bytes that were copied. */
typedef struct kt_staged {
    struct kt_staged *next; /* in its block; the session relinks them by partition */
    const kt_route *route;
    kt_ticket ticket; /* also gives the lengths */
    const void *key;
    const void *value;
    int64_t timestamp_ms; /* 0 for the time of handing over, as librdkafka reads it */
    int32_t partition;
    uint32_t header_count : 31;
    uint32_t borrowed : 1; /* the value outlives the block */
    kt_header headers[];
} kt_staged;

typedef struct kt_staging_block {
    struct kt_staging_block *next;
    kt_staged *last;
    size_t used;
    size_t capacity;
    _Alignas(kt_staged) char bytes[]; /* never empty while queued */
} kt_staging_block;

static inline kt_staged *kt_block_first(kt_staging_block *block)
{
    return (kt_staged *)(void *)block->bytes;
}

/* Starts zeroed. */
typedef struct {
    kt_staging_block *head;
    kt_staging_block *tail;
    kt_staging_block *spare;
    size_t spare_count;
    uint64_t blocks_begun; /* ever; tells whether a given record has been taken */
} kt_staging;

/* False when out of memory. */
bool kt_staging_add(kt_staging *staging, const kt_route *route, const kt_parcel *parcel,
                    bool borrow);

/* Detaches a few of the oldest blocks: enough to make long runs, few enough to stay in cache. */
kt_staging_block *kt_staging_take(kt_staging *staging);

/* Takes back a list of blocks, and returns how many there were. */
size_t kt_staging_recycle(kt_staging *staging, kt_staging_block *blocks);

/* The queue must be empty. */
void kt_staging_free(kt_staging *staging);
