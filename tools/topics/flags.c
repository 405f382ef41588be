#include "tools/topics/request.h"

#define AT(member) .offset = offsetof(kt_topics_request, member)

static const kt_option actions[] = {
    {.name = "list", AT(action_flags[KT_TOPICS_LIST]), .help = "Print the topics' names."},
    {.name = "describe",
     AT(action_flags[KT_TOPICS_DESCRIBE]),
     .help = "Print settings, and each partition's leader, replicas and in-sync replicas."},
    {.name = "create", AT(action_flags[KT_TOPICS_CREATE]), .help = "Create a topic."},
    {.name = "alter",
     AT(action_flags[KT_TOPICS_ALTER]),
     .help = "Add partitions, or change settings."},
    {.name = "delete",
     AT(action_flags[KT_TOPICS_DELETE]),
     .help = "Delete topics and their records."},
    {.name = "offsets",
     AT(action_flags[KT_TOPICS_OFFSETS]),
     .help = "Print each partition's offset, as kafka-get-offsets.sh does."},
    {0},
};

static const kt_option selection[] = {
    {.name = "topic",
     .type = KT_OPTION_TEXT,
     AT(topic),
     .value_name = "NAME",
     .help = "The topic. Except with --create, also a regular expression for whole names, or "
             "several of either with commas between."},
    {.name = "exclude-internal",
     .aliases = {"exclude-internal-topics"},
     AT(exclude_internal),
     .help = "Leave out Kafka's own topics."},
    {.name = "if-exists", AT(if_exists), .help = "Succeed when no topic matches."},
    {.name = "if-not-exists",
     AT(if_not_exists),
     .help = "With --create, succeed when the topic exists."},
    {.name = "topic-id",
     .refusal = "the client library does not report topic ids; name the topic with --topic"},
    {.name = "force", AT(ignored_flag), .hidden = true},
    {0},
};

static const kt_option changing[] = {
    {.name = "partitions",
     .type = KT_OPTION_TEXT,
     AT(partitions_text),
     .value_name = "N",
     .help = "How many partitions in all. A new topic's default is the broker's num.partitions. "
             "With --offsets, which ones: 0,1."},
    {.name = "replication-factor",
     .type = KT_OPTION_INT,
     AT(replication_factor),
     .min = 1,
     .max = INT16_MAX,
     .help = "Copies of each partition of a new topic. The default is the broker's "
             "default.replication.factor."},
    {.name = "replica-assignment",
     .type = KT_OPTION_TEXT,
     AT(replica_assignment),
     .value_name = "IDS",
     .help = "Each partition's brokers, preferred leader first: 1:2,2:3."},
    {.name = "config",
     .type = KT_OPTION_PAIRS,
     AT(configs),
     .help = "Override a setting for the topic."},
    {.name = "delete-config",
     .type = KT_OPTION_LIST,
     AT(deleted_configs),
     .value_name = "NAME",
     .help = "With --alter, remove an override."},
    {.name = "disable-rack-aware",
     .refusal = "the cluster places replicas; choose them yourself with --replica-assignment"},
    {0},
};

static const kt_option showing[] = {
    {.name = "under-replicated-partitions",
     AT(under_replicated),
     .help = "Only partitions with a replica out of sync."},
    {.name = "unavailable-partitions",
     AT(unavailable),
     .help = "Only partitions without a leader."},
    {.name = "under-min-isr-partitions",
     AT(under_min_isr),
     .help = "Only partitions that refuse acks=all: no leader, or fewer in-sync replicas than "
             "min.insync.replicas."},
    {.name = "at-min-isr-partitions",
     AT(at_min_isr),
     .help = "Only partitions with exactly that many."},
    {.name = "topics-with-overrides",
     AT(with_overrides),
     .help = "Only the summaries of topics with a setting that is not Kafka's default."},
    {.name = "json", AT(json), .help = "Print one JSON array; also for --list and --offsets."},
    {.name = "partition-size-limit-per-response",
     .type = KT_OPTION_INT,
     AT(ignored_number),
     .min = 1,
     .max = INT32_MAX,
     .hidden = true},
    {0},
};

static const kt_option offsets[] = {
    {.name = "time",
     .type = KT_OPTION_TEXT,
     AT(time_text),
     .value_name = "TIME",
     .help = "latest (the default), earliest, max-timestamp, or the first record since a time: "
             "2024-01-02T03:04, epoch milliseconds, 15m."},
    {.name = "topic-partitions",
     .type = KT_OPTION_TEXT,
     AT(topic_partitions),
     .value_name = "LIST",
     .help = "Patterns with a partition or a range, whose end is excluded: first:0,log-.*:1-3."},
    {0},
};

static const kt_option_group groups[] = {
    {"Action (exactly one)", actions, 0},
    {"Which topics", selection, 0},
    {"Creating and altering", changing, 0},
    {"Describing", showing, 0},
    {"Offsets", offsets, 0},
    {"Cluster", kt_cluster_option_table, offsetof(kt_topics_request, cluster)},
    {0},
};

static const kt_example examples[] = {
    {"Create a topic", "kt-topics --create --topic first --partitions 3 --replication-factor 1"},
    {"Keep its records for a day",
     "kt-topics --alter --topic first --config retention.ms=86400000"},
    {"Find partitions that have lost a replica",
     "kt-topics --bootstrap-server kafka1:9092 --describe --under-replicated-partitions"},
    {"Find where the last hour begins", "kt-topics --offsets --topic first --time 1h"},
    {"Delete every topic whose name starts with test-", "kt-topics --delete --topic 'test-.*'"},
    {0},
};

const kt_command kt_topics_command = {
    .name = "kt-topics",
    .purpose = "manage Kafka topics",
    .usage = "--list|--describe|--create|--alter|--delete|--offsets [OPTION]...",
    .summary = "Manage a Kafka cluster's topics, with the flags and output of kafka-topics.sh.",
    .groups = groups,
    .examples = examples,
};
