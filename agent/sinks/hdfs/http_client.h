/* Blocking HTTP requests that keep to a deadline and heed the agent's stop. One thread at a time.
 */
#pragma once

#include "agent/bell.h"
#include "base/text.h"

typedef struct kt_http_client kt_http_client;

typedef struct {
    const char *method;
    const char *url; /* http or https; anything else is refused */
    kt_span body;    /* one that is not empty is never sent twice */
    int64_t deadline;
} kt_http_call;

/* Lasts until the client's next call. */
typedef struct {
    long status;
    kt_span body;
    const char *location; /* where a redirect points, or NULL; it is not followed */
} kt_http_answer;

/*
 * `ca_file` is copied. Both may be NULL. Once `stop` has rung a call gets two more seconds, so that
 * files can still be finished, and after one has used them up every call fails at once.
 */
kt_status kt_http_client_open(const char *ca_file, const kt_bell *stop, kt_http_client **out,
                              kt_error *err);
void kt_http_client_close(kt_http_client *client); /* accepts NULL */

/* KT_OK for any whole answer. A message names the server, but not the URL, which may hold a token.
 */
kt_status kt_http_client_call(kt_http_client *client, const kt_http_call *call,
                              kt_http_answer *answer, kt_error *err);
