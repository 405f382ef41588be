/* One client of the HTTP server. Nothing is read while a request is in hand or being answered. */
#include "net/http_parts.h"

#include "base/clock.h"
#include "net/tls.h"

#include <errno.h>
#include <event2/event.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 32768,
    STEPS_PER_TURN = 16,
};

typedef enum {
    GO_ON,
    WAIT,
    END
} progress;

static progress tls_progress(kt_http_connection *c)
{
    const char *fault;
    kt_tls_halt halt = kt_tls_why_halted(c->tls, &fault);
    if (fault)
        kt_http_complain(c->server, &c->request.peer, "no TLS with", fault);
    if (halt == KT_TLS_ENDED)
        return END;
    c->waits_for = halt == KT_TLS_NEEDS_INPUT ? EV_READ : EV_WRITE;
    return WAIT;
}

/* Reads or writes, as `direction` says. `*len` becomes how much. */
static progress transfer(kt_http_connection *c, short direction, char *data, size_t *len)
{
    c->waits_for = direction;
    if (c->tls && c->state != KT_HTTP_LEAVING) {
        ERR_clear_error();
        int result = direction == EV_READ ? SSL_read_ex(c->tls, data, *len, len)
                                          : SSL_write_ex(c->tls, data, *len, len);
        return result == 1 ? GO_ON : tls_progress(c);
    }
    ssize_t done =
        direction == EV_READ ? recv(c->fd, data, *len, 0) : send(c->fd, data, *len, MSG_NOSIGNAL);
    if (done <= 0)
        return done < 0 && errno == EAGAIN ? WAIT : END;
    *len = (size_t)done;
    return GO_ON;
}

static void enter(kt_http_connection *c, kt_http_state state)
{
    c->state = state;
    c->deadline = kt_deadline(c->server->options.timeout_ms);
}

/* Each byte buys a millisecond, so a client that drips cannot hold memory for ever. */
static void extend_deadline(kt_http_connection *c, size_t bytes)
{
    c->deadline =
        kt_sooner(c->deadline + (int64_t)bytes, kt_deadline(c->server->options.timeout_ms));
}

static void account(kt_http_connection *c)
{
    c->server->held -= c->held;
    c->held = c->parser.head.len + c->parser.line.len + c->parser.body.len + c->ahead.len;
    c->server->held += c->held;
}

static void answer(kt_http_connection *c, const kt_http_response *response)
{
    kt_http_server *server = c->server;
    c->last |= !c->parser.keep_alive || !server->listener;
    bool with_body = !c->parser.method || strcmp(c->parser.method, "HEAD") != 0;
    kt_http_format(&c->out, response, with_body, c->last);
    kt_http_parser_reset(&c->parser);
    if (c->last)
        kt_buffer_free(&c->ahead);
    account(c);
    enter(c, KT_HTTP_WRITING);
    TAILQ_REMOVE(&server->connections, c, link);
    TAILQ_INSERT_TAIL(&server->connections, c, link);
    event_active(c->event, EV_WRITE, 0);
}

void kt_http_respond(kt_http_request *request, const kt_http_response *response)
{
    answer((kt_http_connection *)request, response);
}

void kt_http_respond_text(kt_http_request *request, int status, const char *text)
{
    kt_buffer line = {0};
    kt_buffer_printf(&line, "%s\n", text);
    kt_http_respond(
        request, &(kt_http_response){.status = status, .body = kt_span_of(kt_buffer_text(&line))});
    kt_buffer_free(&line);
}

kt_span kt_http_header(const kt_http_request *request, const char *name)
{
    return kt_http_parser_header(&((const kt_http_connection *)request)->parser, name);
}

static void refuse(kt_http_connection *c, int status, const char *reason)
{
    const kt_http_options *options = &c->server->options;
    kt_http_complain(c->server, &c->request.peer, "refused a request from", reason);
    if (options->refused)
        options->refused(options->context, status);
    c->last = true;
    kt_http_respond_text(&c->request, status, reason);
}

static void hand_over(kt_http_connection *c)
{
    c->request.method = c->parser.method;
    c->request.path = c->parser.path;
    c->request.body = (kt_span){kt_buffer_text(&c->parser.body), c->parser.body.len};
    c->state = KT_HTTP_IN_HAND;
    c->server->options.handle(c->server->options.context, &c->request);
}

static void take(kt_http_connection *c, const char *data, size_t len)
{
    if (kt_http_connection_idle(c))
        enter(c, KT_HTTP_READING);
    extend_deadline(c, len);
    size_t taken = kt_http_parse(&c->parser, data, len);
    if (taken < len)
        kt_buffer_append(&c->ahead, data + taken, len - taken);
    c->last |= c->ahead.failed;
    account(c);
    if (c->parser.stage == KT_HTTP_REFUSED) {
        refuse(c, c->parser.status, c->parser.reason);
    } else if (c->server->held > c->server->options.max_held_bytes + READ_BYTES) {
        refuse(c, 503, "too many bytes of other requests are waiting; try again");
    } else if (c->parser.stage == KT_HTTP_COMPLETE) {
        hand_over(c);
    } else if (c->parser.expects_continue) {
        c->parser.expects_continue = false;
        kt_buffer_puts(&c->out, "HTTP/1.1 100 Continue\r\n\r\n");
    }
}

static progress read_some(kt_http_connection *c)
{
    char data[READ_BYTES];
    size_t len = c->ahead.len;
    if (len > 0) {
        memcpy(data, c->ahead.data, len);
        kt_buffer_free(&c->ahead);
    } else {
        len = sizeof data;
        progress result = transfer(c, EV_READ, data, &len);
        if (result != GO_ON)
            return result;
    }
    if (c->state == KT_HTTP_READING)
        take(c, data, len);
    return GO_ON;
}

static progress write_some(kt_http_connection *c)
{
    size_t len = c->out.len - c->sent;
    progress result = transfer(c, EV_WRITE, c->out.data + c->sent, &len);
    if (result != GO_ON)
        return result;
    extend_deadline(c, len);
    c->sent += len;
    if (c->sent < c->out.len)
        return GO_ON;
    kt_buffer_free(&c->out);
    c->sent = 0;
    if (c->state == KT_HTTP_WRITING)
        enter(c, c->last ? KT_HTTP_LEAVING : KT_HTTP_READING);
    if (c->state == KT_HTTP_LEAVING) {
        if (c->tls && SSL_shutdown(c->tls) < 0)
            ERR_clear_error();
        (void)shutdown(c->fd, SHUT_WR);
    }
    return GO_ON;
}

static void on_event(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    (void)kt_http_connection_advance(arg);
}

static bool wait_on_loop(kt_http_connection *c, int64_t until)
{
    struct timeval delay = kt_timeval_of(until - kt_now_ms());
    return event_assign(c->event, c->server->loop, c->fd, c->waits_for, on_event, c) == 0 &&
           event_add(c->event, &delay) == 0;
}

static progress step(kt_http_connection *c)
{
    if (c->out.failed)
        return END;
    progress result = c->out.len > 0 ? write_some(c) : read_some(c);
    bool stuck = result == WAIT || c->state == KT_HTTP_LEAVING;
    if (!stuck || kt_now_ms() < c->deadline)
        return result;
    if (c->state != KT_HTTP_READING || kt_http_connection_idle(c))
        return END;
    refuse(c, 408, "the rest of the request did not come in time");
    return GO_ON;
}

bool kt_http_connection_advance(kt_http_connection *c)
{
    progress result = GO_ON;
    for (int i = 0; i < STEPS_PER_TURN && result == GO_ON && c->state != KT_HTTP_IN_HAND; i++)
        result = step(c);
    (void)event_del(c->event);
    if (c->state == KT_HTTP_IN_HAND)
        return true;
    /* With work left, which the socket may not show, it goes on after the loop's other clients. */
    if (result != END && wait_on_loop(c, result == WAIT ? c->deadline : 0))
        return true;
    kt_http_connection_free(c);
    return false;
}

bool kt_http_connection_idle(const kt_http_connection *c)
{
    return c->state == KT_HTTP_READING && c->parser.stage == KT_HTTP_HEAD &&
           c->parser.overhead == 0 && c->ahead.len == 0;
}

void kt_http_connection_open(kt_http_server *server, int fd, const kt_endpoint *peer)
{
    kt_http_connection *c = malloc(sizeof *c);
    if (!c) {
        (void)close(fd);
        return;
    }
    *c = (kt_http_connection){.request.peer = *peer,
                              .server = server,
                              .fd = fd,
                              .waits_for = EV_READ,
                              .parser.max_body = server->options.max_body_bytes};
    TAILQ_INSERT_TAIL(&server->connections, c, link);
    server->connection_count++;
    enter(c, KT_HTTP_READING);
    c->event = event_new(server->loop, fd, EV_READ, on_event, c);
    if (server->options.tls)
        c->tls = kt_tls_accept(server->options.tls, fd);
    if (!c->event || (server->options.tls && !c->tls) || !wait_on_loop(c, c->deadline))
        kt_http_connection_free(c);
}

void kt_http_connection_free(kt_http_connection *c)
{
    TAILQ_REMOVE(&c->server->connections, c, link);
    c->server->connection_count--;
    c->server->held -= c->held;
    if (c->event)
        event_free(c->event);
    SSL_free(c->tls);
    (void)close(c->fd);
    kt_http_parser_reset(&c->parser);
    kt_buffer_free(&c->ahead);
    kt_buffer_free(&c->out);
    free(c);
}
