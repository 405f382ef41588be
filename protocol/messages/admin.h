/* Changing topics and their settings. protocol/types.h explains the members' types. */
#pragma once

#include "protocol/types.h"

/* CreateTopics */

typedef struct {
    int32_t partition_index;
    KT_ARRAY(int32_t) broker_ids;
} kt_create_topics_request_assignment;

typedef struct {
    const char *name;
    const char *value; /* nullable */
} kt_create_topics_request_config;

typedef struct {
    const char *name;
    int32_t num_partitions;
    int16_t replication_factor;
    KT_ARRAY(kt_create_topics_request_assignment) assignments;
    KT_ARRAY(kt_create_topics_request_config) configs;
} kt_create_topics_request_topic;

typedef struct {
    KT_ARRAY(kt_create_topics_request_topic) topics;
    int32_t timeout_ms; /* default 60000 */
    bool validate_only; /* v1+ */
} kt_create_topics_request;

typedef struct {
    const char *name;
    const char *value; /* nullable */
    bool read_only;
    int8_t config_source; /* default -1 */
    bool is_sensitive;
} kt_create_topics_response_config;

typedef struct {
    const char *name;
    kt_uuid topic_id; /* v7+ */
    int16_t error_code;
    const char *error_message;                          /* v1+, nullable */
    int16_t topic_config_error_code;                    /* v5+ */
    int32_t num_partitions;                             /* v5+, default -1 */
    int16_t replication_factor;                         /* v5+, default -1 */
    KT_ARRAY(kt_create_topics_response_config) configs; /* v5+, nullable */
} kt_create_topics_response_topic;

typedef struct {
    int32_t throttle_time_ms; /* v2+ */
    KT_ARRAY(kt_create_topics_response_topic) topics;
} kt_create_topics_response;

extern const kt_schema kt_create_topics_request_schema, kt_create_topics_response_schema;

/* DeleteTopics */

typedef struct {
    const char *name; /* nullable, default NULL */
    kt_uuid topic_id;
} kt_delete_topics_request_topic;

typedef struct {
    KT_ARRAY(kt_delete_topics_request_topic) topics; /* v6+ */
    KT_ARRAY(const char *) topic_names;              /* v0-5 */
    int32_t timeout_ms;
} kt_delete_topics_request;

typedef struct {
    const char *name; /* nullable from v6 */
    kt_uuid topic_id; /* v6+ */
    int16_t error_code;
    const char *error_message; /* v5+, nullable, default NULL */
} kt_delete_topics_response_topic;

typedef struct {
    int32_t throttle_time_ms; /* v1+ */
    KT_ARRAY(kt_delete_topics_response_topic) responses;
} kt_delete_topics_response;

extern const kt_schema kt_delete_topics_request_schema, kt_delete_topics_response_schema;

/* CreatePartitions */

typedef struct {
    KT_ARRAY(int32_t) broker_ids;
} kt_create_partitions_request_assignment;

typedef struct {
    const char *name;
    int32_t count;
    KT_ARRAY(kt_create_partitions_request_assignment) assignments; /* nullable */
} kt_create_partitions_request_topic;

typedef struct {
    KT_ARRAY(kt_create_partitions_request_topic) topics;
    int32_t timeout_ms;
    bool validate_only;
} kt_create_partitions_request;

typedef struct {
    const char *name;
    int16_t error_code;
    const char *error_message; /* nullable, default NULL */
} kt_create_partitions_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    KT_ARRAY(kt_create_partitions_response_topic) results;
} kt_create_partitions_response;

extern const kt_schema kt_create_partitions_request_schema, kt_create_partitions_response_schema;

/* DescribeConfigs */

typedef struct {
    int8_t resource_type;
    const char *resource_name;
    KT_ARRAY(const char *) configuration_keys; /* nullable */
} kt_describe_configs_request_resource;

typedef struct {
    KT_ARRAY(kt_describe_configs_request_resource) resources;
    bool include_synonyms;      /* v1+ */
    bool include_documentation; /* v3+ */
} kt_describe_configs_request;

typedef struct {
    const char *name;
    const char *value; /* nullable */
    int8_t source;
} kt_describe_configs_response_synonym;

typedef struct {
    const char *name;
    const char *value; /* nullable */
    bool read_only;
    bool is_default;      /* v0 */
    int8_t config_source; /* v1+, default -1 */
    bool is_sensitive;
    KT_ARRAY(kt_describe_configs_response_synonym) synonyms; /* v1+ */
    int8_t config_type;                                      /* v3+ */
    const char *documentation;                               /* v3+, nullable */
} kt_describe_configs_response_config;

typedef struct {
    int16_t error_code;
    const char *error_message; /* nullable */
    int8_t resource_type;
    const char *resource_name;
    KT_ARRAY(kt_describe_configs_response_config) configs;
} kt_describe_configs_response_resource;

typedef struct {
    int32_t throttle_time_ms;
    KT_ARRAY(kt_describe_configs_response_resource) results;
} kt_describe_configs_response;

extern const kt_schema kt_describe_configs_request_schema, kt_describe_configs_response_schema;

/* AlterConfigs */

typedef struct {
    const char *name;
    const char *value; /* nullable */
} kt_alter_configs_request_config;

typedef struct {
    int8_t resource_type;
    const char *resource_name;
    KT_ARRAY(kt_alter_configs_request_config) configs;
} kt_alter_configs_request_resource;

typedef struct {
    KT_ARRAY(kt_alter_configs_request_resource) resources;
    bool validate_only;
} kt_alter_configs_request;

typedef struct {
    int16_t error_code;
    const char *error_message; /* nullable */
    int8_t resource_type;
    const char *resource_name;
} kt_alter_configs_response_resource;

typedef struct {
    int32_t throttle_time_ms;
    KT_ARRAY(kt_alter_configs_response_resource) responses;
} kt_alter_configs_response;

extern const kt_schema kt_alter_configs_request_schema, kt_alter_configs_response_schema;

/* IncrementalAlterConfigs */

typedef struct {
    const char *name;
    int8_t config_operation;
    const char *value; /* nullable */
} kt_incremental_alter_configs_request_config;

typedef struct {
    int8_t resource_type;
    const char *resource_name;
    KT_ARRAY(kt_incremental_alter_configs_request_config) configs;
} kt_incremental_alter_configs_request_resource;

typedef struct {
    KT_ARRAY(kt_incremental_alter_configs_request_resource) resources;
    bool validate_only;
} kt_incremental_alter_configs_request;

typedef struct {
    int16_t error_code;
    const char *error_message; /* nullable */
    int8_t resource_type;
    const char *resource_name;
} kt_incremental_alter_configs_response_resource;

typedef struct {
    int32_t throttle_time_ms;
    KT_ARRAY(kt_incremental_alter_configs_response_resource) responses;
} kt_incremental_alter_configs_response;

extern const kt_schema kt_incremental_alter_configs_request_schema,
    kt_incremental_alter_configs_response_schema;
