/*
 * One request, from its handler's side. Everything here happens on the loop's thread.
 *
 * A handler ends its request exactly once, with kt_request_reply, kt_request_no_reply or
 * kt_request_disconnect, and must not touch it afterwards. To end it later, it parks the request
 * before returning. Ending or parking never runs another handler or hook from within the call, so
 * it is safe to end many requests while walking a list of them.
 */
#pragma once

#include "broker/broker.h"
#include "protocol/message.h"

typedef struct kt_request kt_request;

struct kt_request {
    kt_broker *broker;
    int16_t version;
    const char *client_id;   /* "" when the client sent none */
    const char *client_host; /* as DescribeGroups shows it: "/127.0.0.1" */

    /* This broker's address, as advertised on the listener that the client came in by. */
    const char *advertised_host;
    int32_t advertised_port;

    kt_arena *arena; /* lives until the response is sent; counts against the memory limit */
    void *body;      /* the decoded kt_<name>_request; its bytes point into the frame */
    void *response;  /* the kt_<name>_response to fill, holding the schema's defaults */
};

/* What kt_records.region points at, in the arena: records to be sent straight from a file. */
typedef struct {
    int fd;
    int64_t position;
} kt_file_region;

typedef void kt_request_hook(kt_request *request, void *context);

/* Encodes `response` at once, so it may point at anything that lives during the call. */
void kt_request_reply(kt_request *request);

/* For acks=0. */
void kt_request_no_reply(kt_request *request);

/* Closes the connection once earlier responses are out, and logs the reason. */
void kt_request_disconnect(kt_request *request, const char *format, ...) KT_PRINTF(2, 3);

/*
 * Keeps the request, and holds back the connection's later ones. If the connection closes or the
 * broker stops first, `cancel` is called: forget the request there, and do not end it.
 * Parking again replaces the hook.
 */
void kt_request_park(kt_request *request, kt_request_hook *cancel, void *context);

/*
 * The same for a Produce that only waits for its sync: later Produce requests go ahead meanwhile.
 * The frame is given back when the handler returns, so bytes fields in `body` die then.
 */
void kt_request_park_for_sync(kt_request *request, kt_request_hook *cancel, void *context);

/* Calls `expired` with the parked request's context, unless it ends or is cancelled first. */
void kt_request_set_timeout(kt_request *request, int32_t timeout_ms, kt_request_hook *expired);

/*
 * Calls `release` once the response is sent or abandoned, just before the arena is freed: for
 * letting go of the files that its regions are sent from. One hook a request.
 */
void kt_request_on_release(kt_request *request, void (*release)(void *context), void *context);
