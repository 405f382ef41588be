#include "tests/unit/producer_rig.h"

#include "base/clock.h"
#include "base/thread.h"
#include "producer/producer.h"
#include "tests/unit/mock_cluster.h"

#include <stdlib.h>

static const char *start_mock(rig *r)
{
    r->mock = mock_cluster_start(1);
    r->topic = "events";
    rd_kafka_mock_topic_create(r->mock, r->topic, RIG_PARTITIONS, 1);
    return rd_kafka_mock_cluster_bootstraps(r->mock);
}

int rig_setup(void **state)
{
    rig *r = *state = calloc(1, sizeof *r);
    if (!r)
        return -1;
    pthread_mutex_init(&r->lock, NULL);
    kt_cond_init(&r->reported);
    const char *broker = getenv("KT_TEST_BROKER");
    r->topic = getenv("KT_TEST_TOPIC");
    r->config = kt_config_new();
    const char *engine = getenv("KT_TEST_ENGINE");
    r->direct = engine && strcmp(engine, "direct") == 0;
    if (engine && kt_config_set(r->config, "kt.engine", engine, NULL) != KT_OK)
        return -1;
    return (int)kt_config_set(r->config, "bootstrap.servers", broker ? broker : start_mock(r),
                              NULL);
}

int rig_teardown(void **state)
{
    rig *r = *state;
    kt_producer_close(r->producer, 0, NULL);
    kt_producer_free(r->producer);
    kt_config_free(r->config);
    if (r->mock)
        mock_cluster_stop(r->mock);
    free(r);
    return 0;
}

void rig_open(rig *r, ...)
{
    va_list args;
    va_start(args, r);
    for (const char *name; (name = va_arg(args, const char *));)
        assert_int_equal(kt_config_set(r->config, name, va_arg(args, const char *), NULL), KT_OK);
    va_end(args);
    kt_error err;
    if (kt_producer_open(r->config, &r->producer, &err) != KT_OK)
        fail_msg("%s", err.message);
}

void rig_on_report(void *context, const kt_report *report)
{
    rig *r = context;
    fate *outcome = report->tag;
    pthread_mutex_lock(&r->lock);
    if (outcome) {
        outcome->reports++;
        outcome->report = *report;
    }
    if (report->status != KT_OK)
        kt_fail(&r->last_failure, report->status, "%s", report->message);
    r->report_count++;
    pthread_cond_broadcast(&r->reported);
    pthread_mutex_unlock(&r->lock);
}

kt_record rig_record(const rig *r, fate *outcome)
{
    return (kt_record){.topic = r->topic, .value = kt_text("value"), .tag = outcome};
}

kt_record rig_record_for(const rig *r, int32_t partition, fate *outcome)
{
    kt_record record = rig_record(r, outcome);
    record.partition = partition;
    record.flags = KT_RECORD_PARTITION;
    return record;
}

kt_status rig_try_send(rig *r, kt_record record, kt_error *err)
{
    return kt_producer_send(r->producer, &record, sizeof record, rig_on_report, r, err);
}

void rig_send(rig *r, kt_record record)
{
    kt_error err;
    if (rig_try_send(r, record, &err) != KT_OK)
        fail_msg("%s", err.message);
}

void rig_warm_up(rig *r)
{
    kt_error err;
    int32_t partitions = 0;
    if (kt_producer_await_topic(r->producer, r->topic, RIG_WAIT_MS, &partitions, &err) != KT_OK)
        fail_msg("%s", err.message);
    assert_int_equal(partitions, RIG_PARTITIONS);
    fate first = {0};
    rig_send(r, rig_record_for(r, 0, &first));
    assert_int_equal(kt_producer_flush(r->producer, RIG_WAIT_MS, NULL), KT_OK);
    assert_int_equal(first.report.status, KT_OK);
    r->report_count = 0;
}

void rig_await_reports(rig *r, size_t count)
{
    int64_t deadline = kt_deadline(RIG_WAIT_MS);
    pthread_mutex_lock(&r->lock);
    while (r->report_count < count && kt_cond_wait_until(&r->reported, &r->lock, deadline))
        continue;
    size_t seen = r->report_count;
    pthread_mutex_unlock(&r->lock);
    assert_true(seen >= count);
}

void rig_assert_fate(const fate *outcome, kt_status status, kt_outcome written)
{
    assert_int_equal(outcome->reports, 1);
    assert_string_equal(kt_status_name(outcome->report.status), kt_status_name(status));
    assert_int_equal(outcome->report.outcome, written);
    if (status != KT_OK) {
        assert_int_equal(outcome->report.offset, -1);
        assert_int_equal(outcome->report.timestamp_ms, -1);
    }
}

void rig_assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}
