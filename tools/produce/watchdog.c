#include "tools/produce/watchdog.h"

#include "base/clock.h"
#include "base/thread.h"
#include "producer/producer.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"

#include <inttypes.h>
#include <poll.h>

enum {
    TICK_MS = 200,
    PROBE_AFTER_MS = 2000, /* of silence; with the probe itself, a loss is named within 5 s */
    PROBE_TIMEOUT_MS = 2000,
    SLOW_AFTER_MS = 10000, /* a cluster that answers the probe may just be busy */
    GRACE_MS = 3000,       /* for records in flight at a stop */
};

/* False while there is nothing to say about the silence. */
static bool find_cause(kt_watchdog *watchdog, int64_t silent_ms, kt_error *cause)
{
    if (kt_producer_explain_stall(watchdog->producer, watchdog->topic, PROBE_TIMEOUT_MS, cause) !=
        KT_OK)
        return true;
    kt_fail(cause, KT_ETIMEOUT,
            "records for topic '%s' have gone unacknowledged for %" PRId64
            " s; the cluster answers, but may be overloaded or waiting for a replica",
            watchdog->topic, silent_ms / 1000);
    return silent_ms >= SLOW_AFTER_MS;
}

static void warn_of_stall(kt_watchdog *watchdog, int64_t silent_ms, int64_t timeout_ms)
{
    kt_error cause;
    watchdog->next_probe_ms = kt_deadline(PROBE_AFTER_MS);
    if (!find_cause(watchdog, silent_ms, &cause))
        return;
    if (kt_stop_requested() || kt_window_pulse(watchdog->window) != watchdog->pulse)
        return;
    kt_say_warning("%s\nRetrying for up to %" PRId64 " s (delivery.timeout.ms); Ctrl-C stops now "
                   "and tells where to resume.",
                   cause.message, (timeout_ms + 999) / 1000);
    watchdog->warned = true;
}

static void check_pulse(kt_watchdog *watchdog)
{
    const kt_producer_settings *settings =
        &kt_producer_resolved_settings(watchdog->producer)->producer;
    uint64_t pulse = kt_window_pulse(watchdog->window);
    int64_t now = kt_now_ms();
    if (pulse == 0 || pulse != watchdog->pulse) {
        if (watchdog->warned && !kt_stop_requested())
            kt_say_note("the cluster is answering again");
        watchdog->pulse = pulse;
        watchdog->pulse_changed_ms = now;
        watchdog->warned = false;
        return;
    }
    int64_t silent_ms = now - watchdog->pulse_changed_ms - settings->linger_ms;
    if (!watchdog->warned && silent_ms >= PROBE_AFTER_MS && now >= watchdog->next_probe_ms)
        warn_of_stall(watchdog, silent_ms, settings->delivery_timeout_ms);
}

static void show_progress(kt_watchdog *watchdog, int64_t started_ms)
{
    int64_t sent = kt_window_tally(watchdog->window).lines[KT_LINE_ACKNOWLEDGED];
    double seconds = (double)(kt_now_ms() - started_ms + 1) / 1000;
    kt_progress_show("%" PRId64 " records sent, %.0f a second", sent, (double)sent / seconds);
}

static void *watch(void *context)
{
    kt_watchdog *watchdog = context;
    int64_t started_ms = kt_now_ms();
    while (!kt_stop_requested()) {
        check_pulse(watchdog);
        if (watchdog->shows_progress && kt_progress_due())
            show_progress(watchdog, started_ms);
        (void)poll(&(struct pollfd){.fd = kt_stop_fd(), .events = POLLIN}, 1, TICK_MS);
    }
    kt_progress_clear();
    /* Records that are known to be stuck are not worth waiting for. */
    (void)kt_producer_close(watchdog->producer, watchdog->warned ? 0 : GRACE_MS, NULL);
    return NULL;
}

kt_status kt_watchdog_start(kt_watchdog *watchdog, kt_error *err)
{
    return kt_thread_start(&watchdog->thread, "kt-watchdog", watch, watchdog, err);
}

void kt_watchdog_finish(kt_watchdog *watchdog)
{
    kt_stop_request();
    pthread_join(watchdog->thread, NULL);
}
