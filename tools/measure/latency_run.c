#include "tools/measure/latency_run.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "producer/producer.h"
#include "tools/common/signals.h"
#include "tools/measure/open.h"

enum {
    TICK_MS = 100 /* bounds the delay in noticing a stop */
};

typedef struct {
    const kt_latency_plan *plan;
    kt_producer *producer;
    kt_consumer *consumer;
    int64_t deadline; /* of the record that is on its way */
} timing;

/* KT_ECLOSED stands for a stop request, throughout this file. */
static kt_status keep_waiting(const timing *run, const char *to_be, kt_error *err)
{
    if (kt_stop_requested())
        return KT_ECLOSED;
    if (kt_now_ms() < run->deadline)
        return KT_OK;
    kt_status rc = kt_measure_check_topic(run->consumer, run->plan->topic, err);
    if (rc != KT_OK)
        return rc;
    return kt_fail(err, KT_ETIMEOUT, "a record for topic '%s' was not %s within %" PRId64 " ms",
                   run->plan->topic, to_be, run->plan->timeout_ms);
}

static kt_status compare(const kt_consumed *record, kt_bytes sent, kt_error *err)
{
    if (record->value.len == sent.len &&
        (sent.len == 0 || memcmp(record->value.data, sent.data, sent.len) == 0))
        return KT_OK;
    return kt_fail(err, KT_ECORRUPT,
                   "%s-%" PRId32 " at offset %" PRId64 " is not the record that was sent",
                   record->topic, record->partition, record->offset);
}

static kt_status await_record(const timing *run, const kt_report *report, kt_bytes sent,
                              kt_error *err)
{
    kt_status rc;
    do {
        kt_consumed_batch batch;
        if ((rc = kt_consumer_poll(run->consumer, SIZE_MAX, TICK_MS, &batch, err)) != KT_OK)
            return rc;
        kt_consumer_acknowledge(run->consumer, batch.count);
        for (size_t i = 0; i < batch.count; i++)
            if (batch.records[i].partition == report->partition &&
                batch.records[i].offset == report->offset)
                return compare(&batch.records[i], sent, err);
    } while ((rc = keep_waiting(run, "consumed", err)) == KT_OK);
    return rc;
}

static kt_status await_both(const timing *run, kt_future *future, kt_bytes sent, kt_error *err)
{
    const kt_report *report;
    while (!(report = kt_future_wait(future, TICK_MS))) {
        kt_status rc = keep_waiting(run, "acknowledged", err);
        if (rc != KT_OK)
            return rc;
    }
    if (report->status != KT_OK)
        return kt_fail(err, report->status, "%s", report->message);
    return await_record(run, report, sent, err);
}

static kt_status time_one(timing *run, int64_t *ns, kt_error *err)
{
    kt_record record = {.topic = run->plan->topic, .value = kt_payloads_next(run->plan->payloads)};
    kt_future *future;
    run->deadline = kt_deadline(run->plan->timeout_ms);
    int64_t sent_ns = kt_now_ns();
    kt_status rc = kt_producer_send_future(run->producer, &record, sizeof record, &future, err);
    if (rc != KT_OK)
        return rc;
    rc = await_both(run, future, record.value, err);
    *ns = kt_now_ns() - sent_ns;
    kt_future_free(future);
    return rc;
}

static kt_status time_all(timing *run, kt_histogram *latencies, kt_error *err)
{
    const kt_latency_plan *plan = run->plan;
    for (int64_t i = 0; i < plan->records; i++) {
        int64_t ns = 0;
        kt_status rc = kt_stop_requested() ? KT_ECLOSED : time_one(run, &ns, err);
        if (rc != KT_OK)
            return rc;
        if (i < plan->warm_up_records)
            continue;
        kt_histogram_add(latencies, ns);
        if (plan->on_record)
            plan->on_record(plan->context, i - plan->warm_up_records, ns);
    }
    return KT_OK;
}

static kt_status open_clients(timing *run, kt_error *err)
{
    const kt_latency_plan *plan = run->plan;
    int32_t partitions;
    kt_status rc = kt_measure_open_producer(plan->producer_config, plan->topic, &run->producer,
                                            &partitions, err);
    if (rc != KT_OK)
        return rc;
    if (kt_producer_resolved_settings(run->producer)->producer.acks == 0)
        return kt_fail(err, KT_ECONFIG, "acks=0 gives no offset to wait for; use 1 or all");
    kt_consumer_options options = {.start.kind = KT_AT_LATEST};
    return kt_measure_open_consumer(plan->consumer_config, plan->topic, &options, &run->consumer,
                                    &partitions, err);
}

kt_status kt_measure_latency(const kt_latency_plan *plan, kt_latency_result *result, kt_error *err)
{
    *result = (kt_latency_result){0};
    kt_histogram *latencies = kt_histogram_new();
    if (!latencies)
        return kt_fail_nomem(err);
    timing run = {.plan = plan};
    kt_status rc = open_clients(&run, err);
    if (rc == KT_OK)
        rc = time_all(&run, latencies, err);
    result->latency = kt_histogram_summary(latencies);
    result->interrupted = rc == KT_ECLOSED;
    if (run.producer)
        (void)kt_producer_close(run.producer, 0, NULL);
    kt_producer_free(run.producer);
    kt_consumer_close(run.consumer);
    kt_histogram_free(latencies);
    return result->interrupted ? KT_OK : rc;
}
