/* Why a partition does not take records, from a topology and two questions to the cluster. */
#pragma once

#include "base/topology.h"

#define KT_ALL_PARTITIONS (-1)

typedef struct {
    /* Fails if the leader of `partition`, or one of KT_ALL_PARTITIONS, cannot be reached. */
    kt_status (*check_leaders)(void *context, const kt_topology *topology,
                               const kt_topic_info *topic, int32_t partition, kt_error *err);
    /* The topic's min.insync.replicas, or 0 if it cannot be learnt. */
    int32_t (*min_isr)(void *context, const kt_topic_info *topic, int32_t leader);
    void *context;
    bool needs_isr; /* acks=all */
} kt_examiner;

/* KT_OK if it finds no cause. For KT_ALL_PARTITIONS it names the worst off. */
kt_status kt_examine_undelivered(const kt_examiner *examiner, const kt_topology *topology,
                                 const char *name, int32_t partition, kt_error *err);

/* Whether the broker leads `partition`, or any of KT_ALL_PARTITIONS. */
bool kt_broker_leads(const kt_topic_info *topic, int32_t partition, int32_t broker_id);
