/*
 * Checking that brokers can be reached at the addresses that they advertise.
 *
 * librdkafka has no call that only connects to a given broker. An admin request does wait for the
 * connection, TLS and login included, and one that describes nothing is then refused locally. So
 * that refusal proves the connection, without a request that ACLs could deny or a slow one delay.
 */
#include "cluster/diagnose.h"

#include "base/clock.h"
#include "base/error.h"
#include "cluster/client_private.h"

#include <stdlib.h>

enum {
    KNOCK_SLACK_MS = 1000 /* so that our deadline comes before librdkafka's */
};

typedef struct {
    int32_t id;
    kt_address address;
    bool connected;
} target;

static kt_status aim(target *at, const kt_broker_info *broker, kt_error *err)
{
    at->id = broker->id;
    return kt_broker_address(broker, &at->address, err);
}

static void knock(kt_client *client, target *at, int64_t deadline, rd_kafka_queue_t *replies)
{
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(client->handle, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
    rd_kafka_AdminOptions_set_broker(options, at->id, NULL, 0);
    rd_kafka_AdminOptions_set_request_timeout(
        options, kt_time_left(deadline, 60000) + KNOCK_SLACK_MS, NULL, 0);
    rd_kafka_AdminOptions_set_opaque(options, at);
    rd_kafka_DescribeConfigs(client->handle, NULL, 0, options, replies);
    rd_kafka_AdminOptions_destroy(options);
}

static void take_reply(kt_client *client, rd_kafka_event_t *reply)
{
    target *at = rd_kafka_event_opaque(reply);
    kt_status status = kt_status_from_rdkafka(rd_kafka_event_error(reply));
    if (status != KT_ETIMEOUT && status != KT_EUNREACHABLE) {
        at->connected = true;
        kt_health_note_connected(&client->watch.health, &at->address);
    }
    rd_kafka_event_destroy(reply);
}

static kt_status reach(kt_client *client, target *targets, size_t count, int64_t deadline,
                       kt_error *err)
{
    int64_t start_ms = kt_now_ms();
    rd_kafka_queue_t *replies = rd_kafka_queue_new(client->handle);
    for (size_t i = 0; i < count; i++)
        knock(client, &targets[i], deadline, replies);

    kt_status status = KT_OK;
    for (size_t waiting = count; waiting && status == KT_OK;) {
        rd_kafka_event_t *reply =
            rd_kafka_queue_poll(replies, kt_time_left(deadline, KT_WATCH_INTERVAL_MS));
        if (reply)
            take_reply(client, reply);
        waiting = 0;
        for (size_t i = 0; i < count && status == KT_OK; i++) {
            waiting += !targets[i].connected;
            if (!reply && !targets[i].connected)
                status = kt_watch_judge_broker(&client->watch, targets[i].id, &targets[i].address,
                                               start_ms, deadline, err);
        }
    }
    rd_kafka_queue_destroy(replies);
    kt_client_drain(client);
    return status;
}

kt_status kt_client_check_leaders(kt_client *client, const kt_topology *topology, const char *topic,
                                  int32_t partition, int timeout_ms, kt_error *err)
{
    const kt_topic_info *info = kt_topology_topic(topology, topic);
    if (!info)
        return KT_OK;
    target *targets = calloc(topology->broker_count + 1, sizeof *targets);
    if (!targets)
        return kt_fail_nomem(err);

    kt_status status = KT_OK;
    size_t count = 0;
    for (size_t i = 0; i < topology->broker_count && status == KT_OK; i++) {
        if (kt_broker_leads(info, partition, topology->brokers[i].id))
            status = aim(&targets[count++], &topology->brokers[i], err);
    }
    if (status == KT_OK)
        status = reach(client, targets, count, kt_deadline(timeout_ms), err);
    free(targets);
    return status;
}

static kt_status reach_controller(kt_client *client, const kt_topology *topology, int64_t deadline,
                                  int32_t *id, kt_error *err)
{
    /* During an election none is named; any broker then either forwards a request or says so. */
    const kt_broker_info *broker =
        kt_topology_broker(topology, rd_kafka_controllerid(client->handle, 0));
    if (!broker && !topology->broker_count)
        return kt_fail(err, KT_EUNREACHABLE,
                       "the cluster at %s lists no live broker; it may still be starting",
                       client->watch.bootstrap[0].text);
    target controller = {0};
    kt_status status = aim(&controller, broker ? broker : &topology->brokers[0], err);
    *id = controller.id;
    return status == KT_OK ? reach(client, &controller, 1, deadline, err) : status;
}

kt_status kt_client_check_controller(kt_client *client, int timeout_ms, int32_t *id, kt_error *err)
{
    int64_t deadline = kt_deadline(timeout_ms);
    kt_topology topology;
    kt_status status = kt_client_brokers(client, timeout_ms, &topology, err);
    if (status == KT_OK)
        status = reach_controller(client, &topology, deadline, id, err);
    kt_topology_clear(&topology);
    return status;
}
