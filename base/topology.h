/* Brokers, topics and partitions as a cluster described them. Immutable once sealed. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

typedef struct {
    int32_t id;
    int32_t port;
    char *host;
} kt_broker_info;

typedef struct {
    int32_t leader; /* -1 when there is none, or it is not among the brokers */
    int32_t *replicas;
    size_t replica_count;
    int32_t *isr;
    size_t isr_count;
} kt_partition_info;

typedef struct {
    char *name;
    kt_status status;              /* why there are no partitions: KT_ENOTFOUND, KT_EDENIED, ... */
    kt_partition_info *partitions; /* indexed by partition number */
    int32_t partition_count;
    int32_t *available; /* the partitions that have a leader; set by kt_topology_seal */
    size_t available_count;
} kt_topic_info;

/* Every pointer in it is from malloc and owned by it. */
typedef struct {
    kt_broker_info *brokers;
    size_t broker_count;
    kt_topic_info *topics;
    size_t topic_count;
} kt_topology;

/* Sorts brokers by id and topics by name, drops leaders that are not listed, fills `available`. */
kt_status kt_topology_seal(kt_topology *topology, kt_error *err);

/* NULL when absent. */
const kt_broker_info *kt_topology_broker(const kt_topology *topology, int32_t id);
const kt_topic_info *kt_topology_topic(const kt_topology *topology, const char *name);

/* False without memory; what `to` holds then is still freed with its topic. */
bool kt_partition_info_copy(const kt_partition_info *from, kt_partition_info *to);

/* Each frees the contents, half-built or not, and zeroes it. */
void kt_topic_info_clear(kt_topic_info *topic);
void kt_topology_clear(kt_topology *topology);

/* KT_EINVAL, saying which of Kafka's rules the name breaks. */
kt_status kt_topic_name_check(const char *name, kt_error *err);
