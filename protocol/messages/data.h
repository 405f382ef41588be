/* Writing and reading records. protocol/types.h explains the members' types. */
#pragma once

#include "protocol/types.h"

/* Produce */

typedef struct {
    int32_t index;
    kt_records records; /* nullable */
} kt_produce_request_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_produce_request_partition) partition_data;
} kt_produce_request_topic;

typedef struct {
    const char *transactional_id; /* nullable, default NULL */
    int16_t acks;
    int32_t timeout_ms;
    KT_ARRAY(kt_produce_request_topic) topic_data;
} kt_produce_request;

typedef struct {
    int32_t batch_index;
    const char *batch_index_error_message; /* nullable, default NULL */
} kt_produce_response_record_error;

typedef struct {
    int32_t index;
    int16_t error_code;
    int64_t base_offset;
    int64_t log_append_time_ms;                               /* default -1 */
    int64_t log_start_offset;                                 /* v5+, default -1 */
    KT_ARRAY(kt_produce_response_record_error) record_errors; /* v8+ */
    const char *error_message;                                /* v8+, nullable, default NULL */
} kt_produce_response_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_produce_response_partition) partition_responses;
} kt_produce_response_topic;

typedef struct {
    KT_ARRAY(kt_produce_response_topic) responses;
    int32_t throttle_time_ms;
} kt_produce_response;

extern const kt_schema kt_produce_request_schema, kt_produce_response_schema;

/* Fetch */

typedef struct {
    int32_t partition;
    int32_t current_leader_epoch; /* v9+, default -1 */
    int64_t fetch_offset;
    int32_t last_fetched_epoch; /* v12+, default -1 */
    int64_t log_start_offset;   /* v5+, default -1 */
    int32_t partition_max_bytes;
} kt_fetch_request_partition;

typedef struct {
    const char *topic;
    KT_ARRAY(kt_fetch_request_partition) partitions;
} kt_fetch_request_topic;

typedef struct {
    const char *topic;
    KT_ARRAY(int32_t) partitions;
} kt_fetch_request_forgotten_topic;

typedef struct {
    const char *cluster_id; /* v12+, nullable, default NULL */
    int32_t replica_id;     /* default -1 */
    int32_t max_wait_ms;
    int32_t min_bytes;
    int32_t max_bytes; /* default INT32_MAX */
    int8_t isolation_level;
    int32_t session_id;    /* v7+ */
    int32_t session_epoch; /* v7+, default -1 */
    KT_ARRAY(kt_fetch_request_topic) topics;
    KT_ARRAY(kt_fetch_request_forgotten_topic) forgotten_topics_data; /* v7+ */
    const char *rack_id;                                              /* v11+ */
} kt_fetch_request;

typedef struct {
    int32_t epoch;      /* default -1 */
    int64_t end_offset; /* default -1 */
} kt_fetch_response_diverging_epoch;

typedef struct {
    int32_t leader_id;    /* default -1 */
    int32_t leader_epoch; /* default -1 */
} kt_fetch_response_current_leader;

typedef struct {
    int64_t end_offset; /* default -1 */
    int32_t epoch;      /* default -1 */
} kt_fetch_response_snapshot_id;

typedef struct {
    int64_t producer_id;
    int64_t first_offset;
} kt_fetch_response_aborted_transaction;

typedef struct {
    int32_t partition_index;
    int16_t error_code;
    int64_t high_watermark;
    int64_t last_stable_offset;                                           /* default -1 */
    int64_t log_start_offset;                                             /* v5+, default -1 */
    kt_fetch_response_diverging_epoch diverging_epoch;                    /* v12+ */
    kt_fetch_response_current_leader current_leader;                      /* v12+ */
    kt_fetch_response_snapshot_id snapshot_id;                            /* v12+ */
    KT_ARRAY(kt_fetch_response_aborted_transaction) aborted_transactions; /* nullable */
    int32_t preferred_read_replica;                                       /* v11+, default -1 */
    kt_records records;                                                   /* nullable */
} kt_fetch_response_partition;

typedef struct {
    const char *topic;
    KT_ARRAY(kt_fetch_response_partition) partitions;
} kt_fetch_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code; /* v7+ */
    int32_t session_id; /* v7+ */
    KT_ARRAY(kt_fetch_response_topic) responses;
} kt_fetch_response;

extern const kt_schema kt_fetch_request_schema, kt_fetch_response_schema;

/* ListOffsets */

typedef struct {
    int32_t partition_index;
    int32_t current_leader_epoch; /* v4+, default -1 */
    int64_t timestamp;
} kt_list_offsets_request_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_list_offsets_request_partition) partitions;
} kt_list_offsets_request_topic;

typedef struct {
    int32_t replica_id;
    int8_t isolation_level; /* v2+ */
    KT_ARRAY(kt_list_offsets_request_topic) topics;
} kt_list_offsets_request;

typedef struct {
    int32_t partition_index;
    int16_t error_code;
    int64_t timestamp;    /* default -1 */
    int64_t offset;       /* default -1 */
    int32_t leader_epoch; /* v4+, default -1 */
} kt_list_offsets_response_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_list_offsets_response_partition) partitions;
} kt_list_offsets_response_topic;

typedef struct {
    int32_t throttle_time_ms; /* v2+ */
    KT_ARRAY(kt_list_offsets_response_topic) topics;
} kt_list_offsets_response;

extern const kt_schema kt_list_offsets_request_schema, kt_list_offsets_response_schema;

/* OffsetForLeaderEpoch */

typedef struct {
    int32_t partition;
    int32_t current_leader_epoch; /* default -1 */
    int32_t leader_epoch;
} kt_offset_for_leader_epoch_request_partition;

typedef struct {
    const char *topic;
    KT_ARRAY(kt_offset_for_leader_epoch_request_partition) partitions;
} kt_offset_for_leader_epoch_request_topic;

typedef struct {
    int32_t replica_id; /* v3+, default -2 */
    KT_ARRAY(kt_offset_for_leader_epoch_request_topic) topics;
} kt_offset_for_leader_epoch_request;

typedef struct {
    int16_t error_code;
    int32_t partition;
    int32_t leader_epoch; /* default -1 */
    int64_t end_offset;   /* default -1 */
} kt_offset_for_leader_epoch_response_partition;

typedef struct {
    const char *topic;
    KT_ARRAY(kt_offset_for_leader_epoch_response_partition) partitions;
} kt_offset_for_leader_epoch_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    KT_ARRAY(kt_offset_for_leader_epoch_response_topic) topics;
} kt_offset_for_leader_epoch_response;

extern const kt_schema kt_offset_for_leader_epoch_request_schema,
    kt_offset_for_leader_epoch_response_schema;

/* DeleteRecords */

typedef struct {
    int32_t partition_index;
    int64_t offset;
} kt_delete_records_request_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_delete_records_request_partition) partitions;
} kt_delete_records_request_topic;

typedef struct {
    KT_ARRAY(kt_delete_records_request_topic) topics;
    int32_t timeout_ms;
} kt_delete_records_request;

typedef struct {
    int32_t partition_index;
    int64_t low_watermark;
    int16_t error_code;
} kt_delete_records_response_partition;

typedef struct {
    const char *name;
    KT_ARRAY(kt_delete_records_response_partition) partitions;
} kt_delete_records_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    KT_ARRAY(kt_delete_records_response_topic) topics;
} kt_delete_records_response;

extern const kt_schema kt_delete_records_request_schema, kt_delete_records_response_schema;

/* InitProducerId */

typedef struct {
    const char *transactional_id; /* nullable */
    int32_t transaction_timeout_ms;
    int64_t producer_id;    /* v3+, default -1 */
    int16_t producer_epoch; /* v3+, default -1 */
} kt_init_producer_id_request;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code;
    int64_t producer_id; /* default -1 */
    int16_t producer_epoch;
} kt_init_producer_id_response;

extern const kt_schema kt_init_producer_id_request_schema, kt_init_producer_id_response_schema;
