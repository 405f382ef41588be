#include "tools/perf/shared.h"

#include "base/topology.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"

kt_status kt_perf_check(const char *topic, int64_t records, int64_t warm_up, kt_error *err)
{
    if (records != KT_UNSET && warm_up >= records)
        return kt_fail(err, KT_EINVAL,
                       "--warmup-records must be below --num-records, which includes them");
    return kt_topic_name_check(topic, err);
}

int64_t kt_perf_or_zero(int64_t flag)
{
    return flag == KT_UNSET ? 0 : flag;
}

json_t *kt_perf_flow_json(kt_traffic flow)
{
    return json_pack("{sI sI sf sf sf}", "records", (json_int_t)flow.records, "bytes",
                     (json_int_t)flow.bytes, "seconds", (double)flow.ns / 1e9, "records_per_second",
                     kt_traffic_records_per_s(flow), "bytes_per_second",
                     kt_traffic_bytes_per_s(flow));
}

json_t *kt_perf_latency_json(kt_latencies latency)
{
    if (latency.count == 0)
        return json_null();
    return json_pack("{sf sf sf sf sf sf}", "mean", latency.mean / (double)KT_NS_PER_MS, "p50",
                     kt_perf_ms(latency.p50), "p95", kt_perf_ms(latency.p95), "p99",
                     kt_perf_ms(latency.p99), "p999", kt_perf_ms(latency.p999), "max",
                     kt_perf_ms(latency.max));
}

int kt_perf_print_json(json_t *summary, int status)
{
    kt_error err;
    return kt_json_print(summary, &err) == KT_OK ? status : kt_failure(&err);
}

int kt_perf_conclude(kt_status rc, const kt_error *err, bool interrupted)
{
    kt_progress_clear();
    if (rc != KT_OK)
        return kt_setup_failure(err);
    if (interrupted)
        kt_say_error("interrupted; the figures cover only the part that was done");
    return interrupted ? KT_EXIT_FAILURE : KT_EXIT_OK;
}
