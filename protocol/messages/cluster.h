/* What a broker speaks and what its cluster holds. protocol/types.h explains the members' types. */
#pragma once

#include "protocol/types.h"

/* ApiVersions */

typedef struct {
    const char *client_software_name;    /* v3+ */
    const char *client_software_version; /* v3+ */
} kt_api_versions_request;

typedef struct {
    int16_t api_key;
    int16_t min_version;
    int16_t max_version;
} kt_api_versions_response_api;

typedef struct {
    const char *name;
    int16_t min_version;
    int16_t max_version;
} kt_api_versions_response_supported_feature;

typedef struct {
    const char *name;
    int16_t max_version_level;
    int16_t min_version_level;
} kt_api_versions_response_finalized_feature;

typedef struct {
    int16_t error_code;
    KT_ARRAY(kt_api_versions_response_api) api_keys;
    int32_t throttle_time_ms;                                                /* v1+ */
    KT_ARRAY(kt_api_versions_response_supported_feature) supported_features; /* v3+ */
    int64_t finalized_features_epoch;                                        /* v3+, default -1 */
    KT_ARRAY(kt_api_versions_response_finalized_feature) finalized_features; /* v3+ */
    bool zk_migration_ready;                                                 /* v3+ */
} kt_api_versions_response;

extern const kt_schema kt_api_versions_request_schema, kt_api_versions_response_schema;

/* Metadata */

typedef struct {
    kt_uuid topic_id; /* v10+ */
    const char *name; /* nullable from v10 */
} kt_metadata_request_topic;

typedef struct {
    KT_ARRAY(kt_metadata_request_topic) topics; /* nullable from v1 */
    bool allow_auto_topic_creation;             /* v4+, default true */
    bool include_cluster_authorized_operations; /* v8-10 */
    bool include_topic_authorized_operations;   /* v8+ */
} kt_metadata_request;

typedef struct {
    int32_t node_id;
    const char *host;
    int32_t port;
    const char *rack; /* v1+, nullable, default NULL */
} kt_metadata_response_broker;

typedef struct {
    int16_t error_code;
    int32_t partition_index;
    int32_t leader_id;
    int32_t leader_epoch; /* v7+, default -1 */
    KT_ARRAY(int32_t) replica_nodes;
    KT_ARRAY(int32_t) isr_nodes;
    KT_ARRAY(int32_t) offline_replicas; /* v5+ */
} kt_metadata_response_partition;

typedef struct {
    int16_t error_code;
    const char *name; /* nullable from v12 */
    kt_uuid topic_id; /* v10+ */
    bool is_internal; /* v1+ */
    KT_ARRAY(kt_metadata_response_partition) partitions;
    int32_t topic_authorized_operations; /* v8+, default INT32_MIN */
} kt_metadata_response_topic;

typedef struct {
    int32_t throttle_time_ms; /* v3+ */
    KT_ARRAY(kt_metadata_response_broker) brokers;
    const char *cluster_id; /* v2+, nullable, default NULL */
    int32_t controller_id;  /* v1+, default -1 */
    KT_ARRAY(kt_metadata_response_topic) topics;
    int32_t cluster_authorized_operations; /* v8-10, default INT32_MIN */
} kt_metadata_response;

extern const kt_schema kt_metadata_request_schema, kt_metadata_response_schema;

/* DescribeCluster */

typedef struct {
    bool include_cluster_authorized_operations;
    int8_t endpoint_type; /* v1+, default 1 */
} kt_describe_cluster_request;

typedef struct {
    int32_t broker_id;
    const char *host;
    int32_t port;
    const char *rack; /* nullable, default NULL */
} kt_describe_cluster_response_broker;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code;
    const char *error_message; /* nullable, default NULL */
    int8_t endpoint_type;      /* v1+, default 1 */
    const char *cluster_id;
    int32_t controller_id; /* default -1 */
    KT_ARRAY(kt_describe_cluster_response_broker) brokers;
    int32_t cluster_authorized_operations; /* default INT32_MIN */
} kt_describe_cluster_response;

extern const kt_schema kt_describe_cluster_request_schema, kt_describe_cluster_response_schema;

/* DescribeLogDirs */

typedef struct {
    const char *topic;
    KT_ARRAY(int32_t) partitions;
} kt_describe_log_dirs_request_topic;

typedef struct {
    KT_ARRAY(kt_describe_log_dirs_request_topic) topics; /* nullable */
} kt_describe_log_dirs_request;

typedef struct {
    int32_t partition_index;
    int64_t partition_size;
    int64_t offset_lag;
    bool is_future_key;
} kt_describe_log_dirs_response_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_describe_log_dirs_response_partition) partitions;
} kt_describe_log_dirs_response_topic;

typedef struct {
    int16_t error_code;
    const char *log_dir;
    KT_ARRAY(kt_describe_log_dirs_response_topic) topics;
    int64_t total_bytes;  /* v4+, default -1 */
    int64_t usable_bytes; /* v4+, default -1 */
} kt_describe_log_dirs_response_dir;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code; /* v3+ */
    KT_ARRAY(kt_describe_log_dirs_response_dir) results;
} kt_describe_log_dirs_response;

extern const kt_schema kt_describe_log_dirs_request_schema, kt_describe_log_dirs_response_schema;
