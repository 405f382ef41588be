/*
 * Readers for the JSON that Kafka keeps in ZooKeeper. They look for fields rather than at version
 * numbers, and fail with KT_ECORRUPT. The caller clears what they fill, also after a failure.
 */
#pragma once

#include "base/topology.h"
#include "cluster/address.h"
#include "cluster/topic_config.h"

/* A partition number or broker id that is used as a name; -1 if it is not one. */
int32_t kt_znode_number(const char *name);

/*
 * /brokers/ids/ID: the first listener that speaks `protocol`, or the first of all if that is NULL.
 * KT_ENOTFOUND if there is none, with a message that lists the protocols on offer.
 */
kt_status kt_znode_read_broker(const char *json, size_t len, const char *protocol, kt_address *out,
                               kt_error *err);

/* /brokers/topics/T: the partitions and their replicas, as yet without leaders. */
kt_status kt_znode_read_topic(const char *json, size_t len, kt_topic_info *topic, kt_error *err);

/* /brokers/topics/T/partitions/N/state: the leader and the ISR. */
kt_status kt_znode_read_state(const char *json, size_t len, kt_partition_info *partition,
                              kt_error *err);

/* /config/topics/T: the overrides. */
kt_status kt_znode_read_config(const char *json, size_t len, kt_topic_config *config,
                               kt_error *err);
