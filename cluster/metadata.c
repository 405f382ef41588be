/* Asking for metadata, while watching for a reason to stop waiting. */
#include "cluster/client_private.h"

#include "base/clock.h"
#include "base/error.h"
#include "cluster/diagnose.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_REPLY_WAIT_MS = 250,
};

typedef struct {
    bool all_topics;
    rd_kafka_topic_t *topic;
    bool patient; /* an address that refuses may yet come up */
    int timeout_ms;
} query;

static kt_status copy_topic(const rd_kafka_metadata_topic_t *from, kt_topic_info *to, kt_error *err)
{
    to->status = kt_status_from_rdkafka(from->err);
    to->name = strdup(from->topic ? from->topic : "");
    to->partitions = calloc((size_t)from->partition_cnt + 1, sizeof *to->partitions);
    if (!to->name || !to->partitions)
        return kt_fail_nomem(err);
    to->partition_count = from->partition_cnt;

    for (int i = 0; i < from->partition_cnt; i++) {
        const rd_kafka_metadata_partition_t *source = &from->partitions[i];
        if (source->id < 0 || source->id >= to->partition_count ||
            to->partitions[source->id].replicas) {
            /* A broker that is still learning of new partitions lists them with gaps. */
            to->status = KT_EREPLICAS;
            continue;
        }
        kt_partition_info borrowed = {.leader = source->leader,
                                      .replicas = source->replicas,
                                      .replica_count = (size_t)source->replica_cnt,
                                      .isr = source->isrs,
                                      .isr_count = (size_t)source->isr_cnt};
        if (!kt_partition_info_copy(&borrowed, &to->partitions[source->id]))
            return kt_fail_nomem(err);
    }
    for (int32_t i = 0; i < to->partition_count; i++) {
        if (!to->partitions[i].replicas)
            to->partitions[i].leader = -1;
    }
    return KT_OK;
}

static kt_status copy_metadata(const rd_kafka_metadata_t *from, kt_topology *to, kt_error *err)
{
    to->brokers = calloc((size_t)from->broker_cnt + 1, sizeof *to->brokers);
    to->topics = calloc((size_t)from->topic_cnt + 1, sizeof *to->topics);
    if (!to->brokers || !to->topics)
        return kt_fail_nomem(err);

    for (int i = 0; i < from->broker_cnt; i++) {
        const rd_kafka_metadata_broker_t *broker = &from->brokers[i];
        char *host = strdup(broker->host ? broker->host : "");
        if (!host)
            return kt_fail_nomem(err);
        to->brokers[to->broker_count++] =
            (kt_broker_info){.id = broker->id, .port = broker->port, .host = host};
    }
    for (int i = 0; i < from->topic_cnt; i++) {
        kt_status status = copy_topic(&from->topics[i], &to->topics[to->topic_count++], err);
        if (status != KT_OK)
            return status;
    }
    return kt_topology_seal(to, err);
}

static void note_answer(kt_client *client, const rd_kafka_metadata_t *metadata)
{
    /* Such as "ssl://host:9093/bootstrap". */
    const char *name = metadata->orig_broker_name;
    const char *slash = name ? strrchr(name, '/') : NULL;
    kt_address address;
    if (slash && kt_address_parse(&address, name, (size_t)(slash - name), 0))
        kt_health_note_connected(&client->watch.health, &address);
    kt_health_note_answer(&client->watch.health, kt_now_ms());
}

/*
 * rd_kafka_metadata cannot be interrupted, so it is called with short timeouts while no broker is
 * usable. Once one is, each unanswered request gets longer than the one before.
 */
static kt_status fetch(kt_client *client, const query *asked, const rd_kafka_metadata_t **metadata,
                       kt_error *err)
{
    kt_metadata_wait wait = {
        .start_ms = kt_now_ms(), .timeout_ms = asked->timeout_ms, .patient = asked->patient};
    int64_t deadline = kt_deadline(asked->timeout_ms);
    int wait_ms =
        kt_health_answered_ms(&client->watch.health) ? FIRST_REPLY_WAIT_MS : KT_WATCH_INTERVAL_MS;
    for (;;) {
        rd_kafka_resp_err_t code =
            rd_kafka_metadata(client->handle, asked->all_topics, asked->topic, metadata,
                              kt_time_left(deadline, wait_ms));
        kt_client_drain(client);
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
            return KT_OK;
        kt_status status = kt_status_from_rdkafka(code);
        if (status != KT_ETIMEOUT && status != KT_EUNREACHABLE && status != KT_EAUTH)
            return kt_wrap(err, kt_client_fail(client, code, err), "cannot fetch metadata");

        kt_status verdict = kt_watch_judge_wait(&client->watch, &wait, status == KT_ETIMEOUT, err);
        if (verdict != KT_OK)
            return verdict;
        if (status != KT_ETIMEOUT)
            wait_ms = KT_WATCH_INTERVAL_MS;
        else if (wait_ms < INT_MAX / 8)
            wait_ms *= 8;
    }
}

static kt_status fetch_topology(kt_client *client, const query *asked, kt_topology *out,
                                kt_error *err)
{
    const rd_kafka_metadata_t *metadata = NULL;
    kt_status status = fetch(client, asked, &metadata, err);
    if (status != KT_OK)
        return status;
    note_answer(client, metadata);
    status = copy_metadata(metadata, out, err);
    rd_kafka_metadata_destroy(metadata);
    if (status != KT_OK)
        kt_topology_clear(out);
    return status;
}

kt_status kt_client_metadata(kt_client *client, const char *topic, int timeout_ms, kt_topology *out,
                             kt_error *err)
{
    *out = (kt_topology){0};
    query asked = {.all_topics = !topic, .patient = true, .timeout_ms = timeout_ms};
    if (topic) {
        asked.topic = rd_kafka_topic_new(client->handle, topic, NULL);
        if (!asked.topic)
            return kt_fail(err, KT_ECONFIG, "cannot use topic '%s': %s", topic,
                           rd_kafka_err2str(rd_kafka_last_error()));
    }
    kt_status status = fetch_topology(client, &asked, out, err);
    if (asked.topic)
        rd_kafka_topic_destroy(asked.topic);
    return status;
}

kt_status kt_client_brokers(kt_client *client, int timeout_ms, kt_topology *out, kt_error *err)
{
    *out = (kt_topology){0};
    return fetch_topology(client, &(query){.timeout_ms = timeout_ms}, out, err);
}

kt_status kt_client_connect(kt_client *client, kt_error *err)
{
    kt_topology brokers;
    kt_status status = kt_client_brokers(client, KT_REACH_TIMEOUT_MS, &brokers, err);
    kt_topology_clear(&brokers);
    if (status == KT_ETIMEOUT)
        return kt_wrap(err, KT_EUNREACHABLE, "cannot connect");
    return status;
}
