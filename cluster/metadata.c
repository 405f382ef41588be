/* Asking for metadata, while watching for a reason to stop waiting. */
#include "cluster/client_private.h"

#include "base/clock.h"
#include "base/error.h"
#include "cluster/diagnose.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROBE_MS = 500,
    FIRST_REPLY_WAIT_MS = 250,
    GRACE_MS = 2000 /* how long other brokers get once one has failed in a way that will last */
};

typedef struct {
    bool all_topics;
    rd_kafka_topic_t *topic;
    bool patient; /* an address that refuses may yet come up */
    int timeout_ms;
} query;

static int32_t *copy_ids(const int32_t *ids, int count, size_t *copied)
{
    *copied = count > 0 ? (size_t)count : 0;
    int32_t *copy = calloc(*copied + 1, sizeof *copy);
    if (copy && *copied)
        memcpy(copy, ids, *copied * sizeof *copy);
    return copy;
}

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
        kt_partition_info *partition = &to->partitions[source->id];
        partition->leader = source->leader;
        partition->replicas =
            copy_ids(source->replicas, source->replica_cnt, &partition->replica_count);
        partition->isr = copy_ids(source->isrs, source->isr_cnt, &partition->isr_count);
        if (!partition->replicas || !partition->isr)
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
        kt_health_note_connected(&client->health, &address);
    kt_health_note_answer(&client->health, kt_now_ms());
}

static size_t count_failed_bootstrap(kt_client *client, int64_t start_ms, int64_t now_ms)
{
    size_t failed = 0;
    for (size_t i = 0; i < client->bootstrap_count; i++) {
        kt_failure failure;
        failed += kt_health_find(&client->health, &client->bootstrap[i], now_ms, &failure) &&
                  kt_failure_is_settled(&failure, start_ms, now_ms);
    }
    return failed;
}

static bool is_hopeless(kt_client *client, const query *asked, bool connected, int64_t start_ms)
{
    kt_failure worst;
    if (connected || !kt_client_worst_failure(client, &worst))
        return false;
    int64_t now_ms = kt_now_ms();
    size_t failed = count_failed_bootstrap(client, start_ms, now_ms);
    bool lasting = now_ms - (worst.since_ms > start_ms ? worst.since_ms : start_ms) >= GRACE_MS;
    if (kt_failure_is_final(&worst))
        return failed == client->bootstrap_count || lasting;
    /* Since 2.10 librdkafka drops a working bootstrap connection for the advertised addresses. */
    if (!kt_client_is_bootstrap(client, &worst.address))
        return !failed && lasting;
    /* Once the cluster has answered, brokers beyond the bootstrap list may still serve. */
    return !asked->patient && !kt_health_answered_ms(&client->health) &&
           failed == client->bootstrap_count;
}

/* A request also times out when it is queued on a connection that is dropped again and again. */
static bool keeps_failing(kt_client *client)
{
    kt_failure worst;
    return kt_client_worst_failure(client, &worst) && worst.cause == KT_CAUSE_DROPPED;
}

static kt_status explain_no_broker(kt_client *client, kt_error *err)
{
    kt_failure failure;
    if (!kt_client_worst_failure(client, &failure))
        failure = (kt_failure){
            .address = client->bootstrap[0], .broker_id = -1, .cause = KT_CAUSE_SILENT};
    kt_status status = kt_client_explain(client, &failure, PROBE_MS, err);
    if (client->bootstrap_count > 1 && status == KT_EUNREACHABLE)
        kt_wrap(err, status, "none of the %zu bootstrap addresses answers",
                client->bootstrap_count);
    return status;
}

/*
 * rd_kafka_metadata cannot be interrupted, so it is called with short timeouts while no broker is
 * usable. Once one is, each unanswered request gets longer than the one before.
 */
static kt_status fetch(kt_client *client, const query *asked, const rd_kafka_metadata_t **metadata,
                       kt_error *err)
{
    int64_t start_ms = kt_now_ms();
    int64_t deadline = kt_deadline(asked->timeout_ms);
    int wait_ms =
        kt_health_answered_ms(&client->health) ? FIRST_REPLY_WAIT_MS : KT_WATCH_INTERVAL_MS;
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

        bool expired = kt_now_ms() >= deadline;
        bool connected = status == KT_ETIMEOUT && !keeps_failing(client);
        if (is_hopeless(client, asked, connected, start_ms) || (expired && !connected))
            return explain_no_broker(client, err);
        if (expired)
            return kt_fail(err, KT_ETIMEOUT,
                           "the cluster at %s did not answer a metadata request within %d ms",
                           client->bootstrap[0].text, asked->timeout_ms);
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
