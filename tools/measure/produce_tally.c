#include "tools/measure/produce_tally.h"

#include "base/clock.h"
#include "base/error.h"

_Static_assert(sizeof(void *) == sizeof(int64_t), "a tag holds a time");

kt_status kt_produce_tally_init(kt_produce_tally *tally, kt_error *err)
{
    *tally = (kt_produce_tally){
        .recent.latencies = kt_histogram_new(),
        .interval.latencies = kt_histogram_new(),
        .steady.latencies = kt_histogram_new(),
        .total.latencies = kt_histogram_new(),
    };
    pthread_mutex_init(&tally->lock, NULL);
    bool complete = tally->recent.latencies && tally->interval.latencies &&
                    tally->steady.latencies && tally->total.latencies;
    return complete ? KT_OK : kt_fail_nomem(err);
}

void kt_produce_tally_destroy(kt_produce_tally *tally)
{
    kt_histogram_free(tally->recent.latencies);
    kt_histogram_free(tally->interval.latencies);
    kt_histogram_free(tally->steady.latencies);
    kt_histogram_free(tally->total.latencies);
    pthread_mutex_destroy(&tally->lock);
}

static void extend(kt_stretch *stretch, const kt_stretch *by)
{
    stretch->flow.records += by->flow.records;
    stretch->flow.bytes += by->flow.bytes;
    kt_histogram_merge(stretch->latencies, by->latencies);
}

static void restart(kt_stretch *stretch, int64_t now_ns)
{
    stretch->flow = (kt_traffic){0};
    stretch->started_ns = now_ns;
    kt_histogram_clear(stretch->latencies);
}

static void settle(kt_produce_tally *tally)
{
    extend(&tally->interval, &tally->recent);
    extend(&tally->total, &tally->recent);
    if (tally->is_steady)
        extend(&tally->steady, &tally->recent);
    restart(&tally->recent, 0);
}

static kt_produced summarize(const kt_stretch *stretch, int64_t end_ns)
{
    kt_produced produced = {stretch->flow, kt_histogram_summary(stretch->latencies)};
    produced.flow.ns = end_ns - stretch->started_ns;
    return produced;
}

void kt_produce_tally_start(kt_produce_tally *tally, int64_t now_ns)
{
    pthread_mutex_lock(&tally->lock);
    tally->total.started_ns = tally->interval.started_ns = tally->last_ack_ns = now_ns;
    pthread_mutex_unlock(&tally->lock);
}

void kt_produce_tally_start_steady(kt_produce_tally *tally, int64_t now_ns)
{
    pthread_mutex_lock(&tally->lock);
    settle(tally);
    tally->steady.started_ns = now_ns;
    tally->is_steady = true;
    pthread_mutex_unlock(&tally->lock);
}

void *kt_produce_tally_tag(int64_t since_ns)
{
    void *tag;
    memcpy((void *)&tag, &since_ns, sizeof since_ns);
    return tag;
}

void kt_produce_tally_fail(kt_produce_tally *tally, kt_status status, const char *message)
{
    pthread_mutex_lock(&tally->lock);
    if (tally->failed++ == 0)
        kt_fail(&tally->first_failure, status, "%s", message);
    pthread_mutex_unlock(&tally->lock);
    atomic_store(&tally->has_failed, true);
}

void kt_produce_tally_report(void *context, const kt_report *report)
{
    kt_produce_tally *tally = context;
    if (report->status != KT_OK) {
        kt_produce_tally_fail(tally, report->status, report->message);
        return;
    }
    int64_t now_ns = kt_now_ns();
    pthread_mutex_lock(&tally->lock);
    tally->recent.flow.records++;
    tally->recent.flow.bytes += report->value_len > 0 ? report->value_len : 0;
    kt_histogram_add(tally->recent.latencies, now_ns - (intptr_t)report->tag);
    tally->last_ack_ns = now_ns;
    pthread_mutex_unlock(&tally->lock);
}

int64_t kt_produce_tally_last_ack_ns(kt_produce_tally *tally)
{
    pthread_mutex_lock(&tally->lock);
    int64_t last_ack_ns = tally->last_ack_ns;
    pthread_mutex_unlock(&tally->lock);
    return last_ack_ns;
}

kt_produced kt_produce_tally_take_interval(kt_produce_tally *tally)
{
    pthread_mutex_lock(&tally->lock);
    int64_t now_ns = kt_now_ns();
    settle(tally);
    kt_produced interval = summarize(&tally->interval, now_ns);
    restart(&tally->interval, now_ns);
    pthread_mutex_unlock(&tally->lock);
    return interval;
}

void kt_produce_tally_finish(kt_produce_tally *tally, kt_produce_result *result)
{
    pthread_mutex_lock(&tally->lock);
    settle(tally);
    result->total = summarize(&tally->total, tally->last_ack_ns);
    if (tally->steady.flow.records > 0)
        result->steady = summarize(&tally->steady, tally->last_ack_ns);
    result->failed = tally->failed;
    pthread_mutex_unlock(&tally->lock);
}
