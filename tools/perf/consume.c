/* kt-perf consume: kafka-consumer-perf-test.sh. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/config.h"
#include "tools/common/cluster_options.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/common/signals.h"
#include "tools/measure/consume_run.h"
#include "tools/perf/shared.h"
#include "tools/perf/tests.h"

#define COLUMNS                                                                                    \
    "data.consumed.in.MB, MB.sec, data.consumed.in.nMsg, nMsg.sec, rebalance.time.ms, "            \
    "fetch.time.ms, fetch.MB.sec, fetch.nMsg.sec\n"

typedef struct {
    const char *topic;
    int64_t records;
    int64_t warm_up;
    bool from_latest;
    int64_t timeout_ms;
    int64_t interval_ms;
    bool detailed;
    bool hide_header;
    bool json;
    int64_t threads;
    int64_t fetch_threads;
    kt_pairs properties;
    kt_cluster_options cluster;
} flags;

#define FLAG(flag, kind, member) .name = (flag), .type = (kind), .offset = offsetof(flags, member)

static const kt_option options[] = {
    {FLAG("topic", KT_OPTION_TEXT, topic), .value_name = "NAME", .required = true,
     .help = "The topic to read."},
    {FLAG("num-records", KT_OPTION_INT, records), .aliases = {"messages"}, .value_name = "N",
     .min = 1, .max = INT64_MAX,
     .help = "How many records to read, the warm-up included. Default: all that the topic holds."},
    {FLAG("warmup-records", KT_OPTION_INT, warm_up), .value_name = "N", .max = INT64_MAX,
     .fallback = "0", .help = "Leave at least the first N out of the summary."},
    {FLAG("from-latest", KT_OPTION_FLAG, from_latest), .help = "Read only new records."},
    {FLAG("group", KT_OPTION_TEXT, properties), .property = "group.id", .value_name = "NAME",
     .help = "Join this group, start from its offsets and commit them."},
    {FLAG("timeout", KT_OPTION_INT, timeout_ms), .value_name = "MS", .min = 1, .max = INT32_MAX,
     .fallback = "10000", .help = "Fail after so long without a record."},
    {FLAG("fetch-size", KT_OPTION_INT, properties), .property = "max.partition.fetch.bytes",
     .value_name = "BYTES", .min = 1, .max = INT32_MAX,
     .help = "The most that one fetch takes from a partition."},
    {FLAG("socket-buffer-size", KT_OPTION_INT, properties), .property = "receive.buffer.bytes",
     .value_name = "BYTES", .min = -1, .max = INT32_MAX, .help = "The socket's receive buffer."},
    {FLAG("show-detailed-stats", KT_OPTION_FLAG, detailed),
     .help = "Print a row for each interval in place of the summary."},
    {FLAG("reporting-interval", KT_OPTION_INT, interval_ms), .value_name = "MS", .min = 1,
     .max = INT32_MAX, .fallback = "5000", .help = "The length of those intervals."},
    {FLAG("hide-header", KT_OPTION_FLAG, hide_header), .help = "Leave out the column names."},
    {FLAG("json", KT_OPTION_FLAG, json), .help = "Print only the summary, as JSON."},
    /* Kafka 3.9 takes these two and ignores them. */
    {FLAG("threads", KT_OPTION_INT, threads), .max = INT32_MAX, .hidden = true},
    {FLAG("num-fetch-threads", KT_OPTION_INT, fetch_threads), .max = INT32_MAX, .hidden = true},
    {.name = "include", .refusal = "name one topic with --topic"},
    {.name = "date-format", .refusal = "times are always yyyy-MM-dd HH:mm:ss:SSS"},
    {.name = "print-metrics", .refusal = "those are the Java client's; --json has kt's figures"},
    {0},
};

const kt_command kt_perf_consume_command = {
    .name = "kt-perf consume",
    .purpose = "measure how fast a topic is read",
    .usage = "--topic NAME [OPTION]...",
    .summary = "Measures how fast one consumer reads a topic from its beginning.",
    .groups =
        (const kt_option_group[]){{"Test", options, 0},
                                  {"Cluster", kt_cluster_option_table, offsetof(flags, cluster)},
                                  {0}},
    .examples =
        (const kt_example[]){
            {"Read a whole topic", "kt-perf consume --topic first"},
            {"Watch the rate of new records", "kt-perf consume --topic first --from-latest "
                                              "--num-records 1000000 --show-detailed-stats"},
            {0},
        },
};

typedef struct {
    const flags *given;
    kt_consume_result result;
    bool has_rows;
} report;

static void print_time(int64_t epoch_ms)
{
    time_t seconds = epoch_ms / 1000;
    struct tm local;
    char text[32];
    if (!localtime_r(&seconds, &local) || !strftime(text, sizeof text, "%F %T", &local))
        text[0] = '\0';
    kt_output_printf("%s:%03d, ", text, (int)(epoch_ms % 1000));
}

/* The amounts are those of `shown`, and the rates those of `fetched`. */
static void print_figures(kt_traffic shown, kt_traffic fetched, int64_t join_ns)
{
    kt_traffic whole = {fetched.records, fetched.bytes, fetched.ns + join_ns};
    kt_output_printf("%.4f, %.4f, %" PRId64 ", %.4f, %" PRId64 ", %" PRId64 ", %.4f, %.4f\n",
                     (double)shown.bytes / KT_PERF_MB, kt_traffic_bytes_per_s(whole) / KT_PERF_MB,
                     shown.records, kt_traffic_records_per_s(whole), join_ns / KT_NS_PER_MS,
                     fetched.ns / KT_NS_PER_MS, kt_traffic_bytes_per_s(fetched) / KT_PERF_MB,
                     kt_traffic_records_per_s(fetched));
}

static void print_interval(void *context, kt_traffic total, kt_traffic interval)
{
    report *out = context;
    if (!out->has_rows && !out->given->hide_header)
        kt_output_printf("time, threadId, " COLUMNS);
    print_time(kt_epoch_ms());
    kt_output_printf("0, ");
    print_figures(total, interval, out->has_rows ? 0 : out->result.join_ns);
    kt_output_flush();
    out->has_rows = true;
}

static void show_progress(void *context, kt_traffic total, kt_traffic interval)
{
    (void)context;
    if (kt_progress_due())
        kt_progress_show("%" PRId64 " records, %.0f a second", total.records,
                         kt_traffic_records_per_s(interval));
}

static void print_summary(const flags *given, const kt_consume_result *result)
{
    int64_t join_ns = given->warm_up > 0 ? 0 : result->join_ns; /* else part of the warm-up */
    int64_t end_ms = result->started_epoch_ms + (result->join_ns + result->total.ns) / KT_NS_PER_MS;
    if (!given->hide_header)
        kt_output_printf("start.time, end.time, " COLUMNS);
    print_time(end_ms - (join_ns + result->steady.ns) / KT_NS_PER_MS);
    print_time(end_ms);
    print_figures(result->steady, result->steady, join_ns);
}

static int measure(const flags *given, const kt_config *config)
{
    report out = {.given = given};
    kt_consume_plan plan = {.config = config,
                            .topic = given->topic,
                            .from_latest = given->from_latest,
                            .until_end = given->records == KT_UNSET,
                            .limit.records = kt_perf_or_zero(given->records),
                            .warm_up.records = given->warm_up,
                            .idle_timeout_ms = given->timeout_ms,
                            .on_interval = given->detailed ? print_interval : show_progress,
                            .interval_ms = given->detailed ? given->interval_ms : 500,
                            .context = &out};
    const kt_consume_result *result = &out.result;
    kt_error err;
    kt_status rc = kt_measure_consume(&plan, &out.result, &err);
    if (rc == KT_OK && !result->interrupted && result->steady.records == 0)
        rc = kt_fail(&err, KT_ENOTFOUND, "topic '%s' had no records to measure%s", given->topic,
                     result->total.records > 0 ? " after the warm-up" : "");
    int status = kt_perf_conclude(rc, &err, result->interrupted);
    if (given->json && result->started_epoch_ms != 0)
        return kt_perf_print_json(json_pack("{si sb sf so so}", "version", KT_PERF_JSON_VERSION,
                                            "complete", status == KT_EXIT_OK, "join_seconds",
                                            (double)result->join_ns / 1e9, "total",
                                            kt_perf_flow_json(result->total), "steady",
                                            kt_perf_flow_json(result->steady)),
                                  status);
    if (!given->detailed && result->steady.records > 0)
        print_summary(given, result);
    return status;
}

/* An application's properties name its group, which would then miss every record read here. */
static kt_status drop_unasked_group(kt_config *config, kt_error *err)
{
    kt_config_entry group;
    if (!kt_config_find(config, "group.id", &group) ||
        (group.origin && strcmp(group.origin, "--group") == 0))
        return KT_OK;
    kt_entry_warn(kt_config_logger(config), &group,
                  "ignored, as in Kafka's test; give --group to join a group and commit");
    return kt_config_set(config, "group.id", NULL, err);
}

static int run(const flags *given)
{
    if (given->from_latest && given->records == KT_UNSET)
        return kt_usage_error("--from-latest needs --num-records");
    if (given->json && given->detailed)
        return kt_usage_error("give --json or --show-detailed-stats, not both");
    if (given->threads != KT_UNSET || given->fetch_threads != KT_UNSET)
        kt_say_warning("--threads and --num-fetch-threads have no effect, as in Kafka's test");
    kt_config *config = NULL;
    kt_error err;
    bool ready =
        kt_perf_check(given->topic, given->records, given->warm_up, &err) == KT_OK &&
        kt_cluster_options_config(&given->cluster, &given->properties, &config, &err) == KT_OK &&
        drop_unasked_group(config, &err) == KT_OK && kt_stop_catch_signals(&err) == KT_OK;
    int status = ready ? measure(given, config) : kt_setup_failure(&err);
    kt_config_free(config);
    return status;
}

int kt_perf_consume(int argc, char **argv)
{
    flags given = {0};
    int status = kt_command_start(&kt_perf_consume_command, argc, argv, &given);
    if (status == KT_PROCEED)
        status = run(&given);
    return kt_command_finish(&kt_perf_consume_command, &given, status);
}
