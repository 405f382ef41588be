#include "tools/agent/avro_hosts.h"

#include "agent/avro/link.h"
#include "agent/tls_settings.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/prop_table.h"
#include "net/listener.h"
#include "tools/common/messages.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HOSTS = 256,
    LEAST_TIMEOUT_MS = 1000,
    DEFAULT_TIMEOUT_MS = 20000,
    DEFAULT_MAX_BACKOFF_MS = 30000,
    MAX_DOUBLINGS = 16,
};

typedef enum {
    SINGLE,
    FAILOVER,
    LOAD_BALANCE
} client_type;

typedef struct {
    int type;
    char *names;
    kt_prop_family addresses;
    int64_t batch_size;
    int64_t connect_timeout_ms;
    int64_t request_timeout_ms;
    int compression;
    int64_t compression_level;
    int64_t max_attempts;
    int random;
    bool backoff;
    int64_t max_backoff_ms;
    kt_tls_settings tls;
} client_conf;

typedef struct {
    char *name;
    kt_avro_target target;
    kt_avro_link *link;
    int failures; /* in a row */
    int64_t shunned_until;
} host;

struct kt_avro_hosts {
    client_conf conf;
    SSL_CTX *tls;
    host items[MAX_HOSTS];
    size_t count;
    size_t next;
    unsigned seed;
};

#define AT(member) .offset = offsetof(client_conf, member)
#define NUMBER(text, least, most)                                                                  \
    .type = KT_PROP_INT, .fallback = (text), .min = (least), .max = (most)

static const char *const types[] = {"default", "default_failover", "default_loadbalance", NULL};
static const char *const selectors[] = {"round_robin", "random", NULL};

static const kt_prop props[] = {
    {.name = "client.type", .type = KT_PROP_ENUM, .choices = types, AT(type)},
    {.name = "hosts", .type = KT_PROP_STRING, .required = true, AT(names)},
    {.name = "hosts.", .type = KT_PROP_FAMILY, AT(addresses)},
    {.name = "batch-size", NUMBER("100", 1, INT32_MAX), AT(batch_size)},
    {.name = "connect-timeout", NUMBER("0", 0, INT32_MAX), AT(connect_timeout_ms)},
    {.name = "request-timeout", NUMBER("0", 0, INT32_MAX), AT(request_timeout_ms)},
    {.name = "compression-type",
     .type = KT_PROP_ENUM,
     .choices = kt_avro_compressions,
     AT(compression)},
    {.name = "compression-level", NUMBER("6", 0, 9), AT(compression_level)},
    {.name = "max-attempts", NUMBER("0", 0, INT32_MAX), AT(max_attempts)},
    {.name = "host-selector", .type = KT_PROP_ENUM, .choices = selectors, AT(random)},
    {.name = "backoff", .type = KT_PROP_BOOL, AT(backoff)},
    {.name = "maxBackoff", NUMBER("0", 0, INT32_MAX), AT(max_backoff_ms)},
    KT_TLS_CLIENT_ROWS(offsetof(client_conf, tls)),
    {.name = "maxIoWorkers", .type = KT_PROP_UNUSED, .help = "The client has one thread."},
    {0},
};

static kt_status add_host(kt_avro_hosts *hosts, kt_span name, kt_error *err)
{
    const char *address = NULL;
    for (size_t i = 0; i < hosts->conf.addresses.count; i++) {
        if (kt_span_is(name, hosts->conf.addresses.items[i].name))
            address = hosts->conf.addresses.items[i].value;
    }
    const char *colon = address ? strrchr(address, ':') : NULL;
    int64_t port;
    if (!colon || colon == address || !kt_parse_int(kt_span_of(colon + 1), 1, 65535, &port))
        return kt_fail(err, KT_ECONFIG, "hosts.%s must be given as HOST:PORT", kt_show(name).text);
    if (hosts->count == MAX_HOSTS)
        return kt_fail(err, KT_ECONFIG, "hosts lists more than %d", MAX_HOSTS);
    kt_span machine = {address, (size_t)(colon - address)};
    if (address[0] == '[' && colon[-1] == ']')
        machine = (kt_span){address + 1, machine.len - 2};
    host *added = &hosts->items[hosts->count++];
    const client_conf *conf = &hosts->conf;
    added->name = kt_span_dup(machine);
    added->target = (kt_avro_target){.host = added->name,
                                     .port = (int32_t)port,
                                     .connect_timeout_ms = conf->connect_timeout_ms,
                                     .compression = (kt_avro_compression)conf->compression,
                                     .compression_level = (int)conf->compression_level,
                                     .stop_fd = -1,
                                     .tls = hosts->tls};
    return added->name ? KT_OK : kt_fail_nomem(err);
}

static kt_status add_hosts(kt_avro_hosts *hosts, kt_error *err)
{
    for (const char *at = hosts->conf.names; *(at += strspn(at, " \t"));) {
        kt_span name = {at, strcspn(at, " \t")};
        kt_status rc = add_host(hosts, name, err);
        if (rc != KT_OK)
            return rc;
        at += name.len;
    }
    if (!hosts->count)
        return kt_fail(err, KT_ECONFIG, "hosts lists none");
    if (hosts->conf.type == SINGLE && hosts->count > 1)
        kt_say_warning("only the first of hosts is used; set client.type to default_failover or "
                       "default_loadbalance");
    return KT_OK;
}

static kt_status open_tls(kt_avro_hosts *hosts, kt_definitions definitions, kt_error *err)
{
    kt_tls_settings *tls = &hosts->conf.tls;
    if (!tls->enabled && tls->store)
        kt_say_warning("truststore is unused, and nothing is encrypted; set ssl = true");
    kt_status rc = kt_tls_settings_complete(tls, KT_TLS_CLIENT, definitions, err);
    return rc == KT_OK ? kt_tls_settings_open(tls, KT_TLS_CLIENT, &hosts->tls, err) : rc;
}

static kt_status configure(kt_avro_hosts *hosts, const kt_config *properties,
                           kt_definitions definitions, kt_error *err)
{
    client_conf *conf = &hosts->conf;
    kt_status rc = kt_props_parse(props, properties, "", conf, err);
    if (rc != KT_OK)
        return rc;
    if (kt_props_reject_unknown(props, properties, "", err) != KT_OK)
        kt_say_warning("%s", err->message);
    if (conf->connect_timeout_ms < LEAST_TIMEOUT_MS)
        conf->connect_timeout_ms = DEFAULT_TIMEOUT_MS;
    if (conf->request_timeout_ms < LEAST_TIMEOUT_MS)
        conf->request_timeout_ms = DEFAULT_TIMEOUT_MS;
    if (!conf->max_backoff_ms)
        conf->max_backoff_ms = DEFAULT_MAX_BACKOFF_MS;
    if ((rc = open_tls(hosts, definitions, err)) != KT_OK || (rc = add_hosts(hosts, err)) != KT_OK)
        return rc;
    if (conf->type != FAILOVER || !conf->max_attempts)
        conf->max_attempts = conf->type == SINGLE ? 1 : (int64_t)hosts->count;
    return KT_OK;
}

kt_status kt_avro_hosts_open(const kt_config *properties, kt_definitions definitions,
                             kt_avro_hosts **out, kt_error *err)
{
    *out = NULL;
    kt_avro_hosts *hosts = calloc(1, sizeof *hosts);
    if (!hosts)
        return kt_fail_nomem(err);
    hosts->seed = (unsigned)kt_now_ns();
    kt_status rc = configure(hosts, properties, definitions, err);
    if (rc == KT_OK)
        *out = hosts;
    else
        kt_avro_hosts_close(hosts);
    return rc;
}

void kt_avro_hosts_close(kt_avro_hosts *hosts)
{
    if (!hosts)
        return;
    for (size_t i = 0; i < hosts->count; i++) {
        kt_avro_link_close(hosts->items[i].link);
        free(hosts->items[i].name);
    }
    SSL_CTX_free(hosts->tls);
    kt_props_free(props, &hosts->conf);
    free(hosts);
}

static void disconnect(host *to)
{
    kt_avro_link_close(to->link);
    to->link = NULL;
}

static kt_status call(const client_conf *conf, host *to, const kt_event *events, size_t count,
                      kt_error *err)
{
    if (to->link && !kt_avro_link_alive(to->link))
        disconnect(to);
    uint32_t asked = 0, answered = 0;
    kt_status rc = to->link ? KT_OK : kt_avro_link_open(&to->target, &to->link, err);
    if (rc == KT_OK)
        rc = kt_avro_link_call(to->link, events, count, &asked, err);
    if (rc == KT_OK)
        rc = kt_avro_link_await(to->link, conf->request_timeout_ms, &answered, err);
    if (rc == KT_OK && asked != answered)
        rc = kt_fail(err, KT_ECORRUPT, "the peer answered a call that was not made");
    return rc;
}

static void note_failure(const client_conf *conf, host *failed)
{
    disconnect(failed);
    if (failed->failures < MAX_DOUBLINGS)
        failed->failures++;
    int64_t delay_ms = (int64_t)1000 << failed->failures;
    if (conf->type == LOAD_BALANCE && conf->backoff)
        failed->shunned_until =
            kt_deadline(delay_ms < conf->max_backoff_ms ? delay_ms : conf->max_backoff_ms);
}

/* The order in which one batch tries the hosts. Those that are backed off from come last. */
static void plan(kt_avro_hosts *hosts, size_t *order)
{
    bool shuffled = hosts->conf.type == LOAD_BALANCE && hosts->conf.random;
    size_t count = hosts->count, first = 0, last = count;
    int64_t now = kt_now_ms();
    for (size_t i = 0; i < count; i++) {
        size_t index = (hosts->next + i) % count;
        order[hosts->items[index].shunned_until > now ? --last : first++] = index;
    }
    for (size_t left = first; shuffled && left > 1; left--) {
        size_t pick = (size_t)rand_r(&hosts->seed) % left, picked = order[pick];
        order[pick] = order[left - 1];
        order[left - 1] = picked;
    }
}

static kt_status send_batch(kt_avro_hosts *hosts, const kt_event *events, size_t count,
                            kt_error *err)
{
    const client_conf *conf = &hosts->conf;
    size_t order[MAX_HOSTS] = {0};
    plan(hosts, order);
    for (int64_t attempt = 1;; attempt++) {
        size_t index = order[(size_t)(attempt - 1) % hosts->count];
        host *to = &hosts->items[index];
        kt_status rc = call(conf, to, events, count, err);
        if (rc == KT_OK) {
            to->failures = 0;
            hosts->next = conf->type == LOAD_BALANCE ? index + 1 : index;
            return KT_OK;
        }
        note_failure(conf, to);
        (void)kt_wrap(err, rc, "%s", kt_format_address(to->name, to->target.port).text);
        if (attempt == conf->max_attempts)
            return rc;
        if (to->failures == 1)
            kt_say_warning("%s; trying the next host", err->message);
    }
}

kt_status kt_avro_hosts_send(kt_avro_hosts *hosts, const kt_event *events, size_t count,
                             size_t *sent, kt_error *err)
{
    size_t most = (size_t)hosts->conf.batch_size;
    for (size_t batch; count > 0; events += batch, count -= batch, *sent += batch) {
        batch = kt_avro_batch_fit(events, count < most ? count : most);
        kt_status rc = send_batch(hosts, events, batch, err);
        if (rc != KT_OK)
            return rc;
    }
    return KT_OK;
}
