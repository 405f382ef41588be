/* The broker: its parts, and starting and stopping them in order. One thread owns all of it. */
#pragma once

#include "broker/data_folder.h"
#include "broker/settings.h"
#include "net/workers.h"

typedef struct kt_broker kt_broker;

/* In the order of opening. A part may use those above it. */
struct kt_broker {
    const kt_broker_settings *settings;
    const kt_logger *logger;
    kt_data_folder folder;
    struct event_base *loop;
    struct kt_server *server; /* listeners and connections */
    kt_workers *syncers;      /* for syncs that a client waits for */
    kt_workers *workers;      /* for all other slow work */
    struct kt_partitions *partitions;
    struct kt_catalog *catalog;
    struct kt_coordinator *coordinator;
    struct kt_registration *registration; /* NULL without zookeeper.connect */

    /* Set before the pools are drained and the parts close: start no further background work. */
    bool stopping;
};

/* Takes the data folder, listens and recovers. `settings` and `logger` must outlive the broker. */
kt_status kt_broker_open(const kt_broker_settings *settings, const kt_logger *logger,
                         kt_broker **out, kt_error *err);

/* Serves until `stop_fd` becomes readable. */
kt_status kt_broker_run(kt_broker *broker, int stop_fd, kt_error *err);

/* Fails if something could not be made durable; the broker is freed either way. Accepts NULL. */
kt_status kt_broker_close(kt_broker *broker, kt_error *err);
