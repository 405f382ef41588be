/* What every role needs: where the cluster is, how to speak to it, and how long to wait. */
#include "base/error.h"
#include "cluster/address.h"
#include "cluster/settings/resolver.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PORT = 9092
};

static const char *const protocols[] = {
    [KT_SECURITY_PLAINTEXT] = "PLAINTEXT",
    [KT_SECURITY_SSL] = "SSL",
    [KT_SECURITY_SASL_PLAINTEXT] = "SASL_PLAINTEXT",
    [KT_SECURITY_SASL_SSL] = "SASL_SSL",
    NULL,
};

#define KT_PROPS_OF kt_settings
const kt_prop kt_connection_props[] = {
    KT_STRING_ROW("bootstrap.servers", bootstrap_servers),
    KT_STRING_ROW("zookeeper.connect", zookeeper_connect),
    KT_STRING_ROW("client.id", client_id),
    KT_ENUM_ROW("security.protocol", security.protocol, "PLAINTEXT", protocols),
    KT_INT_ROW("request.timeout.ms", request_timeout_ms, "30000", 1, INT32_MAX),
    KT_INT_ROW("default.api.timeout.ms", default_api_timeout_ms, "60000", 0, INT32_MAX),
    KT_INT_ROW("retry.backoff.ms", retry_backoff_ms, "100", 0, INT32_MAX),
    KT_INT_ROW("retry.backoff.max.ms", retry_backoff_max_ms, "1000", 0, INT64_MAX),
    KT_INT_ROW("metadata.max.age.ms", metadata_max_age_ms, "300000", 0, INT64_MAX),
    {0},
};

/* Java drops the "SSL://" of an address; whoever wrote it must not get plain text unawares. */
static kt_status check_scheme(kt_resolver *r, kt_span scheme, kt_error *err)
{
    if (kt_resolver_has(r, "security.protocol"))
        return KT_OK;
    for (size_t i = KT_SECURITY_SSL; protocols[i]; i++)
        if (kt_span_is_nocase(scheme, protocols[i]))
            return kt_resolver_fail(r, err, "bootstrap.servers",
                                    "%s:// does not choose the protocol; set security.protocol=%s",
                                    protocols[i], protocols[i]);
    return KT_OK;
}

static kt_status append_server(kt_resolver *r, const char *server, kt_buffer *out, kt_error *err)
{
    if (strchr(server, '@'))
        return kt_resolver_fail(r, err, "bootstrap.servers",
                                "an address cannot hold a login; use sasl.jaas.config");
    kt_address address;
    if (!kt_address_parse(&address, server, strlen(server), DEFAULT_PORT))
        return kt_resolver_fail(r, err, "bootstrap.servers",
                                "expected host:port, with commas between several, not '%s'",
                                KT_SHOW(server));
    kt_buffer_printf(out, "%s%s", out->len ? "," : "", address.text);
    const char *scheme_end = strstr(server, "://");
    return scheme_end ? check_scheme(r, (kt_span){server, (size_t)(scheme_end - server)}, err)
                      : KT_OK;
}

static kt_status normalise_servers(kt_resolver *r, kt_error *err)
{
    char *given = r->settings->bootstrap_servers, *position;
    kt_buffer servers = {0};
    kt_status rc = KT_OK;
    for (char *server = strtok_r(given, ", \t", &position); server && rc == KT_OK;
         server = strtok_r(NULL, ", \t", &position)) {
        if (server[0] == '#' || kt_starts_with(server, "//")) {
            kt_config_entry entry = kt_resolver_entry(r, "bootstrap.servers");
            kt_prop_warn_comment(&entry, &r->settings->logger);
            break;
        }
        rc = append_server(r, server, &servers, err);
    }
    kt_buffer_text(&servers);
    free(given);
    r->out_of_memory |= servers.failed;
    if (servers.failed || !servers.len)
        kt_buffer_free(&servers);
    r->settings->bootstrap_servers = servers.data;
    return rc;
}

static const char *default_client_id(kt_role role)
{
    if (role == KT_ROLE_ADMIN)
        return "kt-admin";
    return role == KT_ROLE_PRODUCER ? "kt-producer" : "kt-consumer";
}

static void describe_security(kt_security_settings *security)
{
    kt_security_protocol protocol = security->protocol;
    security->protocol_name = protocols[protocol];
    security->tls = protocol == KT_SECURITY_SSL || protocol == KT_SECURITY_SASL_SSL;
    security->sasl = protocol == KT_SECURITY_SASL_PLAINTEXT || protocol == KT_SECURITY_SASL_SSL;
}

kt_status kt_resolve_connection(kt_resolver *r, kt_error *err)
{
    kt_settings *s = r->settings;
    kt_status rc = kt_resolver_parse(r, kt_connection_props, s, err);
    if (rc == KT_OK && s->bootstrap_servers)
        rc = normalise_servers(r, err);
    if (rc != KT_OK)
        return rc;
    if (!s->client_id)
        s->client_id = strdup(default_client_id(s->role));
    if (!s->client_id)
        return kt_fail_nomem(err);
    describe_security(&s->security);

    kt_resolver_put(r, "bootstrap.servers", s->bootstrap_servers);
    kt_resolver_put(r, "client.id", s->client_id);
    kt_resolver_put(r, "security.protocol", s->security.protocol_name);
    kt_resolver_put_bool(r, "socket.nagle.disable", true);
    kt_resolver_put_bool(r, "socket.keepalive.enable", true);
    kt_resolver_put_int(r, "socket.timeout.ms", s->request_timeout_ms, 10, 300000);
    kt_resolver_put_int(r, "topic.metadata.refresh.interval.ms", s->metadata_max_age_ms, 100,
                        3600000);
    kt_resolver_put_int(r, "retry.backoff.ms", s->retry_backoff_ms, 1, 300000);
    if (s->role == KT_ROLE_ADMIN) /* asking about a topic must not create it */
        kt_resolver_put_bool(r, "allow.auto.create.topics", false);
    return KT_OK;
}
