#include "tools/size/account.h"

#include "base/plural.h"
#include "tools/size/plan.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* RATE uses the `f` of the function that it is in. */
#define RATE(value) (kt_figure_rate(value, f->unit).text)
#define BYTES(value) (kt_figure_amount(value, KT_UNIT_BYTES).text)
#define TIME(seconds) (kt_figure_seconds(seconds).text)

static void say(const kt_size_writer *w, const char *label, const char *format, ...)
    KT_PRINTF(3, 4);

static void say(const kt_size_writer *w, const char *label, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    w->line(w->context, label, text);
}

static double percent(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)whole;
}

static void tell_side(const kt_size_findings *f, const kt_size_writer *w, const char *label,
                      const kt_size_side *side)
{
    if (side->source == KT_SIZE_GIVEN)
        say(w, label, "%s, as given", RATE(side->rate));
    if (side->source == KT_SIZE_PROCESSING_TIME)
        say(w, label, "%s, at %s a record", RATE(side->rate), TIME(f->request->processing_seconds));
    if (!f->measured)
        return;
    if (side->source != KT_SIZE_MEASURED)
        label = "";
    if (f->trial.conditions.repeats == 1)
        say(w, label, "%s measured, once", RATE(side->median));
    else
        say(w, label, "%s measured, the median of %d from %s to %s", RATE(side->median),
            f->trial.conditions.repeats, RATE(side->lowest), RATE(side->highest));
}

static void tell_rates(const kt_size_findings *f, const kt_size_writer *w)
{
    w->section(w->context, "One partition");
    tell_side(f, w, "Producer (Tp)", &f->producer);
    tell_side(f, w, "Consumer (Tc)", &f->consumer);
    say(w, "Limiting side", "%s",
        f->producer.rate == f->consumer.rate ? "both alike"
        : f->plan.consumer_limits            ? "the consumer"
                                             : "the producer");
}

static void tell_plan(const kt_size_findings *f, const kt_size_writer *w)
{
    const kt_size_plan *plan = &f->plan;
    w->section(w->context, "Partitions");
    say(w, "Formula", "ceil(target / min(Tp, Tc))");
    say(w, "Minimum", "%d = ceil(%s / %s)", plan->minimum, RATE(f->target),
        RATE(kt_size_partition_rate(f)));
    say(w, "With headroom", "%d = ceil(%.6g + %" PRId64 "%%)", plan->with_headroom, plan->quotient,
        f->request->headroom_percent);
    if (f->request->consumers != KT_UNSET)
        say(w, "For consumers", "%d, so that each of %" PRId64 " has one", plan->with_consumers,
            f->request->consumers);
    if (f->brokers > 1)
        say(w, "Spread evenly", "%d, so that each of %d brokers leads %d", plan->recommended,
            f->brokers, plan->recommended / f->brokers);
    say(w, "Recommended", "%d, good for %s", plan->recommended, RATE(plan->capacity));
    if (f->current_partitions)
        say(w, "Today", "%d, good for %s", f->current_partitions,
            RATE(f->current_partitions * kt_size_partition_rate(f)));
}

static void tell_conditions(const kt_size_findings *f, const kt_size_writer *w)
{
    const kt_trial_conditions *c = &f->trial.conditions;
    w->section(w->context, "Measured with");
    say(w, "Cluster", "%d broker%s, replication factor %d", c->brokers, kt_plural(c->brokers),
        c->replication_factor);
    say(w, "Records", "%s, %s", BYTES(c->record_size),
        f->request->payload_file ? "the mean of the sample" : "random letters");
    say(w, "Producer", "acks=%s compression.type=%s batch.size=%" PRId64 " linger.ms=%" PRId64,
        c->acks, c->codec, c->batch_size, c->linger_ms);
    say(w, "Engine", "%s", c->engine);
    say(w, "This client", "%d core%s", c->client_cores, kt_plural(c->client_cores));
    say(w, "Shortest round", "%s writing, %s reading, after warm-up%s", TIME(c->produce_seconds),
        TIME(c->consume_seconds), c->capped ? "; ended by --max-bytes" : "");
}

static void tell_load(const kt_size_findings *f, const kt_size_writer *w)
{
    const kt_size_load *load = &f->load;
    w->section(w->context, "Disk and network, before compression");
    say(w, "Disk in all", "%s = %s x %s x %d replica%s", BYTES(load->disk_total),
        kt_figure_rate(f->target_bytes, KT_UNIT_BYTES).text, TIME(f->request->retention_seconds),
        f->replication_factor, kt_plural(f->replication_factor));
    say(w, "Each replica", "%s", BYTES(load->disk_per_partition));
    if (!f->brokers) {
        say(w, "Each broker", "give --brokers to see its disk and network");
        return;
    }
    say(w, "Each broker", "%s of disk", BYTES(load->disk_per_broker));
    say(w, "", "%s in and %s out, with replication and one consumer group",
        kt_figure_rate(load->network_in, KT_UNIT_BYTES).text,
        kt_figure_rate(load->network_out, KT_UNIT_BYTES).text);
}

static void tell_catch_up(const kt_size_findings *f, const kt_size_writer *w)
{
    const kt_size_catch_up *c = &f->catch_up;
    w->section(w->context, "Catching up, with a consumer for each partition");
    say(w, "Backlog", "%s", kt_figure_amount(c->backlog, f->unit).text);
    say(w, "Spare", "%s = %d x %s - %s", RATE(c->spare), f->plan.recommended,
        RATE(f->consumer.rate), RATE(f->target));
    say(w, "Time", "%s", c->spare > 0 ? TIME(c->seconds) : "never; raise --headroom");
}

static void tell_keys(const kt_size_findings *f, const kt_size_writer *w)
{
    const kt_size_keys *keys = &f->keys;
    w->section(w->context, "Keys");
    say(w, "Sample", "%" PRIu64 " record%s, %" PRIu64 " distinct key%s", keys->records,
        kt_plural((int64_t)keys->records), keys->distinct, kt_plural((int64_t)keys->distinct));
    say(w, "Skew", "partition %d gets %.2f times the mean", keys->busiest, keys->skew);
    if (keys->empty)
        say(w, "Unused", "%d partition%s", keys->empty, kt_plural(keys->empty));
    for (size_t i = 0; i < keys->top_count && keys->top[i].records > 1; i++)
        say(w, i ? "" : "Commonest", "%.1f%% '%s', on partition %d",
            percent(keys->top[i].records, keys->records), keys->top[i].shown,
            keys->top[i].partition);
    if (f->current_partitions)
        say(w, "Would move", "%.1f%% of keys (%.1f%% of records), from %d partition%s to %d",
            percent(keys->moved_keys, keys->distinct), percent(keys->moved_records, keys->records),
            f->current_partitions, kt_plural(f->current_partitions), f->plan.recommended);
    else
        say(w, "Would move", "give --topic or --current-partitions to see how many");
    w->key_chart(w->context, f);
}

void kt_size_account(const kt_size_findings *findings, const kt_size_writer *writer)
{
    tell_rates(findings, writer);
    tell_plan(findings, writer);
    if (findings->measured)
        tell_conditions(findings, writer);
    if (findings->request->typed.retention)
        tell_load(findings, writer);
    if (findings->request->typed.backlog)
        tell_catch_up(findings, writer);
    if (findings->keys.records_in)
        tell_keys(findings, writer);
    if (findings->curve.count) {
        writer->section(writer->context, "Predicted against measured");
        writer->verify_chart(writer->context, findings);
    }
    if (findings->note_count)
        writer->section(writer->context, "Notes");
    for (size_t i = 0; i < findings->note_count; i++)
        writer->line(writer->context, "", findings->notes[i].text);
}
