/* Every member is always there; what was not asked for, or is not known, is null. */
#include "base/error.h"
#include "tools/common/json.h"
#include "tools/size/print.h"

#include <math.h>

enum {
    FORMAT_VERSION = 1
};

static json_t *number(double value)
{
    return value == floor(value) && value < 0x1p53 ? json_integer((json_int_t)value)
                                                   : json_real(value);
}

static json_t *if_known(double value)
{
    return value > 0 ? number(value) : json_null();
}

static json_t *converted(const kt_size_findings *f, kt_amount amount, kt_unit unit)
{
    if (amount.unit != unit && f->record_size <= 0)
        return json_null();
    return number(kt_amount_in(amount, unit, f->record_size));
}

static json_t *rate_in(const kt_size_findings *f, double value, kt_unit unit)
{
    kt_amount amount = {value, unit};
    return json_pack("{so so}", "bytes_per_second", converted(f, amount, KT_UNIT_BYTES),
                     "records_per_second", converted(f, amount, KT_UNIT_RECORDS));
}

static json_t *rate(const kt_size_findings *f, double value)
{
    return rate_in(f, value, f->unit);
}

static json_t *spread(const kt_size_findings *f, const kt_spread *of)
{
    return json_pack("{so so so}", "median", rate_in(f, of->median, KT_UNIT_BYTES), "lowest",
                     rate_in(f, of->lowest, KT_UNIT_BYTES), "highest",
                     rate_in(f, of->highest, KT_UNIT_BYTES));
}

static json_t *side(const kt_size_findings *f, const kt_size_side *of, const kt_spread *repeats)
{
    static const char *const sources[] = {[KT_SIZE_GIVEN] = "given",
                                          [KT_SIZE_MEASURED] = "measured",
                                          [KT_SIZE_PROCESSING_TIME] = "processing_time"};
    return json_pack("{so ss so}", "rate", rate(f, of->rate), "source", sources[of->source],
                     "measured", f->measured ? spread(f, repeats) : json_null());
}

/* Releases both and gives NULL if either is NULL, so that a failed allocation is passed on. */
static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *conditions(const kt_size_findings *f)
{
    if (!f->measured)
        return json_null();
    const kt_trial_conditions *c = &f->trial.conditions;
    return json_pack("{si si ss ss sI sI si si sf sf sb ss}", "brokers", c->brokers,
                     "replication_factor", c->replication_factor, "acks", c->acks, "codec",
                     c->codec, "batch_size", (json_int_t)c->batch_size, "linger_ms",
                     (json_int_t)c->linger_ms, "client_cores", c->client_cores, "repeats",
                     c->repeats, "produce_seconds", c->produce_seconds, "consume_seconds",
                     c->consume_seconds, "capped", c->capped, "engine", c->engine);
}

static json_t *retention(const kt_size_findings *f)
{
    if (!f->request->typed.retention)
        return json_null();
    const kt_size_load *load = &f->load;
    return json_pack(
        "{so si so so so so so}", "seconds", number(f->request->retention_seconds),
        "replication_factor", f->replication_factor, "disk_bytes", number(load->disk_total),
        "replica_disk_bytes", number(load->disk_per_partition), "broker_disk_bytes",
        if_known(load->disk_per_broker), "broker_in_bytes_per_second", if_known(load->network_in),
        "broker_out_bytes_per_second", if_known(load->network_out));
}

static json_t *backlog(const kt_size_findings *f)
{
    if (!f->request->typed.backlog)
        return json_null();
    kt_amount amount = f->request->backlog;
    return json_pack("{so so so so}", "bytes", converted(f, amount, KT_UNIT_BYTES), "records",
                     converted(f, amount, KT_UNIT_RECORDS), "spare", rate(f, f->catch_up.spare),
                     "catch_up_seconds", if_known(f->catch_up.seconds));
}

static json_t *moved(const kt_size_findings *f, uint64_t part, uint64_t whole)
{
    return f->current_partitions ? number((double)part / (double)whole) : json_null();
}

static json_t *keys(const kt_size_findings *f)
{
    const kt_size_keys *k = &f->keys;
    if (!k->records_in)
        return json_null();
    json_t *partitions = json_array(), *top = json_array();
    for (int32_t i = 0; i < f->plan.recommended; i++)
        partitions = append(partitions, json_integer((json_int_t)k->records_in[i]));
    for (size_t i = 0; i < k->top_count; i++)
        top =
            append(top, json_pack("{so sI si}", "key", kt_json_text(k->top[i].shown), "records",
                                  (json_int_t)k->top[i].records, "partition", k->top[i].partition));
    return json_pack("{sI sI so so so so so}", "records", (json_int_t)k->records, "distinct",
                     (json_int_t)k->distinct, "records_by_partition", partitions, "skew",
                     number(k->skew), "commonest", top, "moved_key_share",
                     moved(f, k->moved_keys, k->distinct), "moved_record_share",
                     moved(f, k->moved_records, k->records));
}

static json_t *verification(const kt_size_findings *f)
{
    if (!f->curve.count)
        return json_null();
    json_t *points = json_array();
    for (size_t i = 0; i < f->curve.count; i++) {
        const kt_curve_point *p = &f->curve.points[i];
        points =
            append(points, json_pack("{si so so so so ss}", "partitions", p->partitions,
                                     "predicted", rate_in(f, p->predicted, KT_UNIT_BYTES),
                                     "measured", rate_in(f, p->measured, KT_UNIT_BYTES), "producer",
                                     spread(f, &p->producer), "consumer", spread(f, &p->consumer),
                                     "limit", kt_limit_name(p->limit)));
    }
    char verdict[KT_CURVE_VERDICT_SIZE];
    kt_curve_verdict(&f->curve, f->target_bytes, verdict, sizeof verdict);
    return json_pack("{so so}", "points", points, "verdict", kt_json_text(verdict));
}

static json_t *notes(const kt_size_findings *f)
{
    json_t *all = json_array();
    for (size_t i = 0; i < f->note_count; i++)
        all = append(all, json_pack("{ss so}", "code", f->notes[i].code, "text",
                                    kt_json_text(f->notes[i].text)));
    return all;
}

kt_status kt_size_print_json(const kt_size_findings *findings, kt_error *err)
{
    const kt_size_findings *f = findings;
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"version", json_integer(FORMAT_VERSION)},
        {"minimum_partitions", json_integer(f->plan.minimum)},
        {"recommended_partitions", json_integer(f->plan.recommended)},
        {"current_partitions", if_known(f->current_partitions)},
        {"limiting_side", json_string(f->plan.consumer_limits ? "consumer" : "producer")},
        {"target", rate(f, f->target)},
        {"capacity", rate(f, f->plan.capacity)},
        {"producer", side(f, &f->producer, &f->trial.producer)},
        {"consumer", side(f, &f->consumer, &f->trial.consumer)},
        {"record_size", if_known(f->record_size)},
        {"headroom_percent", json_integer(f->request->headroom_percent)},
        {"consumers", if_known((double)f->request->consumers)},
        {"brokers", if_known(f->brokers)},
        {"conditions", conditions(f)},
        {"retention", retention(f)},
        {"backlog", backlog(f)},
        {"keys", keys(f)},
        {"verification", verification(f)},
        {"notes", notes(f)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < KT_COUNT(members); i++) {
        if (json_object_set_new(object, members[i].name, members[i].value) != 0) {
            json_decref(object);
            object = NULL;
        }
    }
    return kt_json_print(object, err);
}
