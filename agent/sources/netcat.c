/* The netcat source: lines over TCP. A full channel stalls its peers, which cannot send again. */
#include "agent/sources/encoding.h"
#include "agent/sources/netcat/line_peer.h"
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
    kt_stream_server *server;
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
    kt_stream_server_close(source->server);
    if (source->service.converts)
        iconv_close(source->service.to_utf8);
    free(source);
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
    kt_stream_options options = {.context = context,
                                 .host = conf->bind,
                                 .port = (int32_t)conf->port,
                                 .max_line_bytes = service->max_line * KT_MAX_CHARACTER_BYTES,
                                 .protocol = &kt_line_protocol,
                                 .owner = service};
    if (rc == KT_OK)
        rc = kt_stream_server_open(&options, &source->server, err);
    if (rc == KT_OK)
        *out = source;
    else
        netcat_close(source);
    return rc;
}

static kt_status netcat_run(void *state, kt_error *err)
{
    netcat_source *source = state;
    return kt_stream_server_run(source->server, err);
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
