/* The Kafka sink's open takes: a lone sink keeps many in flight, any other one at a time. */
#pragma once

#include "agent/sinks/kafka_flight.h"

enum {
    KT_PIPELINE_FLIGHTS = 256
};

/* Starts zeroed; the sink fills in what is above the flights. */
typedef struct {
    kt_kafka_link link;
    kt_dead_letters letters;
    int64_t batch_size;
    int64_t max_events; /* no take starts beyond it */

    struct {
        kt_flight flight;
        size_t bytes;
        bool aborted; /* not all of it was sent */
    } ring[KT_PIPELINE_FLIGHTS];
    size_t oldest;
    size_t count;
    size_t events;
    size_t bytes;
} kt_pipeline;

/* As a sink's `process` and `tend`. */
kt_sink_result kt_pipeline_turn(kt_pipeline *pipeline, kt_error *err);
int64_t kt_pipeline_tend(kt_pipeline *pipeline);

/* Closes the producer, commits what it had delivered, and rolls back the rest. */
void kt_pipeline_finish(kt_pipeline *pipeline);
