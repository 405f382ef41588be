/* The blocking calls, for a thread that has one connection to look after. */
#include "base/clock.h"
#include "base/error.h"
#include "transport/connection_private.h"
#include "transport/fault.h"

#include <errno.h>
#include <limits.h>

static kt_status explain(const kt_connection *c, kt_error *err)
{
    kt_failure_context context = {.security = &c->dialer->settings->security,
                                  .rdkafka_version = INT_MAX, /* none is to blame */
                                  .advertised = c->failure.broker_id >= 0};
    return kt_failure_explain(&c->failure, &context, err);
}

/* A request half written, or an answer still to come, would confuse any later call. */
static kt_status give_up(kt_connection *c, kt_status rc, const kt_error *cause, kt_error *err)
{
    if (c->phase != KT_PHASE_FAILED) {
        kt_fault(&c->failure, rc == KT_ETIMEOUT ? KT_CAUSE_SILENT : KT_CAUSE_OTHER, "%s",
                 cause->message);
        kt_connection_abandon(c);
    }
    return kt_fail(err, rc, "%s", cause->message);
}

/* Waits for one event, and acts on it. */
static kt_status wait_once(kt_connection *c, int64_t deadline, int cancel_fd, kt_error *err)
{
    if (c->phase == KT_PHASE_FAILED)
        return explain(c, err);
    struct pollfd watched[] = {kt_connection_pollfd(c), {.fd = cancel_fd, .events = POLLIN}};
    int64_t own = kt_connection_deadline(c);
    int timeout = kt_time_left(own < deadline ? own : deadline, INT_MAX);
    if (poll(watched, KT_COUNT(watched), timeout) < 0 && errno != EINTR)
        return kt_fail_errno(err, errno, "cannot wait for %s", c->failure.address.text);
    if (watched[1].revents)
        return kt_fail(err, KT_ECLOSED, "stopped waiting for %s", c->failure.address.text);
    int64_t now = kt_now_ms();
    kt_connection_advance(c, watched[0].revents, now);
    if (now >= deadline && !watched[0].revents && c->phase != KT_PHASE_FAILED)
        return kt_fail(err, KT_ETIMEOUT, "%s did not answer in time", c->failure.address.text);
    return KT_OK;
}

kt_status kt_connection_await(kt_connection *c, int64_t deadline, int cancel_fd, kt_error *err)
{
    kt_status rc = KT_OK;
    kt_error cause;
    while (rc == KT_OK && !kt_connection_can_send(c))
        rc = wait_once(c, deadline, cancel_fd, &cause);
    return rc == KT_OK ? rc : give_up(c, rc, &cause, err);
}

static kt_status exchange(kt_connection *c, const kt_writer *request, kt_reader *answer,
                          int64_t deadline, int cancel_fd, kt_error *err)
{
    kt_connection_send(c, &(struct iovec){request->data, request->len}, 1, true);
    kt_status rc = KT_OK;
    while (rc == KT_OK && (c->unsent || !kt_connection_receive(c, answer)))
        rc = wait_once(c, deadline, cancel_fd, err);
    return rc;
}

kt_status kt_connection_call(kt_connection *c, int16_t api_key, int16_t version,
                             const void *request, kt_arena *arena, void **response,
                             int64_t deadline, int cancel_fd, kt_error *err)
{
    *response = NULL;
    kt_status rc = kt_connection_await(c, deadline, cancel_fd, err);
    if (rc != KT_OK)
        return rc;
    kt_request_header header = kt_connection_header(c, api_key, version);
    kt_writer out = {0};
    kt_reader answer;
    kt_error cause;
    rc = kt_request_write(&out, &header, request, &cause);
    if (rc == KT_OK)
        rc = exchange(c, &out, &answer, deadline, cancel_fd, &cause);
    if (rc == KT_OK)
        rc = kt_response_read(&answer, &header, arena, response, &cause);
    if (rc != KT_OK)
        give_up(c, rc, &cause, err);
    kt_writer_free(&out);
    return rc;
}
