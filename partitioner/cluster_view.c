/* What a custom partitioner may ask about the cluster. */
#include "partitioner/chooser.h"

/* A partition that does not exist reads as one without a leader or replicas. */
static const kt_partition_info *partition_info(const kt_cluster *cluster, int32_t partition)
{
    static const kt_partition_info absent = {.leader = -1};
    if (partition < 0 || partition >= cluster->topic->partition_count)
        return &absent;
    return &cluster->topic->partitions[partition];
}

int32_t kt_cluster_partition_count(const kt_cluster *cluster)
{
    return cluster->topic->partition_count;
}

int32_t kt_cluster_leader(const kt_cluster *cluster, int32_t partition)
{
    return partition_info(cluster, partition)->leader;
}

const int32_t *kt_cluster_available(const kt_cluster *cluster, size_t *count)
{
    *count = cluster->topic->available_count;
    return cluster->topic->available;
}

const int32_t *kt_cluster_replicas(const kt_cluster *cluster, int32_t partition, size_t *count)
{
    const kt_partition_info *info = partition_info(cluster, partition);
    *count = info->replica_count;
    return info->replicas;
}

const int32_t *kt_cluster_isr(const kt_cluster *cluster, int32_t partition, size_t *count)
{
    const kt_partition_info *info = partition_info(cluster, partition);
    *count = info->isr_count;
    return info->isr;
}

const char *kt_cluster_broker(const kt_cluster *cluster, size_t index, int32_t *id, int32_t *port)
{
    if (index >= cluster->topology->broker_count)
        return NULL;
    const kt_broker_info *broker = &cluster->topology->brokers[index];
    if (id)
        *id = broker->id;
    if (port)
        *port = broker->port;
    return broker->host;
}
