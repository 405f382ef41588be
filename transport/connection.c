/*
 * A connection's phases. They only go forward, but for a repeated login, which starts once nothing
 * is being written or awaited, so that the greeting and the owner never see each other's answers.
 */
#include "base/clock.h"
#include "transport/connection_private.h"
#include "transport/fault.h"

#include <stdlib.h>

enum {
    MAX_GREETING_ANSWER = 512 << 10, /* Java's limit before a login */
    MAX_ANSWER = 100 << 20,
    MIN_LOGIN_INTERVAL_MS = 1000 /* Kafka refuses more than one a second */
};

void kt_connection_abandon(kt_connection *c)
{
    if (c->phase != KT_PHASE_READY) /* what has arrived was for the greeting */
        c->inbox.taken = c->inbox.whole;
    c->phase = KT_PHASE_FAILED;
    c->failure.since_ms = c->failure.latest_ms = kt_now_ms();
    kt_tls_close(c->tls);
    c->tls = NULL;
    kt_socket_close(&c->socket);
    kt_greeting_clear(&c->greeting);
}

static kt_cause cause_of_hang_up(const kt_connection *c)
{
    if (c->phase == KT_PHASE_SECURING)
        return KT_CAUSE_TLS_HUNG_UP;
    if (c->phase == KT_PHASE_GREETING)
        return c->greeting.header.api_key == KT_API_API_VERSIONS ? KT_CAUSE_HUNG_UP
                                                                 : KT_CAUSE_OTHER;
    bool at_first_request = c->awaited > 0 && !c->has_answered && c->inbox.bytes.len == 0;
    return at_first_request ? KT_CAUSE_DROPPED : KT_CAUSE_OTHER;
}

void kt_connection_lose(kt_connection *c, kt_io outcome)
{
    if (outcome == KT_IO_CLOSED)
        kt_fault(&c->failure, cause_of_hang_up(c), "the broker closed the connection");
    kt_connection_abandon(c);
}

/* Well before the session ends, leaving time for the answers that are awaited then. */
static int64_t next_login(int64_t lifetime_ms, int64_t now)
{
    if (lifetime_ms <= 0 || lifetime_ms > KT_NEVER - now)
        return KT_NEVER;
    int64_t wait = lifetime_ms - lifetime_ms / 5;
    return now + (wait > MIN_LOGIN_INTERVAL_MS ? wait : MIN_LOGIN_INTERVAL_MS);
}

static void follow_greeting(kt_connection *c, kt_greeting_step step, int64_t now)
{
    if (step == KT_GREETING_SEND) {
        struct iovec request = {c->greeting.request.data, c->greeting.request.len};
        kt_connection_send(c, &request, 1, false);
    } else if (step == KT_GREETING_DONE) {
        kt_greeting_clear(&c->greeting);
        c->login_due = next_login(c->greeting.session_lifetime_ms, now);
        c->inbox.limit = MAX_ANSWER;
        c->phase = KT_PHASE_READY;
    } else {
        kt_connection_abandon(c);
    }
}

static void begin_greeting(kt_connection *c, int64_t now)
{
    c->phase = KT_PHASE_GREETING;
    follow_greeting(c, kt_greeting_begin(&c->greeting), now);
}

static void advance_connecting(kt_connection *c, int64_t now)
{
    kt_io outcome = kt_socket_connect(&c->socket, now, c->setup_deadline, &c->failure);
    if (outcome == KT_IO_WAIT)
        return;
    if (outcome == KT_IO_DONE && !c->dialer->tls.ssl) {
        begin_greeting(c, now);
        return;
    }
    if (outcome == KT_IO_DONE)
        c->tls = kt_tls_open(&c->dialer->tls, c->socket.fd, &c->failure);
    if (c->tls)
        c->phase = KT_PHASE_SECURING;
    else
        kt_connection_abandon(c);
}

static void advance_securing(kt_connection *c, int64_t now)
{
    kt_io outcome = kt_tls_handshake(c->tls);
    if (outcome == KT_IO_DONE)
        begin_greeting(c, now);
    else if (outcome != KT_IO_WAIT)
        kt_connection_lose(c, outcome);
}

static void advance_greeting(kt_connection *c, int64_t now)
{
    kt_connection_write(c);
    if (c->phase == KT_PHASE_GREETING)
        kt_connection_read(c);
    kt_reader frame;
    while (c->phase == KT_PHASE_GREETING && !c->unsent && kt_inbox_take(&c->inbox, &frame))
        follow_greeting(c, kt_greeting_answer(&c->greeting, &frame), now);
}

static bool is_quiet(const kt_connection *c)
{
    return c->unsent == 0 && c->awaited == 0;
}

static void advance_ready(kt_connection *c, short revents, int64_t now)
{
    if ((revents & ~POLLOUT) || (revents && c->tls && !c->unsent))
        kt_connection_read(c);
    if (c->phase == KT_PHASE_READY)
        kt_connection_write(c);
    if (c->phase == KT_PHASE_READY && now >= c->login_due && is_quiet(c)) {
        c->phase = KT_PHASE_GREETING;
        c->setup_deadline = now + c->dialer->settings->socket.setup_timeout_ms;
        follow_greeting(c, kt_greeting_log_in(&c->greeting), now);
    }
}

kt_connection_state kt_connection_advance(kt_connection *c, short revents, int64_t now)
{
    if (c->phase == KT_PHASE_READY)
        advance_ready(c, revents, now);
    if (c->phase == KT_PHASE_CONNECTING)
        advance_connecting(c, now);
    if (c->phase == KT_PHASE_SECURING)
        advance_securing(c, now);
    if (c->phase == KT_PHASE_GREETING)
        advance_greeting(c, now);
    if (c->phase < KT_PHASE_READY && now >= c->setup_deadline) {
        kt_fault(&c->failure, KT_CAUSE_SILENT, "no answer in socket.connection.setup.timeout.ms");
        kt_connection_abandon(c);
    }
    if (c->phase == KT_PHASE_FAILED)
        return KT_CONNECTION_FAILED;
    return c->phase == KT_PHASE_READY ? KT_CONNECTION_READY : KT_CONNECTION_OPENING;
}

kt_connection *kt_connection_open(kt_dialer *dialer, const kt_address *address, int32_t broker_id)
{
    kt_connection *c = malloc(sizeof *c);
    if (!c)
        return NULL;
    *c = (kt_connection){.dialer = dialer,
                         .login_due = KT_NEVER,
                         .greeting = {.settings = dialer->settings, .failure = &c->failure},
                         .inbox = {.limit = MAX_GREETING_ANSWER},
                         .failure = {.address = *address, .broker_id = broker_id}};
    if (!kt_socket_open(&c->socket, &dialer->settings->socket, &c->failure)) {
        kt_connection_abandon(c);
        return c;
    }
    int64_t now = kt_now_ms();
    c->setup_deadline = now + dialer->settings->socket.setup_timeout_ms;
    advance_connecting(c, now);
    if (c->phase == KT_PHASE_SECURING)
        advance_securing(c, now);
    return c;
}

void kt_connection_close(kt_connection *c)
{
    if (!c)
        return;
    kt_connection_abandon(c);
    kt_inbox_free(&c->inbox);
    free(c->pieces);
    free(c);
}

struct pollfd kt_connection_pollfd(const kt_connection *c)
{
    bool writes =
        c->phase == KT_PHASE_CONNECTING || c->unsent || (c->tls && kt_tls_wants_to_write(c->tls));
    return (struct pollfd){.fd = c->socket.fd, .events = writes ? POLLIN | POLLOUT : POLLIN};
}

int64_t kt_connection_deadline(const kt_connection *c)
{
    switch (c->phase) {
    case KT_PHASE_CONNECTING:
        return c->socket.attempt_deadline;
    case KT_PHASE_SECURING:
    case KT_PHASE_GREETING:
        return c->setup_deadline;
    case KT_PHASE_READY:
        return is_quiet(c) ? c->login_due : KT_NEVER;
    case KT_PHASE_FAILED:
        break;
    }
    return 0; /* the owner has yet to hear of it */
}

const kt_failure *kt_connection_failure(const kt_connection *c)
{
    return &c->failure;
}

int16_t kt_connection_version(const kt_connection *c, int16_t api_key, int16_t min, int16_t max)
{
    return kt_greeting_version(&c->greeting, api_key, min, max);
}

bool kt_connection_can_send(const kt_connection *c)
{
    return c->phase == KT_PHASE_READY && c->unsent == 0 &&
           (c->login_due == KT_NEVER || kt_now_ms() < c->login_due);
}

kt_request_header kt_connection_header(kt_connection *c, int16_t api_key, int16_t version)
{
    return kt_greeting_header(&c->greeting, api_key, version);
}
