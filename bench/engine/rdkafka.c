/* Plain librdkafka at its best: a topic handle instead of a name, and one poll for many records. */
#include "bench/engine/driver.h"

#include <librdkafka/rdkafka.h>

#include <pthread.h>
#include <stdatomic.h>

static rd_kafka_t *client;
static rd_kafka_topic_t *topic;
static pthread_t poller;
static atomic_bool polling;
/* Every sending thread polls, so any of them may count. */
static struct {
    _Alignas(128) _Atomic int64_t acknowledged;
} reports;

static void on_report(rd_kafka_t *handle, const rd_kafka_message_t *message, void *context)
{
    (void)handle;
    (void)context;
    if (message->err)
        die(rd_kafka_err2str(message->err));
    if (message->_private)
        stop_watch(message->_private);
    reports.acknowledged++;
}

static void open_client(const job *work)
{
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(conf, on_report);
    if (rd_kafka_conf_set(conf, "bootstrap.servers", work->bootstrap, reason, sizeof reason))
        die(reason);
    for (char **property = work->properties; *property; property += 2) {
        if (rd_kafka_conf_set(conf, property[0], property[1], reason, sizeof reason))
            die(reason);
    }
    reports.acknowledged = 0;
    client = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!client)
        die(reason);
    topic = rd_kafka_topic_new(client, work->topic, NULL);
    if (!topic)
        die(rd_kafka_err2str(rd_kafka_last_error()));
}

static void await_room(rd_kafka_resp_err_t refusal)
{
    if (refusal != RD_KAFKA_RESP_ERR__QUEUE_FULL)
        die(rd_kafka_err2str(refusal));
    /* Short, because another thread may take the reports that this one waits for. */
    rd_kafka_poll(client, 1);
}

static void produce(const job *work, sample *from, int64_t *watch)
{
    for (;;) {
        rd_kafka_resp_err_t code = rd_kafka_producev(
            client, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_KEY(work->keyed ? from->key : NULL, work->keyed ? KEY_LEN : 0),
            RD_KAFKA_V_VALUE(from->value, work->value_len), RD_KAFKA_V_OPAQUE(watch),
            RD_KAFKA_V_END);
        if (!code)
            return;
        await_room(code);
    }
}

static void send_singly(const job *work, sample *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        produce(work, &samples[i], NULL);
    rd_kafka_poll(client, 0);
}

/* Values are not copied. Once the queue is full, the call refuses all the rest. */
static void send_batch(const job *work, sample *samples, size_t count)
{
    static _Thread_local rd_kafka_message_t messages[RUN_LEN];
    while (count) {
        for (size_t i = 0; i < count; i++) {
            messages[i].payload = samples[i].value;
            messages[i].len = work->value_len;
            messages[i].key = work->keyed ? samples[i].key : NULL;
            messages[i].key_len = work->keyed ? KEY_LEN : 0;
        }
        int taken = rd_kafka_produce_batch(topic, RD_KAFKA_PARTITION_UA, 0, messages, (int)count);
        samples += taken;
        count -= (size_t)taken;
        if (count)
            await_room(messages[taken].err);
    }
    rd_kafka_poll(client, 0);
}

static void *poll_reports(void *unused)
{
    while (polling)
        rd_kafka_poll(client, 10);
    return unused;
}

/* A thread waits for reports, so that none is late for want of a poll. */
static void send_timed(const job *work, sample *from, int64_t *watch)
{
    if (!polling) {
        polling = true;
        if (pthread_create(&poller, NULL, poll_reports, NULL))
            die("cannot start a thread");
    }
    produce(work, from, watch);
}

static int64_t flush(void)
{
    while (rd_kafka_flush(client, 1000) == RD_KAFKA_RESP_ERR__TIMED_OUT)
        continue;
    if (atomic_exchange(&polling, false))
        pthread_join(poller, NULL);
    return reports.acknowledged;
}

static void close_client(void)
{
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(client);
}

const sender producev_sender = {"producev", open_client, send_singly,
                                send_timed, flush,       close_client};
const sender produce_batch_sender = {"produce_batch", open_client, send_batch, NULL,
                                     flush,           close_client};
