/* A topic's configuration, as a broker or ZooKeeper reports it. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

typedef enum {
    KT_SOURCE_DEFAULT, /* Kafka's built-in value */
    KT_SOURCE_BROKER,  /* set for a broker or the whole cluster, in a file or dynamically */
    KT_SOURCE_TOPIC    /* an override on this topic */
} kt_config_source;

typedef struct {
    char *name;
    char *value; /* NULL when unset or sensitive */
    kt_config_source source;
    bool sensitive;
} kt_topic_config_entry;

/* Starts zeroed, and owns its entries, which keep the order in which they were reported. */
typedef struct {
    kt_status status; /* why there are no entries: KT_ENOTFOUND, KT_EDENIED, ... */
    kt_topic_config_entry *entries;
    size_t count;
    size_t capacity;
} kt_topic_config;

/* Copies the strings. False when out of memory. */
bool kt_topic_config_add(kt_topic_config *config, const char *name, const char *value,
                         kt_config_source source, bool sensitive);

/* NULL when absent. */
const kt_topic_config_entry *kt_topic_config_find(const kt_topic_config *config, const char *name);

/* min.insync.replicas, or 0 if it was not reported. */
int32_t kt_topic_config_min_isr(const kt_topic_config *config);

void kt_topic_config_clear(kt_topic_config *config);
