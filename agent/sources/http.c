/* The http source: a request is one transaction, answered once its events are in the channels. */
#include "net/http.h"
#include "agent/sources/http/json_handler.h"
#include "agent/sources/loop.h"
#include "agent/sources/source.h"
#include "agent/tls_settings.h"
#include "base/error.h"
#include "base/throttle.h"

#include <stdlib.h>
#include <string.h>

#define JSON_HANDLER "org.apache.flume.source.http.JSONHandler"

enum {
    HELD_REQUESTS = 4, /* of the largest size, for all clients together */
    MAX_CONNECTIONS = 4096,
    EVENTS_ALWAYS_READ = 250000, /* of one request */
    CLOSE_MS = 1000,
    WARNING_INTERVAL_MS = 10000,
};

typedef struct {
    char *bind;
    int64_t port;
    char *handler;
    int64_t max_body_bytes;
    int64_t idle_timeout_ms;
    kt_tls_settings tls;
    kt_prop_family jetty_tls;
} http_conf;

typedef struct {
    const kt_component *context;
    kt_outlet *outlet;
    kt_source_loop loop;
    SSL_CTX *tls;
    kt_http_server *server;
    int64_t quiet_until;
} http_source;

#define AT(member) .offset = offsetof(http_conf, member)
#define TUNES_JETTY .type = KT_PROP_UNUSED, .help = "Tunes Flume's web server."

static const kt_prop props[] = {
    {.name = "port",
     .type = KT_PROP_INT,
     .required = true,
     .max = 65535,
     AT(port),
     .help = "The TCP port; 0 picks a free one."},
    {.name = "bind",
     .fallback = "0.0.0.0",
     AT(bind),
     .help = "The address or host name to listen on."},
    {.name = "handler", .fallback = JSON_HANDLER, AT(handler), .help = "The only one there is."},
    {.name = "handler.", .type = KT_PROP_UNUSED, .help = "The JSON handler has no properties."},
    {.name = "kt.maxBodyBytes",
     .type = KT_PROP_INT,
     .fallback = "16777216",
     .min = 1,
     .max = INT32_MAX,
     AT(max_body_bytes),
     .help = "A larger request is answered with 413."},
    {.name = "ServerConnector.idleTimeout",
     .type = KT_PROP_INT,
     .fallback = "30000",
     .max = INT32_MAX,
     AT(idle_timeout_ms),
     .help = "Milliseconds before a silent client is disconnected; 0 for never."},
    KT_TLS_HTTP_ROWS(offsetof(http_conf, tls)),
    {.name = "SslContextFactory.",
     .type = KT_PROP_FAMILY,
     AT(jetty_tls),
     .help = "TLS settings of Flume's web server. With `ssl`, each is a fault."},
    {.name = "QueuedThreadPool.", TUNES_JETTY},
    {.name = "HttpConfiguration.", TUNES_JETTY},
    {.name = "ServerConnector.", TUNES_JETTY},
    {0},
};

/* Whoever leaves out the prefix still expects clients to be checked. */
static void refuse_jetty_tls(kt_review *review, const http_conf *conf)
{
    static const char *const unprefixed[] = {"needClientAuth", "wantClientAuth"};
    static const char remedy[] =
        "is not supported, and is not ignored; end TLS in a proxy, or remove it";
    for (size_t i = 0; i < conf->jetty_tls.count; i++)
        kt_review_fault(review, "ssl", "SslContextFactory.%s %s",
                        KT_SHOW(conf->jetty_tls.items[i].name), remedy);
    for (size_t i = 0; i < KT_COUNT(unprefixed); i++) {
        if (kt_review_given(review, unprefixed[i]))
            kt_review_fault(review, unprefixed[i], "%s %s", unprefixed[i], remedy);
    }
}

static void http_check(kt_review *review, void *parsed)
{
    http_conf *conf = parsed;
    if (strcmp(conf->handler, JSON_HANDLER) != 0)
        kt_review_fault(review, "handler",
                        "the Java class %s cannot run here; the nearest is " JSON_HANDLER,
                        KT_SHOW(conf->handler));
    kt_tls_settings_check(review, &conf->tls, KT_TLS_SERVER);
    if (conf->tls.enabled)
        refuse_jetty_tls(review, conf);
    if (conf->port != 0)
        kt_review_claim(review, "port", kt_format_address(conf->bind, (int32_t)conf->port).text);
}

static void http_describe(const void *parsed, kt_buffer *out)
{
    const http_conf *conf = parsed;
    kt_buffer_printf(out, "%s%s", kt_format_address(conf->bind, (int32_t)conf->port).text,
                     conf->tls.enabled ? ", TLS" : "");
}

static void refuse(http_source *source, kt_http_request *request, int status, const kt_error *why)
{
    if (kt_throttle_allows(&source->quiet_until, WARNING_INTERVAL_MS))
        kt_log(&source->context->logger, KT_LOG_WARNING, "answered %s with %d: %s",
               request->peer.host, status, why->message);
    kt_http_respond_text(request, status, why->message);
}

/*
 * An event takes ten times the memory of the text `{}`, so reading ends where the channels must
 * refuse. Not right at their limit, since interceptors and selectors may leave each channel fewer.
 */
static size_t most_events(const http_source *source)
{
    size_t capacity = kt_outlet_piece_size(source->outlet, SIZE_MAX);
    return capacity > EVENTS_ALWAYS_READ ? capacity : EVENTS_ALWAYS_READ;
}

static void take_events(http_source *source, kt_http_request *request)
{
    kt_counters *counters = source->context->counters;
    kt_error err;
    kt_chunk *chunk = kt_chunk_new(0, request->body.len);
    kt_span type = kt_http_header(request, "Content-Type");
    kt_status rc = chunk ? kt_json_handle(type, request->body, most_events(source), chunk, &err)
                         : kt_fail_nomem(&err);
    if (rc != KT_OK) {
        kt_chunk_abandon(chunk);
        bool too_many = rc == KT_ETOOLARGE;
        kt_count(counters, too_many ? KT_CHANNEL_WRITE_FAIL : KT_EVENT_READ_FAIL, 1);
        refuse(source, request, too_many ? 503 : rc == KT_EINVAL ? 400 : 500, &err);
        return;
    }
    kt_count(counters, KT_APPEND_BATCH_RECEIVED, 1);
    if (kt_outlet_offer(source->outlet, chunk, &err) != KT_OK) {
        refuse(source, request, 503, &err);
        return;
    }
    kt_count(counters, KT_APPEND_BATCH_ACCEPTED, 1);
    kt_http_respond(request, &(kt_http_response){.status = 200, .body = kt_span_of("")});
}

static void on_request(void *source, kt_http_request *request)
{
    if (strcmp(request->method, "POST") == 0 || strcmp(request->method, "GET") == 0)
        take_events(source, request);
    else
        kt_http_respond(request, &(kt_http_response){.status = 405,
                                                     .headers = "Allow: POST, GET\r\n",
                                                     .body = kt_span_of("Send events by POST\n")});
}

static void on_refused(void *state, int status)
{
    (void)status;
    const http_source *source = state;
    kt_count(source->context->counters, KT_EVENT_READ_FAIL, 1);
}

static void http_close(void *state)
{
    http_source *source = state;
    kt_http_close(source->server, 0);
    kt_source_loop_close(&source->loop);
    SSL_CTX_free(source->tls);
    free(source);
}

static kt_status serve(http_source *source, const http_conf *conf, kt_error *err)
{
    kt_http_options options = {
        .name = "HTTP",
        .host = conf->bind,
        .port = (int32_t)conf->port,
        .tls = source->tls,
        .max_body_bytes = (size_t)conf->max_body_bytes,
        .max_held_bytes = (size_t)conf->max_body_bytes * HELD_REQUESTS,
        .max_connections = MAX_CONNECTIONS,
        .timeout_ms = conf->idle_timeout_ms ? conf->idle_timeout_ms : INT32_MAX,
        .handle = on_request,
        .refused = on_refused,
        .context = source,
        .logger = &source->context->logger,
    };
    kt_status rc = kt_http_open(source->loop.base, &options, &source->server, err);
    if (rc == KT_OK)
        kt_source_announce(source->context, kt_http_endpoint(source->server));
    return rc;
}

static kt_status http_open(const kt_component *context, kt_outlet *outlet, void **out,
                           kt_error *err)
{
    const http_conf *conf = context->conf;
    http_source *source = malloc(sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    *source = (http_source){.context = context, .outlet = outlet};
    kt_status rc = kt_tls_settings_open(&conf->tls, KT_TLS_SERVER, &source->tls, err);
    if (rc == KT_OK)
        rc = kt_source_loop_open(&source->loop, context, err);
    if (rc == KT_OK)
        rc = serve(source, conf, err);
    if (rc == KT_OK)
        *out = source;
    else
        http_close(source);
    return rc;
}

static kt_status http_run(void *state, kt_error *err)
{
    http_source *source = state;
    kt_status rc = kt_source_loop_run(&source->loop, err);
    kt_http_stop(source->server);
    kt_http_close(source->server, CLOSE_MS);
    source->server = NULL;
    return rc;
}

const kt_source_type kt_source_http = {
    .component = {.alias = "http",
                  .java_class = "org.apache.flume.source.http.HTTPSource",
                  .summary = "Takes a JSON array of events in each HTTP request, and answers once "
                             "they are in the channel.",
                  .props = props,
                  .conf_size = sizeof(http_conf),
                  .check = http_check,
                  .describe = http_describe},
    .recovery = KT_SOURCE_FORGETS,
    .open = http_open,
    .run = http_run,
    .close = http_close,
};
