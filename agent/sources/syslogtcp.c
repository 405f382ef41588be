/* The syslogtcp source: a message a line. A full channel stalls its senders. */
#include "agent/sources/stream/server.h"
#include "agent/sources/syslog/intake.h"
#include "agent/tls_settings.h"
#include "base/error.h"
#include "net/peer_name.h"

#include <stdlib.h>

typedef struct {
    kt_syslog_conf syslog;
    int64_t event_size;
    kt_tls_settings tls;
} tcp_conf;

typedef struct {
    kt_stream_server *server;
    SSL_CTX *tls; /* NULL for none */
    kt_syslog_intake intake;
} tcp_source;

typedef struct {
    kt_stream_peer stream; /* its owner is the intake */
    kt_host_name name;
} syslog_peer;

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

static void look_up_name(kt_stream_peer *peer)
{
    const kt_syslog_intake *intake = peer->owner;
    if (intake->reader.name_header)
        ((syslog_peer *)peer)->name = kt_peer_name(peer->from.host);
}

static void take_lines(kt_stream_peer *peer, kt_chunk *lines)
{
    kt_syslog_intake *intake = peer->owner;
    kt_syslog_sender sender = {peer->from.host, ((syslog_peer *)peer)->name.text};
    intake->out_of_memory |= !lines;
    for (size_t i = 0; lines && i < kt_chunk_count(lines); i++)
        kt_syslog_gather(intake, kt_chunk_events(lines)[i].body, &sender);
    kt_chunk_done(lines);
    kt_syslog_pass_on(intake);
}

static void take_bytes(kt_stream_peer *peer, kt_span bytes)
{
    take_lines(peer, kt_splitter_feed(&peer->splitter, bytes));
}

/* A last message without its LF is taken too: the sender cannot be asked for it again. */
static void take_rest(kt_stream_peer *peer)
{
    if (peer->splitter.tail.len > 0)
        take_lines(peer, kt_splitter_finish(&peer->splitter));
}

static const kt_stream_protocol protocol = {
    .peer_size = sizeof(syslog_peer),
    .begin = look_up_name,
    .take = take_bytes,
    .end = take_rest,
};

static void tcp_close(void *state)
{
    tcp_source *source = state;
    kt_stream_server_close(source->server);
    SSL_CTX_free(source->tls);
    free(source);
}

static kt_status tcp_open(const kt_component *context, kt_outlet *outlet, void **out, kt_error *err)
{
    const tcp_conf *conf = context->conf;
    tcp_source *source = calloc(1, sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    source->intake = kt_syslog_intake_of(context, outlet, (size_t)conf->event_size);
    kt_status rc = kt_tls_settings_open(&conf->tls, KT_TLS_SERVER, &source->tls, err);
    kt_stream_options options = {.context = context,
                                 .host = conf->syslog.host,
                                 .port = (int32_t)conf->syslog.port,
                                 .tls = source->tls,
                                 .max_line_bytes = source->intake.reader.max_size,
                                 .protocol = &protocol,
                                 .owner = &source->intake};
    if (rc == KT_OK)
        rc = kt_stream_server_open(&options, &source->server, err);
    if (rc == KT_OK)
        *out = source;
    else
        tcp_close(source);
    return rc;
}

static kt_status tcp_run(void *state, kt_error *err)
{
    tcp_source *source = state;
    return kt_stream_server_run(source->server, err);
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
