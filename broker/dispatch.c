#include "broker/dispatch.h"

#include "broker/requests/handlers.h"

static kt_handler *const handlers[KT_API_KEY_LIMIT] = {
    [KT_API_ALTER_CONFIGS] = kt_handle_alter_configs,
    [KT_API_API_VERSIONS] = kt_handle_api_versions,
    [KT_API_CREATE_PARTITIONS] = kt_handle_create_partitions,
    [KT_API_CREATE_TOPICS] = kt_handle_create_topics,
    [KT_API_DELETE_TOPICS] = kt_handle_delete_topics,
    [KT_API_DESCRIBE_CLUSTER] = kt_handle_describe_cluster,
    [KT_API_DESCRIBE_CONFIGS] = kt_handle_describe_configs,
    [KT_API_DESCRIBE_LOG_DIRS] = kt_handle_describe_log_dirs,
    [KT_API_INCREMENTAL_ALTER_CONFIGS] = kt_handle_incremental_alter_configs,
    [KT_API_METADATA] = kt_handle_metadata,
};

kt_handler *kt_handler_for(int api_key)
{
    return api_key >= 0 && api_key < KT_API_KEY_LIMIT ? handlers[api_key] : NULL;
}
