/* The syslogudp source. UDP cannot stall a sender, so what the kernel drops is counted and logged.
 */
#include "agent/sources/loop.h"
#include "agent/sources/syslog/intake.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/throttle.h"
#include "net/peer_name.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/sock_diag.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_DATAGRAM_BYTES = 1 << 16,
    DATAGRAMS_A_READ = 16,
    READS_A_CHUNK = 64,
    SMALLEST_CHARGE = 256, /* what a datagram takes of the socket's buffer, at the least */
    KNOWN_SENDERS = 256,
    NAME_LIFE_MS = 60000,
    WARNING_INTERVAL_MS = 10000,
};

typedef struct {
    kt_syslog_conf syslog;
    int64_t receive_buffer_bytes;
} udp_conf;

typedef struct {
    kt_endpoint address;
    kt_host_name name;
    int64_t stale_at;
} known_sender;

typedef struct {
    kt_syslog_intake intake;
    int fd;
    uint32_t drops_reported;
    int64_t quiet_until;
    known_sender senders[KNOWN_SENDERS];
    char datagrams[DATAGRAMS_A_READ][MAX_DATAGRAM_BYTES];
} udp_source;

static const kt_prop props[] = {
    KT_SYSLOG_ROWS,
    {.name = "kt.receiveBufferBytes",
     .type = KT_PROP_INT,
     .fallback = "8388608",
     .min = 1,
     .max = INT32_MAX / 2,
     .offset = offsetof(udp_conf, receive_buffer_bytes),
     .help = "The socket's buffer, which holds a burst. `net.core.rmem_max` caps it."},
    {0},
};

static void udp_check(kt_review *review, void *parsed)
{
    kt_syslog_check(review, parsed, "/udp");
}

static const char *name_of(udp_source *source, const kt_endpoint *address)
{
    unsigned hash = 0;
    for (const char *at = address->host; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    known_sender *known = &source->senders[hash % KNOWN_SENDERS];
    if (strcmp(known->address.host, address->host) != 0 || kt_now_ms() >= known->stale_at)
        *known = (known_sender){*address, kt_peer_name(address->host), kt_deadline(NAME_LIFE_MS)};
    return known->name.text;
}

/* Each line is a message. Flume keeps only the first. */
static void gather_datagram(udp_source *source, kt_span rest, const struct sockaddr_storage *from)
{
    const kt_syslog_reader *reader = &source->intake.reader;
    kt_endpoint address = {0};
    if (reader->address_header || reader->name_header)
        address = kt_endpoint_of(from);
    kt_syslog_sender sender = {address.host, reader->name_header ? name_of(source, &address) : ""};
    for (const char *lf; (lf = memchr(rest.at, '\n', rest.len));) {
        size_t len = (size_t)(lf - rest.at);
        kt_syslog_gather(&source->intake, (kt_span){rest.at, len}, &sender);
        rest = (kt_span){lf + 1, rest.len - len - 1};
    }
    kt_syslog_gather(&source->intake, rest, &sender);
}

/* Whether more may be waiting. */
static bool gather_datagrams(udp_source *source)
{
    struct sockaddr_storage from[DATAGRAMS_A_READ];
    struct iovec room[DATAGRAMS_A_READ];
    struct mmsghdr got[DATAGRAMS_A_READ];
    for (int i = 0; i < DATAGRAMS_A_READ; i++) {
        room[i] = (struct iovec){source->datagrams[i], MAX_DATAGRAM_BYTES};
        got[i].msg_hdr = (struct msghdr){.msg_name = &from[i],
                                         .msg_namelen = sizeof *from,
                                         .msg_iov = &room[i],
                                         .msg_iovlen = 1};
    }
    int count = recvmmsg(source->fd, got, DATAGRAMS_A_READ, 0, NULL);
    for (int i = 0; i < count; i++)
        gather_datagram(source, (kt_span){source->datagrams[i], got[i].msg_len}, &from[i]);
    return count == DATAGRAMS_A_READ;
}

static bool pass_on_a_chunk(udp_source *source)
{
    bool more = true;
    for (int reads = 0; more && reads < READS_A_CHUNK; reads++)
        more = gather_datagrams(source);
    kt_syslog_pass_on(&source->intake);
    return more;
}

static uint32_t socket_figure(const udp_source *source, int which)
{
    uint32_t figures[SK_MEMINFO_VARS] = {0};
    socklen_t len = sizeof figures;
    (void)getsockopt(source->fd, SOL_SOCKET, SO_MEMINFO, figures, &len);
    return figures[which];
}

/* Returns when to call it again, even if nothing arrives. */
static int64_t report_drops(udp_source *source)
{
    uint32_t drops = socket_figure(source, SK_MEMINFO_DROPS) - source->drops_reported;
    if (drops == 0)
        return KT_NEVER;
    if (!kt_throttle_allows(&source->quiet_until, WARNING_INTERVAL_MS))
        return source->quiet_until;
    source->drops_reported += drops;
    const kt_component *context = source->intake.context;
    kt_count(context->counters, KT_EVENT_READ_FAIL, drops);
    kt_log(&context->logger, KT_LOG_ERROR,
           "%" PRIu32 " datagrams were lost while the socket's buffer was full; use syslogtcp, a "
           "larger channel, or raise kt.receiveBufferBytes and net.core.rmem_max",
           drops);
    return KT_NEVER;
}

/* Bounded by what the buffer can hold, as senders may never pause. */
static void take_what_has_arrived(udp_source *source)
{
    uint32_t chunks = socket_figure(source, SK_MEMINFO_RMEM_ALLOC) /
                      (SMALLEST_CHARGE * DATAGRAMS_A_READ * READS_A_CHUNK);
    while (pass_on_a_chunk(source) && chunks-- > 0)
        continue;
    source->quiet_until = 0;
    (void)report_drops(source);
}

static kt_status udp_run(void *state, kt_error *err)
{
    udp_source *source = state;
    const kt_bell *stop = source->intake.context->stop;
    struct pollfd waits[] = {{.fd = source->fd, .events = POLLIN},
                             {.fd = kt_bell_fd(stop), .events = POLLIN}};
    while (!kt_bell_rung(stop)) {
        int64_t deadline = report_drops(source);
        int timeout_ms = deadline == KT_NEVER ? -1 : kt_time_left(deadline, WARNING_INTERVAL_MS);
        if (poll(waits, KT_COUNT(waits), timeout_ms) < 0 && errno != EINTR)
            return kt_fail_errno(err, errno, "cannot wait for datagrams");
        (void)pass_on_a_chunk(source);
    }
    take_what_has_arrived(source);
    (void)close(source->fd);
    source->fd = -1;
    return KT_OK;
}

static void udp_close(void *state)
{
    udp_source *source = state;
    if (source->fd >= 0)
        (void)close(source->fd);
    free(source);
}

static kt_status udp_open(const kt_component *context, kt_outlet *outlet, void **out, kt_error *err)
{
    const udp_conf *conf = context->conf;
    udp_source *source = calloc(1, sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    source->intake = kt_syslog_intake_of(context, outlet, MAX_DATAGRAM_BYTES);
    kt_listener_options options = {.host = conf->syslog.host,
                                   .port = (int32_t)conf->syslog.port,
                                   .receive_buffer_bytes = (int)conf->receive_buffer_bytes};
    kt_endpoint bound;
    kt_status rc = kt_datagram_bind(&options, &source->fd, &bound, err);
    if (rc != KT_OK) {
        udp_close(source);
        return rc;
    }
    kt_source_announce(context, &bound);
    *out = source;
    return KT_OK;
}

const kt_source_type kt_source_syslogudp = {
    .component = {.alias = "syslogudp",
                  .java_class = "org.apache.flume.source.SyslogUDPSource",
                  .summary = "Listens on a UDP port for syslog messages.",
                  .props = props,
                  .conf_size = sizeof(udp_conf),
                  .check = udp_check,
                  .describe = kt_syslog_describe},
    .recovery = KT_SOURCE_FORGETS,
    .open = udp_open,
    .run = udp_run,
    .close = udp_close,
};
