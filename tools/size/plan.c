#include "tools/size/plan.h"

#include "base/error.h"

#include <math.h>

enum {
    USUAL_FEWEST = 3,
    USUAL_MOST = 10,
    USUAL_REPLICATION_FACTOR = 3,
    NOISY_PERCENT = 25,
};

/* 2.1 / 0.7 is a shade over 3 in binary, which must not cost a partition. */
static const double ROUNDING = 1e-12;

static double round_up(double quotient)
{
    return ceil(quotient * (1 - ROUNDING));
}

static double in_unit(const kt_size_findings *f, kt_amount amount)
{
    return kt_amount_in(amount, f->unit, f->record_size);
}

static void settle_conditions(kt_size_findings *f)
{
    const kt_size_request *r = f->request;
    f->unit = r->target.unit;
    f->target = r->target.value;
    f->record_size = f->measured ? f->trial.conditions.record_size : (double)r->record_size;
    f->target_bytes = kt_amount_in(r->target, KT_UNIT_BYTES, f->record_size);
    if (r->current_partitions != KT_UNSET)
        f->current_partitions = (int32_t)r->current_partitions;

    if (r->brokers != KT_UNSET)
        f->brokers = (int32_t)r->brokers;
    else if (f->measured)
        f->brokers = f->trial.conditions.brokers;

    if (r->replication_factor != KT_UNSET) {
        f->replication_factor = (int32_t)r->replication_factor;
        return;
    }
    if (!f->replication_factor)
        f->replication_factor =
            f->measured ? f->trial.conditions.replication_factor : USUAL_REPLICATION_FACTOR;
    if (f->brokers && f->replication_factor > f->brokers)
        f->replication_factor = f->brokers;
}

static kt_size_side measured_side(const kt_size_findings *f, const kt_spread *spread)
{
    double byte = f->measured ? in_unit(f, (kt_amount){1, KT_UNIT_BYTES}) : 0;
    return (kt_size_side){
        .rate = spread->median * byte,
        .source = KT_SIZE_MEASURED,
        .median = spread->median * byte,
        .lowest = spread->lowest * byte,
        .highest = spread->highest * byte,
    };
}

static void settle_rates(kt_size_findings *f)
{
    const kt_size_request *r = f->request;
    f->producer = measured_side(f, &f->trial.producer);
    f->consumer = measured_side(f, &f->trial.consumer);
    if (r->producer_rate.unit) {
        f->producer.rate = in_unit(f, r->producer_rate);
        f->producer.source = KT_SIZE_GIVEN;
    }

    kt_amount own = r->consumer_rate;
    if (r->processing_seconds > 0)
        own = (kt_amount){1 / r->processing_seconds, KT_UNIT_RECORDS};
    if (!own.unit) {
        kt_size_add_note(f, "best_case_consumer",
                         "Tc is a best case: this consumer does nothing with its records. Give "
                         "your application's with --consumer-rate or --processing-time.");
    } else if (f->measured && in_unit(f, own) > f->consumer.median) {
        kt_size_add_note(f, "consumer_rate_above_measured",
                         "Your consumer could take %s, but a partition was read no faster than "
                         "%s, so Tc is the measured rate.",
                         kt_figure_rate(in_unit(f, own), f->unit).text,
                         kt_figure_rate(f->consumer.median, f->unit).text);
    } else {
        f->consumer.rate = in_unit(f, own);
        f->consumer.source = r->consumer_rate.unit ? KT_SIZE_GIVEN : KT_SIZE_PROCESSING_TIME;
    }
}

double kt_size_partition_rate(const kt_size_findings *findings)
{
    return fmin(findings->producer.rate, findings->consumer.rate);
}

static kt_status count_partitions(kt_size_findings *f, kt_error *err)
{
    const kt_size_request *r = f->request;
    double rate = kt_size_partition_rate(f);
    double quotient = f->target / rate;
    double with_headroom = round_up(quotient * (double)(100 + r->headroom_percent) / 100);
    double with_consumers = fmax(with_headroom, (double)r->consumers);
    double even = f->brokers ? ceil(with_consumers / f->brokers) * f->brokers : with_consumers;
    if (!(even <= KT_SIZE_MAX_PARTITIONS))
        return kt_fail(err, KT_EINVAL,
                       "%s at %s a partition would take over %d partitions; check the units",
                       kt_figure_rate(f->target, f->unit).text, kt_figure_rate(rate, f->unit).text,
                       KT_SIZE_MAX_PARTITIONS);
    f->plan = (kt_size_plan){
        .quotient = quotient,
        .consumer_limits = f->consumer.rate <= f->producer.rate,
        .minimum = (int32_t)round_up(quotient),
        .with_headroom = (int32_t)with_headroom,
        .with_consumers = (int32_t)with_consumers,
        .recommended = (int32_t)even,
        .capacity = even * rate,
    };
    return KT_OK;
}

static void work_out_load(kt_size_findings *f)
{
    double kept = f->target_bytes * f->request->retention_seconds;
    f->load.disk_total = kept * f->replication_factor;
    f->load.disk_per_partition = kept / f->plan.recommended;
    if (!f->brokers)
        return;
    f->load.disk_per_broker = f->load.disk_total / f->brokers;
    /* Every replica takes a record in. It goes out to each follower, and to one consumer. */
    f->load.network_in = f->target_bytes * f->replication_factor / f->brokers;
    f->load.network_out = f->load.network_in;
}

static void work_out_catch_up(kt_size_findings *f)
{
    kt_size_catch_up *catch_up = &f->catch_up;
    catch_up->backlog = in_unit(f, f->request->backlog);
    double spare = f->plan.recommended * f->consumer.rate - f->target;
    if (spare > f->target * ROUNDING) {
        catch_up->spare = spare;
        catch_up->seconds = catch_up->backlog / spare;
    }
    double retention = f->request->retention_seconds;
    if (retention > 0 && catch_up->backlog > f->target * retention)
        kt_size_add_note(f, "backlog_beyond_retention",
                         "The backlog is %s of traffic, but records are kept for %s: the oldest "
                         "would be deleted unread.",
                         kt_figure_seconds(catch_up->backlog / f->target).text,
                         kt_figure_seconds(retention).text);
}

static void remark(kt_size_findings *f)
{
    int32_t count = f->plan.recommended;
    if (count < USUAL_FEWEST)
        kt_size_add_note(f, "below_usual_range",
                         "%d is below the usual %d to %d partitions. Adding some later moves keys, "
                         "so consider starting with %d.",
                         count, USUAL_FEWEST, USUAL_MOST, USUAL_FEWEST);
    if (count > USUAL_MOST)
        kt_size_add_note(f, "above_usual_range",
                         "%d is above the usual %d to %d partitions. Each costs open files, client "
                         "memory and failover time, and a topic's count can never be lowered.",
                         count, USUAL_FEWEST, USUAL_MOST);
    if (f->current_partitions >= count)
        kt_size_add_note(f, "enough_already", "Today's count of %d is enough: leave it as it is.",
                         f->current_partitions);

    const kt_size_side *side = f->plan.consumer_limits ? &f->consumer : &f->producer;
    if (side->source == KT_SIZE_MEASURED &&
        side->highest - side->lowest > side->median * NOISY_PERCENT / 100)
        kt_size_add_note(f, "noisy",
                         "The repeats differ by over %d%%; the slowest would make the minimum "
                         "%.0f. A longer --duration and a larger --max-bytes steady them.",
                         NOISY_PERCENT, round_up(f->target / side->lowest));
}

kt_status kt_size_work_out(kt_size_findings *findings, kt_error *err)
{
    settle_conditions(findings);
    settle_rates(findings);
    kt_status rc = count_partitions(findings, err);
    if (rc != KT_OK)
        return rc;
    remark(findings);
    if (findings->request->retention_seconds > 0)
        work_out_load(findings);
    if (findings->request->backlog.unit)
        work_out_catch_up(findings);
    return KT_OK;
}
