/* kt-perf latency: kafka-e2e-latency.sh. */
#include <inttypes.h>

#include "base/config.h"
#include "tools/common/cluster_options.h"
#include "tools/common/command.h"
#include "tools/common/output.h"
#include "tools/common/signals.h"
#include "tools/measure/latency_run.h"
#include "tools/perf/shared.h"
#include "tools/perf/tests.h"

enum {
    RECORDS_A_PROGRESS_LINE = 1000
};

typedef struct {
    const char *topic;
    int64_t records;
    int64_t warm_up;
    int64_t record_size;
    int64_t timeout_ms;
    bool json;
    kt_pairs producer_properties;
    kt_cluster_options cluster;
} flags;

#define FLAG(flag, kind, member) .name = (flag), .type = (kind), .offset = offsetof(flags, member)

static const kt_option options[] = {
    {FLAG("topic", KT_OPTION_TEXT, topic), .value_name = "NAME", .required = true,
     .help = "The topic to send through."},
    {FLAG("num-records", KT_OPTION_INT, records), .value_name = "N", .min = 1, .max = INT64_MAX,
     .fallback = "10000", .help = "How many records to send, the warm-up included."},
    {FLAG("warmup-records", KT_OPTION_INT, warm_up), .value_name = "N", .max = INT64_MAX,
     .fallback = "0", .help = "Leave the first N out of the figures."},
    {FLAG("record-size", KT_OPTION_INT, record_size), .value_name = "BYTES",
     .max = KT_PAYLOAD_MAX_SIZE, .fallback = "100", .help = "The size of each."},
    {FLAG("producer-acks", KT_OPTION_CHOICE, producer_properties), .property = "acks",
     .choices = (const char *const[]){"1", "all", NULL}, .fallback = "all",
     .help = "Who must have a record before it is acknowledged."},
    {FLAG("engine", KT_OPTION_CHOICE, producer_properties), KT_ENGINE_OPTION},
    {FLAG("timeout", KT_OPTION_INT, timeout_ms), .value_name = "MS", .min = 1, .max = INT32_MAX,
     .fallback = "60000", .help = "Fail if one record takes so long."},
    {FLAG("json", KT_OPTION_FLAG, json), .help = "Print only the summary, as JSON."},
    {0},
};

const kt_command kt_perf_latency_command = {
    .name = "kt-perf latency",
    .purpose = "measure the time from producer to consumer",
    .usage = "--topic NAME [OPTION]...",
    .summary = "Sends one record at a time, and measures how long it takes until the record is "
               "acknowledged and a waiting consumer has it.",
    .groups =
        (const kt_option_group[]){{"Test", options, 0},
                                  {"Cluster", kt_cluster_option_table, offsetof(flags, cluster)},
                                  {0}},
    .examples =
        (const kt_example[]){
            {"Get percentiles finer than a millisecond",
             "kt-perf latency --topic first --warmup-records 1000 --json"},
            {0},
        },
};

static void print_progress(void *context, int64_t number, int64_t ns)
{
    (void)context;
    if (number % RECORDS_A_PROGRESS_LINE != 0)
        return;
    kt_output_printf("%" PRId64 "\t%f\n", number, kt_perf_ms(ns));
    kt_output_flush();
}

static void print_summary(kt_latencies latency)
{
    kt_output_printf("Avg latency: %.4f ms\n", latency.mean / (double)KT_NS_PER_MS);
    kt_output_printf("Percentiles: 50th = %" PRId64 ", 99th = %" PRId64 ", 99.9th = %" PRId64 "\n",
                     latency.p50 / KT_NS_PER_MS, latency.p99 / KT_NS_PER_MS,
                     latency.p999 / KT_NS_PER_MS);
}

static int measure(const flags *given, const kt_latency_plan *plan)
{
    kt_latency_result result;
    kt_error err;
    kt_status rc = kt_measure_latency(plan, &result, &err);
    int status = kt_perf_conclude(rc, &err, result.interrupted);
    if (result.latency.count == 0)
        return status;
    if (given->json)
        return kt_perf_print_json(json_pack("{si sb sI so}", "version", KT_PERF_JSON_VERSION,
                                            "complete", status == KT_EXIT_OK, "records",
                                            (json_int_t)result.latency.count, "latency_ms",
                                            kt_perf_latency_json(result.latency)),
                                  status);
    print_summary(result.latency);
    return status;
}

static kt_status make_configs(const flags *given, kt_config **producer, kt_config **consumer,
                              kt_error *err)
{
    kt_status rc =
        kt_cluster_options_config(&given->cluster, &given->producer_properties, producer, err);
    if (rc == KT_OK && !(*consumer = kt_config_copy(*producer)))
        rc = kt_fail(err, KT_ENOMEM, "out of memory");
    if (rc == KT_OK)
        rc = kt_config_set_default(*producer, "linger.ms", "0", err);
    /* A group named in a shared properties file must not lose partitions to this test. */
    return rc == KT_OK ? kt_config_set(*consumer, "group.id", NULL, err) : rc;
}

static int run(const flags *given)
{
    kt_config *producer = NULL;
    kt_config *consumer = NULL;
    kt_latency_plan plan = {.topic = given->topic,
                            .records = given->records,
                            .warm_up_records = given->warm_up,
                            .timeout_ms = given->timeout_ms,
                            .on_record = given->json ? NULL : print_progress};
    kt_error err;
    bool ready = kt_perf_check(given->topic, given->records, given->warm_up, &err) == KT_OK &&
                 kt_payloads_random((size_t)given->record_size, &plan.payloads, &err) == KT_OK &&
                 make_configs(given, &producer, &consumer, &err) == KT_OK &&
                 kt_stop_catch_signals(&err) == KT_OK;
    plan.producer_config = producer;
    plan.consumer_config = consumer;
    int status = ready ? measure(given, &plan) : kt_setup_failure(&err);
    kt_payloads_free(plan.payloads);
    kt_config_free(consumer);
    kt_config_free(producer);
    return status;
}

int kt_perf_latency(int argc, char **argv)
{
    flags given = {0};
    int status = kt_command_start(&kt_perf_latency_command, argc, argv, &given);
    if (status == KT_PROCEED)
        status = run(&given);
    return kt_command_finish(&kt_perf_latency_command, &given, status);
}
