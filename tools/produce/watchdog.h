/*
 * The thread that keeps kt-produce responsive while the main thread is blocked on its input or on
 * the producer. It shows progress, finds out why acknowledgements have ceased, and on a stop
 * request closes the producer, which settles every record and wakes the main thread.
 */
#pragma once

#include <kt/producer.h>

#include "tools/produce/window.h"

#include <pthread.h>

/* Set the first four members and zero the rest. */
typedef struct {
    kt_producer *producer;
    kt_window *window;
    const char *topic;
    bool shows_progress;

    pthread_t thread;
    uint64_t pulse;
    int64_t pulse_changed_ms;
    int64_t next_probe_ms;
    bool warned;
} kt_watchdog;

kt_status kt_watchdog_start(kt_watchdog *watchdog, kt_error *err);

/* Requests a stop, and returns once the producer is closed. */
void kt_watchdog_finish(kt_watchdog *watchdog);
