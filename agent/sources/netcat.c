/* The netcat source: lines over TCP. A full channel stalls its peers, which cannot send again. */
#include "agent/sources/encoding.h"
#include "agent/sources/loop.h"
#include "agent/sources/stream/line_peer.h"
#include "base/error.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    char *bind;
    int64_t port;
    int64_t max_line;
    bool acknowledge;
    char *encoding;
} netcat_conf;

typedef struct {
    kt_source_loop loop;
    kt_listener *listener;
    kt_line_service service;
} netcat_source;

static const kt_prop props[] = {
    {.name = "bind",
     .required = true,
     .offset = offsetof(netcat_conf, bind),
     .help = "The address or host name to listen on."},
    {.name = "port",
     .type = KT_PROP_INT,
     .required = true,
     .max = 65535,
     .offset = offsetof(netcat_conf, port),
     .help = "The TCP port; 0 picks a free one."},
    {.name = "max-line-length",
     .type = KT_PROP_INT,
     .fallback = "512",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(netcat_conf, max_line),
     .help = "In characters, with the newline. A longer line is refused, and ends its connection."},
    {.name = "ack-every-event",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(netcat_conf, acknowledge),
     .help = "Answer each line with OK once it is in the channel."},
    {.name = "encoding",
     .fallback = "utf-8",
     .offset = offsetof(netcat_conf, encoding),
     .help = "The peers' character set, which must extend ASCII. Bodies are converted to UTF-8."},
    {0},
};

static void netcat_check(kt_review *review, void *parsed)
{
    const netcat_conf *conf = parsed;
    kt_encoding_review(review, "encoding", conf->encoding);
    if (conf->port != 0)
        kt_review_claim(review, "port", kt_format_address(conf->bind, (int32_t)conf->port).text);
}

static void netcat_describe(const void *parsed, kt_buffer *out)
{
    const netcat_conf *conf = parsed;
    kt_buffer_puts(out, kt_format_address(conf->bind, (int32_t)conf->port).text);
}

static void netcat_close(void *state)
{
    netcat_source *source = state;
    kt_listener_close(source->listener);
    kt_source_loop_close(&source->loop);
    if (source->service.converts)
        iconv_close(source->service.to_utf8);
    free(source);
}

static kt_status listen_for_peers(netcat_source *source, const netcat_conf *conf, kt_error *err)
{
    kt_line_service *service = &source->service;
    const kt_component *context = service->context;
    service->loop = source->loop.base;
    kt_listener_options options = {.host = conf->bind,
                                   .port = (int32_t)conf->port,
                                   .accepted = kt_line_peer_accept,
                                   .context = service,
                                   .logger = &context->logger};
    kt_status rc = kt_listener_open(service->loop, &options, &source->listener, err);
    if (rc == KT_OK)
        kt_source_announce(context, kt_listener_endpoint(source->listener));
    return rc;
}

static kt_status netcat_open(const kt_component *context, kt_outlet *outlet, void **out,
                             kt_error *err)
{
    const netcat_conf *conf = context->conf;
    netcat_source *source = calloc(1, sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    kt_line_service *service = &source->service;
    service->context = context;
    service->outlet = outlet;
    service->max_line = (size_t)conf->max_line;
    service->acknowledge = conf->acknowledge;

    kt_status rc = KT_OK;
    if (!kt_encoding_is_utf8(conf->encoding)) {
        service->converts = kt_encoding_open(conf->encoding, &service->to_utf8);
        if (!service->converts)
            rc = kt_fail_errno(err, errno, "cannot convert from %s", KT_SHOW(conf->encoding));
    }
    if (rc == KT_OK)
        rc = kt_source_loop_open(&source->loop, context, err);
    if (rc == KT_OK)
        rc = listen_for_peers(source, conf, err);
    if (rc == KT_OK)
        *out = source;
    else
        netcat_close(source);
    return rc;
}

static kt_status netcat_run(void *state, kt_error *err)
{
    netcat_source *source = state;
    kt_status rc = kt_source_loop_run(&source->loop, err);
    kt_listener_finish(source->listener);
    source->listener = NULL;
    kt_line_peers_finish(&source->service);
    return rc;
}

const kt_source_type kt_source_netcat = {
    .component = {.alias = "netcat",
                  .java_class = "org.apache.flume.source.NetcatSource",
                  .summary = "Listens on a TCP port, and makes an event of each line.",
                  .props = props,
                  .conf_size = sizeof(netcat_conf),
                  .check = netcat_check,
                  .describe = netcat_describe},
    .recovery = KT_SOURCE_FORGETS,
    .open = netcat_open,
    .run = netcat_run,
    .close = netcat_close,
};
