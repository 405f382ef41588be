#include "agent/avro/wire.h"

#include "agent/avro/layer.h"
#include "agent/avro/queue.h"
#include "base/error.h"
#include "protocol/big_endian.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    WORD = 4,
    FRAME_HEAD = 2 * WORD,
    STEP_BYTES = 128 << 10,
    MAX_LAYERS = 2,
};

const char *const kt_avro_compressions[] = {"none", "deflate", NULL};

typedef enum {
    FRAMES,
    ZLIB,
    TLS
} form;

/* The bytes in one form. The first stage is the socket's, and the last holds frames. */
typedef struct {
    form form;
    kt_avro_layer *layer; /* between this stage and the next */
    bool recognised;      /* the first bytes have been checked */
    kt_queue in, out;
} stage;

struct kt_avro_wire {
    kt_avro_wire_options options;
    stage stages[MAX_LAYERS + 1];
    stage *last;
    /* Progress through the first frame, so that one that trickles in is walked only once. */
    size_t walked;
    uint32_t buffers_walked;
    size_t begun_at;
};

static bool deflates(const kt_avro_wire *wire)
{
    return wire->options.compression == KT_AVRO_DEFLATE;
}

static bool add_layer(kt_avro_wire *wire, form outside, kt_avro_layer *layer)
{
    wire->last->form = outside;
    wire->last->layer = layer;
    wire->last++;
    return layer != NULL;
}

static void free_layers(kt_avro_wire *wire)
{
    for (stage *s = wire->stages; s < wire->last; s++)
        if (s->layer)
            s->layer->free(s->layer);
    wire->last = wire->stages;
}

static bool stack_layers(kt_avro_wire *wire)
{
    const kt_avro_wire_options *o = &wire->options;
    bool zlib_first = deflates(wire) && o->tls && o->tls_inside_zlib;
    if (zlib_first && !add_layer(wire, ZLIB, kt_avro_zlib_layer(0))) /* ciphertext cannot shrink */
        return false;
    if (o->tls && !add_layer(wire, TLS, kt_avro_tls_layer(o->tls, o->is_server)))
        return false;
    return zlib_first || !deflates(wire) || add_layer(wire, ZLIB, kt_avro_zlib_layer(o->level));
}

kt_avro_wire *kt_avro_wire_new(kt_avro_wire_options options)
{
    kt_avro_wire *wire = calloc(1, sizeof *wire);
    if (!wire)
        return NULL;
    wire->options = options;
    wire->last = wire->stages;
    if (stack_layers(wire))
        return wire;
    kt_avro_wire_free(wire);
    return NULL;
}

void kt_avro_wire_free(kt_avro_wire *wire)
{
    if (!wire)
        return;
    free_layers(wire);
    for (size_t i = 0; i < KT_COUNT(wire->stages); i++) {
        kt_buffer_free(&wire->stages[i].in.bytes);
        kt_buffer_free(&wire->stages[i].out.bytes);
    }
    free(wire);
}

kt_status kt_avro_wire_receive(kt_avro_wire *wire, int fd, bool *arrived, kt_error *err)
{
    *arrived = false;
    kt_queue *q = &wire->stages->in;
    char *room = kt_queue_room(q, STEP_BYTES);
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
    kt_queue *q = &wire->stages->in;
    kt_queue_compact(q);
    kt_buffer_append(&q->bytes, data, len);
    return !q->bytes.failed;
}

static form form_of(const uint8_t *first)
{
    if ((first[0] == 0x15 || first[0] == 0x16) && first[1] == 0x03) /* an alert, or a handshake */
        return TLS;
    return (first[0] & 0x8f) == 0x08 && kt_load_be16(first) % 31 == 0 ? ZLIB : FRAMES;
}

/* Nothing is negotiated, so the first bytes are the only sign of ends that are set up unalike. */
static kt_status recognise(kt_avro_wire *wire, stage *s, kt_error *err)
{
    form seen = form_of(kt_queue_front(&s->in));
    s->recognised = true;
    if (seen == s->form)
        return KT_OK;
    if (seen == ZLIB && deflates(wire) && s == wire->stages && wire->options.is_server) {
        wire->options.tls_inside_zlib = true;
        free_layers(wire);
        return stack_layers(wire) ? KT_OK : kt_fail_nomem(err);
    }
    if (seen == TLS && !wire->options.tls)
        return kt_fail(err, KT_EUNSUPPORTED, "the peer speaks TLS, and this end does not");
    if (s->form == TLS && (seen == FRAMES || deflates(wire)))
        return kt_fail(err, KT_EUNSUPPORTED,
                       "the peer does not speak TLS: ssl must be the same at both ends");
    return kt_fail(err, seen == TLS ? KT_EUNSUPPORTED : KT_ECORRUPT,
                   "the peer %s: compression-type must be the same at both ends",
                   seen == ZLIB ? "uses deflate" : "does not use deflate");
}

/* Passes what is queued in each stage, and what the layers have to say, to the socket's. */
static kt_status wrap_all(kt_avro_wire *wire, kt_error *err)
{
    kt_status rc = KT_OK;
    for (stage *s = wire->last; rc == KT_OK && s > wire->stages; s--) {
        stage *outer = s - 1;
        kt_span data = {s->out.bytes.data, s->out.bytes.len};
        kt_queue_compact(&outer->out);
        rc = outer->layer->wrap(outer->layer, data, &outer->out.bytes, err);
        kt_buffer_clear(&s->out.bytes);
    }
    return rc;
}

/* The innermost one with work, so that a few bytes cannot swell far beyond the limit of a frame. */
static stage *next_to_unwrap(kt_avro_wire *wire)
{
    for (stage *s = wire->last; s > wire->stages; s--)
        if (s[-1].recognised && (kt_queue_len(&s[-1].in) || s[-1].layer->has_more))
            return s - 1;
    return NULL;
}

static kt_status unwrap_step(stage *s, kt_error *err)
{
    kt_avro_step step = {.input = {(const char *)kt_queue_front(&s->in), kt_queue_len(&s->in)},
                         .room = kt_queue_room(&s[1].in, STEP_BYTES),
                         .room_len = STEP_BYTES};
    if (!step.room)
        return kt_fail_nomem(err);
    kt_status rc = s->layer->unwrap(s->layer, &step, err);
    s->in.used += step.used;
    s[1].in.bytes.len += step.made;
    return rc;
}

static kt_status take_frame(kt_avro_wire *wire, kt_avro_frame *frame, kt_error *err)
{
    size_t have = kt_queue_len(&wire->last->in);
    if (have < FRAME_HEAD)
        return KT_OK;
    const uint8_t *start = kt_queue_front(&wire->last->in);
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
    wire->last->in.used += least;
    wire->walked = 0;
    wire->buffers_walked = 0;
    return KT_OK;
}

static kt_status find_frame(kt_avro_wire *wire, kt_avro_frame *frame, kt_error *err)
{
    for (;;) {
        kt_status rc = KT_OK;
        for (stage *s = wire->stages; rc == KT_OK && s <= wire->last; s++)
            if (!s->recognised && kt_queue_len(&s->in) >= 2)
                rc = recognise(wire, s, err);
        if (rc != KT_OK || (rc = take_frame(wire, frame, err)) != KT_OK || frame->start)
            return rc;
        stage *next = next_to_unwrap(wire);
        if (!next) {
            kt_queue_compact(&wire->last->in);
            return KT_OK;
        }
        if ((rc = unwrap_step(next, err)) != KT_OK)
            return rc;
    }
}

kt_status kt_avro_wire_next(kt_avro_wire *wire, kt_avro_frame *frame, kt_error *err)
{
    *frame = (kt_avro_frame){0};
    kt_status rc = find_frame(wire, frame, err);
    if (rc == KT_OK)
        return wrap_all(wire, err);
    kt_error ignored;
    (void)wrap_all(wire, &ignored); /* an alert, which tells the peer why */
    return rc;
}

bool kt_avro_wire_mid_frame(const kt_avro_wire *wire)
{
    for (const stage *s = wire->stages; s < wire->last; s++)
        if (s->layer && s->layer->holds_part)
            return true;
    return kt_queue_len(&wire->last->in) > 0;
}

size_t kt_avro_wire_bulk(const kt_avro_wire *wire)
{
    size_t capacity = wire->last->in.bytes.capacity;
    return capacity > (size_t)2 * STEP_BYTES ? capacity : 0;
}

void kt_avro_wire_trim(kt_avro_wire *wire)
{
    if (kt_queue_len(&wire->last->in))
        return;
    kt_buffer_free(&wire->last->in.bytes);
    wire->last->in.used = 0;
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

kt_buffer *kt_avro_wire_begin(kt_avro_wire *wire, uint32_t serial)
{
    kt_queue_compact(&wire->last->out);
    kt_buffer *draft = &wire->last->out.bytes;
    wire->begun_at = draft->len;
    uint8_t head[FRAME_HEAD + WORD] = {0};
    kt_store_be32(head, serial);
    kt_store_be32(head + WORD, 1);
    kt_buffer_append(draft, head, sizeof head);
    return draft;
}

kt_status kt_avro_wire_end(kt_avro_wire *wire, kt_error *err)
{
    kt_buffer *draft = &wire->last->out.bytes;
    if (draft->failed)
        return kt_fail_nomem(err);
    size_t len = draft->len - wire->begun_at - FRAME_HEAD - WORD;
    if (len > INT32_MAX)
        return kt_fail(err, KT_ETOOLARGE, "a message of %zu bytes does not fit in a frame", len);
    kt_store_be32((uint8_t *)draft->data + wire->begun_at + FRAME_HEAD, (uint32_t)len);
    return wrap_all(wire, err);
}

kt_span kt_avro_wire_unsent(const kt_avro_wire *wire)
{
    return (kt_span){(const char *)kt_queue_front(&wire->stages->out),
                     kt_queue_len(&wire->stages->out)};
}

kt_status kt_avro_wire_send(kt_avro_wire *wire, int fd, kt_error *err)
{
    if (!kt_queue_len(&wire->stages->out))
        return KT_OK;
    ssize_t sent = send(fd, kt_queue_front(&wire->stages->out), kt_queue_len(&wire->stages->out),
                        MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN ? KT_OK : kt_fail_errno(err, errno, "cannot send");
    wire->stages->out.used += (size_t)sent;
    return KT_OK;
}
