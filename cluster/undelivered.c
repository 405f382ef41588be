/* Most records that cannot be delivered end in a mere timeout; this finds out why. */
#include "cluster/undelivered.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "cluster/admin_topics.h"
#include "cluster/client_private.h"
#include "cluster/diagnose.h"

#include <limits.h>

static const char *list_ids(kt_buffer *text, const int32_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kt_buffer_printf(text, "%s%d", i ? "," : "", ids[i]);
    return kt_buffer_text(text);
}

static kt_status explain_leaderless(const kt_topic_info *topic, int32_t partition, kt_error *err)
{
    const kt_partition_info *info = &topic->partitions[partition];
    kt_buffer replicas = {0};
    kt_fail(err, KT_EREPLICAS,
            "partition %s-%d has no leader; start one of the brokers that hold it (%s)",
            topic->name, partition, list_ids(&replicas, info->replicas, info->replica_count));
    kt_buffer_free(&replicas);
    return KT_EREPLICAS;
}

static kt_status check_isr(const kt_examiner *examiner, const kt_topic_info *topic,
                           int32_t partition, kt_error *err)
{
    const kt_partition_info *info = &topic->partitions[partition];
    int32_t minimum = examiner->min_isr(examiner->context, topic, info->leader);
    if (info->isr_count >= (size_t)minimum)
        return KT_OK;

    kt_buffer isr = {0};
    kt_buffer replicas = {0};
    kt_fail(
        err, KT_EREPLICAS,
        "partition %s-%d has too few in-sync replicas for acks=all: its ISR is [%s] of replicas "
        "[%s], but min.insync.replicas=%d; %s, or lower the minimum",
        topic->name, partition, list_ids(&isr, info->isr, info->isr_count),
        list_ids(&replicas, info->replicas, info->replica_count), minimum,
        info->replica_count < (size_t)minimum ? "add replicas" : "bring the others back");
    kt_buffer_free(&isr);
    kt_buffer_free(&replicas);
    return KT_EREPLICAS;
}

/* Its first partition without a leader, or else with the smallest ISR. */
static int32_t weakest_partition(const kt_topic_info *topic)
{
    int32_t weakest = 0;
    for (int32_t i = 0; i < topic->partition_count; i++) {
        if (topic->partitions[i].leader < 0)
            return i;
        if (topic->partitions[i].isr_count < topic->partitions[weakest].isr_count)
            weakest = i;
    }
    return weakest;
}

bool kt_broker_leads(const kt_topic_info *topic, int32_t partition, int32_t broker_id)
{
    for (int32_t i = 0; i < topic->partition_count; i++) {
        if ((partition == KT_ALL_PARTITIONS || partition == i) &&
            topic->partitions[i].leader == broker_id)
            return true;
    }
    return false;
}

kt_status kt_examine_undelivered(const kt_examiner *examiner, const kt_topology *topology,
                                 const char *name, int32_t partition, kt_error *err)
{
    const kt_topic_info *topic = kt_topology_topic(topology, name);
    if (!topic || topic->status == KT_ENOTFOUND)
        return kt_fail(err, KT_ENOTFOUND, "topic '%s' does not exist; it may have been deleted",
                       name);
    if (topic->status == KT_EDENIED)
        return kt_fail(err, KT_EDENIED, "the cluster's ACLs do not let this user use topic '%s'",
                       name);
    if (topic->status != KT_OK || topic->partition_count == 0)
        return KT_OK;
    if (partition == KT_ALL_PARTITIONS) {
        kt_status status =
            examiner->check_leaders(examiner->context, topology, topic, KT_ALL_PARTITIONS, err);
        if (status != KT_OK)
            return status;
        partition = weakest_partition(topic);
    }
    if (partition < 0 || partition >= topic->partition_count)
        return kt_fail(err, KT_ENOTFOUND,
                       "topic '%s' has no partition %d, only %d; it may have been created anew",
                       name, partition, topic->partition_count);
    if (topic->partitions[partition].leader < 0)
        return explain_leaderless(topic, partition, err);

    kt_status status = examiner->check_leaders(examiner->context, topology, topic, partition, err);
    if (status != KT_OK)
        return kt_wrap(err, status, "the leader of %s-%d is out of reach", name, partition);
    return examiner->needs_isr ? check_isr(examiner, topic, partition, err) : KT_OK;
}

typedef struct {
    kt_client *client;
    int64_t deadline;
} inquiry;

static kt_status check_leaders(void *context, const kt_topology *topology,
                               const kt_topic_info *topic, int32_t partition, kt_error *err)
{
    const inquiry *asking = context;
    return kt_client_check_leaders(asking->client, topology, topic->name, partition,
                                   kt_time_left(asking->deadline, INT_MAX), err);
}

static int32_t min_isr(void *context, const kt_topic_info *topic, int32_t leader)
{
    const inquiry *asking = context;
    kt_topic_config config;
    if (kt_admin_describe_config_at(asking->client, leader, topic->name,
                                    kt_time_left(asking->deadline, INT_MAX), &config,
                                    NULL) != KT_OK)
        return 0;
    int32_t minimum = kt_topic_config_min_isr(&config);
    kt_topic_config_clear(&config);
    return minimum;
}

kt_status kt_client_explain_undelivered(kt_client *client, const char *topic, int32_t partition,
                                        int timeout_ms, kt_error *err)
{
    if (timeout_ms == 0) {
        kt_failure failure;
        bool known = kt_watch_worst_failure(&client->watch, &failure);
        return known ? kt_watch_explain(&client->watch, &failure, 0, err) : KT_OK;
    }
    inquiry asking = {.client = client, .deadline = kt_deadline(timeout_ms)};
    kt_examiner examiner = {.check_leaders = check_leaders,
                            .min_isr = min_isr,
                            .context = &asking,
                            .needs_isr = client->settings->producer.acks == -1};
    kt_topology topology;
    kt_status status = kt_client_metadata(client, topic, timeout_ms, &topology, err);
    if (status == KT_OK)
        status = kt_examine_undelivered(&examiner, &topology, topic, partition, err);
    kt_topology_clear(&topology);
    return status;
}
