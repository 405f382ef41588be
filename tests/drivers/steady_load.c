/*
 * An idempotent librdkafka producer that sends until its stdin closes and never gives up on a
 * record: BOOTSTRAP TOPIC CODEC. Keys are CODEC-0, CODEC-1 and so on. It prints
 * "PARTITION OFFSET KEY" for each acknowledgement, and exits 1 at the first failure.
 */
#include <librdkafka/rdkafka.h>

#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    VALUE_LEN = 2000,
    WINDOW = 200 /* records awaiting their acknowledgement */
};

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "steady_load: %s\n", message);
    exit(1);
}

static void on_report(rd_kafka_t *client, const rd_kafka_message_t *record, void *context)
{
    (void)client;
    (void)context;
    if (record->err)
        die(rd_kafka_err2str(record->err));
    printf("%d %lld %.*s\n", (int)record->partition, (long long)record->offset,
           (int)record->key_len, (const char *)record->key);
}

static rd_kafka_t *open_producer(const char *bootstrap, const char *codec)
{
    const char *const settings[][2] = {
        {"bootstrap.servers", bootstrap},
        {"compression.type", codec},
        {"enable.idempotence", "true"},
        {"message.timeout.ms", "0"},
        {"batch.num.messages", "10"},
        {"linger.ms", "1"},
        {"retry.backoff.ms", "10"},
        {"reconnect.backoff.ms", "10"},
        {"reconnect.backoff.max.ms", "20"},
        {"topic.metadata.refresh.fast.interval.ms", "10"},
        {"log_level", "2"},
    };
    char reason[512];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(conf, on_report);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (rd_kafka_conf_set(conf, settings[i][0], settings[i][1], reason, sizeof reason))
            die(reason);
    }
    rd_kafka_t *client = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!client)
        die(reason);
    return client;
}

static void send_record(rd_kafka_t *client, const char *topic, const char *codec, long number)
{
    char key[64];
    char value[VALUE_LEN];
    int key_len = snprintf(key, sizeof key, "%.10s-%ld", codec, number);
    uint32_t state = (uint32_t)number;
    for (size_t i = 0; i < sizeof value; i++) {
        state = state * 1664525U + 1013904223U;
        value[i] = (char)('a' + (state >> 30));
    }
    rd_kafka_resp_err_t code =
        rd_kafka_producev(client, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                          RD_KAFKA_V_KEY(key, (size_t)key_len),
                          RD_KAFKA_V_VALUE(value, sizeof value), RD_KAFKA_V_END);
    if (code)
        die(rd_kafka_err2str(code));
}

static bool told_to_stop(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, 0) > 0;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        die("usage: steady_load BOOTSTRAP TOPIC CODEC");
    rd_kafka_t *client = open_producer(argv[1], argv[3]);
    for (long sent = 0; !told_to_stop();) {
        while (rd_kafka_outq_len(client) < WINDOW)
            send_record(client, argv[2], argv[3], sent++);
        rd_kafka_poll(client, 10);
        fflush(stdout);
    }
    while (rd_kafka_flush(client, 1000) == RD_KAFKA_RESP_ERR__TIMED_OUT)
        continue;
    rd_kafka_destroy(client);
    return 0;
}
