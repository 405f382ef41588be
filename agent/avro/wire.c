#include "agent/avro/wire.h"

#include "base/error.h"
#include "protocol/big_endian.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    WORD = 4,
    FRAME_HEAD = 2 * WORD,
    STEP_BYTES = 128 << 10,
    KEPT_BYTES = 4 << 20, /* an emptied queue that grew beyond this gives its memory back */
};

const char *const kt_avro_compressions[] = {"none", "deflate", NULL};

typedef struct {
    kt_buffer bytes;
    size_t used; /* at the front */
} queue;

struct kt_avro_wire {
    kt_avro_wire_options options;
    bool recognised; /* the first bytes have been checked */
    queue frames;
    /* Progress through the first frame, so that one that trickles in is walked only once. */
    size_t walked;
    uint32_t buffers_walked;
    queue out;
    size_t begun_at;
    /* With deflate. */
    queue deflated;
    bool inflater_full; /* it may hold output though it has no input */
    kt_buffer draft;
    z_stream inflater, deflater;
};

static size_t queue_len(const queue *q)
{
    return q->bytes.len - q->used;
}

static uint8_t *queue_front(const queue *q)
{
    return q->bytes.data ? (uint8_t *)q->bytes.data + q->used : NULL;
}

/* Moves no more than was used since the last time, which keeps the cost linear. */
static void queue_compact(queue *q)
{
    size_t len = queue_len(q);
    if (!q->used || q->used < len)
        return;
    memmove(q->bytes.data, queue_front(q), len);
    q->bytes.len = len;
    q->used = 0;
    if (!len && q->bytes.capacity > KEPT_BYTES)
        kt_buffer_free(&q->bytes);
}

static char *queue_room(queue *q, size_t len)
{
    queue_compact(q);
    return kt_buffer_reserve(&q->bytes, len);
}

static bool deflates(const kt_avro_wire *wire)
{
    return wire->options.compression == KT_AVRO_DEFLATE;
}

static queue *arrivals(kt_avro_wire *wire)
{
    return deflates(wire) ? &wire->deflated : &wire->frames;
}

kt_avro_wire *kt_avro_wire_new(kt_avro_wire_options options)
{
    kt_avro_wire *wire = calloc(1, sizeof *wire);
    if (!wire)
        return NULL;
    wire->options = options;
    if (deflates(wire) && (inflateInit(&wire->inflater) != Z_OK ||
                           deflateInit(&wire->deflater, options.level) != Z_OK)) {
        kt_avro_wire_free(wire);
        return NULL;
    }
    return wire;
}

void kt_avro_wire_free(kt_avro_wire *wire)
{
    if (!wire)
        return;
    (void)inflateEnd(&wire->inflater);
    (void)deflateEnd(&wire->deflater);
    kt_buffer_free(&wire->frames.bytes);
    kt_buffer_free(&wire->out.bytes);
    kt_buffer_free(&wire->deflated.bytes);
    kt_buffer_free(&wire->draft);
    free(wire);
}

kt_status kt_avro_wire_receive(kt_avro_wire *wire, int fd, bool *arrived, kt_error *err)
{
    *arrived = false;
    queue *q = arrivals(wire);
    char *room = queue_room(q, STEP_BYTES);
    if (!room)
        return kt_fail_nomem(err);
    ssize_t got = recv(fd, room, STEP_BYTES, 0);
    if (got == 0 || (got < 0 && errno == ECONNRESET))
        return kt_fail(err, KT_ECLOSED, "the peer closed the connection");
    if (got < 0)
        return errno == EAGAIN ? KT_OK : kt_fail_errno(err, errno, "cannot receive");
    q->bytes.len += (size_t)got;
    *arrived = true;
    return KT_OK;
}

bool kt_avro_wire_feed(kt_avro_wire *wire, const void *data, size_t len)
{
    queue *q = arrivals(wire);
    queue_compact(q);
    kt_buffer_append(&q->bytes, data, len);
    return !q->bytes.failed;
}

/* Nothing is negotiated, so the first bytes are the only sign of ends that are set up unalike. */
static kt_status recognise(kt_avro_wire *wire, kt_error *err)
{
    const uint8_t *first = queue_front(arrivals(wire));
    bool is_zlib = (first[0] & 0x8f) == Z_DEFLATED && kt_load_be16(first) % 31 == 0;
    if (first[0] == 0x16 && first[1] == 0x03)
        return kt_fail(err, KT_EUNSUPPORTED, "the peer speaks TLS, and this end does not");
    if (is_zlib != deflates(wire))
        return kt_fail(err, KT_ECORRUPT,
                       "the peer %s: compression-type must be the same at both ends",
                       is_zlib ? "uses deflate" : "does not use deflate");
    wire->recognised = true;
    return KT_OK;
}

/* A step at a time, so that a few bytes cannot swell far beyond the limit of a frame. */
static kt_status inflate_step(kt_avro_wire *wire, kt_error *err)
{
    z_stream *z = &wire->inflater;
    size_t input = queue_len(&wire->deflated);
    if (input > STEP_BYTES)
        input = STEP_BYTES;
    z->next_in = queue_front(&wire->deflated);
    z->avail_in = (uInt)input;
    z->next_out = (uint8_t *)queue_room(&wire->frames, STEP_BYTES);
    z->avail_out = STEP_BYTES;
    if (!z->next_out)
        return kt_fail_nomem(err);
    int rc = inflate(z, Z_SYNC_FLUSH);
    wire->deflated.used += input - z->avail_in;
    wire->frames.bytes.len += STEP_BYTES - z->avail_out;
    wire->inflater_full = z->avail_out == 0;
    if (rc == Z_STREAM_END) /* Java ends its stream before it closes */
        rc = inflateReset(z);
    if (rc != Z_OK && rc != Z_BUF_ERROR)
        return kt_fail(err, KT_ECORRUPT, "cannot inflate: %s", z->msg ? z->msg : zError(rc));
    return KT_OK;
}

static kt_status take_frame(kt_avro_wire *wire, kt_avro_frame *frame, kt_error *err)
{
    size_t have = queue_len(&wire->frames);
    if (have < FRAME_HEAD)
        return KT_OK;
    const uint8_t *start = queue_front(&wire->frames);
    uint32_t buffers = kt_load_be32(start + WORD);
    while (wire->buffers_walked < buffers && FRAME_HEAD + wire->walked + WORD <= have) {
        wire->walked += WORD + (size_t)kt_load_be32(start + FRAME_HEAD + wire->walked);
        wire->buffers_walked++;
    }
    size_t least = FRAME_HEAD + wire->walked + (size_t)(buffers - wire->buffers_walked) * WORD;
    if (least > wire->options.max_frame_bytes)
        return kt_fail(err, KT_ETOOLARGE,
                       "the peer announces a frame of at least %zu bytes, over the limit of %zu, "
                       "or does not speak Avro RPC",
                       least, wire->options.max_frame_bytes);
    if (least > have || wire->buffers_walked < buffers)
        return KT_OK;
    *frame = (kt_avro_frame){start, kt_load_be32(start), wire->walked - (size_t)buffers * WORD};
    wire->frames.used += least;
    wire->walked = 0;
    wire->buffers_walked = 0;
    return KT_OK;
}

kt_status kt_avro_wire_next(kt_avro_wire *wire, kt_avro_frame *frame, kt_error *err)
{
    *frame = (kt_avro_frame){0};
    if (!wire->recognised && queue_len(arrivals(wire)) < 2)
        return KT_OK;
    kt_status rc = wire->recognised ? KT_OK : recognise(wire, err);
    while (rc == KT_OK && (rc = take_frame(wire, frame, err)) == KT_OK && !frame->start) {
        if (!queue_len(&wire->deflated) && !wire->inflater_full) {
            queue_compact(&wire->frames);
            break;
        }
        rc = inflate_step(wire, err);
    }
    return rc;
}

bool kt_avro_wire_mid_frame(const kt_avro_wire *wire)
{
    return queue_len(&wire->frames) > 0;
}

size_t kt_avro_wire_bulk(const kt_avro_wire *wire)
{
    size_t capacity = wire->frames.bytes.capacity;
    return capacity > (size_t)2 * STEP_BYTES ? capacity : 0;
}

void kt_avro_wire_trim(kt_avro_wire *wire)
{
    if (kt_avro_wire_mid_frame(wire))
        return;
    kt_buffer_free(&wire->frames.bytes);
    wire->frames.used = 0;
}

void kt_avro_frame_copy(const kt_avro_frame *frame, void *to)
{
    const uint8_t *at = frame->start + FRAME_HEAD;
    for (size_t copied = 0; copied < frame->len;) {
        size_t len = kt_load_be32(at);
        memcpy((char *)to + copied, at + WORD, len);
        copied += len;
        at += WORD + len;
    }
}

static kt_buffer *draft_of(kt_avro_wire *wire)
{
    return deflates(wire) ? &wire->draft : &wire->out.bytes;
}

kt_buffer *kt_avro_wire_begin(kt_avro_wire *wire, uint32_t serial)
{
    queue_compact(&wire->out);
    kt_buffer *draft = draft_of(wire);
    wire->begun_at = draft->len;
    uint8_t head[FRAME_HEAD + WORD] = {0};
    kt_store_be32(head, serial);
    kt_store_be32(head + WORD, 1);
    kt_buffer_append(draft, head, sizeof head);
    return draft;
}

static kt_status deflate_draft(kt_avro_wire *wire, kt_error *err)
{
    z_stream *z = &wire->deflater;
    z->next_in = (const uint8_t *)wire->draft.data;
    z->avail_in = (uInt)wire->draft.len;
    do {
        z->next_out = (uint8_t *)kt_buffer_reserve(&wire->out.bytes, STEP_BYTES);
        z->avail_out = STEP_BYTES;
        if (!z->next_out)
            return kt_fail_nomem(err);
        (void)deflate(z, Z_SYNC_FLUSH); /* cannot fail on a sound stream with room */
        wire->out.bytes.len += STEP_BYTES - z->avail_out;
    } while (z->avail_out == 0);
    kt_buffer_clear(&wire->draft);
    return KT_OK;
}

kt_status kt_avro_wire_end(kt_avro_wire *wire, kt_error *err)
{
    kt_buffer *draft = draft_of(wire);
    if (draft->failed)
        return kt_fail_nomem(err);
    size_t len = draft->len - wire->begun_at - FRAME_HEAD - WORD;
    if (len > INT32_MAX)
        return kt_fail(err, KT_ETOOLARGE, "a message of %zu bytes does not fit in a frame", len);
    kt_store_be32((uint8_t *)draft->data + wire->begun_at + FRAME_HEAD, (uint32_t)len);
    return deflates(wire) ? deflate_draft(wire, err) : KT_OK;
}

kt_span kt_avro_wire_unsent(const kt_avro_wire *wire)
{
    return (kt_span){(const char *)queue_front(&wire->out), queue_len(&wire->out)};
}

kt_status kt_avro_wire_send(kt_avro_wire *wire, int fd, kt_error *err)
{
    if (!queue_len(&wire->out))
        return KT_OK;
    ssize_t sent = send(fd, queue_front(&wire->out), queue_len(&wire->out), MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN ? KT_OK : kt_fail_errno(err, errno, "cannot send");
    wire->out.used += (size_t)sent;
    return KT_OK;
}
