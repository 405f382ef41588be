/* One function a request type, each in the file of its name. broker/request.h has the contract. */
#pragma once

#include "broker/request.h"

void kt_handle_alter_configs(kt_request *request);
void kt_handle_api_versions(kt_request *request);
void kt_handle_create_partitions(kt_request *request);
void kt_handle_create_topics(kt_request *request);
void kt_handle_delete_groups(kt_request *request);
void kt_handle_delete_records(kt_request *request);
void kt_handle_delete_topics(kt_request *request);
void kt_handle_describe_cluster(kt_request *request);
void kt_handle_describe_configs(kt_request *request);
void kt_handle_describe_groups(kt_request *request);
void kt_handle_describe_log_dirs(kt_request *request);
void kt_handle_fetch(kt_request *request);
void kt_handle_find_coordinator(kt_request *request);
void kt_handle_heartbeat(kt_request *request);
void kt_handle_incremental_alter_configs(kt_request *request);
void kt_handle_init_producer_id(kt_request *request);
void kt_handle_join_group(kt_request *request);
void kt_handle_leave_group(kt_request *request);
void kt_handle_list_groups(kt_request *request);
void kt_handle_list_offsets(kt_request *request);
void kt_handle_metadata(kt_request *request);
void kt_handle_offset_commit(kt_request *request);
void kt_handle_offset_delete(kt_request *request);
void kt_handle_offset_fetch(kt_request *request);
void kt_handle_offset_for_leader_epoch(kt_request *request);
void kt_handle_produce(kt_request *request);
void kt_handle_sync_group(kt_request *request);
