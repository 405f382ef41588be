/* The offsets that groups commit. protocol/types.h explains the members' types. */
#pragma once

#include "protocol/types.h"

/* OffsetCommit */

typedef struct {
    int32_t partition_index;
    int64_t committed_offset;
    int32_t committed_leader_epoch; /* v6+, default -1 */
    const char *committed_metadata; /* nullable */
} kt_offset_commit_request_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_offset_commit_request_partition) partitions;
} kt_offset_commit_request_topic;

typedef struct {
    const char *group_id;
    int32_t generation_id_or_member_epoch; /* default -1 */
    const char *member_id;
    const char *group_instance_id; /* v7+, nullable, default NULL */
    int64_t retention_time_ms;     /* v2-4, default -1 */
    KT_ARRAY(kt_offset_commit_request_topic) topics;
} kt_offset_commit_request;

typedef struct {
    int32_t partition_index;
    int16_t error_code;
} kt_offset_commit_response_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_offset_commit_response_partition) partitions;
} kt_offset_commit_response_topic;

typedef struct {
    int32_t throttle_time_ms; /* v3+ */
    KT_ARRAY(kt_offset_commit_response_topic) topics;
} kt_offset_commit_response;

extern const kt_schema kt_offset_commit_request_schema, kt_offset_commit_response_schema;

/* OffsetFetch */

typedef struct {
    const char *name;
    KT_ARRAY(int32_t) partition_indexes;
} kt_offset_fetch_request_topic;

typedef struct {
    const char *name;
    KT_ARRAY(int32_t) partition_indexes;
} kt_offset_fetch_request_group_topic;

typedef struct {
    const char *group_id;
    KT_ARRAY(kt_offset_fetch_request_group_topic) topics; /* nullable */
} kt_offset_fetch_request_group;

typedef struct {
    const char *group_id;                           /* v1-7 */
    KT_ARRAY(kt_offset_fetch_request_topic) topics; /* v1-7, nullable from v2 */
    KT_ARRAY(kt_offset_fetch_request_group) groups; /* v8+ */
    bool require_stable;                            /* v7+ */
} kt_offset_fetch_request;

typedef struct {
    int32_t partition_index;
    int64_t committed_offset;
    int32_t committed_leader_epoch; /* v5+, default -1 */
    const char *metadata;           /* nullable */
    int16_t error_code;
} kt_offset_fetch_response_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_offset_fetch_response_partition) partitions;
} kt_offset_fetch_response_topic;

typedef struct {
    int32_t partition_index;
    int64_t committed_offset;
    int32_t committed_leader_epoch; /* default -1 */
    const char *metadata;           /* nullable */
    int16_t error_code;
} kt_offset_fetch_response_group_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_offset_fetch_response_group_partition) partitions;
} kt_offset_fetch_response_group_topic;

typedef struct {
    const char *group_id;
    KT_ARRAY(kt_offset_fetch_response_group_topic) topics;
    int16_t error_code;
} kt_offset_fetch_response_group;

typedef struct {
    int32_t throttle_time_ms;                        /* v3+ */
    KT_ARRAY(kt_offset_fetch_response_topic) topics; /* v1-7 */
    int16_t error_code;                              /* v2-7 */
    KT_ARRAY(kt_offset_fetch_response_group) groups; /* v8+ */
} kt_offset_fetch_response;

extern const kt_schema kt_offset_fetch_request_schema, kt_offset_fetch_response_schema;

/* OffsetDelete */

typedef struct {
    int32_t partition_index;
} kt_offset_delete_request_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_offset_delete_request_partition) partitions;
} kt_offset_delete_request_topic;

typedef struct {
    const char *group_id;
    KT_ARRAY(kt_offset_delete_request_topic) topics;
} kt_offset_delete_request;

typedef struct {
    int32_t partition_index;
    int16_t error_code;
} kt_offset_delete_response_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_offset_delete_response_partition) partitions;
} kt_offset_delete_response_topic;

typedef struct {
    int16_t error_code;
    int32_t throttle_time_ms;
    KT_ARRAY(kt_offset_delete_response_topic) topics;
} kt_offset_delete_response;

extern const kt_schema kt_offset_delete_request_schema, kt_offset_delete_response_schema;
