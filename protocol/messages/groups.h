/* Consumer groups and their members. protocol/types.h explains the members' types. */
#pragma once

#include "protocol/types.h"

/* FindCoordinator */

typedef struct {
    const char *key;                         /* v0-3 */
    int8_t key_type;                         /* v1+ */
    KT_ARRAY(const char *) coordinator_keys; /* v4+ */
} kt_find_coordinator_request;

typedef struct {
    const char *key;
    int32_t node_id;
    const char *host;
    int32_t port;
    int16_t error_code;
    const char *error_message; /* nullable */
} kt_find_coordinator_response_coordinator;

typedef struct {
    int32_t throttle_time_ms;                                        /* v1+ */
    int16_t error_code;                                              /* v0-3 */
    const char *error_message;                                       /* v1-3, nullable */
    int32_t node_id;                                                 /* v0-3 */
    const char *host;                                                /* v0-3 */
    int32_t port;                                                    /* v0-3 */
    KT_ARRAY(kt_find_coordinator_response_coordinator) coordinators; /* v4+ */
} kt_find_coordinator_response;

extern const kt_schema kt_find_coordinator_request_schema, kt_find_coordinator_response_schema;

/* JoinGroup */

typedef struct {
    const char *name;
    kt_bytes metadata;
} kt_join_group_request_protocol;

typedef struct {
    const char *group_id;
    int32_t session_timeout_ms;
    int32_t rebalance_timeout_ms; /* v1+, default -1 */
    const char *member_id;
    const char *group_instance_id; /* v5+, nullable, default NULL */
    const char *protocol_type;
    KT_ARRAY(kt_join_group_request_protocol) protocols;
    const char *reason; /* v8+, nullable, default NULL */
} kt_join_group_request;

typedef struct {
    const char *member_id;
    const char *group_instance_id; /* v5+, nullable, default NULL */
    kt_bytes metadata;
} kt_join_group_response_member;

typedef struct {
    int32_t throttle_time_ms; /* v2+ */
    int16_t error_code;
    int32_t generation_id;     /* default -1 */
    const char *protocol_type; /* v7+, nullable, default NULL */
    const char *protocol_name; /* nullable from v7 */
    const char *leader;
    bool skip_assignment; /* v9+ */
    const char *member_id;
    KT_ARRAY(kt_join_group_response_member) members;
} kt_join_group_response;

extern const kt_schema kt_join_group_request_schema, kt_join_group_response_schema;

/* SyncGroup */

typedef struct {
    const char *member_id;
    kt_bytes assignment;
} kt_sync_group_request_assignment;

typedef struct {
    const char *group_id;
    int32_t generation_id;
    const char *member_id;
    const char *group_instance_id; /* v3+, nullable, default NULL */
    const char *protocol_type;     /* v5+, nullable, default NULL */
    const char *protocol_name;     /* v5+, nullable, default NULL */
    KT_ARRAY(kt_sync_group_request_assignment) assignments;
} kt_sync_group_request;

typedef struct {
    int32_t throttle_time_ms; /* v1+ */
    int16_t error_code;
    const char *protocol_type; /* v5+, nullable, default NULL */
    const char *protocol_name; /* v5+, nullable, default NULL */
    kt_bytes assignment;
} kt_sync_group_response;

extern const kt_schema kt_sync_group_request_schema, kt_sync_group_response_schema;

/* Heartbeat */

typedef struct {
    const char *group_id;
    int32_t generation_id;
    const char *member_id;
    const char *group_instance_id; /* v3+, nullable, default NULL */
} kt_heartbeat_request;

typedef struct {
    int32_t throttle_time_ms; /* v1+ */
    int16_t error_code;
} kt_heartbeat_response;

extern const kt_schema kt_heartbeat_request_schema, kt_heartbeat_response_schema;

/* LeaveGroup */

typedef struct {
    const char *member_id;
    const char *group_instance_id; /* nullable, default NULL */
    const char *reason;            /* v5+, nullable, default NULL */
} kt_leave_group_request_member;

typedef struct {
    const char *group_id;
    const char *member_id;                           /* v0-2 */
    KT_ARRAY(kt_leave_group_request_member) members; /* v3+ */
} kt_leave_group_request;

typedef struct {
    const char *member_id;
    const char *group_instance_id; /* nullable */
    int16_t error_code;
} kt_leave_group_response_member;

typedef struct {
    int32_t throttle_time_ms; /* v1+ */
    int16_t error_code;
    KT_ARRAY(kt_leave_group_response_member) members; /* v3+ */
} kt_leave_group_response;

extern const kt_schema kt_leave_group_request_schema, kt_leave_group_response_schema;

/* DescribeGroups */

typedef struct {
    KT_ARRAY(const char *) groups;
    bool include_authorized_operations; /* v3+ */
} kt_describe_groups_request;

typedef struct {
    const char *member_id;
    const char *group_instance_id; /* v4+, nullable, default NULL */
    const char *client_id;
    const char *client_host;
    kt_bytes member_metadata;
    kt_bytes member_assignment;
} kt_describe_groups_response_member;

typedef struct {
    int16_t error_code;
    const char *group_id;
    const char *group_state;
    const char *protocol_type;
    const char *protocol_data;
    KT_ARRAY(kt_describe_groups_response_member) members;
    int32_t authorized_operations; /* v3+, default INT32_MIN */
} kt_describe_groups_response_group;

typedef struct {
    int32_t throttle_time_ms; /* v1+ */
    KT_ARRAY(kt_describe_groups_response_group) groups;
} kt_describe_groups_response;

extern const kt_schema kt_describe_groups_request_schema, kt_describe_groups_response_schema;

/* ListGroups */

typedef struct {
    KT_ARRAY(const char *) states_filter; /* v4+ */
    KT_ARRAY(const char *) types_filter;  /* v5+ */
} kt_list_groups_request;

typedef struct {
    const char *group_id;
    const char *protocol_type;
    const char *group_state; /* v4+ */
    const char *group_type;  /* v5+ */
} kt_list_groups_response_group;

typedef struct {
    int32_t throttle_time_ms; /* v1+ */
    int16_t error_code;
    KT_ARRAY(kt_list_groups_response_group) groups;
} kt_list_groups_response;

extern const kt_schema kt_list_groups_request_schema, kt_list_groups_response_schema;

/* DeleteGroups */

typedef struct {
    KT_ARRAY(const char *) groups_names;
} kt_delete_groups_request;

typedef struct {
    const char *group_id;
    int16_t error_code;
} kt_delete_groups_response_group;

typedef struct {
    int32_t throttle_time_ms;
    KT_ARRAY(kt_delete_groups_response_group) results;
} kt_delete_groups_response;

extern const kt_schema kt_delete_groups_request_schema, kt_delete_groups_response_schema;
