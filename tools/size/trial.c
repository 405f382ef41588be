#include "tools/size/trial.h"

#include "base/error.h"
#include "base/plural.h"
#include "tools/common/admin.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"
#include "tools/size/round.h"
#include "tools/size/units.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define RECORD_FRAMING 16 /* bytes in the log beside a value, with its share of a batch header */
#define FEWEST_RECORDS 20
#define SHORT_SECONDS 0.25 /* a timed stretch below this is mostly noise */

struct kt_trial {
    int repeats;
    kt_config *config;
    kt_settings *admin_settings;
    kt_round_plan round;
    kt_scratch scratch;
    kt_trial_conditions conditions;
};

/* The repeats at one partition count. */
typedef struct {
    kt_spread producer, consumer;
    bool busy_producing, busy_consuming; /* in at least half of them */
} series;

static kt_status open_payloads(kt_trial *trial, const kt_trial_plan *plan, kt_error *err)
{
    kt_payloads **payloads = &trial->round.payloads;
    kt_status rc = plan->sample_file ? kt_payloads_load(plan->sample_file, NULL, payloads, err)
                                     : kt_payloads_random((size_t)plan->record_size, payloads, err);
    if (rc != KT_OK)
        return rc;
    double size = kt_payloads_mean_size(*payloads);
    double records = floor((double)plan->max_bytes / (size + RECORD_FRAMING));
    if (records < FEWEST_RECORDS)
        return kt_fail(err, KT_EINVAL,
                       "--max-bytes %s holds fewer than %d records of %s, too few to measure",
                       kt_figure_amount((double)plan->max_bytes, KT_UNIT_BYTES).text,
                       FEWEST_RECORDS, kt_figure_amount(size, KT_UNIT_BYTES).text);
    trial->conditions.record_size = size;
    trial->round.limit = (kt_extent){.bytes = (int64_t)(records * size), .ms = plan->duration_ms};
    return KT_OK;
}

/* A shared properties file may name the application's group, which must not be disturbed. */
static kt_status copy_config(kt_trial *trial, const kt_config *config, kt_error *err)
{
    trial->round.config = trial->config = kt_config_copy(config);
    if (!trial->config)
        return kt_fail_nomem(err);
    kt_status rc = kt_config_set(trial->config, "group.id", "", err);
    return rc == KT_OK ? kt_config_set(trial->config, "enable.auto.commit", "false", err) : rc;
}

static int usable_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

static kt_status note_conditions(kt_trial *trial, kt_error *err)
{
    static const char *const codecs[] = {
        [KT_COMPRESSION_NONE] = "none",     [KT_COMPRESSION_GZIP] = "gzip",
        [KT_COMPRESSION_SNAPPY] = "snappy", [KT_COMPRESSION_LZ4] = "lz4",
        [KT_COMPRESSION_ZSTD] = "zstd",
    };
    kt_settings *settings;
    kt_status rc = kt_settings_resolve(trial->config, KT_ROLE_PRODUCER, &settings, err);
    if (rc != KT_OK)
        return rc;
    const kt_producer_settings *producer = &settings->producer;
    kt_trial_conditions *conditions = &trial->conditions;
    conditions->acks = producer->acks < 0 ? "all" : producer->acks ? "1" : "0";
    conditions->codec = codecs[producer->compression];
    conditions->engine = producer->engine == KT_ENGINE_DIRECT ? "direct" : "librdkafka";
    conditions->batch_size = producer->batch_size;
    conditions->linger_ms = producer->linger_ms;
    conditions->client_cores = usable_cores();
    conditions->repeats = trial->repeats;
    conditions->produce_seconds = conditions->consume_seconds = INFINITY;

    int64_t cycle = (int64_t)kt_payloads_cycle_size(trial->round.payloads);
    if (producer->compression != KT_COMPRESSION_NONE && cycle > 0 && cycle < producer->batch_size)
        kt_say_warning("the sample's %" PRId64 " bytes repeat within a batch of %" PRId64
                       ", so they compress better than real records; give a longer sample",
                       cycle, producer->batch_size);
    kt_settings_free(settings);
    return KT_OK;
}

static kt_status connect_admin(kt_trial *trial, kt_error *err)
{
    kt_status rc = kt_settings_resolve(trial->config, KT_ROLE_ADMIN, &trial->admin_settings, err);
    if (rc != KT_OK)
        return rc;
    trial->scratch.timeout_ms = (int)trial->admin_settings->default_api_timeout_ms;
    return kt_admin_connect(trial->admin_settings, &trial->scratch.admin, err);
}

static void on_hangup(int number)
{
    (void)number;
    if (!kt_stop_requested()) /* the terminal and the shell may each send one */
        (void)raise(SIGTERM);
}

/* A dropped ssh session must not leave a topic either. Under nohup the trial goes on. */
static kt_status catch_signals(kt_error *err)
{
    kt_status rc = kt_stop_catch_signals(err);
    struct sigaction before;
    if (rc == KT_OK && sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        (void)sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hangup}, NULL);
    return rc;
}

kt_status kt_trial_open(const kt_trial_plan *plan, kt_trial **out, kt_error *err)
{
    *out = NULL;
    if (plan->repeats < 1 || plan->repeats > KT_TRIAL_MAX_REPEATS)
        return kt_fail(err, KT_EINVAL, "--repeats must be from 1 to %d", KT_TRIAL_MAX_REPEATS);
    kt_trial *trial = calloc(1, sizeof *trial);
    if (!trial)
        return kt_fail_nomem(err);
    trial->repeats = plan->repeats;
    trial->scratch.replication_factor = plan->replication_factor;
    trial->scratch.max_bytes = plan->max_bytes;

    kt_status rc = open_payloads(trial, plan, err);
    if (rc == KT_OK)
        rc = copy_config(trial, plan->config, err);
    if (rc == KT_OK)
        rc = note_conditions(trial, err);
    if (rc == KT_OK)
        rc = connect_admin(trial, err);
    if (rc == KT_OK)
        rc = catch_signals(err);
    if (rc != KT_OK) {
        kt_trial_close(trial);
        return rc;
    }
    *out = trial;
    return KT_OK;
}

void kt_trial_close(kt_trial *trial)
{
    if (!trial)
        return;
    kt_client_close(trial->scratch.admin);
    kt_settings_free(trial->admin_settings);
    kt_payloads_free(trial->round.payloads);
    kt_config_free(trial->config);
    free(trial);
}

static void note_round(kt_trial *trial, const kt_round_result *round)
{
    kt_trial_conditions *conditions = &trial->conditions;
    conditions->brokers = trial->scratch.brokers;
    conditions->replication_factor = trial->scratch.replication_factor;
    conditions->capped |= round->written_bytes >= trial->round.limit.bytes;
    conditions->produce_seconds =
        fmin(conditions->produce_seconds, (double)round->producer.steady.ns / 1e9);
    conditions->consume_seconds =
        fmin(conditions->consume_seconds, (double)round->consumer.steady.ns / 1e9);
}

static kt_status run_series(kt_trial *trial, int32_t partitions, series *out, kt_error *err)
{
    double produced[KT_TRIAL_MAX_REPEATS];
    double consumed[KT_TRIAL_MAX_REPEATS];
    int busy_producing = 0;
    int busy_consuming = 0;
    for (int i = 0; i < trial->repeats; i++) {
        kt_progress_show("measuring %" PRId32 " partition%s: round %d of %d", partitions,
                         kt_plural(partitions), i + 1, trial->repeats);
        kt_round_result round;
        kt_status rc = kt_round_run(&trial->round, &trial->scratch, partitions, &round, err);
        kt_progress_clear();
        if (rc != KT_OK)
            return rc;
        note_round(trial, &round);
        produced[i] = kt_traffic_bytes_per_s(round.producer.steady);
        consumed[i] = kt_traffic_bytes_per_s(round.consumer.steady);
        busy_producing += round.producer.client_busy;
        busy_consuming += round.consumer.client_busy;
        kt_say_debug("wrote %" PRId64 " bytes at %s, and read at %s", round.written_bytes,
                     kt_figure_rate(produced[i], KT_UNIT_BYTES).text,
                     kt_figure_rate(consumed[i], KT_UNIT_BYTES).text);
    }
    *out = (series){.producer = kt_spread_of(produced, (size_t)trial->repeats),
                    .consumer = kt_spread_of(consumed, (size_t)trial->repeats),
                    .busy_producing = 2 * busy_producing >= trial->repeats,
                    .busy_consuming = 2 * busy_consuming >= trial->repeats};
    return KT_OK;
}

kt_status kt_trial_measure(kt_trial *trial, kt_trial_result *out, kt_error *err)
{
    series single;
    kt_status rc = run_series(trial, 1, &single, err);
    if (rc != KT_OK)
        return rc;
    *out = (kt_trial_result){single.producer, single.consumer, trial->conditions};
    double shortest = fmin(out->conditions.produce_seconds, out->conditions.consume_seconds);
    if (shortest < SHORT_SECONDS)
        kt_say_warning("a round was timed over only %s, so the figures are rough; raise %s",
                       kt_figure_seconds(shortest).text,
                       out->conditions.capped ? "--max-bytes" : "--duration");
    return KT_OK;
}

kt_status kt_trial_verify(kt_trial *trial, const kt_trial_result *single, int64_t partitions,
                          kt_curve *out, kt_error *err)
{
    kt_curve_plan(out, partitions);
    for (size_t i = 0; i < out->count; i++) {
        kt_curve_point *point = &out->points[i];
        series found = {.producer = single->producer, .consumer = single->consumer};
        bool is_baseline = i == 0 && out->count > 1;
        kt_status rc = is_baseline ? KT_OK : run_series(trial, point->partitions, &found, err);
        if (rc != KT_OK) {
            out->count = i;
            return kt_wrap(err, rc, "verifying at a partition count of %" PRId32,
                           point->partitions);
        }
        point->predicted =
            point->partitions * fmin(single->producer.median, single->consumer.median);
        point->producer = found.producer;
        point->consumer = found.consumer;
        kt_curve_judge(point, found.busy_producing, found.busy_consuming);
    }
    return KT_OK;
}
