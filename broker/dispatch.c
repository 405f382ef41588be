#include "broker/dispatch.h"

#include "broker/requests/handlers.h"

static kt_handler *const handlers[KT_API_KEY_LIMIT] = {
    [KT_API_ALTER_CONFIGS] = kt_handle_alter_configs,
    [KT_API_API_VERSIONS] = kt_handle_api_versions,
    [KT_API_CREATE_PARTITIONS] = kt_handle_create_partitions,
    [KT_API_CREATE_TOPICS] = kt_handle_create_topics,
    [KT_API_DELETE_GROUPS] = kt_handle_delete_groups,
    [KT_API_DELETE_RECORDS] = kt_handle_delete_records,
    [KT_API_DELETE_TOPICS] = kt_handle_delete_topics,
    [KT_API_DESCRIBE_CLUSTER] = kt_handle_describe_cluster,
    [KT_API_DESCRIBE_CONFIGS] = kt_handle_describe_configs,
    [KT_API_DESCRIBE_GROUPS] = kt_handle_describe_groups,
    [KT_API_DESCRIBE_LOG_DIRS] = kt_handle_describe_log_dirs,
    [KT_API_FETCH] = kt_handle_fetch,
    [KT_API_FIND_COORDINATOR] = kt_handle_find_coordinator,
    [KT_API_HEARTBEAT] = kt_handle_heartbeat,
    [KT_API_INCREMENTAL_ALTER_CONFIGS] = kt_handle_incremental_alter_configs,
    [KT_API_INIT_PRODUCER_ID] = kt_handle_init_producer_id,
    [KT_API_JOIN_GROUP] = kt_handle_join_group,
    [KT_API_LEAVE_GROUP] = kt_handle_leave_group,
    [KT_API_LIST_GROUPS] = kt_handle_list_groups,
    [KT_API_LIST_OFFSETS] = kt_handle_list_offsets,
    [KT_API_METADATA] = kt_handle_metadata,
    [KT_API_OFFSET_COMMIT] = kt_handle_offset_commit,
    [KT_API_OFFSET_DELETE] = kt_handle_offset_delete,
    [KT_API_OFFSET_FETCH] = kt_handle_offset_fetch,
    [KT_API_OFFSET_FOR_LEADER_EPOCH] = kt_handle_offset_for_leader_epoch,
    [KT_API_PRODUCE] = kt_handle_produce,
    [KT_API_SYNC_GROUP] = kt_handle_sync_group,
};

kt_handler *kt_handler_for(int api_key)
{
    return api_key >= 0 && api_key < KT_API_KEY_LIMIT ? handlers[api_key] : NULL;
}
