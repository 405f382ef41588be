/* The avro source: events from Flume's avro sinks, its clients and its Log4j appenders. */
#include "agent/avro/server.h"
#include "agent/sources/ip_rules.h"
#include "agent/tls_settings.h"
#include "net/listener.h"

#include <stddef.h>

enum {
    REPLY_COMPRESSION_LEVEL = 6
};

typedef struct {
    char *bind;
    int64_t port;
    int compression;
    kt_tls_settings tls;
    bool ip_filter;
    char *ip_rules;
    int64_t max_frame_bytes;
    int64_t transaction_capacity; /* from the check */
} avro_conf;

#define AT(member) .offset = offsetof(avro_conf, member)

static const kt_prop props[] = {
    {.name = "bind",
     .type = KT_PROP_STRING,
     .required = true,
     AT(bind),
     .help = "Host name or address to listen on; `0.0.0.0` for all."},
    {.name = "port",
     .type = KT_PROP_INT,
     .required = true,
     .min = 0,
     .max = 65535,
     AT(port),
     .help = "TCP port; 0 picks a free one."},
    {.name = "compression-type",
     .type = KT_PROP_ENUM,
     .fallback = "none",
     .choices = kt_avro_compressions,
     AT(compression),
     .help = "Must be the same as the senders'."},
    {.name = "kt.maxFrameBytes",
     .type = KT_PROP_INT,
     .fallback = "67108864",
     .min = 1024,
     .max = INT32_MAX,
     AT(max_frame_bytes),
     .help = "Largest call, uncompressed. A client that sends a larger one is disconnected."},
    KT_TLS_SERVER_ROWS(offsetof(avro_conf, tls)),
    {.name = "ipFilter",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     AT(ip_filter),
     .help = "Admit clients by `ipFilterRules`."},
    {.name = "ipFilterRules",
     .type = KT_PROP_STRING,
     AT(ip_rules),
     .help = "Such as `allow:ip:10.1.*, allow:name:*.example.com, deny:ip:*`. The first that "
             "matches decides; a client that none matches is admitted."},
    {.name = "threads", .type = KT_PROP_UNUSED, .help = "One thread serves every connection."},
    {0},
};

static void check_ip_filter(kt_review *review, const avro_conf *conf)
{
    kt_ip_rules *rules = NULL;
    kt_error err;
    if (conf->ip_filter && !conf->ip_rules)
        kt_review_fault(review, "ipFilter", "ipFilter needs rules; set ipFilterRules");
    else if (!conf->ip_filter && conf->ip_rules)
        kt_review_warn(review, "ipFilterRules",
                       "unused, and everyone is admitted; set ipFilter = true");
    else if (conf->ip_filter && kt_ip_rules_parse(conf->ip_rules, &rules, &err) != KT_OK)
        kt_review_fault(review, "ipFilterRules", "%s", err.message);
    else if (rules && !kt_ip_rules_can_deny(rules))
        kt_review_warn(review, "ipFilterRules",
                       "no rule denies, so everyone is admitted; end the list with deny:ip:*");
    kt_ip_rules_free(rules);
}

static void avro_check(kt_review *review, void *arg)
{
    avro_conf *conf = arg;
    conf->transaction_capacity = kt_review_transaction_capacity(review);
    if (conf->port != 0)
        kt_review_claim(review, "port", kt_format_address(conf->bind, (int32_t)conf->port).text);
    kt_tls_settings_check(review, &conf->tls, KT_TLS_SERVER);
    check_ip_filter(review, conf);
}

static void avro_describe(const void *arg, kt_buffer *out)
{
    const avro_conf *conf = arg;
    kt_buffer_puts(out, kt_format_address(conf->bind, (int32_t)conf->port).text);
    if (conf->compression == KT_AVRO_DEFLATE)
        kt_buffer_puts(out, ", deflate");
    if (conf->tls.enabled)
        kt_buffer_puts(out, ", TLS");
    if (conf->ip_filter)
        kt_buffer_puts(out, ", ipFilter");
}

static kt_status avro_open(const kt_component *context, kt_outlet *outlet, void **source,
                           kt_error *err)
{
    const avro_conf *conf = context->conf;
    kt_avro_server_options options = {
        .host = conf->bind,
        .port = (int32_t)conf->port,
        .wire = {.compression = (kt_avro_compression)conf->compression,
                 .level = REPLY_COMPRESSION_LEVEL,
                 .max_frame_bytes = (size_t)conf->max_frame_bytes,
                 .is_server = true},
        .ip_rules = conf->ip_filter ? conf->ip_rules : NULL,
        .max_batch_events = (size_t)conf->transaction_capacity,
    };
    kt_avro_server *server = NULL;
    kt_status rc = kt_tls_settings_open(&conf->tls, KT_TLS_SERVER, &options.wire.tls, err);
    if (rc == KT_OK)
        rc = kt_avro_server_open(&options, context, outlet, &server, err);
    SSL_CTX_free(options.wire.tls);
    *source = server;
    return rc;
}

static kt_status avro_run(void *source, kt_error *err)
{
    return kt_avro_server_run(source, err);
}

static void avro_close(void *source)
{
    kt_avro_server_close(source);
}

const kt_source_type kt_source_avro = {
    .component = {.alias = "avro",
                  .java_class = "org.apache.flume.source.AvroSource",
                  .summary = "Receives events over Flume's Avro RPC, and acknowledges them once "
                             "they are in the channel.",
                  .props = props,
                  .conf_size = sizeof(avro_conf),
                  .check = avro_check,
                  .describe = avro_describe},
    .recovery = KT_SOURCE_FORGETS,
    .open = avro_open,
    .run = avro_run,
    .close = avro_close,
};
