/* The syslogtcp source: a message a line. A full channel stalls its senders. */
#include "agent/sources/loop.h"
#include "agent/sources/syslog/stream_peer.h"
#include "agent/tls_settings.h"
#include "base/error.h"

#include <stdlib.h>

typedef struct {
    kt_syslog_conf syslog;
    int64_t event_size;
    kt_tls_settings tls;
} tcp_conf;

typedef struct {
    kt_source_loop loop;
    kt_listener *listener;
    kt_syslog_service service;
} tcp_source;

static const kt_prop props[] = {
    KT_SYSLOG_ROWS,
    {.name = "eventSize",
     .type = KT_PROP_INT,
     .fallback = "2500",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(tcp_conf, event_size),
     .help = "In bytes. A longer message becomes several events."},
    KT_TLS_SERVER_ROWS(offsetof(tcp_conf, tls)),
    {0},
};

static void tcp_check(kt_review *review, void *parsed)
{
    tcp_conf *conf = parsed;
    kt_syslog_check(review, &conf->syslog, "");
    kt_tls_settings_check(review, &conf->tls, KT_TLS_SERVER);
}

static void tcp_close(void *state)
{
    tcp_source *source = state;
    kt_listener_close(source->listener);
    kt_source_loop_close(&source->loop);
    SSL_CTX_free(source->service.tls);
    free(source);
}

static kt_status listen_for_peers(tcp_source *source, const kt_component *context, kt_error *err)
{
    const kt_syslog_conf *conf = context->conf;
    kt_listener_options options = {.host = conf->host,
                                   .port = (int32_t)conf->port,
                                   .accepted = kt_syslog_peer_accept,
                                   .context = &source->service,
                                   .logger = &context->logger};
    source->service.loop = source->loop.base;
    kt_status rc = kt_listener_open(source->loop.base, &options, &source->listener, err);
    if (rc == KT_OK)
        kt_source_announce(context, kt_listener_endpoint(source->listener));
    return rc;
}

static kt_status tcp_open(const kt_component *context, kt_outlet *outlet, void **out, kt_error *err)
{
    const tcp_conf *conf = context->conf;
    tcp_source *source = calloc(1, sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    source->service.intake = kt_syslog_intake_of(context, outlet, (size_t)conf->event_size);
    kt_status rc = kt_tls_settings_open(&conf->tls, KT_TLS_SERVER, &source->service.tls, err);
    if (rc == KT_OK)
        rc = kt_source_loop_open(&source->loop, context, err);
    if (rc == KT_OK)
        rc = listen_for_peers(source, context, err);
    if (rc == KT_OK)
        *out = source;
    else
        tcp_close(source);
    return rc;
}

static kt_status tcp_run(void *state, kt_error *err)
{
    tcp_source *source = state;
    kt_status rc = kt_source_loop_run(&source->loop, err);
    kt_listener_finish(source->listener);
    source->listener = NULL;
    kt_syslog_peers_finish(&source->service);
    return rc;
}

const kt_source_type kt_source_syslogtcp = {
    .component = {.alias = "syslogtcp",
                  .java_class = "org.apache.flume.source.SyslogTcpSource",
                  .summary = "Listens on a TCP port for syslog messages, one on each line.",
                  .props = props,
                  .conf_size = sizeof(tcp_conf),
                  .check = tcp_check,
                  .describe = kt_syslog_describe},
    .recovery = KT_SOURCE_FORGETS,
    .open = tcp_open,
    .run = tcp_run,
    .close = tcp_close,
};
