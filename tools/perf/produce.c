/* kt-perf produce: kafka-producer-perf-test.sh. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "tools/common/cluster_options.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/common/signals.h"
#include "tools/measure/produce_run.h"
#include "tools/perf/shared.h"
#include "tools/perf/tests.h"

typedef struct {
    const char *topic;
    int64_t records;
    int64_t warm_up;
    const char *throughput;
    int64_t record_size;
    const char *payload_file;
    const char *payload_delimiter;
    bool monotonic;
    int64_t interval_ms;
    bool json;
    kt_cluster_options cluster;
    kt_pairs properties;
    kt_strings more_properties; /* Kafka's flag takes several values, which arrive as operands */
} flags;

#define FLAG(flag, kind, member) .name = (flag), .type = (kind), .offset = offsetof(flags, member)

static const kt_option options[] = {
    {FLAG("topic", KT_OPTION_TEXT, topic), .value_name = "NAME", .required = true,
     .help = "The topic to write to."},
    {FLAG("num-records", KT_OPTION_INT, records), .value_name = "N", .min = 1, .max = INT64_MAX,
     .required = true, .help = "How many records to send, the warm-up included."},
    {FLAG("warmup-records", KT_OPTION_INT, warm_up), .value_name = "N", .max = INT64_MAX,
     .fallback = "0", .help = "Add a steady-state summary that leaves out the first N."},
    {FLAG("throughput", KT_OPTION_TEXT, throughput), .value_name = "N", .fallback = "-1",
     .help = "Records a second, or -1 for no limit. With a limit, a record's latency runs from "
             "when it was due."},
    {FLAG("record-size", KT_OPTION_INT, record_size), .value_name = "BYTES",
     .max = KT_PAYLOAD_MAX_SIZE, .help = "Send this many random letters in each record."},
    {FLAG("payload-file", KT_OPTION_TEXT, payload_file), .value_name = "FILE",
     .help = "Send the lines of this file, over and over."},
    {FLAG("payload-delimiter", KT_OPTION_TEXT, payload_delimiter), .value_name = "TEXT",
     .help = "Split the file at this text instead."},
    {FLAG("payload-monotonic", KT_OPTION_FLAG, monotonic), .help = "Send 0, 1, 2 and so on."},
    {FLAG("producer-props", KT_OPTION_PAIRS, properties),
     .help = "Client properties; any number may follow."},
    {FLAG("engine", KT_OPTION_CHOICE, properties), KT_ENGINE_OPTION},
    {FLAG("reporting-interval", KT_OPTION_INT, interval_ms), .value_name = "MS", .min = 1,
     .max = INT32_MAX, .fallback = "5000", .help = "The time between progress lines."},
    {FLAG("json", KT_OPTION_FLAG, json), .help = "Print only the summary, as JSON."},
    {.name = "print-metrics", .refusal = "those are the Java client's; --json has kt's figures"},
    {.name = "transactional-id", .refusal = "kt's producer has no transactions"},
    {.name = "transaction-duration-ms", .refusal = "kt's producer has no transactions"},
    {0},
};

const kt_command kt_perf_produce_command = {
    .name = "kt-perf produce",
    .purpose = "measure how fast a topic is written",
    .usage = "--topic NAME --num-records N --record-size BYTES [OPTION]...",
    .summary = "Measures how fast records are acknowledged, and how long each takes. The first "
               "record that fails ends the test.",
    .groups =
        (const kt_option_group[]){{"Test", options, 0},
                                  {"Cluster", kt_cluster_option_table, offsetof(flags, cluster)},
                                  {0}},
    .examples =
        (const kt_example[]){
            {"Find the top speed", "kt-perf produce --topic first --num-records 5000000 "
                                   "--warmup-records 500000 --record-size 100"},
            {"Find the latency at a steady load",
             "kt-perf produce --topic first --num-records 100000 --throughput 10000 "
             "--payload-file access.log --producer-props acks=1 compression.type=lz4"},
            {0},
        },
    .takes_operands = true,
    .operands_offset = offsetof(flags, more_properties),
};

static kt_status parse_rate(const char *text, double *rate, kt_error *err)
{
    if (!kt_parse_double(kt_span_of(text), rate) || (*rate >= 0 && *rate < 0.001))
        return kt_fail(err, KT_EINVAL,
                       "--throughput '%s': expected 0.001 or more records a second, or -1", text);
    if (*rate < 0)
        *rate = 0;
    return KT_OK;
}

static kt_status open_payloads(const flags *given, kt_payloads **out, kt_error *err)
{
    if ((given->record_size != KT_UNSET) + (given->payload_file != NULL) + given->monotonic != 1)
        return kt_fail(err, KT_EINVAL,
                       "give exactly one of --record-size, --payload-file and --payload-monotonic");
    const char *delimiter = given->payload_delimiter;
    if (delimiter && !given->payload_file)
        return kt_fail(err, KT_EINVAL, "--payload-delimiter needs --payload-file");
    if (delimiter && strcmp(delimiter, "\\n") == 0) /* how Kafka spells its default */
        delimiter = NULL;
    if (given->payload_file)
        return kt_payloads_load(given->payload_file, delimiter, out, err);
    return given->monotonic ? kt_payloads_monotonic(out, err)
                            : kt_payloads_random((size_t)given->record_size, out, err);
}

/* In Kafka's test, one --producer-props or --command-property takes any number of values. */
static kt_status adopt_operands(flags *given, kt_error *err)
{
    kt_pairs *pairs = &given->properties;
    for (size_t i = 0; i < given->more_properties.count; i++) {
        const char *text = given->more_properties.items[i];
        const char *equals = strchr(text, '=');
        if (!equals || equals == text)
            return kt_fail(err, KT_EINVAL, "'%s' is neither a flag nor a NAME=VALUE property",
                           text);
        if (!kt_array_reserve(&pairs->items, &pairs->capacity, pairs->count + 1, sizeof(kt_pair)))
            return kt_fail_nomem(err);
        char *name = strndup(text, (size_t)(equals - text));
        if (!name)
            return kt_fail_nomem(err);
        pairs->items[pairs->count++] = (kt_pair){name, equals + 1, "producer-props"};
    }
    return KT_OK;
}

static void print_interval(void *context, const kt_produced *interval)
{
    (void)context;
    kt_output_printf("%" PRId64 " records sent, %.1f records/sec (%.2f MB/sec), "
                     "%.1f ms avg latency, %.1f ms max latency.\n",
                     interval->flow.records, kt_traffic_records_per_s(interval->flow),
                     kt_traffic_bytes_per_s(interval->flow) / KT_PERF_MB,
                     interval->latency.mean / (double)KT_NS_PER_MS,
                     kt_perf_ms(interval->latency.max));
    kt_output_flush();
}

static void print_summary(const kt_produced *part, const char *adjective)
{
    const kt_latencies *latency = &part->latency;
    if (part->flow.records == 0)
        return;
    kt_output_printf("%" PRId64 " %srecords sent, %f records/sec (%.2f MB/sec), "
                     "%.2f ms avg latency, %.2f ms max latency, %" PRId64 " ms 50th, %" PRId64
                     " ms 95th, %" PRId64 " ms 99th, %" PRId64 " ms 99.9th.\n",
                     part->flow.records, adjective, kt_traffic_records_per_s(part->flow),
                     kt_traffic_bytes_per_s(part->flow) / KT_PERF_MB,
                     latency->mean / (double)KT_NS_PER_MS, kt_perf_ms(latency->max),
                     latency->p50 / KT_NS_PER_MS, latency->p95 / KT_NS_PER_MS,
                     latency->p99 / KT_NS_PER_MS, latency->p999 / KT_NS_PER_MS);
}

static json_t *part_json(const kt_produced *part)
{
    json_t *object = kt_perf_flow_json(part->flow);
    if (json_object_set_new(object, "latency_ms", kt_perf_latency_json(part->latency)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static int measure(const flags *given, const kt_produce_plan *plan)
{
    kt_produce_result result;
    kt_error err;
    kt_status rc = kt_measure_produce(plan, &result, &err);
    int status = kt_perf_conclude(rc, &err, result.interrupted);
    if (result.partitions == 0)
        return status;
    if (result.failed > 0)
        kt_say_error("%" PRId64 " records were not acknowledged, and are not counted",
                     result.failed);
    if (result.unacknowledged)
        kt_say_warning("with acks=0, a record counts once it is sent: the cluster may not have it");
    if (given->json)
        return kt_perf_print_json(
            json_pack("{si sb sI so so}", "version", KT_PERF_JSON_VERSION, "complete",
                      status == KT_EXIT_OK, "failed", (json_int_t)result.failed, "total",
                      part_json(&result.total), "steady", part_json(&result.steady)),
            status);
    print_summary(&result.total, "");
    if (given->warm_up > 0)
        print_summary(&result.steady, "steady state ");
    return status;
}

static int run(flags *given)
{
    kt_config *config = NULL;
    kt_produce_plan plan = {.topic = given->topic,
                            .limit.records = given->records,
                            .warm_up.records = given->warm_up,
                            .on_interval = given->json ? NULL : print_interval,
                            .interval_ms = given->interval_ms};
    kt_error err;
    bool ready =
        kt_perf_check(given->topic, given->records, given->warm_up, &err) == KT_OK &&
        parse_rate(given->throughput, &plan.rate, &err) == KT_OK &&
        adopt_operands(given, &err) == KT_OK &&
        open_payloads(given, &plan.payloads, &err) == KT_OK &&
        kt_cluster_options_config(&given->cluster, &given->properties, &config, &err) == KT_OK &&
        kt_stop_catch_signals(&err) == KT_OK;
    plan.config = config;
    int status = ready ? measure(given, &plan) : kt_setup_failure(&err);
    kt_payloads_free(plan.payloads);
    kt_config_free(config);
    return status;
}

int kt_perf_produce(int argc, char **argv)
{
    flags given = {0};
    int status = kt_command_start(&kt_perf_produce_command, argc, argv, &given);
    if (status == KT_PROCEED)
        status = run(&given);
    return kt_command_finish(&kt_perf_produce_command, &given, status);
}
