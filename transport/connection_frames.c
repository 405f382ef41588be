/* Requests out, from the owner's own memory, and responses in. */
#include "transport/connection_private.h"
#include "transport/fault.h"

enum {
    TLS_ALERT_PREFIX = 0x1503 /* the record's type and major version, read as half of a size */
};

static void note_bad_size(kt_connection *c)
{
    uint32_t size = c->inbox.bad_size;
    kt_cause cause = KT_CAUSE_OTHER;
    if (c->phase == KT_PHASE_GREETING && c->greeting.header.api_key == KT_API_API_VERSIONS)
        cause = !c->tls && size >> 16 == TLS_ALERT_PREFIX ? KT_CAUSE_NEEDS_TLS : KT_CAUSE_HUNG_UP;
    kt_fault(&c->failure, cause, "it announced a response of %u bytes; the size must be 4 to %zu",
             size, c->inbox.limit);
}

static kt_io fill_inbox(kt_connection *c)
{
    for (;;) {
        size_t room, moved;
        void *at = kt_inbox_room(&c->inbox, &room);
        if (!at) {
            kt_fault(&c->failure, KT_CAUSE_OTHER, "%s",
                     c->inbox.bytes.failed ? "out of memory" : "it sent more than was asked for");
            return KT_IO_FAILED;
        }
        kt_io outcome = c->tls ? kt_tls_read(c->tls, at, room, &moved)
                               : kt_socket_read(c->socket.fd, at, room, &moved, &c->failure);
        if (outcome != KT_IO_DONE)
            return outcome;
        if (!kt_inbox_commit(&c->inbox, moved)) {
            note_bad_size(c);
            return KT_IO_FAILED;
        }
        if (!c->tls && moved < room) /* the socket is empty, and poll tells of the rest */
            return KT_IO_WAIT;
    }
}

/* A broker that refuses a login says why and hangs up at once; the reason is what counts. */
static void end_after_reading(kt_connection *c, kt_io outcome)
{
    kt_reader frame;
    if (outcome == KT_IO_CLOSED && c->phase == KT_PHASE_GREETING &&
        kt_inbox_take(&c->inbox, &frame) &&
        kt_greeting_answer(&c->greeting, &frame) == KT_GREETING_FAILED)
        outcome = KT_IO_FAILED;
    kt_connection_lose(c, outcome);
}

void kt_connection_read(kt_connection *c)
{
    kt_io outcome = fill_inbox(c);
    if (outcome != KT_IO_WAIT)
        end_after_reading(c, outcome);
}

static void drop_written(kt_connection *c, size_t len)
{
    c->unsent -= len;
    while (len > 0 && len >= c->pieces[c->next_piece].iov_len)
        len -= c->pieces[c->next_piece++].iov_len;
    if (len > 0) {
        struct iovec *partial = &c->pieces[c->next_piece];
        *partial = (struct iovec){(char *)partial->iov_base + len, partial->iov_len - len};
    }
}

void kt_connection_write(kt_connection *c)
{
    kt_io outcome = KT_IO_DONE;
    while (c->unsent > 0 && outcome == KT_IO_DONE) {
        struct iovec *pieces = c->pieces + c->next_piece;
        size_t count = c->piece_count - c->next_piece, moved;
        outcome = c->tls ? kt_tls_write(c->tls, pieces, count, &moved)
                         : kt_socket_write(c->socket.fd, pieces, count, &moved, &c->failure);
        if (outcome == KT_IO_DONE)
            drop_written(c, moved);
    }
    /* Before it hung up, the broker may have sent answers, or an alert that says why. */
    if (outcome == KT_IO_CLOSED && fill_inbox(c) == KT_IO_FAILED)
        outcome = KT_IO_FAILED;
    if (outcome == KT_IO_CLOSED || outcome == KT_IO_FAILED)
        kt_connection_lose(c, outcome);
}

void kt_connection_send(kt_connection *c, const struct iovec *pieces, size_t count,
                        bool expects_answer)
{
    for (size_t i = 0; i < count; i++)
        c->unsent += pieces[i].iov_len;
    if (c->phase == KT_PHASE_FAILED)
        return;
    if (!kt_array_reserve(&c->pieces, &c->piece_capacity, count, sizeof *c->pieces)) {
        kt_fault(&c->failure, KT_CAUSE_OTHER, "out of memory");
        kt_connection_abandon(c);
        return;
    }
    c->next_piece = c->piece_count = 0;
    for (size_t i = 0; i < count; i++)
        if (pieces[i].iov_len > 0)
            c->pieces[c->piece_count++] = pieces[i];
    c->awaited += expects_answer;
    kt_connection_write(c);
}

size_t kt_connection_unsent(const kt_connection *c)
{
    return c->unsent;
}

bool kt_connection_receive(kt_connection *c, kt_reader *frame)
{
    if (c->phase < KT_PHASE_READY || !kt_inbox_take(&c->inbox, frame))
        return false;
    c->awaited -= c->awaited > 0;
    c->has_answered = true;
    return true;
}
