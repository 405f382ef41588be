#include "tools/size/request.h"

#include "base/error.h"
#include "base/topology.h"

#include <math.h>

static kt_status read_rate(const char *flag, const char *text, kt_amount *out, kt_error *err)
{
    kt_status rc = text ? kt_rate_parse(text, out, err) : KT_OK;
    return rc == KT_OK ? rc : kt_wrap(err, rc, "%s", flag);
}

static kt_status read_seconds(const char *flag, const char *text, double *out, kt_error *err)
{
    kt_status rc = text ? kt_seconds_parse(text, out, err) : KT_OK;
    return rc == KT_OK ? rc : kt_wrap(err, rc, "%s", flag);
}

static kt_status read_size(const char *flag, const char *text, double most, int64_t *out,
                           kt_error *err)
{
    if (!text)
        return KT_OK;
    kt_amount size;
    kt_status rc = kt_amount_parse(text, KT_UNIT_BYTES, &size, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "%s", flag);
    if (size.unit != KT_UNIT_BYTES || size.value < 1 || size.value > most)
        return kt_fail(err, KT_EINVAL, "%s must be from 1 byte to %s", flag,
                       kt_figure_amount(most, KT_UNIT_BYTES).text);
    *out = llround(size.value);
    return KT_OK;
}

static kt_status read_units(kt_size_request *r, kt_error *err)
{
    const kt_size_texts *typed = &r->typed;
    double duration = 0;
    if (read_rate("--target", typed->target, &r->target, err) ||
        read_rate("--producer-rate", typed->producer_rate, &r->producer_rate, err) ||
        read_rate("--consumer-rate", typed->consumer_rate, &r->consumer_rate, err) ||
        read_seconds("--processing-time", typed->processing_time, &r->processing_seconds, err) ||
        read_seconds("--retention", typed->retention, &r->retention_seconds, err) ||
        read_seconds("--duration", typed->duration, &duration, err) ||
        read_size("--record-size", typed->record_size, 1e9, &r->record_size, err) ||
        read_size("--max-bytes", typed->max_bytes, 1e15, &r->max_bytes, err))
        return KT_EINVAL;
    if (duration > 86400)
        return kt_fail(err, KT_EINVAL, "--duration must be at most a day");
    r->duration_ms = (int64_t)ceil(duration * 1000);
    if (typed->backlog && kt_amount_parse(typed->backlog, KT_UNIT_RECORDS, &r->backlog, err))
        return kt_wrap(err, KT_EINVAL, "--backlog");
    return KT_OK;
}

static const char *contradiction(const kt_size_request *r)
{
    if (r->typed.consumer_rate && r->typed.processing_time)
        return "give --consumer-rate or --processing-time, not both";
    if (r->record_size && r->payload_file)
        return "give --record-size or --payload-file, not both";
    if (r->topic && r->current_partitions != KT_UNSET)
        return "give --topic or --current-partitions, not both";
    if (r->key_separator && !r->keys_file)
        return "--key-separator needs --keys";
    if (r->key_separator && !*r->key_separator)
        return "--key-separator cannot be empty";
    if (r->brokers != KT_UNSET && r->replication_factor > r->brokers)
        return "--replication-factor cannot be above --brokers";
    if (!kt_size_request_measures(r) && (r->payload_file || r->client_flags.count))
        return "--payload-file, --acks, --compression-codec and --engine are for measuring, but "
               "both rates are given; leave one out, or add --verify";
    return NULL;
}

/* The first flag that cannot be compared with the target without the size of a record. */
static const char *in_other_unit(const kt_size_request *r)
{
    kt_unit other = r->target.unit == KT_UNIT_BYTES ? KT_UNIT_RECORDS : KT_UNIT_BYTES;
    if (r->producer_rate.unit == other)
        return "--producer-rate";
    if (r->consumer_rate.unit == other)
        return "--consumer-rate";
    if (r->typed.processing_time && other == KT_UNIT_RECORDS)
        return "--processing-time";
    if (r->backlog.unit == other)
        return "--backlog";
    if (r->typed.retention && other == KT_UNIT_BYTES)
        return "--retention";
    return NULL;
}

kt_status kt_size_request_check(kt_size_request *request, kt_error *err)
{
    kt_status rc = read_units(request, err);
    if (rc != KT_OK)
        return rc;
    const char *problem = contradiction(request);
    if (problem)
        return kt_fail(err, KT_EINVAL, "%s", problem);
    if (request->topic && kt_topic_name_check(request->topic, err) != KT_OK)
        return kt_wrap(err, KT_EINVAL, "--topic");

    const char *flag = in_other_unit(request);
    if (flag && !request->record_size && !kt_size_request_measures(request))
        return kt_fail(err, KT_EINVAL, "%s needs --record-size, because --target is in %s", flag,
                       request->target.unit == KT_UNIT_BYTES ? "bytes" : "records");
    return KT_OK;
}

bool kt_size_request_measures(const kt_size_request *request)
{
    const kt_size_texts *typed = &request->typed;
    return request->verify || !typed->producer_rate ||
           !(typed->consumer_rate || typed->processing_time);
}
