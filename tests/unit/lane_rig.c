#include "lane_rig.h"

#include "seeded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cmocka.h>

const kt_route rig_route = {"topic", 0};

static char text[200 * 1024], noise[sizeof text];

static void fill_samples(void)
{
    static const char *const words[] = {"north ", "south ", "east ", "west ", "up ", "down\n"};
    uint64_t seed = 1;
    const char *word = "";
    for (size_t i = 0; i < sizeof text; i++) {
        if (!*word)
            word = words[random_below(&seed, 6)];
        text[i] = *word++;
        noise[i] = (char)random_bits(&seed);
    }
}

kt_bytes rig_text(size_t len)
{
    return (kt_bytes){text, len};
}

kt_bytes rig_noise(size_t len)
{
    return (kt_bytes){noise, len};
}

void lane_rig_open(lane_rig *rig, kt_producer_settings settings)
{
    if (!text[0])
        fill_samples();
    if (!settings.buffer_memory)
        settings.buffer_memory = 32 << 20;
    if (!settings.max_request_size)
        settings.max_request_size = 1 << 20;
    *rig = (lane_rig){.settings.producer = settings, .wake_fd = eventfd(0, EFD_NONBLOCK)};
    assert_int_equal(kt_accumulator_open(&rig->settings, rig->wake_fd, &rig->accumulator, NULL),
                     KT_OK);
    rig->pool = kt_accumulator_pool(rig->accumulator);
}

void lane_rig_close(lane_rig *rig)
{
    kt_accumulator_close(rig->accumulator);
    close(rig->wake_fd);
    kt_codecs_free(&rig->codecs);
    kt_buffer_free(&rig->wire);
}

kt_record_reader lane_rig_seal(lane_rig *rig, kt_direct_batch *batch)
{
    assert_true(kt_direct_batch_seal(batch, rig->pool));
    size_t count = kt_direct_batch_piece_count(batch);
    struct iovec *pieces = calloc(count, sizeof *pieces);
    kt_direct_batch_pieces(batch, pieces);
    kt_buffer_clear(&rig->wire);
    for (size_t i = 0; i < count; i++) {
        assert_true(pieces[i].iov_len > 0);
        kt_buffer_append(&rig->wire, pieces[i].iov_base, pieces[i].iov_len);
    }
    free(pieces);

    const kt_batch *header = &rig->header;
    assert_true(kt_batch_parse(rig->wire.data, &rig->header));
    assert_int_equal(header->size, rig->wire.len);
    assert_int_equal(header->size, kt_direct_batch_size(batch));
    assert_true(kt_batch_intact(header, rig->wire.data));
    assert_int_equal(header->count, batch->count);
    assert_int_equal(header->last_offset_delta, batch->count - 1);
    assert_int_equal(header->producer_id, batch->producer_id);
    assert_int_equal(header->producer_epoch, batch->producer_epoch);
    assert_int_equal(header->base_sequence, batch->base_sequence);
    kt_record_reader reader;
    assert_int_equal(kt_record_reader_open(&reader, &rig->codecs, header, rig->wire.data, NULL),
                     KT_OK);
    return reader;
}

kt_parcel plain_parcel(int32_t partition, size_t len)
{
    return (kt_parcel){
        .record = {.value = rig_text(len),
                   .timestamp_ms = 1,
                   .partition = partition,
                   .flags = KT_RECORD_TIMESTAMP},
        .ticket = {.key_len = -1, .value_len = (int32_t)len, .charge = RIG_CHARGE},
    };
}
