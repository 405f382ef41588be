/*
 * Answering one client. A call is answered OK only after its events are in the channels.
 *
 * A client may send calls without waiting. If one is refused and the next stored, its events change
 * order. So a refusal is held back until the client pauses, and whatever comes until then, which
 * was sent in ignorance of it, is refused too.
 *
 * A client that does not read its replies is not read from either.
 */
#include "agent/avro/rpc.h"
#include "agent/avro/server_private.h"
#include "base/error.h"

#include <event2/event.h>

enum {
    MAX_UNSENT_BYTES = 64 << 10,
    TYPICAL_EVENT_BYTES = 128,
};

/* Takes over the hold on the chunk. */
static kt_avro_status store(kt_avro_peer *c, const kt_avro_call *call, kt_chunk *chunk)
{
    kt_avro_server *server = c->server;
    kt_counters *counters = server->context->counters;
    bool single = call->method == KT_AVRO_APPEND;
    kt_count(counters, single ? KT_APPEND_RECEIVED : KT_APPEND_BATCH_RECEIVED, 1);
    if (c->refusing) {
        kt_chunk_abandon(chunk);
        return KT_AVRO_FAILED;
    }
    kt_error err;
    kt_status rc = KT_OK;
    if (call->too_many) {
        kt_chunk_abandon(chunk);
        kt_count(counters, KT_CHANNEL_WRITE_FAIL, 1);
        rc = kt_fail(&err, KT_ETOOLARGE,
                     "it has more than %zu events; raise the channel's transactionCapacity, or "
                     "lower the sender's batch-size",
                     server->options.max_batch_events);
    } else if (kt_chunk_count(chunk) == 0) {
        kt_chunk_done(chunk);
    } else {
        rc = kt_outlet_offer(server->outlet, chunk, &err);
    }
    if (rc != KT_OK) {
        kt_avro_peer_complain(c, "refused a batch from", &err);
        c->refusing = true;
        return KT_AVRO_FAILED;
    }
    kt_count(counters, single ? KT_APPEND_ACCEPTED : KT_APPEND_BATCH_ACCEPTED, 1);
    return KT_AVRO_OK;
}

static kt_status answer(kt_avro_peer *c, const kt_avro_frame *frame, kt_error *err)
{
    size_t most = c->server->options.max_batch_events;
    size_t likely = frame->len / TYPICAL_EVENT_BYTES + 1;
    kt_chunk *chunk = kt_chunk_new(likely < most ? likely : most, frame->len + 1);
    char *message = chunk ? kt_chunk_alloc(chunk, frame->len + 1) : NULL;
    if (!message) {
        kt_chunk_abandon(chunk);
        return kt_fail_nomem(err);
    }
    kt_avro_frame_copy(frame, message);

    kt_avro_call call;
    kt_avro_status status = KT_AVRO_OK;
    kt_status rc =
        kt_avro_read_call((kt_span){message, frame->len}, &c->greeted, chunk, most, &call, err);
    if (rc == KT_OK && (call.method == KT_AVRO_APPEND || call.method == KT_AVRO_APPEND_BATCH))
        status = store(c, &call, chunk);
    else
        kt_chunk_abandon(chunk);
    if (rc != KT_OK)
        return rc;
    kt_avro_put_reply(kt_avro_wire_begin(c->wire, frame->serial), &call, status);
    return kt_avro_wire_end(c->wire, err);
}

static kt_status send_replies(kt_avro_peer *c, kt_error *err)
{
    c->refusing = false;
    kt_status rc = kt_avro_wire_send(c->wire, c->fd, err);
    bool stalled = kt_avro_wire_unsent(c->wire).len > 0;
    if (rc != KT_OK || stalled == c->stalled)
        return rc;
    c->stalled = stalled;
    if (event_del(stalled ? c->readable : c->writable) != 0 ||
        event_add(stalled ? c->writable : c->readable, NULL) != 0)
        return kt_fail_nomem(err);
    return KT_OK;
}

static kt_status answer_all(kt_avro_peer *c, kt_error *err)
{
    while (!c->stalled && !kt_bell_rung(c->server->context->stop)) {
        kt_avro_frame frame;
        kt_status rc = kt_avro_wire_next(c->wire, &frame, err);
        if (rc != KT_OK)
            return rc;
        if (!frame.start) /* TLS may have a handshake to answer */
            return c->refusing ? KT_OK : send_replies(c, err);
        rc = answer(c, &frame, err);
        if (rc == KT_OK && (!c->refusing || kt_avro_wire_unsent(c->wire).len > MAX_UNSENT_BYTES))
            rc = send_replies(c, err);
        if (rc != KT_OK)
            return rc;
    }
    return KT_OK;
}

kt_status kt_avro_peer_serve(kt_avro_peer *c, kt_error *err)
{
    bool arrived = true;
    kt_status rc =
        c->stalled ? send_replies(c, err) : kt_avro_wire_receive(c->wire, c->fd, &arrived, err);
    if (rc == KT_OK)
        rc = answer_all(c, err);
    if (rc != KT_OK || !c->refusing || kt_avro_wire_mid_frame(c->wire))
        return rc;
    if (!arrived)
        return send_replies(c, err);
    /* Looks again, after the other clients, to see whether it has paused. */
    return event_add(c->again, &(struct timeval){0}) == 0 ? KT_OK : kt_fail_nomem(err);
}
