/* librdkafka reports only a timeout for most records that it cannot deliver; this finds out why. */
#include "cluster/diagnose.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "cluster/admin_topics.h"
#include "cluster/client_private.h"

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

static kt_status check_isr(kt_client *client, const kt_topic_info *topic, int32_t partition,
                           int64_t deadline, kt_error *err)
{
    const kt_partition_info *info = &topic->partitions[partition];
    kt_topic_config config;
    if (kt_admin_describe_config_at(client, info->leader, topic->name,
                                    kt_time_left(deadline, INT_MAX), &config, NULL) != KT_OK)
        return KT_OK;
    int32_t minimum = kt_topic_config_min_isr(&config);
    kt_topic_config_clear(&config);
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

static kt_status examine(kt_client *client, const kt_topology *topology, const char *name,
                         int32_t partition, int64_t deadline, kt_error *err)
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
        kt_status status = kt_client_check_leaders(client, topology, name, KT_ALL_PARTITIONS,
                                                   kt_time_left(deadline, INT_MAX), err);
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

    kt_status status = kt_client_check_leaders(client, topology, name, partition,
                                               kt_time_left(deadline, INT_MAX), err);
    if (status != KT_OK)
        return kt_wrap(err, status, "the leader of %s-%d is out of reach", name, partition);
    bool needs_isr = client->settings->producer.acks == -1;
    return needs_isr ? check_isr(client, topic, partition, deadline, err) : KT_OK;
}

kt_status kt_client_explain_undelivered(kt_client *client, const char *topic, int32_t partition,
                                        int timeout_ms, kt_error *err)
{
    if (timeout_ms == 0) {
        kt_failure failure;
        bool known = kt_client_worst_failure(client, &failure);
        return known ? kt_client_explain(client, &failure, 0, err) : KT_OK;
    }
    int64_t deadline = kt_deadline(timeout_ms);
    kt_topology topology;
    kt_status status = kt_client_metadata(client, topic, timeout_ms, &topology, err);
    if (status == KT_OK)
        status = examine(client, &topology, topic, partition, deadline, err);
    kt_topology_clear(&topology);
    return status;
}
