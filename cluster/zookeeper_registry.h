/* What a Kafka cluster keeps in ZooKeeper. None of it needs a running broker. */
#pragma once

#include "base/topology.h"
#include "cluster/topic_config.h"
#include "cluster/zookeeper.h"

/*
 * Appends the registered brokers to `servers` as a bootstrap list, taking from each the listener
 * that speaks `protocol` (a security.protocol, in any case). KT_EUNREACHABLE if none is registered.
 */
kt_status kt_zookeeper_bootstrap(kt_zookeeper *session, const char *protocol, kt_buffer *servers,
                                 kt_error *err);

/*
 * The registered brokers and the topics, sealed, for the caller to clear. A leader that is not
 * registered counts as none; topics that await deletion are left out. Without `with_partitions`
 * the topics have only names, which saves a read for each partition.
 */
kt_status kt_zookeeper_topology(kt_zookeeper *session, bool with_partitions, kt_topology *out,
                                kt_error *err);

/* The topic's overrides, for the caller to clear. */
kt_status kt_zookeeper_topic_config(kt_zookeeper *session, const char *topic, kt_topic_config *out,
                                    kt_error *err);
