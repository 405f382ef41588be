/*
 * Consumer groups and their committed offsets. Each call is about one group, so that a missing
 * coordinator costs only its own groups. What a call fills in is left zeroed when it fails.
 */
#pragma once

#include "cluster/client.h"

#define KT_NO_OFFSET (-1)

typedef enum {
    KT_GROUP_STATE_UNKNOWN, /* also the passing states of Kafka 4's consumer protocol */
    KT_GROUP_STATE_PREPARING_REBALANCE,
    KT_GROUP_STATE_COMPLETING_REBALANCE,
    KT_GROUP_STATE_STABLE,
    KT_GROUP_STATE_DEAD, /* no such group */
    KT_GROUP_STATE_EMPTY,
    KT_GROUP_STATE_COUNT,
} kt_group_state;

/* As Kafka spells it: "PreparingRebalance". */
const char *kt_group_state_name(kt_group_state state);

typedef struct {
    char *topic;
    int32_t partition;
    int64_t offset;           /* or KT_NO_OFFSET */
    rd_kafka_resp_err_t code; /* the broker's answer for this partition; see kt_admin_outcome */
} kt_group_offset;

/* Starts zeroed, and owns its strings. */
typedef struct {
    kt_group_offset *items;
    size_t count;
    size_t capacity;
} kt_group_offsets;

kt_status kt_group_offsets_add(kt_group_offsets *offsets, const char *topic, int32_t partition,
                               int64_t offset, kt_error *err);

/* By topic, then partition. Every list that is returned here is sorted, as _find needs. */
void kt_group_offsets_sort(kt_group_offsets *offsets);
kt_group_offset *kt_group_offsets_find(const kt_group_offsets *offsets, const char *topic,
                                       int32_t partition);
void kt_group_offsets_clear(kt_group_offsets *offsets);

typedef struct {
    char *name;
    kt_group_state state;
} kt_group_listing;

typedef struct {
    kt_group_listing *items; /* sorted by name */
    size_t count;
    kt_status status; /* not KT_OK if a broker did not answer, so that its groups are missing */
    kt_error error;
} kt_group_list;

kt_status kt_admin_list_groups(kt_client *client, int timeout_ms, kt_group_list *out,
                               kt_error *err);
void kt_group_list_clear(kt_group_list *list);

typedef struct {
    char *id;
    char *instance_id; /* NULL unless the member is static */
    char *client_id;
    char *host;
    kt_group_offsets assignment; /* without offsets */
} kt_group_member;

typedef struct {
    char *name;
    kt_group_state state;
    char *assignor;             /* "" while there is none */
    kt_broker_info coordinator; /* its host is NULL when unknown */
    kt_group_member *members;   /* sorted by id */
    size_t member_count;
    /* It is in use, but by Kafka 4's consumer protocol, whose members cannot be asked for. */
    bool members_hidden;
} kt_group_description;

/* A group that does not exist is no error: it is KT_GROUP_STATE_DEAD. */
kt_status kt_admin_describe_group(kt_client *client, const char *group, int timeout_ms,
                                  kt_group_description *out, kt_error *err);
void kt_group_description_clear(kt_group_description *description);

/* KT_ENOTFOUND if there is no such group. */
kt_status kt_admin_delete_group(kt_client *client, const char *group, int timeout_ms,
                                kt_error *err);

/* Every partition with a commit; none for a group that does not exist. */
kt_status kt_admin_committed_offsets(kt_client *client, const char *group, int timeout_ms,
                                     kt_group_offsets *out, kt_error *err);

/*
 * Each sorts `offsets`, which names a partition at most once, and sets every item's `code`.
 * KT_OK means only that the coordinator answered.
 */
kt_status kt_admin_commit_offsets(kt_client *client, const char *group, kt_group_offsets *offsets,
                                  int timeout_ms, kt_error *err);
kt_status kt_admin_delete_offsets(kt_client *client, const char *group, kt_group_offsets *offsets,
                                  int timeout_ms, kt_error *err);
