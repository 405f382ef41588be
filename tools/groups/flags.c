#include "tools/groups/request.h"
#include "tools/groups/scenario.h"

#define AT(member) .offset = offsetof(kt_groups_request, member)

static const kt_option actions[] = {
    {.name = "list", AT(action_flags[KT_GROUPS_LIST]), .help = "Print the groups' names."},
    {.name = "describe",
     AT(action_flags[KT_GROUPS_DESCRIBE]),
     .help = "Print each partition's commit, end, lag and consumer."},
    {.name = "delete",
     AT(action_flags[KT_GROUPS_DELETE]),
     .help = "Delete groups that have no members, with their commits."},
    {.name = "reset-offsets",
     AT(action_flags[KT_GROUPS_RESET_OFFSETS]),
     .help = "Move an inactive group's commits. Only shows the plan unless --execute is given."},
    {.name = "delete-offsets",
     AT(action_flags[KT_GROUPS_DELETE_OFFSETS]),
     .help = "Forget a group's commits in some topics."},
    {.name = "watch",
     AT(action_flags[KT_GROUPS_WATCH]),
     .help = "Follow the lag, with rates and the time to catch up."},
    {.name = "preview-assignment",
     AT(action_flags[KT_GROUPS_PREVIEW_ASSIGNMENT]),
     .help = "Show how each assignor would share out the partitions."},
    {0},
};

static const kt_option selection[] = {
    {.name = "group",
     .type = KT_OPTION_LIST,
     AT(groups),
     .value_name = "NAME",
     .help = "A consumer group."},
    {.name = "all-groups", AT(all_groups), .help = "Every consumer group."},
    {.name = "topic",
     .type = KT_OPTION_LIST,
     AT(topics),
     .value_name = "NAME",
     .help = "A topic to reset or forget: NAME, or NAME:0,1 for some partitions. In a preview, "
             "NAME or NAME:COUNT."},
    {.name = "all-topics",
     AT(all_topics),
     .help = "Reset every topic that the group has commits in."},
    {0},
};

static const kt_option showing[] = {
    {.name = "offsets", AT(offsets), .help = "Describe offsets and lag; the default."},
    {.name = "members",
     AT(members),
     .help = "Describe the members; with --verbose, their partitions too."},
    {.name = "state",
     .type = KT_OPTION_TEXT,
     AT(state),
     .value_name = "STATES",
     .bare = "",
     .help = "Describe the state and coordinator. With --list, show states, or only the groups in "
             "these: Stable,Empty."},
    {.name = "max-lag",
     .type = KT_OPTION_INT,
     AT(max_lag),
     .min = 0,
     .max = INT64_MAX,
     .help = "With --describe, exit with status 3 if a group's total lag is above this."},
    {.name = "json", AT(json), .help = "Print JSON in place of tables."},
    {.name = "type",
     .refusal = "the client library does not report group types; --list shows both classic and "
                "consumer groups"},
    {0},
};

static const kt_option resetting[] = {
    {.name = "to-earliest", AT(to_earliest), .help = "The start of the log."},
    {.name = "to-latest", AT(to_latest), .help = "The end of the log."},
    {.name = "to-current", AT(to_current), .help = "The commit, or the end where there is none."},
    {.name = "to-offset",
     .type = KT_OPTION_INT,
     AT(to_offset),
     .min = -INT64_MAX,
     .max = INT64_MAX,
     .help = "This offset, or the nearest in the log."},
    {.name = "shift-by",
     .type = KT_OPTION_INT,
     AT(shift_by),
     .min = -INT64_MAX,
     .max = INT64_MAX,
     .help = "So many records on from the commit; back if negative."},
    {.name = "to-datetime",
     .type = KT_OPTION_TEXT,
     AT(to_datetime),
     .value_name = "TIME",
     .help = "The first record at or after this time."},
    {.name = "by-duration",
     .type = KT_OPTION_TEXT,
     AT(by_duration),
     .value_name = "DURATION",
     .help = "The same, so long ago: PT1H or 15m."},
    {.name = "from-file",
     .type = KT_OPTION_TEXT,
     AT(from_file),
     .value_name = "FILE",
     .help = "The offsets in a CSV file, as --export writes it."},
    {.name = "execute", AT(execute), .help = "Make the change."},
    {.name = "dry-run",
     AT(dry_run),
     .help = "Only show the plan, without a warning that it is only that."},
    {.name = "export", AT(export_csv), .help = "Print the plan as CSV."},
    {0},
};

static const kt_option watching[] = {
    {.name = "interval",
     .type = KT_OPTION_TEXT,
     AT(interval),
     .value_name = "DURATION",
     .help = "The time between samples. The default is 2s."},
    {.name = "samples",
     .type = KT_OPTION_INT,
     AT(samples),
     .min = 1,
     .max = INT64_MAX,
     .help = "Stop after so many."},
    {0},
};

static const kt_option previewing[] = {
    {.name = "consumers",
     .type = KT_OPTION_INT,
     AT(consumers),
     .min = 1,
     .max = KT_SCENARIO_MAX_MEMBERS,
     .help = "So many members, each subscribed to every topic."},
    {.name = "member",
     .type = KT_OPTION_LIST,
     AT(preview_members),
     .value_name = "NAME",
     .help = "A member: NAME, or NAME=TOPIC,... to give its own subscription."},
    {.name = "assignor",
     .type = KT_OPTION_LIST,
     AT(assignors),
     .value_name = "NAME",
     .help = "Show only these of range, roundrobin, roundrobin-0.11 and roundrobin-1.1."},
    {0},
};

static const kt_option waiting[] = {
    {.name = "timeout",
     .type = KT_OPTION_INT,
     AT(timeout_ms),
     .value_name = "MS",
     .fallback = "10000",
     .min = 1,
     .max = INT32_MAX,
     .help = "How long to wait for each answer."},
    {0},
};

static const kt_option_group groups[] = {
    {"Action (exactly one)", actions, 0},
    {"Which groups and topics", selection, 0},
    {"Listing and describing", showing, 0},
    {"Resetting (to exactly one target)", resetting, 0},
    {"Watching", watching, 0},
    {"Previewing", previewing, 0},
    {"Cluster", kt_cluster_option_table, offsetof(kt_groups_request, cluster)},
    {"Waiting", waiting, 0},
    {0},
};

static const kt_example examples[] = {
    {"See how far a group is behind", "kt-groups --describe --group billing"},
    {"Fail a health check when any group lags",
     "kt-groups --describe --all-groups --max-lag 10000"},
    {"Follow a backlog as it clears", "kt-groups --watch --group billing"},
    {"Read the last hour again",
     "kt-groups --reset-offsets --group billing --all-topics --by-duration 1h --execute"},
    {"Compare assignors without a cluster",
     "kt-groups --preview-assignment --consumers 2 --topic first:3 --topic second:3"},
    {0},
};

const kt_command kt_groups_command = {
    .name = "kt-groups",
    .purpose = "inspect and manage Kafka consumer groups",
    .usage = "ACTION [--group NAME]... [OPTION]...",
    .summary = "Inspect and manage consumer groups, with the flags and output of "
               "kafka-consumer-groups.sh.",
    .groups = groups,
    .more_statuses = (const kt_exit_status[]){{3, "The lag exceeds --max-lag."}, {0}},
    .examples = examples,
};
