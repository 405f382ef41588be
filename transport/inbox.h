/* Bytes from a broker, cut into frames. It grows with what arrives, not with what a size claims. */
#pragma once

#include "base/buffer.h"
#include "protocol/reader.h"

/* Starts zeroed, but for `limit`. */
typedef struct {
    size_t limit; /* on one frame, and on all that waits to be taken */
    kt_buffer bytes;
    size_t taken;      /* where the next frame starts */
    size_t whole;      /* where the last complete frame ends */
    uint32_t bad_size; /* once kt_inbox_commit has been false */
} kt_inbox;

/* Where the next bytes go; frames taken earlier are lost. NULL at the limit, or without memory. */
void *kt_inbox_room(kt_inbox *inbox, size_t *room);

/* False at a size that no response can have. The frames before it can still be taken. */
bool kt_inbox_commit(kt_inbox *inbox, size_t len);

bool kt_inbox_take(kt_inbox *inbox, kt_reader *frame);
void kt_inbox_free(kt_inbox *inbox);
