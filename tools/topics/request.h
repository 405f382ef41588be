/* What kt-topics was asked to do: its flags, and which of them go together. */
#pragma once

#include "cluster/admin_topics.h"
#include "tools/common/cluster_options.h"
#include "tools/topics/offset_request.h"

typedef enum {
    KT_TOPICS_LIST,
    KT_TOPICS_DESCRIBE,
    KT_TOPICS_CREATE,
    KT_TOPICS_ALTER,
    KT_TOPICS_DELETE,
    KT_TOPICS_OFFSETS,
    KT_TOPICS_ACTION_COUNT,
} kt_topics_action;

typedef struct {
    bool action_flags[KT_TOPICS_ACTION_COUNT];
    const char *topic;
    const char *partitions_text; /* a count or, with --offsets, a list */
    const char *topic_partitions;
    const char *time_text;
    int64_t replication_factor;
    const char *replica_assignment;
    kt_pairs configs;
    kt_strings deleted_configs;
    bool if_exists;
    bool if_not_exists;
    bool exclude_internal;
    bool under_replicated;
    bool unavailable;
    bool under_min_isr;
    bool at_min_isr;
    bool with_overrides;
    bool json;
    bool ignored_flag;
    int64_t ignored_number;
    kt_cluster_options cluster;

    /* Set by kt_topics_request_check. */
    kt_topics_action action;
    int64_t partitions; /* or KT_UNSET */
    kt_partition_filter partition_filter;
    int64_t time;
    kt_assignment assignment;
    kt_config_change *changes; /* --config and --delete-config, each name once */
    size_t change_count;
    size_t change_capacity;
} kt_topics_request;

extern const kt_command kt_topics_command;

/* KT_EINVAL is a usage error. Call kt_topics_request_clear whatever the result. */
kt_status kt_topics_request_check(kt_topics_request *request, kt_error *err);
void kt_topics_request_clear(kt_topics_request *request);

/* Whether --describe is to show only the partitions in some kind of trouble. */
bool kt_topics_request_filters(const kt_topics_request *request);
