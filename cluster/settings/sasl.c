/* SASL: the mechanism, and its credentials out of sasl.jaas.config. */
#include "base/error.h"
#include "cluster/settings/jaas.h"
#include "cluster/settings/resolver.h"

#include <string.h>

#define JAAS "sasl.jaas.config"

typedef struct {
    int mechanism;
    char *jaas_text;
    char *kinit;
    char *token_url;
    char *client_id;
    char *client_secret;
    char *scope;
    kt_jaas jaas; /* zeroed without sasl.jaas.config */
} sasl_conf;

static const char *const mechanism_names[] = {"PLAIN",  "SCRAM-SHA-256", "SCRAM-SHA-512",
                                              "GSSAPI", "OAUTHBEARER",   NULL};

#define KT_PROPS_OF sasl_conf
const kt_prop kt_sasl_props[] = {
    KT_ENUM_ROW("sasl.mechanism", mechanism, "GSSAPI", mechanism_names),
    KT_STRING_ROW(JAAS, jaas_text),
    KT_STRING_ROW("sasl.kerberos.kinit.cmd", kinit),
    KT_STRING_ROW("sasl.oauthbearer.token.endpoint.url", token_url),
    KT_STRING_ROW("sasl.oauthbearer.client.credentials.client.id", client_id),
    KT_STRING_ROW("sasl.oauthbearer.client.credentials.client.secret", client_secret),
    KT_STRING_ROW("sasl.oauthbearer.scope", scope),
    {0},
};

static const char *option(const sasl_conf *conf, const char *name)
{
    return kt_config_get(conf->jaas.options, name);
}

static bool option_is_true(const sasl_conf *conf, const char *name)
{
    const char *value = option(conf, name);
    return value && kt_span_is_nocase(kt_span_of(value), "true");
}

static const char *already_put(const kt_resolver *r, const char *name)
{
    return kt_config_get(r->settings->rdkafka, name);
}

/* librdkafka's own name for a credential, if it was given too, has the last word. */
static void put_default(kt_resolver *r, const char *name, const char *value)
{
    if (!already_put(r, name))
        kt_resolver_put(r, name, value);
}

static kt_status put_password_login(kt_resolver *r, const sasl_conf *conf, kt_error *err)
{
    if (option_is_true(conf, "tokenauth"))
        return kt_resolver_fail(r, err, JAAS,
                                "kt cannot log in with a delegation token; use a user's password");
    put_default(r, "sasl.username", option(conf, "username"));
    put_default(r, "sasl.password", option(conf, "password"));
    kt_security_settings *security = &r->settings->security;
    security->sasl_username = already_put(r, "sasl.username");
    security->sasl_password = already_put(r, "sasl.password");
    if (security->sasl_username && security->sasl_password)
        return KT_OK;
    return kt_resolver_fail(r, err, JAAS,
                            "%s needs username=\"...\" and password=\"...\" here, or sasl.username "
                            "and sasl.password",
                            mechanism_names[conf->mechanism]);
}

/* librdkafka pastes the principal and the keytab into a shell command. */
static bool is_shell_safe(const char *text, const char *also_unsafe)
{
    return !text || (!strpbrk(text, "\"`$\\\n") && !strpbrk(text, also_unsafe));
}

/* Java's value is the path of kinit; librdkafka's is a whole command. */
static void put_kinit(kt_resolver *r, const char *kinit)
{
    kt_buffer command = {0};
    kt_buffer_puts(&command, kinit);
    if (!strchr(kinit, ' '))
        kt_buffer_puts(&command, " -t \"%{sasl.kerberos.keytab}\" -k %{sasl.kerberos.principal}");
    kt_resolver_put(r, "sasl.kerberos.kinit.cmd", kt_buffer_text(&command));
    r->out_of_memory |= command.failed;
    kt_buffer_free(&command);
}

static kt_status put_kerberos_login(kt_resolver *r, const sasl_conf *conf, kt_error *err)
{
    const char *principal = option(conf, "principal"), *keytab = option(conf, "keyTab");
    if (!is_shell_safe(principal, " \t';&|<>()*?#~") || !is_shell_safe(keytab, ""))
        return kt_resolver_fail(r, err, JAAS,
                                "the principal or keyTab has a character that is special to the "
                                "shell; run kinit yourself, and give only useTicketCache=true");
    if (option(conf, "ticketCache"))
        return kt_resolver_fail(r, err, JAAS, "name the ticketCache in KRB5CCNAME instead");
    put_default(r, "sasl.kerberos.principal", principal);
    put_default(r, "sasl.kerberos.keytab", keytab);
    put_default(r, "sasl.kerberos.service.name", option(conf, "serviceName"));
    if (conf->kinit)
        put_kinit(r, conf->kinit);
    if (conf->jaas.module && !already_put(r, "sasl.kerberos.keytab")) /* use the ticket cache */
        kt_resolver_put(r, "sasl.kerberos.min.time.before.relogin", "0");
    return KT_OK;
}

static void put_oauth_extensions(kt_resolver *r, const sasl_conf *conf)
{
    static const char prefix[] = "extension_";
    kt_buffer list = {0};
    const char *name;
    for (size_t i = 0; (name = kt_config_name_at(conf->jaas.options, i)) != NULL; i++)
        if (kt_starts_with(name, prefix))
            kt_buffer_printf(&list, "%s%s=%s", list.len ? "," : "", name + strlen(prefix),
                             option(conf, name));
    if (list.len)
        put_default(r, "sasl.oauthbearer.extensions", kt_buffer_text(&list));
    r->out_of_memory |= list.failed;
    kt_buffer_free(&list);
}

static const char *either(const char *preferred, const char *other)
{
    return preferred ? preferred : other;
}

static kt_status put_oauth_login(kt_resolver *r, const sasl_conf *conf, kt_error *err)
{
    static const char url_name[] = "sasl.oauthbearer.token.endpoint.url";
    if (!conf->token_url && already_put(r, "enable.sasl.oauthbearer.unsecure.jwt"))
        return KT_OK;
    if (!conf->token_url)
        return kt_resolver_fail(r, err, url_name, "must be set for OAUTHBEARER");
    char reason[256];
    if (rd_kafka_conf_set(r->probe, "sasl.oauthbearer.method", "oidc", reason, sizeof reason) !=
        RD_KAFKA_CONF_OK)
        return kt_resolver_fail(r, err, url_name,
                                "this build of librdkafka %s cannot fetch tokens; install one that "
                                "was built with libcurl",
                                rd_kafka_version_str());
    kt_resolver_put(r, "sasl.oauthbearer.method", "oidc");
    kt_resolver_put(r, url_name, conf->token_url);
    put_default(r, "sasl.oauthbearer.client.id", either(conf->client_id, option(conf, "clientId")));
    put_default(r, "sasl.oauthbearer.client.secret",
                either(conf->client_secret, option(conf, "clientSecret")));
    put_default(r, "sasl.oauthbearer.scope", either(conf->scope, option(conf, "scope")));
    put_oauth_extensions(r, conf);
    return KT_OK;
}

/* In the order of mechanism_names. */
static const struct {
    const char *module;
    kt_status (*put)(kt_resolver *r, const sasl_conf *conf, kt_error *err);
} logins[] = {
    {".PlainLoginModule", put_password_login},    {".ScramLoginModule", put_password_login},
    {".ScramLoginModule", put_password_login},    {".Krb5LoginModule", put_kerberos_login},
    {".OAuthBearerLoginModule", put_oauth_login},
};

static kt_status check_module(kt_resolver *r, const sasl_conf *conf, kt_error *err)
{
    for (size_t i = 0; i < KT_COUNT(logins); i++) {
        if (!kt_ends_with(conf->jaas.module, logins[i].module))
            continue;
        if (logins[i].put == logins[conf->mechanism].put)
            return KT_OK;
        return kt_resolver_fail(
            r, err, "sasl.mechanism", "%s%s does not go with the %s in " JAAS "; set it to %s%s",
            kt_resolver_has(r, "sasl.mechanism") ? "" : "the default ",
            mechanism_names[conf->mechanism], logins[i].module + 1, mechanism_names[i],
            strstr(logins[i].module, "Scram") ? " or SCRAM-SHA-512" : "");
    }
    return kt_resolver_fail(r, err, JAAS,
                            "kt cannot run this Java login module; use Kafka's PlainLoginModule, "
                            "ScramLoginModule or OAuthBearerLoginModule, or Krb5LoginModule");
}

static kt_status read_jaas(kt_resolver *r, sasl_conf *conf, kt_error *err)
{
    kt_error cause;
    kt_status rc = kt_jaas_parse(conf->jaas_text, &conf->jaas, &cause);
    if (rc == KT_ENOMEM)
        return kt_fail_nomem(err);
    return rc == KT_OK ? check_module(r, conf, err)
                       : kt_resolver_fail(r, err, JAAS, "%s", cause.message);
}

static void warn_unused(kt_resolver *r)
{
    kt_config_entry entry;
    if (kt_config_find(r->given, JAAS, &entry) || kt_config_find(r->given, "sasl.username", &entry))
        kt_entry_warn(
            &r->settings->logger, &entry,
            "unused, as security.protocol is %s; a login needs SASL_SSL or SASL_PLAINTEXT",
            r->settings->security.protocol_name);
}

/* Before the mechanism's own properties, which it would be pointless to ask for. */
static kt_status check_engine(const kt_resolver *r, const sasl_conf *conf, kt_error *err)
{
    if (r->settings->producer.engine != KT_ENGINE_DIRECT ||
        logins[conf->mechanism].put == put_password_login)
        return KT_OK;
    return kt_resolver_fail(r, err, "sasl.mechanism",
                            "%s needs kt.engine=librdkafka; direct has PLAIN and SCRAM",
                            mechanism_names[conf->mechanism]);
}

kt_status kt_resolve_sasl(kt_resolver *r, kt_error *err)
{
    if (!r->settings->security.sasl) {
        warn_unused(r);
        return KT_OK;
    }
    sasl_conf conf = {0};
    kt_status rc = kt_resolver_parse(r, kt_sasl_props, &conf, err);
    if (rc == KT_OK && conf.jaas_text)
        rc = read_jaas(r, &conf, err);
    if (rc == KT_OK)
        rc = check_engine(r, &conf, err);
    if (rc == KT_OK) {
        r->settings->security.sasl_mechanism = mechanism_names[conf.mechanism];
        kt_resolver_put(r, "sasl.mechanism", mechanism_names[conf.mechanism]);
        rc = logins[conf.mechanism].put(r, &conf, err);
    }
    kt_jaas_clear(&conf.jaas);
    kt_props_free(kt_sasl_props, &conf);
    return rc;
}
