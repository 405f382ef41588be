/* libkt's single and batch sends, with a report for each record. The job names the engine. */
#include "bench/engine/driver.h"

#include <kt/kt.h>

static kt_producer *producer;
/* Written by the report thread, so kept off the cache line that senders read. */
static struct {
    _Alignas(128) int64_t acknowledged;
} reports;

static void on_report(void *watch, const kt_report *report)
{
    if (report->status != KT_OK)
        die(report->message);
    if (watch)
        stop_watch(watch);
    reports.acknowledged++;
}

static void check(kt_status status, const kt_error *err)
{
    if (status != KT_OK)
        die(err->message);
}

static void open_producer(const job *work)
{
    kt_error err;
    kt_config *config = kt_config_new();
    if (!config)
        die("out of memory");
    check(kt_config_set(config, "bootstrap.servers", work->bootstrap, &err), &err);
    for (char **property = work->properties; *property; property += 2)
        check(kt_config_set(config, property[0], property[1], &err), &err);
    reports.acknowledged = 0;
    check(kt_producer_open(config, &producer, &err), &err);
    kt_config_free(config);
}

/* In place, since building a record elsewhere and copying it would cost a fifth of a send. */
static void fill(kt_record *record, const job *work, const sample *from)
{
    record->topic = work->topic;
    record->key.data = work->keyed ? from->key : NULL;
    record->key.len = work->keyed ? KEY_LEN : 0;
    record->value.data = from->value;
    record->value.len = work->value_len;
}

static void send_one(const job *work, sample *from, int64_t *watch)
{
    kt_error err;
    static _Thread_local kt_record record;
    fill(&record, work, from);
    check(kt_producer_send(producer, &record, sizeof record, on_report, watch, &err), &err);
}

static void send_singly(const job *work, sample *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        send_one(work, &samples[i], NULL);
}

static void send_batch(const job *work, sample *samples, size_t count)
{
    kt_error err;
    static _Thread_local kt_record records[RUN_LEN];
    for (size_t i = 0; i < count; i++)
        fill(&records[i], work, &samples[i]);
    check(kt_producer_send_batch(producer, records, count, sizeof *records, KT_SEND_NO_COPY,
                                 on_report, NULL, NULL, &err),
          &err);
}

static int64_t flush(void)
{
    kt_error err;
    check(kt_producer_flush(producer, KT_FOREVER, &err), &err);
    return reports.acknowledged;
}

static void close_producer(void)
{
    kt_producer_free(producer);
}

const sender single_sender = {"single", open_producer, send_singly,
                              send_one, flush,         close_producer};
const sender batch_sender = {"batch", open_producer, send_batch, NULL, flush, close_producer};
