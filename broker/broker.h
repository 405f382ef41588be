/* The broker: its parts, and starting and stopping them in order. One thread owns all of it. */
#pragma once

#include "base/log.h"
#include "net/workers.h"

typedef struct kt_broker kt_broker;

/* In the order of opening; closed in reverse. A part may use those above it. */
struct kt_broker {
    const struct kt_broker_settings *settings;
    const kt_logger *logger;
    struct event_base *loop;
    kt_workers *syncers;      /* for syncs that a client waits for */
    kt_workers *workers;      /* for all other slow work */
    struct kt_server *server; /* listeners and connections */

    /* Set before the parts close and the pools are drained: start no further background work. */
    bool stopping;
};

/*
 * Takes the data folder, recovers it and listens. `settings` and `logger` must outlive the broker.
 */
kt_status kt_broker_open(const struct kt_broker_settings *settings, const kt_logger *logger,
                         kt_broker **out, kt_error *err);

/* Serves until `stop_fd` becomes readable. */
kt_status kt_broker_run(kt_broker *broker, int stop_fd, kt_error *err);

/* Fails if something could not be made durable; the broker is freed either way. Accepts NULL. */
kt_status kt_broker_close(kt_broker *broker, kt_error *err);
