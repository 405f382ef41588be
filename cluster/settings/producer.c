/* A producer's properties, and Java's rules for how they bear on each other. */
#include "base/error.h"
#include "cluster/settings/resolver.h"

#include <inttypes.h>

enum {
    MOST_IDEMPOTENT_IN_FLIGHT = 5,
    RDKAFKA_MOST_BATCH_RECORDS = 1000000,
    RDKAFKA_BEST_COMPRESSION = 12,
};

typedef struct {
    kt_producer_settings resolved;
    int acks_choice;
    int64_t levels[KT_COMPRESSION_ZSTD + 1];
} producer_conf;

static const char *const engines[] = {"librdkafka", "direct", NULL};
static const char *const acks_names[] = {"all", "-1", "0", "1", NULL};
static const int acks_values[] = {-1, -1, 0, 1};
static const char *const codecs[] = {"none", "gzip", "snappy", "lz4", "zstd", NULL};

#define KT_PROPS_OF producer_conf
const kt_prop kt_producer_props[] = {
    KT_ENUM_ROW("kt.engine", resolved.engine, "librdkafka", engines),
    KT_ENUM_ROW("acks", acks_choice, "all", acks_names),
    KT_BOOL_ROW("enable.idempotence", resolved.idempotent, "true"),
    KT_INT_ROW("retries", resolved.retries, "2147483647", 0, INT32_MAX),
    KT_INT_ROW("max.in.flight.requests.per.connection", resolved.max_in_flight, "5", 1, INT32_MAX),
    KT_INT_ROW("linger.ms", resolved.linger_ms, "5", 0, 900000),
    KT_INT_ROW("batch.size", resolved.batch_size, "1000000", 0, INT32_MAX),
    KT_INT_ROW("buffer.memory", resolved.buffer_memory, "33554432", 1, INT64_MAX),
    KT_INT_ROW("max.block.ms", resolved.max_block_ms, "60000", 0, INT64_MAX),
    KT_INT_ROW("max.request.size", resolved.max_request_size, "1048576", 1, INT32_MAX),
    KT_INT_ROW("delivery.timeout.ms", resolved.delivery_timeout_ms, "120000", 0, INT32_MAX),
    KT_ENUM_ROW("compression.type", resolved.compression, "none", codecs),
    KT_INT_ROW("compression.gzip.level", levels[KT_COMPRESSION_GZIP], NULL, -1, 9),
    KT_INT_ROW("compression.lz4.level", levels[KT_COMPRESSION_LZ4], NULL, 1, 17),
    KT_INT_ROW("compression.zstd.level", levels[KT_COMPRESSION_ZSTD], NULL, -131072, 22),
    KT_STRING_ROW("partitioner.class", resolved.partitioner_class),
    KT_BOOL_ROW("partitioner.ignore.keys", resolved.partitioner_ignore_keys, "false"),
    KT_STRING_ROW("interceptor.classes", resolved.interceptor_classes),
    KT_BOOL_ROW("allow.auto.create.topics", resolved.allow_auto_create_topics, "true"),
    {0},
};

/* What idempotence needs and these settings lack, or NULL. */
static const char *idempotence_need(const kt_producer_settings *p)
{
    if (p->acks != -1)
        return "acks=all";
    if (p->retries == 0)
        return "retries above 0";
    if (p->max_in_flight > MOST_IDEMPOTENT_IN_FLIGHT)
        return "max.in.flight.requests.per.connection of at most 5";
    return NULL;
}

static kt_status settle_idempotence(kt_resolver *r, kt_producer_settings *p, kt_error *err)
{
    const char *need = idempotence_need(p);
    if (!p->idempotent || !need)
        return KT_OK;
    if (kt_resolver_has(r, "enable.idempotence"))
        return kt_resolver_fail(r, err, "enable.idempotence",
                                "true needs %s; set that, or enable.idempotence=false", need);
    kt_log(&r->settings->logger, KT_LOG_DEBUG, "idempotence is off, as it needs %s", need);
    p->idempotent = false;
    return KT_OK;
}

static kt_status settle_timeouts(kt_resolver *r, kt_producer_settings *p, kt_error *err)
{
    int64_t least = p->linger_ms + p->request_timeout_ms;
    least = least > INT32_MAX ? INT32_MAX : least;
    if (p->delivery_timeout_ms >= least)
        return KT_OK;
    if (!kt_resolver_has(r, "delivery.timeout.ms")) {
        p->delivery_timeout_ms = least;
        return KT_OK;
    }
    /* librdkafka has no such rule, so its name for the timeout shortens the request instead. */
    if (r->has_message_timeout && p->delivery_timeout_ms > p->linger_ms) {
        p->request_timeout_ms = p->delivery_timeout_ms - p->linger_ms;
        return KT_OK;
    }
    return kt_resolver_fail(r, err, "delivery.timeout.ms",
                            "%" PRId64 " is below linger.ms + request.timeout.ms (%" PRId64
                            " + %" PRId64 "); raise it, or lower those",
                            p->delivery_timeout_ms, p->linger_ms, p->request_timeout_ms);
}

static void put_delivery(kt_resolver *r, const kt_producer_settings *p)
{
    kt_resolver_put_int(r, "acks", p->acks, -1, 1);
    kt_resolver_put_bool(r, "enable.idempotence", p->idempotent);
    kt_resolver_put_int(r, "retries", p->retries, 0, INT32_MAX);
    kt_resolver_put_int(r, "max.in.flight.requests.per.connection", p->max_in_flight, 1, 1000000);
    kt_resolver_put_int(r, "delivery.timeout.ms", p->delivery_timeout_ms, 1, INT32_MAX);
    kt_resolver_put_int(r, "request.timeout.ms", p->request_timeout_ms, 1, 900000);
}

static void put_batching(kt_resolver *r, const kt_producer_settings *p)
{
    kt_resolver_put_int(r, "linger.ms", p->linger_ms, 0, 900000);
    kt_resolver_put_int(r, "message.max.bytes", p->max_request_size, 1000, 1000000000);
    /* Bytes bound a batch, as in Java, where 0 means one record each. */
    kt_resolver_put_int(r, "batch.size", p->batch_size, 1, INT32_MAX);
    kt_resolver_put_int(r, "batch.num.messages", p->batch_size, 1, RDKAFKA_MOST_BATCH_RECORDS);
    /* libkt admits records by buffer.memory, so librdkafka's queue must never be full. */
    kt_resolver_put(r, "queue.buffering.max.messages", "0");
    kt_resolver_put(r, "queue.buffering.max.kbytes", "2147483647");
}

static void put_compression(kt_resolver *r, const producer_conf *conf)
{
    kt_compression codec = conf->resolved.compression;
    int64_t level = conf->levels[codec];
    kt_resolver_put(r, "compression.type", codecs[codec]);
    bool is_default = level == 0 || (codec == KT_COMPRESSION_GZIP && level == -1);
    if (!is_default)
        kt_resolver_put_int(r, "compression.level", level, 1, RDKAFKA_BEST_COMPRESSION);
}

kt_status kt_resolve_producer(kt_resolver *r, kt_error *err)
{
    kt_settings *s = r->settings;
    producer_conf conf = {0};
    kt_status rc = kt_resolver_parse(r, kt_producer_props, &conf, err);
    kt_producer_settings *p = &s->producer;
    *p = conf.resolved; /* with the strings, also on failure */
    p->acks = acks_values[conf.acks_choice];
    p->compression_level = (int)conf.levels[p->compression];
    p->request_timeout_ms = s->request_timeout_ms;
    p->retry_backoff_ms = s->retry_backoff_ms;
    p->metadata_max_age_ms = s->metadata_max_age_ms;

    if (rc == KT_OK)
        rc = settle_idempotence(r, p, err);
    if (rc == KT_OK)
        rc = settle_timeouts(r, p, err);
    if (rc != KT_OK)
        return rc;
    put_delivery(r, p);
    put_batching(r, p);
    put_compression(r, &conf);
    kt_resolver_put_bool(r, "allow.auto.create.topics", p->allow_auto_create_topics);
    return KT_OK;
}
