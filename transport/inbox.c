#include "transport/inbox.h"

#include "protocol/big_endian.h"

#include <string.h>

enum {
    SIZE_BYTES = 4,
    SMALLEST_RESPONSE = 4, /* its correlation id */
    LEAST_ROOM = 4096
};

static const uint8_t *byte_at(const kt_inbox *inbox, size_t offset)
{
    return (const uint8_t *)inbox->bytes.data + offset;
}

void *kt_inbox_room(kt_inbox *inbox, size_t *room)
{
    kt_buffer *bytes = &inbox->bytes;
    if (inbox->taken > 0) {
        bytes->len -= inbox->taken;
        inbox->whole -= inbox->taken;
        memmove(bytes->data, bytes->data + inbox->taken, bytes->len);
        inbox->taken = 0;
    }
    if (bytes->len > inbox->limit + SIZE_BYTES)
        return NULL;
    char *at = kt_buffer_reserve(bytes, LEAST_ROOM);
    *room = at ? bytes->capacity - bytes->len : 0;
    return at;
}

bool kt_inbox_commit(kt_inbox *inbox, size_t len)
{
    inbox->bytes.len += len;
    while (inbox->bytes.len - inbox->whole >= SIZE_BYTES) {
        uint32_t size = kt_load_be32(byte_at(inbox, inbox->whole));
        if (size < SMALLEST_RESPONSE || size > inbox->limit) {
            inbox->bad_size = size;
            return false;
        }
        if (inbox->bytes.len - inbox->whole - SIZE_BYTES < size)
            break;
        inbox->whole += SIZE_BYTES + size;
    }
    return true;
}

bool kt_inbox_take(kt_inbox *inbox, kt_reader *frame)
{
    if (inbox->taken == inbox->whole)
        return false;
    const uint8_t *start = byte_at(inbox, inbox->taken);
    *frame = kt_reader_of(start + SIZE_BYTES, kt_load_be32(start));
    inbox->taken += SIZE_BYTES + frame->left;
    return true;
}

void kt_inbox_free(kt_inbox *inbox)
{
    kt_buffer_free(&inbox->bytes);
}
