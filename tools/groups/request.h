/* What kt-groups was asked to do: its flags, and which of them go together. */
#pragma once

#include "tools/common/cluster_options.h"

typedef enum {
    KT_GROUPS_LIST,
    KT_GROUPS_DESCRIBE,
    KT_GROUPS_DELETE,
    KT_GROUPS_RESET_OFFSETS,
    KT_GROUPS_DELETE_OFFSETS,
    KT_GROUPS_WATCH,
    KT_GROUPS_PREVIEW_ASSIGNMENT,
    KT_GROUPS_ACTION_COUNT,
} kt_groups_action;

/* Absent texts are NULL and absent numbers KT_UNSET. Each action parses its own texts. */
typedef struct {
    bool action_flags[KT_GROUPS_ACTION_COUNT];
    kt_strings groups;
    bool all_groups;
    kt_strings topics; /* NAME[:0,1], or NAME[:COUNT] for a preview */
    bool all_topics;

    bool offsets;
    bool members;
    const char *state; /* "" when given without a value */
    int64_t max_lag;
    bool json;

    bool to_earliest;
    bool to_latest;
    bool to_current;
    int64_t to_offset;
    int64_t shift_by;
    const char *to_datetime;
    const char *by_duration;
    const char *from_file;
    bool execute;
    bool dry_run;
    bool export_csv;

    const char *interval;
    int64_t samples;

    int64_t consumers;
    kt_strings preview_members; /* NAME[=TOPIC,...] */
    kt_strings assignors;

    int64_t timeout_ms;
    kt_cluster_options cluster;

    /* Set by kt_groups_request_check. */
    kt_groups_action action;
    bool more_columns; /* --describe --verbose */
} kt_groups_request;

extern const kt_command kt_groups_command;

/*
 * Checks that there is one action, that every flag belongs to it, and that it has the groups it
 * needs. The rest is for the action to check. KT_EINVAL is a usage error.
 */
kt_status kt_groups_request_check(kt_groups_request *request, kt_error *err);
