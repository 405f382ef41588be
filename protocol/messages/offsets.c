#include "protocol/messages/offsets.h"

#include "protocol/messages/notation.h"

// clang-format off

/* OffsetCommit */

STRUCT(offset_commit_request_partition,
    (partition_index, ALL),
    (committed_offset, ALL),
    (committed_leader_epoch, SINCE(6), DEFAULT(-1)),
    (committed_metadata, ALL, NULLABLE));

STRUCT(offset_commit_request_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(offset_commit_request_partition)));

MESSAGE(offset_commit_request,
    (group_id, ALL),
    (generation_id_or_member_epoch, ALL, DEFAULT(-1)),
    (member_id, ALL),
    (group_instance_id, SINCE(7), NULLABLE, DEFAULT_NULL),
    (retention_time_ms, UNTIL(4), DEFAULT(-1)),
    (topics, ALL, ARRAY_OF(offset_commit_request_topic)));

STRUCT(offset_commit_response_partition,
    (partition_index, ALL),
    (error_code, ALL));

STRUCT(offset_commit_response_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(offset_commit_response_partition)));

MESSAGE(offset_commit_response,
    (throttle_time_ms, SINCE(3)),
    (topics, ALL, ARRAY_OF(offset_commit_response_topic)));

/* OffsetFetch */

STRUCT(offset_fetch_request_topic,
    (name, ALL),
    (partition_indexes, ALL, ARRAY_OF(int32)));

STRUCT(offset_fetch_request_group_topic,
    (name, ALL),
    (partition_indexes, ALL, ARRAY_OF(int32)));

STRUCT(offset_fetch_request_group,
    (group_id, ALL),
    (topics, ALL, ARRAY_OF(offset_fetch_request_group_topic), NULLABLE));

MESSAGE(offset_fetch_request,
    (group_id, UNTIL(7)),
    (topics, UNTIL(7), ARRAY_OF(offset_fetch_request_topic), NULLABLE_SINCE(2)),
    (groups, SINCE(8), ARRAY_OF(offset_fetch_request_group)),
    (require_stable, SINCE(7)));

STRUCT(offset_fetch_response_partition,
    (partition_index, ALL),
    (committed_offset, ALL),
    (committed_leader_epoch, SINCE(5), DEFAULT(-1)),
    (metadata, ALL, NULLABLE),
    (error_code, ALL));

STRUCT(offset_fetch_response_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(offset_fetch_response_partition)));

STRUCT(offset_fetch_response_group_partition,
    (partition_index, ALL),
    (committed_offset, ALL),
    (committed_leader_epoch, ALL, DEFAULT(-1)),
    (metadata, ALL, NULLABLE),
    (error_code, ALL));

STRUCT(offset_fetch_response_group_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(offset_fetch_response_group_partition)));

STRUCT(offset_fetch_response_group,
    (group_id, ALL),
    (topics, ALL, ARRAY_OF(offset_fetch_response_group_topic)),
    (error_code, ALL));

MESSAGE(offset_fetch_response,
    (throttle_time_ms, SINCE(3)),
    (topics, UNTIL(7), ARRAY_OF(offset_fetch_response_topic)),
    (error_code, BETWEEN(2, 7)),
    (groups, SINCE(8), ARRAY_OF(offset_fetch_response_group)));

/* OffsetDelete */

STRUCT(offset_delete_request_partition,
    (partition_index, ALL));

STRUCT(offset_delete_request_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(offset_delete_request_partition)));

MESSAGE(offset_delete_request,
    (group_id, ALL),
    (topics, ALL, ARRAY_OF(offset_delete_request_topic)));

STRUCT(offset_delete_response_partition,
    (partition_index, ALL),
    (error_code, ALL));

STRUCT(offset_delete_response_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(offset_delete_response_partition)));

MESSAGE(offset_delete_response,
    (error_code, ALL),
    (throttle_time_ms, ALL),
    (topics, ALL, ARRAY_OF(offset_delete_response_topic)));
