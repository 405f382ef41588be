#include "protocol/messages/cluster.h"

#include "protocol/messages/notation.h"

// clang-format off

/* ApiVersions */

MESSAGE(api_versions_request,
    (client_software_name, SINCE(3)),
    (client_software_version, SINCE(3)));

STRUCT(api_versions_response_api,
    (api_key, ALL),
    (min_version, ALL),
    (max_version, ALL));

STRUCT(api_versions_response_supported_feature,
    (name, ALL),
    (min_version, ALL),
    (max_version, ALL));

STRUCT(api_versions_response_finalized_feature,
    (name, ALL),
    (max_version_level, ALL),
    (min_version_level, ALL));

MESSAGE(api_versions_response,
    (error_code, ALL),
    (api_keys, ALL, ARRAY_OF(api_versions_response_api)),
    (throttle_time_ms, SINCE(1)),
    (supported_features, SINCE(3), ARRAY_OF(api_versions_response_supported_feature), TAG(0)),
    (finalized_features_epoch, SINCE(3), DEFAULT(-1), TAG(1)),
    (finalized_features, SINCE(3), ARRAY_OF(api_versions_response_finalized_feature), TAG(2)),
    (zk_migration_ready, SINCE(3), TAG(3)));

/* Metadata */

STRUCT(metadata_request_topic,
    (topic_id, SINCE(10)),
    (name, ALL, NULLABLE_SINCE(10)));

MESSAGE(metadata_request,
    (topics, ALL, ARRAY_OF(metadata_request_topic), NULLABLE_SINCE(1)),
    (allow_auto_topic_creation, SINCE(4), DEFAULT(true)),
    (include_cluster_authorized_operations, BETWEEN(8, 10)),
    (include_topic_authorized_operations, SINCE(8)));

STRUCT(metadata_response_broker,
    (node_id, ALL),
    (host, ALL),
    (port, ALL),
    (rack, SINCE(1), NULLABLE, DEFAULT_NULL));

STRUCT(metadata_response_partition,
    (error_code, ALL),
    (partition_index, ALL),
    (leader_id, ALL),
    (leader_epoch, SINCE(7), DEFAULT(-1)),
    (replica_nodes, ALL, ARRAY_OF(int32)),
    (isr_nodes, ALL, ARRAY_OF(int32)),
    (offline_replicas, SINCE(5), ARRAY_OF(int32)));

STRUCT(metadata_response_topic,
    (error_code, ALL),
    (name, ALL, NULLABLE_SINCE(12)),
    (topic_id, SINCE(10)),
    (is_internal, SINCE(1)),
    (partitions, ALL, ARRAY_OF(metadata_response_partition)),
    (topic_authorized_operations, SINCE(8), DEFAULT(INT32_MIN)));

MESSAGE(metadata_response,
    (throttle_time_ms, SINCE(3)),
    (brokers, ALL, ARRAY_OF(metadata_response_broker)),
    (cluster_id, SINCE(2), NULLABLE, DEFAULT_NULL),
    (controller_id, SINCE(1), DEFAULT(-1)),
    (topics, ALL, ARRAY_OF(metadata_response_topic)),
    (cluster_authorized_operations, BETWEEN(8, 10), DEFAULT(INT32_MIN)));

/* DescribeCluster */

MESSAGE(describe_cluster_request,
    (include_cluster_authorized_operations, ALL),
    (endpoint_type, SINCE(1), DEFAULT(1)));

STRUCT(describe_cluster_response_broker,
    (broker_id, ALL),
    (host, ALL),
    (port, ALL),
    (rack, ALL, NULLABLE, DEFAULT_NULL));

MESSAGE(describe_cluster_response,
    (throttle_time_ms, ALL),
    (error_code, ALL),
    (error_message, ALL, NULLABLE, DEFAULT_NULL),
    (endpoint_type, SINCE(1), DEFAULT(1)),
    (cluster_id, ALL),
    (controller_id, ALL, DEFAULT(-1)),
    (brokers, ALL, ARRAY_OF(describe_cluster_response_broker)),
    (cluster_authorized_operations, ALL, DEFAULT(INT32_MIN)));

/* DescribeLogDirs */

STRUCT(describe_log_dirs_request_topic,
    (topic, ALL),
    (partitions, ALL, ARRAY_OF(int32)));

MESSAGE(describe_log_dirs_request,
    (topics, ALL, ARRAY_OF(describe_log_dirs_request_topic), NULLABLE));

STRUCT(describe_log_dirs_response_partition,
    (partition_index, ALL),
    (partition_size, ALL),
    (offset_lag, ALL),
    (is_future_key, ALL));

STRUCT(describe_log_dirs_response_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(describe_log_dirs_response_partition)));

STRUCT(describe_log_dirs_response_dir,
    (error_code, ALL),
    (log_dir, ALL),
    (topics, ALL, ARRAY_OF(describe_log_dirs_response_topic)),
    (total_bytes, SINCE(4), DEFAULT(-1)),
    (usable_bytes, SINCE(4), DEFAULT(-1)));

MESSAGE(describe_log_dirs_response,
    (throttle_time_ms, ALL),
    (error_code, SINCE(3)),
    (results, ALL, ARRAY_OF(describe_log_dirs_response_dir)));
