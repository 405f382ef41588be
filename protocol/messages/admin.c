#include "protocol/messages/admin.h"

#include "protocol/messages/notation.h"

// clang-format off

/* CreateTopics */

STRUCT(create_topics_request_assignment,
    (partition_index, ALL),
    (broker_ids, ALL, ARRAY_OF(int32)));

STRUCT(create_topics_request_config,
    (name, ALL),
    (value, ALL, NULLABLE));

STRUCT(create_topics_request_topic,
    (name, ALL),
    (num_partitions, ALL),
    (replication_factor, ALL),
    (assignments, ALL, ARRAY_OF(create_topics_request_assignment)),
    (configs, ALL, ARRAY_OF(create_topics_request_config)));

MESSAGE(create_topics_request,
    (topics, ALL, ARRAY_OF(create_topics_request_topic)),
    (timeout_ms, ALL, DEFAULT(60000)),
    (validate_only, SINCE(1)));

STRUCT(create_topics_response_config,
    (name, ALL),
    (value, ALL, NULLABLE),
    (read_only, ALL),
    (config_source, ALL, DEFAULT(-1)),
    (is_sensitive, ALL));

STRUCT(create_topics_response_topic,
    (name, ALL),
    (topic_id, SINCE(7)),
    (error_code, ALL),
    (error_message, SINCE(1), NULLABLE),
    (topic_config_error_code, SINCE(5), TAG(0)),
    (num_partitions, SINCE(5), DEFAULT(-1)),
    (replication_factor, SINCE(5), DEFAULT(-1)),
    (configs, SINCE(5), ARRAY_OF(create_topics_response_config), NULLABLE));

MESSAGE(create_topics_response,
    (throttle_time_ms, SINCE(2)),
    (topics, ALL, ARRAY_OF(create_topics_response_topic)));

/* DeleteTopics */

STRUCT(delete_topics_request_topic,
    (name, ALL, NULLABLE, DEFAULT_NULL),
    (topic_id, ALL));

MESSAGE(delete_topics_request,
    (topics, SINCE(6), ARRAY_OF(delete_topics_request_topic)),
    (topic_names, UNTIL(5), ARRAY_OF(string)),
    (timeout_ms, ALL));

STRUCT(delete_topics_response_topic,
    (name, ALL, NULLABLE_SINCE(6)),
    (topic_id, SINCE(6)),
    (error_code, ALL),
    (error_message, SINCE(5), NULLABLE, DEFAULT_NULL));

MESSAGE(delete_topics_response,
    (throttle_time_ms, SINCE(1)),
    (responses, ALL, ARRAY_OF(delete_topics_response_topic)));

/* CreatePartitions */

STRUCT(create_partitions_request_assignment,
    (broker_ids, ALL, ARRAY_OF(int32)));

STRUCT(create_partitions_request_topic,
    (name, ALL),
    (count, ALL),
    (assignments, ALL, ARRAY_OF(create_partitions_request_assignment), NULLABLE));

MESSAGE(create_partitions_request,
    (topics, ALL, ARRAY_OF(create_partitions_request_topic)),
    (timeout_ms, ALL),
    (validate_only, ALL));

STRUCT(create_partitions_response_topic,
    (name, ALL),
    (error_code, ALL),
    (error_message, ALL, NULLABLE, DEFAULT_NULL));

MESSAGE(create_partitions_response,
    (throttle_time_ms, ALL),
    (results, ALL, ARRAY_OF(create_partitions_response_topic)));

/* DescribeConfigs */

STRUCT(describe_configs_request_resource,
    (resource_type, ALL),
    (resource_name, ALL),
    (configuration_keys, ALL, ARRAY_OF(string), NULLABLE));

MESSAGE(describe_configs_request,
    (resources, ALL, ARRAY_OF(describe_configs_request_resource)),
    (include_synonyms, SINCE(1)),
    (include_documentation, SINCE(3)));

STRUCT(describe_configs_response_synonym,
    (name, ALL),
    (value, ALL, NULLABLE),
    (source, ALL));

STRUCT(describe_configs_response_config,
    (name, ALL),
    (value, ALL, NULLABLE),
    (read_only, ALL),
    (is_default, UNTIL(0)),
    (config_source, SINCE(1), DEFAULT(-1)),
    (is_sensitive, ALL),
    (synonyms, SINCE(1), ARRAY_OF(describe_configs_response_synonym)),
    (config_type, SINCE(3)),
    (documentation, SINCE(3), NULLABLE));

STRUCT(describe_configs_response_resource,
    (error_code, ALL),
    (error_message, ALL, NULLABLE),
    (resource_type, ALL),
    (resource_name, ALL),
    (configs, ALL, ARRAY_OF(describe_configs_response_config)));

MESSAGE(describe_configs_response,
    (throttle_time_ms, ALL),
    (results, ALL, ARRAY_OF(describe_configs_response_resource)));

/* AlterConfigs */

STRUCT(alter_configs_request_config,
    (name, ALL),
    (value, ALL, NULLABLE));

STRUCT(alter_configs_request_resource,
    (resource_type, ALL),
    (resource_name, ALL),
    (configs, ALL, ARRAY_OF(alter_configs_request_config)));

MESSAGE(alter_configs_request,
    (resources, ALL, ARRAY_OF(alter_configs_request_resource)),
    (validate_only, ALL));

STRUCT(alter_configs_response_resource,
    (error_code, ALL),
    (error_message, ALL, NULLABLE),
    (resource_type, ALL),
    (resource_name, ALL));

MESSAGE(alter_configs_response,
    (throttle_time_ms, ALL),
    (responses, ALL, ARRAY_OF(alter_configs_response_resource)));

/* IncrementalAlterConfigs */

STRUCT(incremental_alter_configs_request_config,
    (name, ALL),
    (config_operation, ALL),
    (value, ALL, NULLABLE));

STRUCT(incremental_alter_configs_request_resource,
    (resource_type, ALL),
    (resource_name, ALL),
    (configs, ALL, ARRAY_OF(incremental_alter_configs_request_config)));

MESSAGE(incremental_alter_configs_request,
    (resources, ALL, ARRAY_OF(incremental_alter_configs_request_resource)),
    (validate_only, ALL));

STRUCT(incremental_alter_configs_response_resource,
    (error_code, ALL),
    (error_message, ALL, NULLABLE),
    (resource_type, ALL),
    (resource_name, ALL));

MESSAGE(incremental_alter_configs_response,
    (throttle_time_ms, ALL),
    (responses, ALL, ARRAY_OF(incremental_alter_configs_response_resource)));
