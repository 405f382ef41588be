#include "tools/produce/options.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/topology.h"
#include "tools/common/messages.h"
#include "tools/common/option_value.h"

#include <ctype.h>
#include <stdlib.h>

#define AT(member) offsetof(kt_produce_options, member)
#define NUMBER_FOR(property_name, unit)                                                            \
    .type = KT_OPTION_INT, .offset = AT(producer_flags), .property = (property_name),              \
    .value_name = (unit), .max = INT64_MAX

static const kt_option destination_options[] = {
    {.name = "topic",
     .type = KT_OPTION_TEXT,
     .offset = AT(topic),
     .value_name = "NAME",
     .required = true,
     .help = "The topic to write to."},
    {.name = "partition",
     .type = KT_OPTION_INT,
     .offset = AT(partition),
     .value_name = "N",
     .max = INT32_MAX,
     .help = "Write to this partition only."},
    {.name = "partitioner",
     .type = KT_OPTION_TEXT,
     .offset = AT(producer_flags),
     .property = "partitioner.class",
     .value_name = "NAME",
     .help = "classic (the default), sticky, uniform-sticky, round-robin, or a plugin's path."},
    {.name = "interceptor",
     .type = KT_OPTION_LIST,
     .offset = AT(interceptors),
     .value_name = "NAME",
     .help = "timestamp, counter, header, record-id, or a plugin's path. They run in order."},
    {.name = "failed",
     .type = KT_OPTION_TEXT,
     .offset = AT(failed),
     .value_name = "FILE",
     .help = "Save the lines that were read but not acknowledged, ready to be sent again."},
    {0},
};

static const kt_option input_options[] = {
    {.name = "reader-property",
     .aliases = {"property"},
     .type = KT_OPTION_PAIRS,
     .offset = AT(reader_properties),
     .help = "How a line is read: parse.key, key.separator, parse.headers, headers.delimiter, "
             "headers.separator, headers.key.separator, null.marker or ignore.error."},
    {.name = "reader-config",
     .type = KT_OPTION_TEXT,
     .offset = AT(reader_config),
     .value_name = "FILE",
     .help = "The same properties, from a file."},
    {.name = "delimiter",
     .type = KT_OPTION_TEXT,
     .offset = AT(delimiter_text),
     .value_name = "TEXT",
     .help =
         "What ends a line, instead of LF, CRLF or CR. Understands \\n \\r \\t \\0 \\xHH \\\\."},
    {.name = "raw",
     .type = KT_OPTION_FLAG,
     .offset = AT(raw),
     .help = "Keep a byte-order mark, and do not look for UTF-16."},
    {.name = "from-line",
     .type = KT_OPTION_INT,
     .offset = AT(from_line),
     .value_name = "N",
     .fallback = "1",
     .min = 1,
     .max = INT64_MAX,
     .help = "Start the first input at this line, to resume an earlier run."},
    {.name = "line-reader",
     .type = KT_OPTION_CHOICE,
     .offset = AT(line_reader),
     .choices = (const char *const[]){"org.apache.kafka.tools.LineMessageReader",
                                      "kafka.tools.ConsoleProducer$LineMessageReader", NULL},
     .hidden = true},
    {0},
};

static const kt_option replay_options[] = {
    {.name = "json",
     .type = KT_OPTION_FLAG,
     .offset = AT(json),
     .help = "Each line is a record as kt-consume --json writes it."},
    {.name = "keep-partitions",
     .type = KT_OPTION_FLAG,
     .offset = AT(keep_partitions),
     .help = "Write each record to the partition that it came from."},
    {.name = "timestamps",
     .type = KT_OPTION_TEXT,
     .offset = AT(timestamps),
     .value_name = "RULE",
     .help = "keep (the default) stops at a timestamp that cannot be written, such as null; "
             "keep-or-now gives that record the time of sending, and now gives it to all."},
    {0},
};

static const kt_option delivery_options[] = {
    {.name = "acks",
     .aliases = {"request-required-acks"},
     .type = KT_OPTION_CHOICE,
     .offset = AT(producer_flags),
     .property = "acks",
     .choices = (const char *const[]){"all", "-1", "1", "0", NULL},
     .help = "Who must have a record: all in-sync replicas (the default), the leader, or nobody."},
    {.name = "sync",
     .type = KT_OPTION_FLAG,
     .offset = AT(sync),
     .help = "Wait for each record before sending the next, and stop at the first failure."},
    {.name = "compression-codec",
     .type = KT_OPTION_CHOICE,
     .offset = AT(producer_flags),
     .property = "compression.type",
     .choices = (const char *const[]){"none", "gzip", "snappy", "lz4", "zstd", NULL},
     .bare = "gzip",
     .help = "Compress each batch."},
    {.name = "engine", .type = KT_OPTION_CHOICE, .offset = AT(producer_flags), KT_ENGINE_OPTION},
    {.name = "timeout",
     NUMBER_FOR("linger.ms", "MS"),
     .help = "How long a batch waits for more records."},
    {.name = "batch-size",
     NUMBER_FOR("batch.size", "BYTES"),
     .help = "The most that a batch holds."},
    {.name = "max-partition-memory-bytes", NUMBER_FOR("batch.size", "BYTES"), .hidden = true},
    {.name = "max-memory-bytes",
     NUMBER_FOR("buffer.memory", "BYTES"),
     .help = "The memory for lines that wait to be acknowledged."},
    {.name = "max-block-ms",
     NUMBER_FOR("max.block.ms", "MS"),
     .help = "How long to wait for the cluster, at the start too."},
    {.name = "message-send-max-retries",
     NUMBER_FOR("retries", "N"),
     .help = "How often a failed batch is sent again."},
    {.name = "retry-backoff-ms",
     NUMBER_FOR("retry.backoff.ms", "MS"),
     .help = "The pause before that."},
    {.name = "request-timeout-ms",
     NUMBER_FOR("request.timeout.ms", "MS"),
     .help = "How long a request waits for its answer."},
    {.name = "metadata-expiry-ms",
     NUMBER_FOR("metadata.max.age.ms", "MS"),
     .help = "How often the partitions are looked up again."},
    {.name = "socket-buffer-size",
     NUMBER_FOR("send.buffer.bytes", "BYTES"),
     .min = -1,
     .help = "The socket's send buffer."},
    {0},
};

const kt_command kt_produce_command = {
    .name = "kt-produce",
    .purpose = "send lines to a Kafka topic",
    .usage = "--topic NAME [OPTION]... [FILE]...",
    .summary = "Sends each line of the files, or of standard input, to a Kafka topic as a record. "
               "Exits 0 only if every record was acknowledged.",
    .groups =
        (const kt_option_group[]){
            {"Destination", destination_options, 0},
            {"Input", input_options, 0},
            {"Replaying a dump", replay_options, 0},
            {"Delivery", delivery_options, 0},
            {"Cluster", kt_cluster_option_table, AT(cluster)},
            {0},
        },
    .examples =
        (const kt_example[]){
            {"Send a log file", "kt-produce --topic first access.log"},
            {"Send a record with a key", "echo 'user-7:login' | kt-produce --topic first "
                                         "--property parse.key=true --property key.separator=:"},
            {"Replay a dump on the same partitions",
             "kt-produce --topic copy --json --keep-partitions first.jsonl"},
            {"Follow a log, keeping what could not be sent",
             "tail -F app.log | kt-produce --topic first --failed unsent.log"},
            {0},
        },
    .takes_operands = true,
    .operands_offset = AT(inputs),
};

/* Reads the escape after a backslash, and moves `text` past it. -1 if it is not one. */
static int take_escape(const char **text)
{
    static const char letters[] = "nrt0\\";
    static const char meanings[] = "\n\r\t\0\\";
    const char *at = *text;
    if (at[0] == 'x' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
        *text += 3;
        return (int)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
    }
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (!letter)
        return -1;
    *text += 1;
    return meanings[letter - letters];
}

static kt_status parse_delimiter(kt_produce_options *options, kt_error *err)
{
    const char *text = options->delimiter_text;
    if (!*text)
        return kt_fail(err, KT_EINVAL, "--delimiter is empty; for a NUL byte, write '\\0'");
    while (*text) {
        int byte = (unsigned char)*text++;
        if (byte == '\\' && (byte = take_escape(&text)) < 0)
            return kt_fail(err, KT_EINVAL,
                           "--delimiter '%s': the escapes are \\n \\r \\t \\0 \\xHH and \\\\",
                           options->delimiter_text);
        if (options->delimiter_len == KT_MAX_DELIMITER_LEN)
            return kt_fail(err, KT_EINVAL, "--delimiter is longer than %d bytes",
                           KT_MAX_DELIMITER_LEN);
        options->delimiter[options->delimiter_len++] = (char)byte;
    }
    return KT_OK;
}

static kt_status complete_replay(kt_produce_options *options, kt_error *err)
{
    static const char *const rules[] = {
        [KT_TIMESTAMPS_KEEP] = "keep",
        [KT_TIMESTAMPS_KEEP_OR_NOW] = "keep-or-now",
        [KT_TIMESTAMPS_NOW] = "now",
    };
    if (!options->json && (options->keep_partitions || options->timestamps))
        return kt_fail(err, KT_EINVAL, "%s needs --json",
                       options->timestamps ? "--timestamps" : "--keep-partitions");
    if (options->json && (options->reader_config || options->reader_properties.count > 0))
        return kt_fail(err, KT_EINVAL, "reader properties have no effect with --json");
    if (options->keep_partitions && options->partition != KT_UNSET)
        return kt_fail(err, KT_EINVAL, "give --keep-partitions or --partition, not both");
    for (size_t i = 0; i < KT_COUNT(rules); i++) {
        if (!options->timestamps || strcmp(options->timestamps, rules[i]) == 0) {
            options->replay = (kt_replay_rules){.keep_partitions = options->keep_partitions,
                                                .timestamps = (kt_timestamp_rule)i};
            return KT_OK;
        }
    }
    return kt_fail(err, KT_EINVAL, "--timestamps must be keep, keep-or-now or now, not '%s'",
                   options->timestamps);
}

kt_status kt_produce_options_complete(kt_produce_options *options, kt_error *err)
{
    kt_status rc = kt_topic_name_check(options->topic, err);
    if (rc == KT_OK)
        rc = complete_replay(options, err);
    if (rc == KT_OK && options->delimiter_text)
        rc = parse_delimiter(options, err);
    if (rc == KT_OK && options->inputs.count == 0)
        rc = kt_strings_add(&options->inputs, "-", err);
    return rc;
}

/* The flags add to the chain that the properties name, which may be there by policy. */
static kt_status add_interceptors(const kt_strings *names, kt_config *config, kt_error *err)
{
    const char *configured = kt_config_get(config, "interceptor.classes");
    kt_buffer list = {0};
    kt_buffer_puts(&list, configured ? configured : "");
    for (size_t i = 0; i < names->count; i++)
        kt_buffer_printf(&list, "%s%s", list.len ? "," : "", names->items[i]);
    const char *text = kt_buffer_text(&list);
    kt_status rc =
        list.failed ? kt_fail_nomem(err) : kt_config_set(config, "interceptor.classes", text, err);
    kt_buffer_free(&list);
    return rc;
}

kt_status kt_produce_options_producer_config(const kt_produce_options *options, kt_config **out,
                                             kt_error *err)
{
    kt_status rc = kt_cluster_options_config(&options->cluster, &options->producer_flags, out, err);
    if (rc == KT_OK && options->interceptors.count > 0)
        rc = add_interceptors(&options->interceptors, *out, err);
    return rc;
}

kt_status kt_produce_options_reader_config(const kt_produce_options *options, kt_config **out,
                                           kt_error *err)
{
    kt_config *config = *out = kt_config_new();
    if (!config)
        return kt_fail_nomem(err);
    kt_messages_attach(config);
    kt_status rc = KT_OK;
    if (options->reader_config)
        rc = kt_config_load(config, options->reader_config, err);
    return rc == KT_OK ? kt_config_set_pairs(config, &options->reader_properties, err) : rc;
}
