/* Counts a producer's reports. Any thread may call these. */
#pragma once

#include <kt/producer.h>

#include <pthread.h>
#include <stdatomic.h>

#include "tools/measure/produce_run.h"

typedef struct {
    kt_traffic flow;
    int64_t started_ns;
    kt_histogram *latencies;
} kt_stretch;

typedef struct {
    pthread_mutex_t lock;
    kt_stretch recent; /* the only one that a report touches; settled into the other three */
    kt_stretch interval, steady, total;
    int64_t last_ack_ns;
    bool is_steady;
    int64_t failed;
    kt_error first_failure;
    atomic_bool has_failed; /* may be read without the lock */
} kt_produce_tally;

/* Call kt_produce_tally_destroy whatever the status. */
kt_status kt_produce_tally_init(kt_produce_tally *tally, kt_error *err);
void kt_produce_tally_destroy(kt_produce_tally *tally);

/* Each starts a clock, with no record in flight. */
void kt_produce_tally_start(kt_produce_tally *tally, int64_t now_ns);
void kt_produce_tally_start_steady(kt_produce_tally *tally, int64_t now_ns);

/* A record's tag is the time that its latency runs from. */
void *kt_produce_tally_tag(int64_t since_ns);

/* A kt_report_fn, whose context is the tally. */
void kt_produce_tally_report(void *context, const kt_report *report);

/* For a record that the producer would not take. */
void kt_produce_tally_fail(kt_produce_tally *tally, kt_status status, const char *message);

/* When the last acknowledgement came, or else when the run started. */
int64_t kt_produce_tally_last_ack_ns(kt_produce_tally *tally);

/* What was acknowledged since the last call. */
kt_produced kt_produce_tally_take_interval(kt_produce_tally *tally);

/* After the last report: fills in `total`, `steady` and `failed`. */
void kt_produce_tally_finish(kt_produce_tally *tally, kt_produce_result *result);
