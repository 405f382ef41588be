/*
 * Any bytes on a connection give messages or an error, and the events of an accepted call survive
 * being written and read again. The first byte chooses the compression and the size of each read.
 */
#include "agent/avro/rpc.h"
#include "agent/avro/wire.h"
#include "tests/fuzz/require.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FRAME_BYTES = 16 << 10,
    MAX_EVENTS = 100
};

static bool same(kt_span a, kt_span b)
{
    return a.len == b.len && memcmp(a.at, b.at, a.len) == 0;
}

static void check_round_trip(const kt_chunk *chunk)
{
    const kt_event *events = kt_chunk_events(chunk);
    size_t count = kt_chunk_count(chunk);
    kt_buffer written = {0};
    kt_avro_put_batch(&written, events, count);
    kt_chunk *again = kt_chunk_new(count, written.len);
    bool greeted = true;
    kt_avro_call call;
    kt_error err;
    require(kt_avro_read_call(kt_chunk_copy(again, written.data, written.len), &greeted, again,
                              MAX_EVENTS, &call, &err) == KT_OK);
    require(kt_chunk_count(again) == count);
    for (size_t i = 0; i < count; i++) {
        const kt_event *event = &kt_chunk_events(again)[i];
        require(same(event->body, events[i].body) && event->header_count == events[i].header_count);
        for (size_t h = 0; h < event->header_count; h++)
            require(same(event->headers[h].name, events[i].headers[h].name) &&
                    same(event->headers[h].value, events[i].headers[h].value));
    }
    kt_chunk_done(again);
    kt_buffer_free(&written);
}

static void read_message(const kt_avro_frame *frame, bool *greeted)
{
    require(frame->len <= MAX_FRAME_BYTES);
    char *copy = malloc(frame->len + 1); /* not in the chunk, so that ASan sees its end */
    require(copy);
    kt_avro_frame_copy(frame, copy + 1);
    kt_span message = {copy + 1, frame->len};
    kt_error err;
    bool in_order;
    (void)kt_avro_read_welcome(message, &in_order, &err);
    (void)kt_avro_read_reply(message, &err);
    kt_chunk *chunk = kt_chunk_new(1, 1);
    kt_avro_call call;
    if (kt_avro_read_call(message, greeted, chunk, MAX_EVENTS, &call, &err) == KT_OK)
        check_round_trip(chunk);
    kt_chunk_done(chunk);
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    kt_avro_wire *wire = kt_avro_wire_new(
        (kt_avro_wire_options){.compression = data[0] & 1 ? KT_AVRO_DEFLATE : KT_AVRO_PLAIN,
                               .level = 1,
                               .max_frame_bytes = MAX_FRAME_BYTES});
    size_t step = (size_t)(data[0] >> 1) + 1;
    bool greeted = false;
    kt_status rc = KT_OK;
    for (size_t at = 1; at < size && rc == KT_OK; at += step) {
        require(kt_avro_wire_feed(wire, data + at, size - at < step ? size - at : step));
        kt_avro_frame frame;
        kt_error err;
        while ((rc = kt_avro_wire_next(wire, &frame, &err)) == KT_OK && frame.start)
            read_message(&frame, &greeted);
    }
    kt_avro_wire_free(wire);
    return 0;
}
