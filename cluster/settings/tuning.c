/* Java's numbers for sockets and fetches, under librdkafka's names and within its ranges. */
#include "base/error.h"
#include "cluster/settings/resolver.h"

enum {
    RDKAFKA_MESSAGE_MAX_BYTES = 1000000
};

typedef struct {
    const char *name;
    unsigned roles;
    const char *fallback;     /* Java's default; NULL where librdkafka's is the same */
    const char *rdkafka_name; /* NULL when it is the same */
    int64_t min, max;         /* librdkafka's range */
    bool takes_minus_one;     /* Java's "no limit", which is 0 in librdkafka */
} number;

static const number numbers[] = {
    {"connections.max.idle.ms", KT_ROLE_ANY, "540000", NULL, 0, INT32_MAX, true},
    {"receive.buffer.bytes", KT_ROLE_ANY, NULL, "socket.receive.buffer.bytes", 0, 100000000, true},
    {"send.buffer.bytes", KT_ROLE_ANY, NULL, "socket.send.buffer.bytes", 0, 100000000, true},
    {"reconnect.backoff.ms", KT_ROLE_ANY, "50", NULL, 0, 3600000, false},
    {"reconnect.backoff.max.ms", KT_ROLE_ANY, "1000", NULL, 0, 3600000, false},
    {"retry.backoff.max.ms", KT_ROLE_ANY, NULL, NULL, 1, 300000, false},
    {"socket.connection.setup.timeout.ms", KT_ROLE_ANY, "10000", NULL, 1000, INT32_MAX, false},
    {"metadata.recovery.rebootstrap.trigger.ms", KT_ROLE_ANY, NULL, NULL, 0, INT32_MAX, false},
    {"fetch.max.bytes", KT_ROLE_CONSUMER, NULL, NULL, 1000, 2147483135, false},
    {"fetch.max.wait.ms", KT_ROLE_CONSUMER, NULL, "fetch.wait.max.ms", 0, 300000, false},
    {"fetch.min.bytes", KT_ROLE_CONSUMER, NULL, NULL, 1, 100000000, false},
    {"max.partition.fetch.bytes", KT_ROLE_CONSUMER, NULL, NULL, 1, 1000000000, false},
};

const char *kt_tuning_name_at(size_t index)
{
    return index < KT_COUNT(numbers) ? numbers[index].name : NULL;
}

static kt_status translate(kt_resolver *r, const number *n, kt_error *err)
{
    kt_config_entry entry = {.name = n->name, .value = n->fallback};
    kt_config_find(r->given, n->name, &entry);
    if (!entry.value)
        return KT_OK;
    int64_t value;
    const kt_prop prop = {
        .type = KT_PROP_INT, .min = n->takes_minus_one ? -1 : 0, .max = INT64_MAX};
    kt_status rc = kt_prop_parse(&prop, &entry, &r->settings->logger, &value, err);
    const char *name = n->rdkafka_name ? n->rdkafka_name : n->name;
    if (rc == KT_OK && kt_rdkafka_knows(r->probe, name)) /* some are newer than 2.0.2 */
        kt_resolver_put_int(r, name, value, n->min, n->max);
    return rc;
}

static int64_t translated(const kt_resolver *r, const char *name, int64_t otherwise)
{
    const char *text = kt_config_get(r->settings->rdkafka, name);
    int64_t value;
    return text && kt_parse_int(kt_span_of(text), 0, INT64_MAX, &value) ? value : otherwise;
}

/* Pairs that Java allows and librdkafka refuses. */
static void reconcile(kt_resolver *r)
{
    int64_t backoff = translated(r, "reconnect.backoff.ms", 0);
    if (translated(r, "reconnect.backoff.max.ms", 0) < backoff)
        kt_resolver_put_int(r, "reconnect.backoff.max.ms", backoff, 0, INT32_MAX);
    int64_t fetch_max = translated(r, "fetch.max.bytes", INT32_MAX);
    if (fetch_max < RDKAFKA_MESSAGE_MAX_BYTES)
        kt_resolver_put_int(r, "message.max.bytes", fetch_max, 1000, INT32_MAX);
}

kt_status kt_resolve_tuning(kt_resolver *r, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < KT_COUNT(numbers); i++)
        if (numbers[i].roles & r->settings->role)
            rc = translate(r, &numbers[i], err);
    reconcile(r);
    return rc;
}

kt_status kt_resolve_socket(kt_resolver *r, kt_error *err)
{
    (void)err;
    r->settings->socket = (kt_socket_settings){
        .send_buffer_bytes = translated(r, "socket.send.buffer.bytes", 0),
        .receive_buffer_bytes = translated(r, "socket.receive.buffer.bytes", 0),
        .setup_timeout_ms = translated(r, "socket.connection.setup.timeout.ms", 0),
        .max_idle_ms = translated(r, "connections.max.idle.ms", 0),
        .reconnect_backoff_ms = translated(r, "reconnect.backoff.ms", 0),
        .reconnect_backoff_max_ms = translated(r, "reconnect.backoff.max.ms", 0),
    };
    return KT_OK;
}
