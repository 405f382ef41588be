/*
 * Creating, growing, configuring and deleting topics. When the broker refuses, the message is the
 * broker's own, and the status tells KT_EEXIST, KT_ENOTFOUND and KT_EDENIED from the rest.
 */
#pragma once

#include "cluster/client.h"
#include "cluster/topic_config.h"

#define KT_BROKER_DEFAULT (-1)

/* The replicas of consecutive partitions: `replica_count` broker ids for each, row by row. */
typedef struct {
    const int32_t *brokers;
    size_t partition_count; /* 0 lets the cluster choose */
    size_t replica_count;
} kt_assignment;

typedef struct {
    const char *name;
    const char *value; /* NULL removes the override */
} kt_config_change;

typedef struct {
    const char *name;
    int32_t partitions;         /* or KT_BROKER_DEFAULT; ignored with an assignment */
    int32_t replication_factor; /* likewise */
    kt_assignment assignment;
    const kt_config_change *configs;
    size_t config_count;
} kt_new_topic;

kt_status kt_admin_create_topic(kt_client *client, const kt_new_topic *topic, int timeout_ms,
                                kt_error *err);

#define KT_ADMIN_MAX_DELETIONS 100

/* Up to that many different topics in one request. An outcome's code is KT_OK if its topic went. */
void kt_admin_delete_topics(kt_client *client, const char *const *topics, size_t count,
                            int timeout_ms, kt_error *outcomes);

kt_status kt_admin_delete_topic(kt_client *client, const char *topic, int timeout_ms,
                                kt_error *err);

/* Grows the topic to `total` partitions. `added` places only the new ones, and may be NULL. */
kt_status kt_admin_add_partitions(kt_client *client, const char *topic, int32_t total,
                                  const kt_assignment *added, int timeout_ms, kt_error *err);

/*
 * Fills configs[i], with every entry and its source, for topics[i]; a topic's own error is in its
 * `status`. The caller clears each. After a failure they are all zeroed.
 */
kt_status kt_admin_describe_configs(kt_client *client, const char *const *topics, size_t count,
                                    int timeout_ms, kt_topic_config *configs, kt_error *err);

/* The same for one topic, asking the given broker; the topic's own error fails the call. */
kt_status kt_admin_describe_config_at(kt_client *client, int32_t broker_id, const char *topic,
                                      int timeout_ms, kt_topic_config *config, kt_error *err);

/*
 * Sets and removes overrides, keeping all others. Before librdkafka 2.2 this reads, merges and
 * writes them all, so a change that someone else makes in between is lost.
 */
kt_status kt_admin_alter_configs(kt_client *client, const char *topic,
                                 const kt_config_change *changes, size_t count, int timeout_ms,
                                 kt_error *err);
