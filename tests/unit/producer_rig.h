/*
 * A producer under test, and a record of every report. The broker is librdkafka's mock, unless
 * KT_TEST_BROKER and KT_TEST_TOPIC name a real one and a topic with RIG_PARTITIONS partitions.
 * KT_TEST_ENGINE chooses the engine.
 */
#pragma once

#include <kt/kt.h>

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

#define RIG_PARTITIONS 4
#define RIG_BROKER_ID 1
#define RIG_WAIT_MS 30000

/* What became of one record. A record's tag points to its fate. */
typedef struct {
    int reports;
    kt_report report; /* without its strings */
} fate;

typedef struct {
    rd_kafka_mock_cluster_t *mock;
    const char *topic;
    bool direct;
    kt_config *config;
    kt_producer *producer;

    pthread_mutex_t lock;
    pthread_cond_t reported;
    size_t report_count;
    kt_error last_failure;
} rig;

int rig_setup(void **state);
int rig_teardown(void **state);
#define rig_test(function) cmocka_unit_test_setup_teardown(function, rig_setup, rig_teardown)

/* Names and values, ending with NULL. */
void rig_open(rig *r, ...) __attribute__((sentinel));

/* The callback for a rig as context. */
void rig_on_report(void *context, const kt_report *report);

kt_record rig_record(const rig *r, fate *outcome);
kt_record rig_record_for(const rig *r, int32_t partition, fate *outcome);
kt_status rig_try_send(rig *r, kt_record record, kt_error *err);
void rig_send(rig *r, kt_record record);

/* Sends one record to partition 0 and waits, so that metadata and a producer id are there. */
void rig_warm_up(rig *r);
void rig_await_reports(rig *r, size_t count);

void rig_assert_fate(const fate *outcome, kt_status status, kt_outcome written);
void rig_assert_contains(const char *text, const char *part);
