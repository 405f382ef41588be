#include "protocol/api.h"

#include "protocol/message.h"

#define NEVER INT16_MAX

#define API(key, name, stem, min, max, first_flexible)                                             \
    [KT_API_##key] = {KT_API_##key,                                                                \
                      name,                                                                        \
                      min,                                                                         \
                      max,                                                                         \
                      first_flexible,                                                              \
                      &kt_##stem##_request_schema,                                                 \
                      &kt_##stem##_response_schema}

static const kt_api apis[KT_API_KEY_LIMIT] = {
    API(PRODUCE, "Produce", produce, 3, 9, 9),
    API(FETCH, "Fetch", fetch, 4, 12, 12),
    API(LIST_OFFSETS, "ListOffsets", list_offsets, 1, 7, 6),
    API(METADATA, "Metadata", metadata, 0, 12, 9),
    API(OFFSET_COMMIT, "OffsetCommit", offset_commit, 2, 8, 8),
    API(OFFSET_FETCH, "OffsetFetch", offset_fetch, 1, 8, 6),
    API(FIND_COORDINATOR, "FindCoordinator", find_coordinator, 0, 4, 3),
    API(JOIN_GROUP, "JoinGroup", join_group, 0, 9, 6),
    API(HEARTBEAT, "Heartbeat", heartbeat, 0, 4, 4),
    API(LEAVE_GROUP, "LeaveGroup", leave_group, 0, 5, 4),
    API(SYNC_GROUP, "SyncGroup", sync_group, 0, 5, 4),
    API(DESCRIBE_GROUPS, "DescribeGroups", describe_groups, 0, 5, 5),
    API(LIST_GROUPS, "ListGroups", list_groups, 0, 5, 3),
    API(API_VERSIONS, "ApiVersions", api_versions, 0, 4, 3),
    API(CREATE_TOPICS, "CreateTopics", create_topics, 0, 7, 5),
    API(DELETE_TOPICS, "DeleteTopics", delete_topics, 0, 6, 4),
    API(DELETE_RECORDS, "DeleteRecords", delete_records, 0, 2, 2),
    API(INIT_PRODUCER_ID, "InitProducerId", init_producer_id, 0, 4, 2),
    API(OFFSET_FOR_LEADER_EPOCH, "OffsetForLeaderEpoch", offset_for_leader_epoch, 2, 4, 4),
    API(DESCRIBE_CONFIGS, "DescribeConfigs", describe_configs, 0, 4, 4),
    API(ALTER_CONFIGS, "AlterConfigs", alter_configs, 0, 2, 2),
    API(DESCRIBE_LOG_DIRS, "DescribeLogDirs", describe_log_dirs, 1, 4, 2),
    API(CREATE_PARTITIONS, "CreatePartitions", create_partitions, 0, 3, 2),
    API(DELETE_GROUPS, "DeleteGroups", delete_groups, 0, 2, 2),
    API(INCREMENTAL_ALTER_CONFIGS, "IncrementalAlterConfigs", incremental_alter_configs, 0, 1, 1),
    API(OFFSET_DELETE, "OffsetDelete", offset_delete, 0, 0, NEVER),
    API(DESCRIBE_CLUSTER, "DescribeCluster", describe_cluster, 0, 1, 0),
};

const kt_api *kt_api_find(int key)
{
    return key >= 0 && key < KT_API_KEY_LIMIT && apis[key].name ? &apis[key] : NULL;
}

bool kt_api_has_version(const kt_api *api, int version)
{
    return version >= api->min_version && version <= api->max_version;
}

int16_t kt_api_advertised_min(const kt_api *api)
{
    /* librdkafka before 2.11.1 compresses only for a broker that lists Produce 0. */
    if (api->key == KT_API_PRODUCE)
        return 0;
    return api->min_version;
}
