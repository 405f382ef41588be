/* The broker's settings, from server.properties and --override. Fixed once it has started. */
#pragma once

#include "base/config.h"
#include "broker/topics/topic_settings.h"

#define KT_MAX_LISTENERS 16

typedef struct {
    char name[64];
    char host[256]; /* to bind, without brackets; "127.0.0.1" when the setting names none */
    int32_t port;   /* 0 picks a free one */
    char advertised_host[256]; /* "" for the address at which the client reached us */
    int32_t advertised_port;   /* 0 for the port that was bound */
} kt_listener_settings;

typedef enum {
    KT_SYNC_ALWAYS,
    KT_SYNC_NEVER
} kt_sync_policy;

/* Each number is named after its property. */
typedef struct {
    kt_config *given; /* what the user set, for DescribeConfigs */

    int64_t node_id;
    char *rack;                                       /* NULL when unset */
    char *data_dir;                                   /* log.dirs */
    kt_listener_settings listeners[KT_MAX_LISTENERS]; /* at least one; all plaintext */
    size_t listener_count;
    kt_sync_policy sync; /* kt.sync */

    int64_t socket_request_max_bytes;
    int64_t socket_send_buffer_bytes;    /* -1 leaves it to the kernel */
    int64_t socket_receive_buffer_bytes; /* likewise */
    int64_t socket_listen_backlog_size;
    int64_t queued_max_request_bytes; /* -1 when unset */
    int64_t connections_max_idle_ms;  /* negative for never */
    int64_t max_connections;
    int64_t max_connections_per_ip;
    int64_t fetch_max_bytes;

    int64_t num_partitions;
    int64_t default_replication_factor;
    int64_t max_partitions; /* kt.max.partitions, of all topics together */
    bool auto_create_topics_enable;
    bool delete_topic_enable;
    kt_topic_settings topic_defaults;

    int64_t log_retention_check_interval_ms;
    bool log_cleaner_enable;
    int64_t log_cleaner_backoff_ms;
    int64_t log_cleaner_dedupe_buffer_size;
    int64_t producer_id_expiration_ms;

    int64_t group_initial_rebalance_delay_ms;
    int64_t group_min_session_timeout_ms;
    int64_t group_max_session_timeout_ms;
    int64_t group_max_size;
    int64_t offsets_retention_minutes;
    int64_t offsets_retention_check_interval_ms;
    int64_t offset_metadata_max_bytes;

    char *zookeeper_connect; /* NULL when unset */
    int64_t zookeeper_session_timeout_ms;
} kt_broker_settings;

/*
 * Checks and reads every property, and logs through the config's logger those that have no effect
 * here. Touches neither the disk nor the network. Clear `settings` afterwards, also on failure.
 */
kt_status kt_broker_settings_load(const kt_config *config, kt_broker_settings *settings,
                                  kt_error *err);

void kt_broker_settings_clear(kt_broker_settings *settings);
