/*
 * The topics that exist, with their partitions. Used on the loop only.
 *
 * A topic appears here only once its creation is durable. It can be deleted between any two turns
 * of the loop, so whoever keeps a pointer across turns must hear of that from the partition.
 */
#pragma once

#include "base/text.h"
#include "broker/topics/topic_settings.h"

#define KT_TOPIC_ID_BYTES 16

/* So that the longest topic name, a dash and a partition's number fit in a file name. */
#define KT_TOPIC_MAX_PARTITIONS 100000

typedef struct kt_broker kt_broker;
typedef struct kt_catalog kt_catalog;
typedef struct kt_partition kt_partition;

typedef struct kt_topic {
    char *name;
    uint8_t id[KT_TOPIC_ID_BYTES]; /* new each time that the name is created */
    kt_topic_settings settings;    /* changes in place when a config is altered */
    char *overrides;               /* see topic_configs.h */
    kt_partition **partitions;     /* none is NULL */
    int32_t partition_count;
    bool changing; /* a change to it is on its way to the disk */
    char *line;    /* in the catalog's file, kept to save formatting it; or NULL */
} kt_topic;

/* Reads the catalog in the broker's data folder and opens every partition. Blocks. */
kt_status kt_catalog_open(kt_broker *broker, kt_catalog **out, kt_error *err);

/* The workers must have finished. The partitions are kt_partitions' to close. Accepts NULL. */
void kt_catalog_close(kt_catalog *catalog);

/* Each returns NULL when absent. */
kt_topic *kt_catalog_find(const kt_catalog *catalog, kt_span name);
kt_topic *kt_catalog_find_id(const kt_catalog *catalog, const uint8_t id[KT_TOPIC_ID_BYTES]);
kt_partition *kt_catalog_partition(const kt_catalog *catalog, kt_span topic, int32_t index);

/* A topic with this name once '.' and '_' are taken to be the same, as Kafka's metrics do. */
kt_topic *kt_catalog_find_alike(const kt_catalog *catalog, kt_span name);

/* Every topic, in an order that holds until the next change. */
size_t kt_catalog_count(const kt_catalog *catalog);
kt_topic *kt_catalog_at(const kt_catalog *catalog, size_t index);
