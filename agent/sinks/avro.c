/*
 * The avro sink. Each batch is an open take until the peer answers it.
 *
 * After a refusal it still hears out the other batches in flight, since the peer may store them:
 * so a full collector causes no duplicates. Only a lost connection does.
 */
#include "agent/avro/link.h"
#include "agent/sinks/sink.h"
#include "agent/tls_settings.h"
#include "base/clock.h"
#include "base/error.h"
#include "net/listener.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_IN_FLIGHT = 64,
    USUAL_IN_FLIGHT = 4,
    LEAST_TIMEOUT_MS = 1000,
    DEFAULT_TIMEOUT_MS = 20000,
};

typedef struct {
    char *hostname;
    int64_t port;
    int64_t batch_size;
    int64_t connect_timeout_ms;
    int64_t request_timeout_ms;
    int64_t reset_interval_s;
    int compression;
    int64_t compression_level;
    int64_t max_in_flight;
    kt_tls_settings tls;
} avro_conf;

typedef struct {
    kt_take take;
    uint32_t serial;
} batch;

typedef struct {
    const kt_component *context;
    const avro_conf *conf;
    kt_channel *channel;
    kt_avro_target target;
    kt_avro_link *link;
    int64_t reset_at;
    bool alone;
    size_t in_flight;
    batch batches[MAX_IN_FLIGHT]; /* those in flight come first, oldest first */
} avro_sink;

#define AT(member) .offset = offsetof(avro_conf, member)

static const kt_prop props[] = {
    {.name = "hostname",
     .type = KT_PROP_STRING,
     .required = true,
     AT(hostname),
     .help = "Host of the Avro source; looked up again for each connection."},
    {.name = "port",
     .type = KT_PROP_INT,
     .required = true,
     .min = 1,
     .max = 65535,
     AT(port),
     .help = "Its TCP port."},
    {.name = "batch-size",
     .type = KT_PROP_INT,
     .fallback = "100",
     .min = 1,
     .max = INT32_MAX,
     AT(batch_size),
     .help = "Most events in one call; the peer's channel must take as many."},
    {.name = "connect-timeout",
     .type = KT_PROP_INT,
     .fallback = "20000",
     .min = INT32_MIN,
     .max = INT32_MAX,
     AT(connect_timeout_ms),
     .help = "Milliseconds to connect, and again to shake hands; below 1000 means the default."},
    {.name = "request-timeout",
     .type = KT_PROP_INT,
     .fallback = "20000",
     .min = INT32_MIN,
     .max = INT32_MAX,
     AT(request_timeout_ms),
     .help = "Milliseconds to wait for the next reply; below 1000 means the default."},
    {.name = "reset-connection-interval",
     .type = KT_PROP_INT,
     .fallback = "0",
     .min = 0,
     .max = INT32_MAX,
     AT(reset_interval_s),
     .help = "Seconds after which to connect afresh, as behind a load balancer; 0 for never."},
    {.name = "compression-type",
     .type = KT_PROP_ENUM,
     .fallback = "none",
     .choices = kt_avro_compressions,
     AT(compression),
     .help = "Must be the same as the source's."},
    {.name = "compression-level",
     .type = KT_PROP_INT,
     .fallback = "6",
     .min = 0,
     .max = 9,
     AT(compression_level),
     .help = "For deflate: 1 is fastest, 9 smallest."},
    {.name = "kt.maxInFlight",
     .type = KT_PROP_INT,
     .fallback = "0",
     .min = 0,
     .max = MAX_IN_FLIGHT,
     AT(max_in_flight),
     .help = "Batches sent ahead of their replies. 0 means 4 to a kt-agent, and 1 to Flume, which "
             "would reorder them. A sink that shares a group sends one."},
    KT_TLS_CLIENT_ROWS(offsetof(avro_conf, tls)),
    {.name = "batchSize",
     .type = KT_PROP_UNUSED,
     .help = "Flume ignores it too: this sink's property is `batch-size`."},
    {.name = "maxIoWorkers", .type = KT_PROP_UNUSED, .help = "The sink needs no extra threads."},
    {0},
};

static void check_timeout(kt_review *review, const char *property, int64_t *timeout_ms)
{
    if (*timeout_ms >= LEAST_TIMEOUT_MS)
        return;
    kt_review_warn(review, property, "%s is %" PRId64 " ms, below %d, so %d is used, as in Flume",
                   property, *timeout_ms, LEAST_TIMEOUT_MS, DEFAULT_TIMEOUT_MS);
    *timeout_ms = DEFAULT_TIMEOUT_MS;
}

static void avro_check(kt_review *review, void *arg)
{
    avro_conf *conf = arg;
    kt_review_batch_size(review, "batch-size", conf->batch_size);
    check_timeout(review, "connect-timeout", &conf->connect_timeout_ms);
    check_timeout(review, "request-timeout", &conf->request_timeout_ms);
    kt_tls_settings_check(review, &conf->tls, KT_TLS_CLIENT);
}

static kt_address_text address_of(const avro_conf *conf)
{
    return kt_format_address(conf->hostname, (int32_t)conf->port);
}

static void avro_describe(const void *arg, kt_buffer *out)
{
    const avro_conf *conf = arg;
    kt_buffer_puts(out, address_of(conf).text);
    if (conf->compression == KT_AVRO_DEFLATE)
        kt_buffer_puts(out, ", deflate");
    if (conf->tls.enabled)
        kt_buffer_puts(out, ", TLS");
}

static kt_status avro_open(const kt_component *context, const kt_sink_place *place, void **out,
                           kt_error *err)
{
    avro_sink *sink = calloc(1, sizeof *sink);
    if (!sink)
        return kt_fail_nomem(err);
    const avro_conf *conf = context->conf;
    sink->target = (kt_avro_target){.host = conf->hostname,
                                    .port = (int32_t)conf->port,
                                    .connect_timeout_ms = conf->connect_timeout_ms,
                                    .compression = (kt_avro_compression)conf->compression,
                                    .compression_level = (int)conf->compression_level,
                                    .stop_fd = kt_bell_fd(context->stop)};
    kt_status rc = kt_tls_settings_open(&conf->tls, KT_TLS_CLIENT, &sink->target.tls, err);
    if (rc != KT_OK) {
        free(sink);
        return rc;
    }
    sink->context = context;
    sink->conf = conf;
    sink->channel = place->channel;
    sink->alone = place->alone;
    *out = sink;
    return KT_OK;
}

static void count(const avro_sink *sink, kt_counter which, size_t amount)
{
    kt_count(sink->context->counters, which, (int64_t)amount);
}

static void disconnect(avro_sink *sink)
{
    while (sink->in_flight)
        kt_channel_rollback(sink->channel, &sink->batches[--sink->in_flight].take);
    if (sink->link)
        count(sink, KT_CONNECTION_CLOSED, 1);
    kt_avro_link_close(sink->link);
    sink->link = NULL;
}

static bool reset_due(const avro_sink *sink)
{
    return sink->reset_at != KT_NEVER && kt_now_ms() >= sink->reset_at;
}

static kt_status ensure_link(avro_sink *sink, kt_error *err)
{
    if (sink->link && (sink->in_flight || (!reset_due(sink) && kt_avro_link_alive(sink->link))))
        return KT_OK;
    disconnect(sink);
    const avro_conf *conf = sink->conf;
    kt_status rc = kt_avro_link_open(&sink->target, &sink->link, err);
    count(sink, rc == KT_OK ? KT_CONNECTION_CREATED : KT_CONNECTION_FAILED, 1);
    sink->reset_at = conf->reset_interval_s ? kt_deadline(conf->reset_interval_s * 1000) : KT_NEVER;
    return rc;
}

static kt_status take_batch(avro_sink *sink, kt_take *take, kt_error *err)
{
    size_t most = (size_t)sink->conf->batch_size;
    kt_status rc;
    while ((rc = kt_channel_take(sink->channel, most, take, err)) == KT_OK &&
           (most = kt_avro_batch_fit(take->events, take->count)) < take->count)
        kt_channel_rollback(sink->channel, take);
    if (rc != KT_OK)
        count(sink, KT_CHANNEL_READ_FAIL, 1);
    return rc;
}

static size_t window(const avro_sink *sink)
{
    if (!sink->alone)
        return 1;
    if (sink->conf->max_in_flight)
        return (size_t)sink->conf->max_in_flight;
    return kt_avro_link_keeps_order(sink->link) ? USUAL_IN_FLIGHT : 1;
}

static kt_status fill_window(avro_sink *sink, kt_error *err)
{
    while (sink->in_flight < window(sink) && !(sink->in_flight && reset_due(sink))) {
        batch *next = &sink->batches[sink->in_flight];
        kt_status rc = take_batch(sink, &next->take, err);
        size_t events = next->take.count;
        if (rc != KT_OK || !events)
            return rc;
        sink->in_flight++;
        count(sink,
              (int64_t)events < sink->conf->batch_size ? KT_BATCH_UNDERFLOW : KT_BATCH_COMPLETE, 1);
        count(sink, KT_EVENT_DRAIN_ATTEMPT, events);
        rc = kt_avro_link_call(sink->link, next->take.events, events, &next->serial, err);
        if (rc != KT_OK)
            return rc;
    }
    return KT_OK;
}

/* Ends the take that the next reply is for. */
static kt_status settle_one(avro_sink *sink, kt_error *err)
{
    uint32_t serial = 0;
    kt_status rc = kt_avro_link_await(sink->link, sink->conf->request_timeout_ms, &serial, err);
    if (rc != KT_OK && rc != KT_EREJECTED)
        return rc;
    batch *answered = sink->batches, *end = answered + sink->in_flight;
    while (answered < end && answered->serial != serial)
        answered++;
    if (answered == end)
        return kt_fail(err, KT_ECORRUPT, "the peer answered call %" PRIu32 ", which is not open",
                       serial);
    if (rc == KT_OK) {
        count(sink, KT_EVENT_DRAIN_SUCCESS, answered->take.count);
        kt_channel_commit(sink->channel, &answered->take);
    } else {
        kt_channel_rollback(sink->channel, &answered->take);
    }
    batch spare = *answered;
    memmove(answered, answered + 1, (size_t)(end - answered - 1) * sizeof *answered);
    sink->batches[--sink->in_flight] = spare;
    return rc;
}

static void settle_rest(avro_sink *sink)
{
    kt_error later;
    kt_status rc = KT_OK;
    while (sink->in_flight && (rc == KT_OK || rc == KT_EREJECTED))
        rc = settle_one(sink, &later);
}

static kt_sink_result avro_process(void *arg, kt_error *err)
{
    avro_sink *sink = arg;
    kt_status rc = ensure_link(sink, err);
    if (rc == KT_OK)
        rc = fill_window(sink, err);
    if (rc == KT_OK && !sink->in_flight) {
        count(sink, KT_BATCH_EMPTY, 1);
        return KT_SINK_IDLE;
    }
    if (rc == KT_OK)
        rc = settle_one(sink, err);
    if (rc == KT_OK)
        return KT_SINK_READY;
    if (rc == KT_EREJECTED)
        settle_rest(sink);
    count(sink, KT_EVENT_WRITE_FAIL, 1);
    disconnect(sink);
    (void)kt_wrap(err, rc, "%s", address_of(sink->conf).text);
    return KT_SINK_FAILED;
}

static void avro_close(void *arg)
{
    avro_sink *sink = arg;
    disconnect(sink);
    for (size_t i = 0; i < MAX_IN_FLIGHT; i++)
        kt_take_free(&sink->batches[i].take);
    SSL_CTX_free(sink->target.tls);
    free(sink);
}

const kt_sink_type kt_sink_avro = {
    .component = {.alias = "avro",
                  .java_class = "org.apache.flume.sink.AvroSink",
                  .summary = "Sends events to the avro source of another agent, Flume's or ours.",
                  .props = props,
                  .conf_size = sizeof(avro_conf),
                  .check = avro_check,
                  .describe = avro_describe},
    .open = avro_open,
    .process = avro_process,
    .close = avro_close,
};
