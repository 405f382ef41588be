#include "cluster/settings.h"

#include "base/error.h"
#include "cluster/settings/resolver.h"

#include <stdlib.h>
#include <unistd.h>

static const struct {
    unsigned roles;
    kt_resolve_step *run;
} steps[] = {
    {KT_ROLE_ANY, kt_resolve_connection},
    {KT_ROLE_ANY, kt_resolve_tuning},
    {KT_ROLE_PRODUCER, kt_resolve_producer},
    {KT_ROLE_CONSUMER, kt_resolve_consumer},
    /* Before security, so that a mistyped name is reported rather than its consequence. */
    {KT_ROLE_ANY, kt_resolve_rest},
    {KT_ROLE_ANY, kt_resolve_socket},
    {KT_ROLE_ANY, kt_resolve_tls},
    {KT_ROLE_ANY, kt_resolve_sasl},
};

static kt_status run_steps(kt_resolver *r, const kt_config *config, kt_error *err)
{
    kt_status rc = kt_resolve_aliases(r, config, err);
    for (size_t i = 0; rc == KT_OK && i < KT_COUNT(steps); i++)
        if (steps[i].roles & r->settings->role)
            rc = steps[i].run(r, err);
    return r->out_of_memory ? kt_fail_nomem(err) : rc;
}

static kt_status check_rdkafka_accepts(const kt_settings *settings, kt_error *err)
{
    rd_kafka_conf_t *conf;
    kt_status rc = kt_settings_to_rdkafka(settings, &conf, err);
    if (rc == KT_OK)
        rd_kafka_conf_destroy(conf);
    return rc;
}

kt_status kt_settings_resolve(const kt_config *config, kt_role role, kt_settings **out,
                              kt_error *err)
{
    *out = NULL;
    kt_settings *settings = malloc(sizeof *settings);
    if (!settings)
        return kt_fail_nomem(err);
    *settings = (kt_settings){.role = role,
                              .logger = *kt_config_logger(config),
                              .rdkafka = kt_config_new(),
                              .chain_fd = -1};
    kt_resolver r = {
        .given = kt_config_copy(config), .settings = settings, .probe = rd_kafka_conf_new()};

    kt_status rc = r.given && settings->rdkafka ? run_steps(&r, config, err) : kt_fail_nomem(err);
    if (rc == KT_OK)
        rc = check_rdkafka_accepts(settings, err);
    rd_kafka_conf_destroy(r.probe);
    kt_config_free(r.given);
    if (rc == KT_OK)
        *out = settings;
    else
        kt_settings_free(settings);
    return rc;
}

void kt_settings_free(kt_settings *settings)
{
    if (!settings)
        return;
    free(settings->bootstrap_servers);
    free(settings->zookeeper_connect);
    free(settings->client_id);
    free(settings->producer.partitioner_class);
    free(settings->producer.interceptor_classes);
    free(settings->consumer.group_id);
    free(settings->security.tls13_suites);
    free(settings->trusted_pem);
    kt_config_free(settings->rdkafka);
    if (settings->chain_fd >= 0)
        close(settings->chain_fd);
    free(settings);
}

static kt_status fill_conf(const kt_settings *settings, rd_kafka_conf_t *conf, kt_error *err)
{
    char reason[512];
    kt_config_entry entry;
    for (size_t i = 0; kt_config_entry_at(settings->rdkafka, i, &entry); i++)
        if (rd_kafka_conf_set(conf, entry.name, entry.value, reason, sizeof reason) !=
            RD_KAFKA_CONF_OK)
            return kt_entry_fail(err, &entry, "librdkafka %s refuses it: %s",
                                 rd_kafka_version_str(), KT_SHOW(reason));

    /* Not ssl.ca.pem, of which librdkafka 2.0.2 reads only the first certificate. */
    if (settings->trusted_pem &&
        rd_kafka_conf_set_ssl_cert(conf, RD_KAFKA_CERT_CA, RD_KAFKA_CERT_ENC_PEM,
                                   settings->trusted_pem, kt_span_of(settings->trusted_pem).len,
                                   reason, sizeof reason) != RD_KAFKA_CONF_OK)
        return kt_fail(err, KT_ECONFIG, "cannot use the trust store: %s", KT_SHOW(reason));
    return KT_OK;
}

kt_status kt_settings_to_rdkafka(const kt_settings *settings, rd_kafka_conf_t **out, kt_error *err)
{
    *out = rd_kafka_conf_new();
    kt_status rc = fill_conf(settings, *out, err);
    if (rc != KT_OK) {
        rd_kafka_conf_destroy(*out);
        *out = NULL;
    }
    return rc;
}
