#include "tools/consume/arguments.h"

#include <string.h>

#include "base/error.h"
#include "tools/consume/range.h"

#define AT(member) offsetof(kt_consume_arguments, member)

static const char *const isolation_levels[] = {"read_uncommitted", "read_committed", NULL};
static const char *const assignors[] = {"range", "roundrobin", "cooperative-sticky", NULL};

/* clang-format off */
static const kt_option source_options[] = {
    {.name = "topic", .type = KT_OPTION_TEXT, .offset = AT(topic), .value_name = "NAME",
     .help = "The topic to read. Default: $KT_TOPIC, else the cluster's only topic."},
    {.name = "include", .aliases = {"whitelist"}, .type = KT_OPTION_TEXT, .offset = AT(include),
     .value_name = "REGEX", .help = "Read every topic whose whole name matches."},
    {.name = "partition", .type = KT_OPTION_INT, .offset = AT(partition), .value_name = "N",
     .max = INT32_MAX, .help = "Read this partition only."},
    {.name = "group", .type = KT_OPTION_TEXT, .offset = AT(group), .value_name = "ID",
     .help = "Share the partitions with this group, and commit what is printed."},
    {.name = "assignor", .type = KT_OPTION_CHOICE, .offset = AT(flag_properties),
     .property = "partition.assignment.strategy", .choices = assignors, .value_name = "NAME",
     .help = "How the group shares partitions. Its members must have one in common."},
    {.name = "isolation-level", .type = KT_OPTION_CHOICE, .offset = AT(flag_properties),
     .property = "isolation.level", .choices = isolation_levels, .value_name = "LEVEL",
     .help = "read_committed leaves out aborted and open transactions."},
    {.name = "new-consumer", .type = KT_OPTION_FLAG, .offset = AT(new_consumer), .hidden = true},
    {.name = "blacklist", .type = KT_OPTION_TEXT,
     .refusal = "use --include with a lookahead, such as '(?!debug-).*'"},
    {.name = "delete-consumer-offsets", .type = KT_OPTION_FLAG,
     .refusal = "offsets are not kept in ZooKeeper; to start afresh, use another --group or none"},
    {0},
};

static const kt_option range_options[] = {
    {.name = "from-beginning", .type = KT_OPTION_FLAG, .offset = AT(from_beginning),
     .help = "Start at the first record instead of the end, unless the group has a commit."},
    {.name = "offset", .type = KT_OPTION_TEXT, .offset = AT(offset), .value_name = "OFFSET",
     .help = "Start --partition at a number, earliest or latest."},
    {.name = "last", .type = KT_OPTION_INT, .offset = AT(last), .value_name = "N",
     .max = INT64_MAX, .help = "Start at the last N records of each partition."},
    {.name = "from-time", .type = KT_OPTION_TEXT, .offset = AT(from_time), .value_name = "TIME",
     .help = "Print records stamped at or after this: 2024-01-02, 2024-01-02T03:04:05 (local "
             "unless a zone follows), milliseconds since 1970, or a duration ago such as 15m."},
    {.name = "to-time", .type = KT_OPTION_TEXT, .offset = AT(to_time), .value_name = "TIME",
     .help = "Print records stamped before this. Implies --until-end, and --from-beginning unless "
             "another start is given."},
    {.name = "max-lateness", .type = KT_OPTION_TEXT, .offset = AT(max_lateness),
     .value_name = "DURATION",
     .help = "Leave a partition at its first record stamped this long after --to-time, instead "
             "of searching it to the end for records that came late."},
    {.name = "until-end", .type = KT_OPTION_FLAG, .offset = AT(until_end),
     .help = "Stop at the end offsets seen at the start."},
    {.name = "max-messages", .type = KT_OPTION_INT, .offset = AT(max_messages), .value_name = "N",
     .min = -1, .max = INT64_MAX, .help = "Stop after this many records."},
    {.name = "timeout-ms", .type = KT_OPTION_INT, .offset = AT(timeout_ms), .value_name = "MS",
     .min = -1, .max = INT32_MAX, .help = "Stop after this long without a record."},
    {0},
};

static const kt_option output_options[] = {
    {.name = "json", .type = KT_OPTION_FLAG, .offset = AT(layout.json),
     .help = "One JSON object a record, with nothing lost; kt-produce --json replays it."},
    {.name = "format", .type = KT_OPTION_TEXT, .offset = AT(layout.template_text),
     .value_name = "TEMPLATE",
     .help = "As kcat's -f: %t topic, %p partition, %o offset, %T timestamp, %k key, %s value, "
             "%K and %S their lengths, %h headers, \\n newline."},
    {.name = "formatter-property", .aliases = {"property"}, .type = KT_OPTION_PAIRS,
     .offset = AT(formatter_properties), .value_name = "NAME=VALUE",
     .help = "print.timestamp, print.partition, print.offset, print.headers, print.key, "
             "print.value, key.separator, line.separator, headers.separator, null.literal or "
             "headers.deserializer."},
    {.name = "formatter-config", .type = KT_OPTION_TEXT, .offset = AT(formatter_config),
     .value_name = "FILE", .help = "A properties file of those."},
    {.name = "formatter", .type = KT_OPTION_TEXT, .offset = AT(layout.class_name),
     .value_name = "CLASS",
     .help = "DefaultMessageFormatter, or NoOpMessageFormatter to print nothing."},
    {.name = "key-deserializer", .type = KT_OPTION_TEXT, .offset = AT(key_deserializer),
     .value_name = "TYPE",
     .help = "String, ByteArray, UUID, Short, Integer, Long, Float, Double or Boolean, or Kafka's "
             "class name for one."},
    {.name = "value-deserializer", .type = KT_OPTION_TEXT, .offset = AT(value_deserializer),
     .value_name = "TYPE", .help = "The same, for values."},
    {.name = "skip-message-on-error", .type = KT_OPTION_FLAG, .offset = AT(skip_message_on_error),
     .help = "Warn of a record that cannot be deserialized, instead of stopping at it."},
    {.name = "enable-systest-events", .type = KT_OPTION_FLAG, .offset = AT(systest_events),
     .hidden = true},
    {0},
};
/* clang-format on */

static const kt_option_group groups[] = {
    {"What to read", source_options, 0},
    {"Where to start and stop", range_options, 0},
    {"Output", output_options, 0},
    {"Cluster", kt_cluster_option_table, AT(cluster)},
    {0},
};

static const kt_example examples[] = {
    {"Follow new records", "kt-consume --topic first"},
    {"Save a whole topic", "kt-consume --topic first --from-beginning --until-end > first.log"},
    {"Carry on where the last run stopped",
     "kt-consume --topic first --group archive --from-beginning --until-end >> first.log"},
    {"Show an incident",
     "kt-consume --topic first --from-time '2024-01-02 03:00' --to-time '2024-01-02 03:15'"},
    {"Show the last ten records of each partition",
     "kt-consume --topic first --last 10 --until-end"},
    {"Show one record with its key", "kt-consume --topic first --partition 0 --offset 42 "
                                     "--max-messages 1 --formatter-property print.key=true"},
    {0},
};

const kt_command kt_consume_command = {
    .name = "kt-consume",
    .purpose = "print the records of Kafka topics",
    .usage = "[--topic NAME | --include REGEX] [OPTION]...",
    .summary = "Prints the records of Kafka topics, one a line.",
    .groups = groups,
    .examples = examples,
};

static kt_status check_combination(const kt_consume_arguments *arguments, kt_error *err)
{
    bool one_partition = arguments->partition != KT_UNSET;
    if (arguments->topic && arguments->include)
        return kt_fail(err, KT_EINVAL, "give --topic or --include, not both");
    if (one_partition && arguments->include)
        return kt_fail(err, KT_EINVAL, "--partition needs --topic, not --include");
    if (arguments->offset && !one_partition)
        return kt_fail(err, KT_EINVAL, "--offset needs --partition");
    if (arguments->group && !*arguments->group)
        return kt_fail(err, KT_EINVAL, "--group needs a name");
    return KT_OK;
}

/* As in Kafka's tool, these flags must agree with the property if both are given. */
static kt_status set_agreeing(kt_config *config, const char *flag, const char *name,
                              const char *value, kt_error *err)
{
    const char *given = kt_config_get(config, name);
    if (given && strcmp(given, value) != 0)
        return kt_fail(err, KT_EINVAL, "%s contradicts the property %s=%s; drop one of them", flag,
                       name, given);
    return kt_config_set(config, name, value, err);
}

/* `group` may come from a property, and is NULL without one. */
static kt_status check_group(const kt_consume_arguments *arguments, const char *group,
                             kt_error *err)
{
    if (group && arguments->partition != KT_UNSET)
        return kt_fail(err, KT_EINVAL,
                       "give --partition or a group, not both: a group chooses its "
                       "members' partitions");
    if (group)
        return kt_range_check_group(arguments, group, err);
    for (size_t i = 0; i < arguments->flag_properties.count; i++)
        if (strcmp(arguments->flag_properties.items[i].flag, "assignor") == 0)
            return kt_fail(err, KT_EINVAL, "--assignor needs --group");
    return KT_OK;
}

kt_status kt_consume_consumer_setup(const kt_consume_arguments *arguments, kt_config **config,
                                    kt_consumer_options *options, kt_error *err)
{
    *options = (kt_consumer_options){0};
    if (arguments->partition != KT_UNSET) {
        options->one_partition = true;
        options->partition = (int32_t)arguments->partition;
    }
    kt_status rc = check_combination(arguments, err);
    if (rc == KT_OK)
        rc = kt_range_parse(arguments, options, err);
    if (rc == KT_OK)
        rc = kt_cluster_options_config(&arguments->cluster, &arguments->flag_properties, config,
                                       err);
    if (rc == KT_OK && arguments->group)
        rc = set_agreeing(*config, "--group", "group.id", arguments->group, err);
    if (rc == KT_OK && arguments->from_beginning)
        rc = set_agreeing(*config, "--from-beginning", "auto.offset.reset", "earliest", err);
    return rc == KT_OK ? check_group(arguments, kt_config_get(*config, "group.id"), err) : rc;
}

kt_status kt_consume_formatter_setup(const kt_consume_arguments *arguments, kt_config **properties,
                                     kt_error *err)
{
    if (!(*properties = kt_config_new()))
        return kt_fail_nomem(err);
    kt_status rc = kt_config_set(*properties, "key.deserializer", arguments->key_deserializer, err);
    if (rc == KT_OK)
        rc = kt_config_set(*properties, "value.deserializer", arguments->value_deserializer, err);
    if (rc == KT_OK && arguments->formatter_config)
        rc = kt_config_load(*properties, arguments->formatter_config, err);
    if (rc == KT_OK)
        rc = kt_config_set_pairs(*properties, &arguments->formatter_properties, err);
    return rc;
}
