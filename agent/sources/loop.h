/* The event loop of a source that serves sockets. It runs on the source's thread until the stop. */
#pragma once

#include "agent/component.h"
#include "net/listener.h"

typedef struct {
    struct event_base *base;
    struct event *stop;
} kt_source_loop;

/* Close it after a failure too. */
kt_status kt_source_loop_open(kt_source_loop *loop, const kt_component *context, kt_error *err);
kt_status kt_source_loop_run(kt_source_loop *loop, kt_error *err);
void kt_source_loop_close(kt_source_loop *loop);

/* Logs where the source listens, which tells the user a port that was picked. */
void kt_source_announce(const kt_component *context, const kt_endpoint *bound);
