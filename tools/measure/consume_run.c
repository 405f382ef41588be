#include "tools/measure/consume_run.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/config.h"
#include "base/error.h"
#include "tools/common/signals.h"
#include "tools/measure/open.h"

enum {
    POLL_MS = 100,
    JOIN_POLL_MS = 2, /* the error in telling the join from the first fetch */
    DEFAULT_IDLE_TIMEOUT_MS = 10000,
};

typedef struct {
    const kt_consume_plan *plan;
    kt_consume_result *result;
    kt_consumer *consumer;
    int64_t fetching_since_ns;
    bool is_steady;
    kt_traffic warm_up;  /* the total when it became steady */
    kt_traffic reported; /* the total at the last interval */
    int64_t cpu_before_ns;
} consuming;

static int64_t elapsed_ns(const consuming *run)
{
    return kt_now_ns() - run->fetching_since_ns;
}

static void become_steady(consuming *run)
{
    run->is_steady = true;
    run->warm_up = run->result->total;
    run->cpu_before_ns = kt_process_cpu_ns();
}

static void count(consuming *run, kt_consumed_batch batch)
{
    kt_traffic *total = &run->result->total;
    for (size_t i = 0; i < batch.count; i++)
        total->bytes += (int64_t)(batch.records[i].key.len + batch.records[i].value.len);
    total->records += (int64_t)batch.count;
    total->ns = elapsed_ns(run);
    kt_consumer_acknowledge(run->consumer, batch.count);
    if (!run->is_steady && kt_extent_reached(run->plan->warm_up, *total))
        become_steady(run);
}

static kt_traffic total_by_now(const consuming *run)
{
    kt_traffic total = run->result->total;
    total.ns = elapsed_ns(run);
    return total;
}

static void report_interval(consuming *run, kt_traffic total)
{
    run->plan->on_interval(run->plan->context, total, kt_traffic_since(total, run->reported));
    run->reported = total;
}

static kt_status check_idleness(consuming *run, kt_error *err)
{
    const kt_consume_plan *plan = run->plan;
    int64_t most_ms = plan->idle_timeout_ms > 0 ? plan->idle_timeout_ms : DEFAULT_IDLE_TIMEOUT_MS;
    if ((elapsed_ns(run) - run->result->total.ns) / KT_NS_PER_MS < most_ms)
        return KT_OK;
    kt_status rc = kt_measure_check_topic(run->consumer, plan->topic, err);
    if (rc != KT_OK)
        return rc;
    return kt_fail(err, KT_ETIMEOUT,
                   "topic '%s' gave %" PRId64 " records, then none for %" PRId64 " ms", plan->topic,
                   run->result->total.records, most_ms);
}

static kt_status poll_once(consuming *run, int timeout_ms, kt_error *err)
{
    int64_t limit = run->plan->limit.records;
    size_t most = limit > 0 ? (size_t)(limit - run->result->total.records) : SIZE_MAX;
    kt_consumed_batch batch;
    kt_status rc = kt_consumer_poll(run->consumer, most, timeout_ms, &batch, err);
    if (rc == KT_OK && batch.count > 0)
        count(run, batch);
    return rc;
}

static kt_status join(consuming *run, kt_error *err)
{
    int64_t patience_ms = kt_consumer_patience_ms(run->consumer);
    int64_t started_ns = run->fetching_since_ns = kt_now_ns();
    kt_status rc = KT_OK;
    while (rc == KT_OK && kt_consumer_joining(run->consumer) && !kt_stop_requested()) {
        if (run->result->join_ns / KT_NS_PER_MS >= patience_ms)
            return kt_fail(err, KT_ETIMEOUT,
                           "the group assigned no partitions within %" PRId64
                           " ms (default.api.timeout.ms)",
                           patience_ms);
        rc = poll_once(run, JOIN_POLL_MS, err);
        run->fetching_since_ns = kt_now_ns();
        run->result->join_ns = run->fetching_since_ns - started_ns;
    }
    return rc;
}

static bool finished(const consuming *run)
{
    return kt_extent_reached(run->plan->limit, total_by_now(run)) ||
           (run->plan->until_end && kt_consumer_at_stop(run->consumer));
}

static kt_status fetch(consuming *run, kt_error *err)
{
    const kt_consume_plan *plan = run->plan;
    kt_consume_result *result = run->result;
    if (!kt_extent_is_set(plan->warm_up))
        become_steady(run);
    kt_status rc = KT_OK;
    while (rc == KT_OK && !finished(run) && !(result->interrupted = kt_stop_requested())) {
        if ((rc = poll_once(run, POLL_MS, err)) == KT_OK)
            rc = check_idleness(run, err);
        if (plan->on_interval &&
            (elapsed_ns(run) - run->reported.ns) / KT_NS_PER_MS >= plan->interval_ms)
            report_interval(run, total_by_now(run));
    }
    if (plan->on_interval && result->total.records > run->reported.records)
        report_interval(run, result->total);
    if (run->is_steady) {
        result->steady = kt_traffic_since(result->total, run->warm_up);
        result->cpu_ns = kt_process_cpu_ns() - run->cpu_before_ns;
    }
    return rc;
}

static kt_status open_consumer(consuming *run, kt_error *err)
{
    const kt_consume_plan *plan = run->plan;
    kt_config *config = kt_config_copy(plan->config);
    if (!config)
        return kt_fail_nomem(err);
    kt_consumer_options options = {.stop.kind = plan->until_end ? KT_AT_LATEST : KT_AT_DEFAULT};
    kt_status rc =
        kt_config_set(config, "auto.offset.reset", plan->from_latest ? "latest" : "earliest", err);
    if (rc == KT_OK)
        rc = kt_measure_open_consumer(config, plan->topic, &options, &run->consumer,
                                      &run->result->partitions, err);
    kt_config_free(config);
    return rc;
}

kt_status kt_measure_consume(const kt_consume_plan *plan, kt_consume_result *result, kt_error *err)
{
    *result = (kt_consume_result){0};
    consuming run = {.plan = plan, .result = result};
    kt_status rc = open_consumer(&run, err);
    if (rc == KT_OK) {
        result->started_epoch_ms = kt_epoch_ms();
        if ((rc = join(&run, err)) == KT_OK)
            rc = fetch(&run, err);
        kt_status committed = kt_consumer_finish(run.consumer, rc == KT_OK ? err : NULL);
        rc = rc == KT_OK ? committed : rc;
    }
    kt_consumer_close(run.consumer);
    return rc;
}
