/* Bytes that are appended at the back and used from the front. It starts zeroed. */
#pragma once

#include "base/buffer.h"

#include <string.h>

typedef struct {
    kt_buffer bytes;
    size_t used; /* at the front */
} kt_queue;

static inline size_t kt_queue_len(const kt_queue *q)
{
    return q->bytes.len - q->used;
}

static inline uint8_t *kt_queue_front(const kt_queue *q)
{
    return q->bytes.data ? (uint8_t *)q->bytes.data + q->used : NULL;
}

/* Moves no more than was used since the last time, which keeps the cost linear. */
static inline void kt_queue_compact(kt_queue *q)
{
    const size_t kept_bytes = 4 << 20; /* an emptied queue that grew beyond this gives it back */
    size_t len = kt_queue_len(q);
    if (!q->used || q->used < len)
        return;
    memmove(q->bytes.data, q->bytes.data + q->used, len);
    q->bytes.len = len;
    q->used = 0;
    if (!len && q->bytes.capacity > kept_bytes)
        kt_buffer_free(&q->bytes);
}

static inline char *kt_queue_room(kt_queue *q, size_t len)
{
    kt_queue_compact(q);
    return kt_buffer_reserve(&q->bytes, len);
}
