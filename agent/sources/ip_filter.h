/*
 * Stands between a listener and its server, on their loop. Names are looked up on other threads,
 * so that a slow resolver holds up only the new clients that need it.
 */
#pragma once

#include "net/listener.h"

typedef struct kt_ip_filter kt_ip_filter;

typedef struct {
    const char *rules;
    kt_accept_fn *admitted;
    /* The filter closes the connection, of which it has read nothing. */
    void (*refused)(void *context, const kt_endpoint *peer, const char *reason);
    void *context;
} kt_ip_filter_options;

kt_status kt_ip_filter_open(struct event_base *loop, const kt_ip_filter_options *options,
                            kt_ip_filter **out, kt_error *err);

/* A kt_accept_fn, whose context is the filter. */
void kt_ip_filter_accept(void *context, int fd, const kt_endpoint *peer);

/* Hangs up on those still waiting, once the lookups under way are over. Accepts NULL. */
void kt_ip_filter_close(kt_ip_filter *filter);
