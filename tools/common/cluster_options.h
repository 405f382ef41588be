/* The flags that say which cluster to use and how. Needs no Kafka client to link. */
#pragma once

#include "base/config.h"
#include "tools/common/options.h"

typedef struct {
    const char *bootstrap_server;
    const char *broker_list;
    const char *zookeeper;
    const char *config_file; /* --command-config, --producer.config, --consumer.config */
    kt_pairs properties;     /* --command-property, --producer-property, --consumer-property */
} kt_cluster_options;

/* For a group: {"Cluster", kt_cluster_option_table, offsetof(my_options, cluster)}. */
extern const kt_option kt_cluster_option_table[];

/* What every producing tool's --engine row shares. */
#define KT_ENGINE_OPTION                                                                           \
    .property = "kt.engine", .choices = (const char *const[]){"librdkafka", "direct", NULL},       \
    .help = "The producer's engine: librdkafka (the default), or direct, which is faster."

/*
 * A new config that logs to stderr. From weakest to strongest: the file, --command-property, then
 * `flags` (may be NULL), the properties that the command's own flags stand for.
 *
 * Exactly one of bootstrap.servers and zookeeper.connect is set in it, from the first of
 * --bootstrap-server, --broker-list, --zookeeper, those properties themselves,
 * $KT_BOOTSTRAP_SERVER and localhost:9092. client.id defaults to the command's name.
 */
kt_status kt_cluster_options_config(const kt_cluster_options *options, const kt_pairs *flags,
                                    kt_config **out, kt_error *err);

/* Sets each pair in turn, so that an error about it will name its flag. */
kt_status kt_config_set_pairs(kt_config *config, const kt_pairs *pairs, kt_error *err);
