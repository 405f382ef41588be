/* The kinds of request that are described, and at which versions. */
#pragma once

#include "protocol/types.h"

typedef enum {
    KT_API_PRODUCE = 0,
    KT_API_FETCH = 1,
    KT_API_LIST_OFFSETS = 2,
    KT_API_METADATA = 3,
    KT_API_OFFSET_COMMIT = 8,
    KT_API_OFFSET_FETCH = 9,
    KT_API_FIND_COORDINATOR = 10,
    KT_API_JOIN_GROUP = 11,
    KT_API_HEARTBEAT = 12,
    KT_API_LEAVE_GROUP = 13,
    KT_API_SYNC_GROUP = 14,
    KT_API_DESCRIBE_GROUPS = 15,
    KT_API_LIST_GROUPS = 16,
    KT_API_API_VERSIONS = 18,
    KT_API_CREATE_TOPICS = 19,
    KT_API_DELETE_TOPICS = 20,
    KT_API_DELETE_RECORDS = 21,
    KT_API_INIT_PRODUCER_ID = 22,
    KT_API_OFFSET_FOR_LEADER_EPOCH = 23,
    KT_API_DESCRIBE_CONFIGS = 32,
    KT_API_ALTER_CONFIGS = 33,
    KT_API_DESCRIBE_LOG_DIRS = 35,
    KT_API_CREATE_PARTITIONS = 37,
    KT_API_DELETE_GROUPS = 42,
    KT_API_INCREMENTAL_ALTER_CONFIGS = 44,
    KT_API_OFFSET_DELETE = 47,
    KT_API_DESCRIBE_CLUSTER = 60,
    KT_API_KEY_LIMIT
} kt_api_key;

typedef struct {
    kt_api_key key;
    const char *name; /* Kafka's, such as "ListOffsets" */
    int16_t min_version;
    int16_t max_version;
    int16_t first_flexible; /* compact lengths and tagged fields from here on */
    const kt_schema *request;
    const kt_schema *response;
} kt_api;

/* NULL for a key that is not described. */
const kt_api *kt_api_find(int key);

bool kt_api_has_version(const kt_api *api, int version);

/* The lowest version for ApiVersions to list, which for Produce is below the lowest served. */
int16_t kt_api_advertised_min(const kt_api *api);
