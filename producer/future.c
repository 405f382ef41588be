/* Futures, and the synchronous send that is built on one. */
#include "base/error.h"
#include "base/sized.h"
#include "base/thread.h"
#include "producer/state.h"

#include <stdlib.h>

struct kt_future {
    const kt_producer *producer; /* only compared: it may be gone */
    pthread_mutex_t lock;
    pthread_cond_t completed;
    int owners; /* the caller, and the producer until the report */
    bool done;
    kt_report report;
    char *strings; /* the report's topic and message */
};

static void destroy(kt_future *future)
{
    pthread_cond_destroy(&future->completed);
    pthread_mutex_destroy(&future->lock);
    free(future->strings);
    free(future);
}

/* Called with the lock held, which it releases. */
static void disown(kt_future *future)
{
    bool last = --future->owners == 0;
    pthread_mutex_unlock(&future->lock);
    if (last)
        destroy(future);
}

/* Out of memory costs the strings, never the result. */
static void keep_report(kt_future *future, const kt_report *report)
{
    size_t topic_size = strlen(report->topic) + 1;
    size_t message_size = strlen(report->message) + 1;
    char *strings = future->strings = malloc(topic_size + message_size);
    future->report = *report;
    future->report.topic = strings ? memcpy(strings, report->topic, topic_size) : "";
    future->report.message =
        strings ? memcpy(strings + topic_size, report->message, message_size) : "";
}

static void complete(void *context, const kt_report *report)
{
    kt_future *future = context;
    pthread_mutex_lock(&future->lock);
    keep_report(future, report);
    future->done = true;
    pthread_cond_broadcast(&future->completed);
    disown(future);
}

kt_status kt_producer_send_future(kt_producer *producer, const kt_record *record,
                                  size_t record_size, kt_future **out, kt_error *err)
{
    if (!out)
        return kt_fail(err, KT_EINVAL, "kt_producer_send_future needs a place for the future");
    *out = NULL;
    kt_future *future = calloc(1, sizeof *future);
    if (!future)
        return kt_fail_nomem(err);
    future->producer = producer;
    future->owners = 2;
    pthread_mutex_init(&future->lock, NULL);
    kt_cond_init(&future->completed);

    kt_status rc = kt_producer_send(producer, record, record_size, complete, future, err);
    if (rc == KT_OK)
        *out = future;
    else
        destroy(future);
    return rc;
}

const kt_report *kt_future_wait(kt_future *future, int64_t timeout_ms)
{
    if (!future)
        return NULL;
    int64_t deadline = kt_deadline(kt_in_callback(future->producer) ? 0 : timeout_ms);
    pthread_mutex_lock(&future->lock);
    while (!future->done && kt_cond_wait_until(&future->completed, &future->lock, deadline))
        continue;
    const kt_report *report = future->done ? &future->report : NULL;
    pthread_mutex_unlock(&future->lock);
    return report;
}

void kt_future_free(kt_future *future)
{
    if (!future)
        return;
    pthread_mutex_lock(&future->lock);
    disown(future);
}

/* Always fills in `report`, and `cause` on failure. */
static void send_and_wait(kt_producer *producer, const kt_record *record, size_t record_size,
                          kt_report *report, kt_error *cause)
{
    kt_future *future = NULL;
    if (producer && kt_in_callback(producer))
        kt_fail(cause, KT_ESTATE, "a synchronous send inside a callback would wait for ever");
    else
        kt_producer_send_future(producer, record, record_size, &future, cause);

    const kt_report *result = kt_future_wait(future, KT_FOREVER);
    if (result) {
        *report = *result;
        kt_fail(cause, result->status, "%s", result->message);
    } else {
        bool has_tag = record && record_size >= KT_SIZE_THROUGH(kt_record, tag);
        *report = kt_refusal(&(kt_record){.tag = has_tag ? record->tag : NULL}, -1, cause);
    }
    kt_future_free(future);
}

kt_status kt_producer_send_sync(kt_producer *producer, const kt_record *record, size_t record_size,
                                kt_report *report, size_t report_size, kt_error *err)
{
    if (report && report_size < KT_SIZE_THROUGH(kt_report, partition))
        return kt_fail(err, KT_EINVAL, "report_size is %zu; pass sizeof(kt_report)", report_size);
    kt_report ours;
    kt_error cause = {0};
    send_and_wait(producer, record, record_size, &ours, &cause);
    ours.topic = ours.message = NULL;
    if (report) {
        memset(report, 0, report_size);
        memcpy(report, &ours, report_size < sizeof ours ? report_size : sizeof ours);
    }
    return ours.status == KT_OK ? KT_OK : kt_fail(err, ours.status, "%s", cause.message);
}
