#include "protocol/messages/groups.h"

#include "protocol/messages/notation.h"

// clang-format off

/* FindCoordinator */

MESSAGE(find_coordinator_request,
    (key, UNTIL(3)),
    (key_type, SINCE(1)),
    (coordinator_keys, SINCE(4), ARRAY_OF(string)));

STRUCT(find_coordinator_response_coordinator,
    (key, ALL),
    (node_id, ALL),
    (host, ALL),
    (port, ALL),
    (error_code, ALL),
    (error_message, ALL, NULLABLE));

MESSAGE(find_coordinator_response,
    (throttle_time_ms, SINCE(1)),
    (error_code, UNTIL(3)),
    (error_message, BETWEEN(1, 3), NULLABLE),
    (node_id, UNTIL(3)),
    (host, UNTIL(3)),
    (port, UNTIL(3)),
    (coordinators, SINCE(4), ARRAY_OF(find_coordinator_response_coordinator)));

/* JoinGroup */

STRUCT(join_group_request_protocol,
    (name, ALL),
    (metadata, ALL));

MESSAGE(join_group_request,
    (group_id, ALL),
    (session_timeout_ms, ALL),
    (rebalance_timeout_ms, SINCE(1), DEFAULT(-1)),
    (member_id, ALL),
    (group_instance_id, SINCE(5), NULLABLE, DEFAULT_NULL),
    (protocol_type, ALL),
    (protocols, ALL, ARRAY_OF(join_group_request_protocol)),
    (reason, SINCE(8), NULLABLE, DEFAULT_NULL));

STRUCT(join_group_response_member,
    (member_id, ALL),
    (group_instance_id, SINCE(5), NULLABLE, DEFAULT_NULL),
    (metadata, ALL));

MESSAGE(join_group_response,
    (throttle_time_ms, SINCE(2)),
    (error_code, ALL),
    (generation_id, ALL, DEFAULT(-1)),
    (protocol_type, SINCE(7), NULLABLE, DEFAULT_NULL),
    (protocol_name, ALL, NULLABLE_SINCE(7)),
    (leader, ALL),
    (skip_assignment, SINCE(9)),
    (member_id, ALL),
    (members, ALL, ARRAY_OF(join_group_response_member)));

/* SyncGroup */

STRUCT(sync_group_request_assignment,
    (member_id, ALL),
    (assignment, ALL));

MESSAGE(sync_group_request,
    (group_id, ALL),
    (generation_id, ALL),
    (member_id, ALL),
    (group_instance_id, SINCE(3), NULLABLE, DEFAULT_NULL),
    (protocol_type, SINCE(5), NULLABLE, DEFAULT_NULL),
    (protocol_name, SINCE(5), NULLABLE, DEFAULT_NULL),
    (assignments, ALL, ARRAY_OF(sync_group_request_assignment)));

MESSAGE(sync_group_response,
    (throttle_time_ms, SINCE(1)),
    (error_code, ALL),
    (protocol_type, SINCE(5), NULLABLE, DEFAULT_NULL),
    (protocol_name, SINCE(5), NULLABLE, DEFAULT_NULL),
    (assignment, ALL));

/* Heartbeat */

MESSAGE(heartbeat_request,
    (group_id, ALL),
    (generation_id, ALL),
    (member_id, ALL),
    (group_instance_id, SINCE(3), NULLABLE, DEFAULT_NULL));

MESSAGE(heartbeat_response,
    (throttle_time_ms, SINCE(1)),
    (error_code, ALL));

/* LeaveGroup */

STRUCT(leave_group_request_member,
    (member_id, ALL),
    (group_instance_id, ALL, NULLABLE, DEFAULT_NULL),
    (reason, SINCE(5), NULLABLE, DEFAULT_NULL));

MESSAGE(leave_group_request,
    (group_id, ALL),
    (member_id, UNTIL(2)),
    (members, SINCE(3), ARRAY_OF(leave_group_request_member)));

STRUCT(leave_group_response_member,
    (member_id, ALL),
    (group_instance_id, ALL, NULLABLE),
    (error_code, ALL));

MESSAGE(leave_group_response,
    (throttle_time_ms, SINCE(1)),
    (error_code, ALL),
    (members, SINCE(3), ARRAY_OF(leave_group_response_member)));

/* DescribeGroups */

MESSAGE(describe_groups_request,
    (groups, ALL, ARRAY_OF(string)),
    (include_authorized_operations, SINCE(3)));

STRUCT(describe_groups_response_member,
    (member_id, ALL),
    (group_instance_id, SINCE(4), NULLABLE, DEFAULT_NULL),
    (client_id, ALL),
    (client_host, ALL),
    (member_metadata, ALL),
    (member_assignment, ALL));

STRUCT(describe_groups_response_group,
    (error_code, ALL),
    (group_id, ALL),
    (group_state, ALL),
    (protocol_type, ALL),
    (protocol_data, ALL),
    (members, ALL, ARRAY_OF(describe_groups_response_member)),
    (authorized_operations, SINCE(3), DEFAULT(INT32_MIN)));

MESSAGE(describe_groups_response,
    (throttle_time_ms, SINCE(1)),
    (groups, ALL, ARRAY_OF(describe_groups_response_group)));

/* ListGroups */

MESSAGE(list_groups_request,
    (states_filter, SINCE(4), ARRAY_OF(string)),
    (types_filter, SINCE(5), ARRAY_OF(string)));

STRUCT(list_groups_response_group,
    (group_id, ALL),
    (protocol_type, ALL),
    (group_state, SINCE(4)),
    (group_type, SINCE(5)));

MESSAGE(list_groups_response,
    (throttle_time_ms, SINCE(1)),
    (error_code, ALL),
    (groups, ALL, ARRAY_OF(list_groups_response_group)));

/* DeleteGroups */

MESSAGE(delete_groups_request,
    (groups_names, ALL, ARRAY_OF(string)));

STRUCT(delete_groups_response_group,
    (group_id, ALL),
    (error_code, ALL));

MESSAGE(delete_groups_response,
    (throttle_time_ms, ALL),
    (results, ALL, ARRAY_OF(delete_groups_response_group)));
