/*
 * Sends keyless 100-byte records as fast as it can, through libkt or straight through librdkafka,
 * and prints the seconds from the first send to the last report. One record goes ahead of the
 * clock, so that connecting and fetching metadata are not timed.
 */
#include "base/clock.h"
#include "base/error.h"

#include <kt/kt.h>
#include <librdkafka/rdkafka.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VALUE_LEN = 100,
    BATCH_LEN = 1000
};

typedef struct {
    const char *bootstrap;
    const char *topic;
    long records;
    char **properties; /* NAME=VALUE, ending in NULL */
    long acknowledged; /* written by whichever one thread delivers reports */
} job;

static char values[BATCH_LEN][VALUE_LEN];

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "send_loop: %s\n", message);
    exit(1);
}

static void fill_values(void)
{
    uint32_t state = 1;
    for (size_t i = 0; i < BATCH_LEN; i++) {
        for (size_t j = 0; j < VALUE_LEN; j++) {
            state = state * 1664525U + 1013904223U;
            values[i][j] = (char)('A' + (state >> 16) % 26);
        }
    }
}

/* Ends the name in place and returns the value. */
static const char *split_property(char *property)
{
    char *equals = strchr(property, '=');
    if (!equals)
        die("a property is written NAME=VALUE");
    *equals = '\0';
    return equals + 1;
}

static void on_rdkafka_report(rd_kafka_t *client, const rd_kafka_message_t *message, void *context)
{
    (void)client;
    if (message->err)
        die(rd_kafka_err2str(message->err));
    ((job *)context)->acknowledged++;
}

static rd_kafka_t *open_rdkafka(job *work)
{
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, work);
    rd_kafka_conf_set_dr_msg_cb(conf, on_rdkafka_report);
    if (rd_kafka_conf_set(conf, "bootstrap.servers", work->bootstrap, reason, sizeof reason))
        die(reason);
    for (char **property = work->properties; *property; property++) {
        const char *value = split_property(*property);
        if (rd_kafka_conf_set(conf, *property, value, reason, sizeof reason))
            die(reason);
    }
    rd_kafka_t *client = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!client)
        die(reason);
    return client;
}

/* The loop at its best: a topic handle instead of a name, and one poll for many records. */
static void send_rdkafka(rd_kafka_t *client, rd_kafka_topic_t *topic, long count)
{
    for (long sent = 0; sent < count;) {
        rd_kafka_resp_err_t code = rd_kafka_producev(
            client, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_VALUE(values[sent % BATCH_LEN], VALUE_LEN), RD_KAFKA_V_END);
        if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL)
            rd_kafka_poll(client, 100);
        else if (code)
            die(rd_kafka_err2str(code));
        else if (++sent % BATCH_LEN == 0)
            rd_kafka_poll(client, 0);
    }
    while (rd_kafka_flush(client, 1000) == RD_KAFKA_RESP_ERR__TIMED_OUT)
        continue;
}

static int64_t time_rdkafka(job *work)
{
    rd_kafka_t *client = open_rdkafka(work);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, work->topic, NULL);
    if (!topic)
        die(rd_kafka_err2str(rd_kafka_last_error()));
    send_rdkafka(client, topic, 1);
    int64_t start = kt_now_ns();
    send_rdkafka(client, topic, work->records - 1);
    int64_t elapsed = kt_now_ns() - start;
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(client);
    return elapsed;
}

static void on_kt_report(void *context, const kt_report *report)
{
    if (report->status != KT_OK)
        die(report->message);
    ((job *)context)->acknowledged++;
}

static kt_producer *open_kt(const job *work)
{
    kt_error err;
    kt_config *config = kt_config_new();
    if (!config)
        die("out of memory");
    if (kt_config_set(config, "bootstrap.servers", work->bootstrap, &err) != KT_OK)
        die(err.message);
    for (char **property = work->properties; *property; property++) {
        const char *value = split_property(*property);
        if (kt_config_set(config, *property, value, &err) != KT_OK)
            die(err.message);
    }
    kt_producer *producer = NULL;
    if (kt_producer_open(config, &producer, &err) != KT_OK)
        die(err.message);
    kt_config_free(config);
    return producer;
}

static kt_record nth_record(const job *work, long n)
{
    return (kt_record){.topic = work->topic, .value = {values[n % BATCH_LEN], VALUE_LEN}};
}

static void send_singly(kt_producer *producer, job *work, long count)
{
    kt_error err;
    for (long sent = 0; sent < count; sent++) {
        kt_record record = nth_record(work, sent);
        if (kt_producer_send(producer, &record, sizeof record, on_kt_report, work, &err) != KT_OK)
            die(err.message);
    }
}

static void send_batches(kt_producer *producer, job *work, long count)
{
    static kt_record records[BATCH_LEN];
    kt_error err;
    for (long left = count; left > 0; left -= BATCH_LEN) {
        long len = left < BATCH_LEN ? left : BATCH_LEN;
        for (long i = 0; i < len; i++)
            records[i] = nth_record(work, i);
        if (kt_producer_send_batch(producer, records, (size_t)len, sizeof *records, KT_SEND_NO_COPY,
                                   on_kt_report, work, NULL, &err) != KT_OK)
            die(err.message);
    }
}

static void flush(kt_producer *producer)
{
    kt_error err;
    if (kt_producer_flush(producer, KT_FOREVER, &err) != KT_OK)
        die(err.message);
}

static int64_t time_kt(job *work, void (*send)(kt_producer *, job *, long))
{
    kt_producer *producer = open_kt(work);
    send(producer, work, 1);
    flush(producer);
    int64_t start = kt_now_ns();
    send(producer, work, work->records - 1);
    flush(producer);
    int64_t elapsed = kt_now_ns() - start;
    kt_producer_free(producer);
    return elapsed;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        die("usage: send_loop rdkafka|single|batch BOOTSTRAP TOPIC RECORDS [NAME=VALUE]...");
    job work = {.bootstrap = argv[2],
                .topic = argv[3],
                .records = strtol(argv[4], NULL, 10),
                .properties = argv + 5};
    if (work.records < 2)
        die("RECORDS must be at least 2");
    fill_values();

    int64_t elapsed = 0;
    if (strcmp(argv[1], "rdkafka") == 0)
        elapsed = time_rdkafka(&work);
    else if (strcmp(argv[1], "single") == 0)
        elapsed = time_kt(&work, send_singly);
    else if (strcmp(argv[1], "batch") == 0)
        elapsed = time_kt(&work, send_batches);
    else
        die("the mode is rdkafka, single or batch");

    if (work.acknowledged != work.records)
        die("some records were never reported");
    printf("%.6f\n", (double)elapsed / 1e9);
    return 0;
}
