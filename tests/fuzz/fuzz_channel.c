/*
 * The input becomes a file channel's receipts and its one batch, both with right checksums.
 * Whatever they hold, the channel drains, and then keeps a new event through a restart.
 */
#include "agent/channels/disk_queue.h"
#include "protocol/batch_builder.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"
#include "tests/fuzz/require.h"
#include "tests/unit/memory_fs.h"

#include <stdlib.h>
#include <string.h>

static void store_receipts(kt_memory_fs *memory, const uint8_t *contents, size_t len)
{
    uint8_t slot[16 + UINT8_MAX] = {'K', 'T', 'C', 'H', 0, 0, 0, 1};
    kt_store_be32(slot + 8, (uint32_t)len);
    memcpy(slot + 16, contents, len);
    kt_store_be32(slot + 12, kt_crc32c(kt_crc32c(0, slot, 12), slot + 16, len));
    kt_memory_fs_store(memory, "/c/delivered", slot, 16 + len);
}

static void store_batch(kt_memory_fs *memory, int32_t count, const uint8_t *records, size_t len)
{
    kt_batch batch = kt_batch_plain(0);
    batch.count = count;
    batch.last_offset_delta = count - 1;
    batch.size = KT_BATCH_HEADER_SIZE + len;
    uint8_t *bytes = malloc(batch.size);
    require(bytes);
    memcpy(bytes + KT_BATCH_HEADER_SIZE, records, len);
    kt_batch_seal(&batch, bytes);
    kt_memory_fs_store(memory, "/c/events/00000000000000000000.log", bytes, batch.size);
    free(bytes);
}

static void copy_out(kt_buffer *out, const kt_event *event)
{
    kt_buffer_append(out, event->body.at, event->body.len);
    for (size_t i = 0; i < event->header_count; i++) {
        kt_buffer_append(out, event->headers[i].name.at, event->headers[i].name.len);
        kt_buffer_append(out, event->headers[i].value.at, event->headers[i].value.len);
    }
}

static void drain(kt_disk_queue *queue, kt_buffer *out)
{
    while (kt_disk_queue_size(queue) > 0) {
        kt_take take = {0};
        require(kt_disk_queue_take(queue, 3, &take, NULL) == KT_OK);
        for (size_t i = 0; i < take.count; i++)
            copy_out(out, &take.events[i]);
        kt_disk_queue_commit(queue, &take);
        kt_take_free(&take);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || size - 2 < data[0])
        return 0;
    kt_memory_fs *memory = kt_memory_fs_new();
    kt_disk_queue_opts opts = {
        .fs = kt_memory_fs_calls(memory), .capacity = 10, .sync_each_put = true};
    require(kt_fs_make_dirs(opts.fs, "/c/events", NULL) == KT_OK);
    store_receipts(memory, data + 2, data[0]);
    store_batch(memory, 1 + data[1] % 8, data + 2 + data[0], size - 2 - data[0]);

    kt_disk_queue *queue;
    kt_buffer taken = {0};
    require(kt_disk_queue_open("/c", &opts, &queue, NULL) == KT_OK);
    drain(queue, &taken);
    require(kt_disk_queue_put(queue, &(kt_event){.body = kt_span_of("new")}, 1, NULL) == KT_OK);
    kt_disk_queue_close(queue);

    kt_buffer_clear(&taken);
    require(kt_disk_queue_open("/c", &opts, &queue, NULL) == KT_OK);
    drain(queue, &taken);
    require(strcmp(kt_buffer_text(&taken), "new") == 0);
    kt_disk_queue_close(queue);
    kt_buffer_free(&taken);
    kt_memory_fs_free(memory);
    return 0;
}
