/*
 * Three threads: the caller's sends, the producer's counts reports, and a watcher reports
 * intervals and closes the producer on a stop or a failure, which wakes a sender that is blocked.
 */
#include "tools/measure/produce_run.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "producer/producer.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"
#include "tools/measure/open.h"
#include "tools/measure/produce_tally.h"

enum {
    TICK_MS = 50,    /* bounds the delay in noticing a stop */
    GRACE_MS = 2000, /* for the records in flight at a stop */
    PROBE_AFTER_MS = 2000,
    PROBE_TIMEOUT_MS = 2000,
};

typedef struct {
    const kt_produce_plan *plan;
    kt_producer *producer;
    kt_produce_tally tally;
    kt_traffic sent;    /* the sender's */
    int64_t started_ns; /* likewise: what the limit's time runs from */

    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool done;
    int64_t next_probe_ms;      /* the watcher's */
    int64_t explained_stall_ns; /* likewise: the last acknowledgement before that stall */
} producing;

static bool must_stop(producing *run)
{
    return kt_stop_requested() || atomic_load(&run->tally.has_failed);
}

/* The producer retries for delivery.timeout.ms, which is long to wait without a word. */
static void explain_stall(producing *run)
{
    int64_t last_ack_ns = kt_produce_tally_last_ack_ns(&run->tally);
    if (kt_now_ns() - last_ack_ns < PROBE_AFTER_MS * KT_NS_PER_MS ||
        last_ack_ns == run->explained_stall_ns || kt_now_ms() < run->next_probe_ms)
        return;
    kt_error why;
    if (kt_producer_explain_stall(run->producer, run->plan->topic, PROBE_TIMEOUT_MS, &why) !=
        KT_OK) {
        kt_say_warning("%s; still trying", why.message);
        run->explained_stall_ns = last_ack_ns;
    }
    run->next_probe_ms = kt_deadline(PROBE_AFTER_MS);
}

static bool done_by(producing *run, int64_t deadline)
{
    pthread_mutex_lock(&run->lock);
    if (!run->done)
        kt_cond_wait_until(&run->wake, &run->lock, deadline);
    bool done = run->done;
    pthread_mutex_unlock(&run->lock);
    return done;
}

static void *watch(void *context)
{
    producing *run = context;
    const kt_produce_plan *plan = run->plan;
    int64_t due = plan->on_interval ? kt_deadline(plan->interval_ms) : KT_NEVER;
    while (!done_by(run, kt_deadline(kt_time_left(due, TICK_MS)))) {
        if (must_stop(run)) {
            (void)kt_producer_close(run->producer, GRACE_MS, NULL);
            break;
        }
        if (plan->on_interval && kt_now_ms() >= due) {
            kt_produced interval = kt_produce_tally_take_interval(&run->tally);
            plan->on_interval(plan->context, &interval);
            due = kt_deadline(plan->interval_ms);
        }
        explain_stall(run);
    }
    return NULL;
}

static void sleep_until(producing *run, int64_t due_ns)
{
    int64_t left;
    while ((left = due_ns - kt_now_ns()) > 0 && !must_stop(run)) {
        int64_t most = TICK_MS * KT_NS_PER_MS;
        nanosleep(&(struct timespec){.tv_nsec = left < most ? left : most}, NULL);
    }
}

static bool send_one(producing *run, int64_t since_ns)
{
    kt_record record = {.topic = run->plan->topic,
                        .value = kt_payloads_next(run->plan->payloads),
                        .tag = kt_produce_tally_tag(since_ns)};
    kt_error err;
    kt_status rc = kt_producer_send(run->producer, &record, sizeof record, kt_produce_tally_report,
                                    &run->tally, &err);
    if (rc != KT_OK && rc != KT_ECLOSED)
        kt_produce_tally_fail(&run->tally, rc, err.message);
    run->sent.records++;
    run->sent.bytes += (int64_t)record.value.len;
    return rc == KT_OK;
}

/* Sends up to `extent` or the plan's limit, and waits for the reports. */
static void send_part(producing *run, int64_t from_ns, kt_extent extent)
{
    const kt_produce_plan *plan = run->plan;
    for (int64_t nth = 1, since_ns = from_ns;; nth++, since_ns = kt_now_ns()) {
        run->sent.ns = since_ns - run->started_ns;
        if (kt_extent_reached(extent, run->sent) || kt_extent_reached(plan->limit, run->sent))
            break;
        if (plan->rate > 0) {
            since_ns = from_ns + (int64_t)((double)nth * 1e9 / plan->rate);
            sleep_until(run, since_ns);
        }
        if (must_stop(run) || !send_one(run, since_ns))
            break;
    }
    (void)kt_producer_flush(run->producer, KT_FOREVER, NULL);
}

static void send_all(producing *run, kt_produce_result *result)
{
    int64_t steady_from_ns = run->started_ns;
    if (kt_extent_is_set(run->plan->warm_up)) {
        send_part(run, run->started_ns, run->plan->warm_up);
        if (must_stop(run))
            return;
        steady_from_ns = kt_now_ns();
        /* A slow cluster may need longer than the whole limit to take what the warm-up queued. */
        int64_t allowed_ns = run->plan->warm_up.ms * KT_NS_PER_MS;
        if (allowed_ns > 0 && steady_from_ns - run->started_ns > allowed_ns)
            run->started_ns = steady_from_ns - allowed_ns;
    }
    int64_t cpu_before_ns = kt_process_cpu_ns();
    kt_produce_tally_start_steady(&run->tally, steady_from_ns);
    send_part(run, steady_from_ns, (kt_extent){0});
    result->cpu_ns = kt_process_cpu_ns() - cpu_before_ns;
}

static kt_status send_watched(producing *run, kt_produce_result *result, kt_error *err)
{
    run->started_ns = kt_now_ns();
    kt_produce_tally_start(&run->tally, run->started_ns);
    pthread_t watcher;
    kt_status rc = kt_thread_start(&watcher, "kt-measure", watch, run, err);
    if (rc != KT_OK)
        return rc;
    send_all(run, result);

    pthread_mutex_lock(&run->lock);
    run->done = true;
    pthread_cond_signal(&run->wake);
    pthread_mutex_unlock(&run->lock);
    pthread_join(watcher, NULL);
    (void)kt_producer_close(run->producer, GRACE_MS, NULL);

    kt_produce_tally_finish(&run->tally, result);
    result->interrupted = kt_stop_requested();
    const kt_error *failure = &run->tally.first_failure;
    if (result->failed == 0 || (result->interrupted && failure->code == KT_ECLOSED))
        return KT_OK;
    return kt_fail(err, failure->code, "%s", failure->message);
}

kt_status kt_measure_produce(const kt_produce_plan *plan, kt_produce_result *result, kt_error *err)
{
    *result = (kt_produce_result){0};
    producing run = {.plan = plan};
    pthread_mutex_init(&run.lock, NULL);
    kt_cond_init(&run.wake);
    kt_status rc = kt_produce_tally_init(&run.tally, err);
    if (rc == KT_OK)
        rc = kt_measure_open_producer(plan->config, plan->topic, &run.producer, &result->partitions,
                                      err);
    if (rc == KT_OK) {
        result->unacknowledged = kt_producer_resolved_settings(run.producer)->producer.acks == 0;
        rc = send_watched(&run, result, err);
    }
    kt_producer_free(run.producer);
    kt_produce_tally_destroy(&run.tally);
    pthread_cond_destroy(&run.wake);
    pthread_mutex_destroy(&run.lock);
    return rc;
}
