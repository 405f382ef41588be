#include "protocol/messages/data.h"

// clang-format off

#define NESTED_TYPES                                    \
    kt_fetch_response_diverging_epoch: KT_FIELD_STRUCT, \
    kt_fetch_response_current_leader: KT_FIELD_STRUCT,  \
    kt_fetch_response_snapshot_id: KT_FIELD_STRUCT,
#include "protocol/messages/notation.h"

/* Produce */

STRUCT(produce_request_partition,
    (index, ALL),
    (records, ALL, NULLABLE));

STRUCT(produce_request_topic,
    (name, ALL),
    (partition_data, ALL, ARRAY_OF(produce_request_partition)));

MESSAGE(produce_request,
    (transactional_id, ALL, NULLABLE, DEFAULT_NULL),
    (acks, ALL),
    (timeout_ms, ALL),
    (topic_data, ALL, ARRAY_OF(produce_request_topic)));

STRUCT(produce_response_record_error,
    (batch_index, ALL),
    (batch_index_error_message, ALL, NULLABLE, DEFAULT_NULL));

STRUCT(produce_response_partition,
    (index, ALL),
    (error_code, ALL),
    (base_offset, ALL),
    (log_append_time_ms, ALL, DEFAULT(-1)),
    (log_start_offset, SINCE(5), DEFAULT(-1)),
    (record_errors, SINCE(8), ARRAY_OF(produce_response_record_error)),
    (error_message, SINCE(8), NULLABLE, DEFAULT_NULL));

STRUCT(produce_response_topic,
    (name, ALL),
    (partition_responses, ALL, ARRAY_OF(produce_response_partition)));

MESSAGE(produce_response,
    (responses, ALL, ARRAY_OF(produce_response_topic)),
    (throttle_time_ms, ALL));

/* Fetch */

STRUCT(fetch_request_partition,
    (partition, ALL),
    (current_leader_epoch, SINCE(9), DEFAULT(-1)),
    (fetch_offset, ALL),
    (last_fetched_epoch, SINCE(12), DEFAULT(-1)),
    (log_start_offset, SINCE(5), DEFAULT(-1)),
    (partition_max_bytes, ALL));

STRUCT(fetch_request_topic,
    (topic, ALL),
    (partitions, ALL, ARRAY_OF(fetch_request_partition)));

STRUCT(fetch_request_forgotten_topic,
    (topic, ALL),
    (partitions, ALL, ARRAY_OF(int32)));

MESSAGE(fetch_request,
    (cluster_id, SINCE(12), NULLABLE, DEFAULT_NULL, TAG(0)),
    (replica_id, ALL, DEFAULT(-1)),
    (max_wait_ms, ALL),
    (min_bytes, ALL),
    (max_bytes, ALL, DEFAULT(INT32_MAX)),
    (isolation_level, ALL),
    (session_id, SINCE(7)),
    (session_epoch, SINCE(7), DEFAULT(-1)),
    (topics, ALL, ARRAY_OF(fetch_request_topic)),
    (forgotten_topics_data, SINCE(7), ARRAY_OF(fetch_request_forgotten_topic)),
    (rack_id, SINCE(11)));

STRUCT(fetch_response_diverging_epoch,
    (epoch, ALL, DEFAULT(-1)),
    (end_offset, ALL, DEFAULT(-1)));

STRUCT(fetch_response_current_leader,
    (leader_id, ALL, DEFAULT(-1)),
    (leader_epoch, ALL, DEFAULT(-1)));

STRUCT(fetch_response_snapshot_id,
    (end_offset, ALL, DEFAULT(-1)),
    (epoch, ALL, DEFAULT(-1)));

STRUCT(fetch_response_aborted_transaction,
    (producer_id, ALL),
    (first_offset, ALL));

STRUCT(fetch_response_partition,
    (partition_index, ALL),
    (error_code, ALL),
    (high_watermark, ALL),
    (last_stable_offset, ALL, DEFAULT(-1)),
    (log_start_offset, SINCE(5), DEFAULT(-1)),
    (diverging_epoch, SINCE(12), NESTED(fetch_response_diverging_epoch), TAG(0)),
    (current_leader, SINCE(12), NESTED(fetch_response_current_leader), TAG(1)),
    (snapshot_id, SINCE(12), NESTED(fetch_response_snapshot_id), TAG(2)),
    (aborted_transactions, ALL, ARRAY_OF(fetch_response_aborted_transaction), NULLABLE),
    (preferred_read_replica, SINCE(11), DEFAULT(-1)),
    (records, ALL, NULLABLE));

STRUCT(fetch_response_topic,
    (topic, ALL),
    (partitions, ALL, ARRAY_OF(fetch_response_partition)));

MESSAGE(fetch_response,
    (throttle_time_ms, ALL),
    (error_code, SINCE(7)),
    (session_id, SINCE(7)),
    (responses, ALL, ARRAY_OF(fetch_response_topic)));

/* ListOffsets */

STRUCT(list_offsets_request_partition,
    (partition_index, ALL),
    (current_leader_epoch, SINCE(4), DEFAULT(-1)),
    (timestamp, ALL));

STRUCT(list_offsets_request_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(list_offsets_request_partition)));

MESSAGE(list_offsets_request,
    (replica_id, ALL),
    (isolation_level, SINCE(2)),
    (topics, ALL, ARRAY_OF(list_offsets_request_topic)));

STRUCT(list_offsets_response_partition,
    (partition_index, ALL),
    (error_code, ALL),
    (timestamp, ALL, DEFAULT(-1)),
    (offset, ALL, DEFAULT(-1)),
    (leader_epoch, SINCE(4), DEFAULT(-1)));

STRUCT(list_offsets_response_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(list_offsets_response_partition)));

MESSAGE(list_offsets_response,
    (throttle_time_ms, SINCE(2)),
    (topics, ALL, ARRAY_OF(list_offsets_response_topic)));

/* OffsetForLeaderEpoch */

STRUCT(offset_for_leader_epoch_request_partition,
    (partition, ALL),
    (current_leader_epoch, ALL, DEFAULT(-1)),
    (leader_epoch, ALL));

STRUCT(offset_for_leader_epoch_request_topic,
    (topic, ALL),
    (partitions, ALL, ARRAY_OF(offset_for_leader_epoch_request_partition)));

MESSAGE(offset_for_leader_epoch_request,
    (replica_id, SINCE(3), DEFAULT(-2)),
    (topics, ALL, ARRAY_OF(offset_for_leader_epoch_request_topic)));

STRUCT(offset_for_leader_epoch_response_partition,
    (error_code, ALL),
    (partition, ALL),
    (leader_epoch, ALL, DEFAULT(-1)),
    (end_offset, ALL, DEFAULT(-1)));

STRUCT(offset_for_leader_epoch_response_topic,
    (topic, ALL),
    (partitions, ALL, ARRAY_OF(offset_for_leader_epoch_response_partition)));

MESSAGE(offset_for_leader_epoch_response,
    (throttle_time_ms, ALL),
    (topics, ALL, ARRAY_OF(offset_for_leader_epoch_response_topic)));

/* DeleteRecords */

STRUCT(delete_records_request_partition,
    (partition_index, ALL),
    (offset, ALL));

STRUCT(delete_records_request_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(delete_records_request_partition)));

MESSAGE(delete_records_request,
    (topics, ALL, ARRAY_OF(delete_records_request_topic)),
    (timeout_ms, ALL));

STRUCT(delete_records_response_partition,
    (partition_index, ALL),
    (low_watermark, ALL),
    (error_code, ALL));

STRUCT(delete_records_response_topic,
    (name, ALL),
    (partitions, ALL, ARRAY_OF(delete_records_response_partition)));

MESSAGE(delete_records_response,
    (throttle_time_ms, ALL),
    (topics, ALL, ARRAY_OF(delete_records_response_topic)));

/* InitProducerId */

MESSAGE(init_producer_id_request,
    (transactional_id, ALL, NULLABLE),
    (transaction_timeout_ms, ALL),
    (producer_id, SINCE(3), DEFAULT(-1)),
    (producer_epoch, SINCE(3), DEFAULT(-1)));

MESSAGE(init_producer_id_response,
    (throttle_time_ms, ALL),
    (error_code, ALL),
    (producer_id, ALL, DEFAULT(-1)),
    (producer_epoch, ALL));
