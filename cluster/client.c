#include "cluster/client_private.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"

#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>

/* Runs on librdkafka's threads. */
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *line)
{
    (void)level;
    kt_client *client = rd_kafka_opaque(handle);
    kt_failure failure;
    if (strcmp(facility, "FAIL") == 0 && kt_failure_parse(line, &failure))
        kt_health_note_failure(&client->watch.health, &failure, kt_now_ms());
    kt_log(&client->settings->logger, KT_LOG_DEBUG, "librdkafka %s: %s", facility, line);
}

/* Keeps OpenSSL's verdict, and notes its reason, which librdkafka's own error leaves out. */
static int on_certificate(rd_kafka_t *handle, const char *broker, int32_t broker_id,
                          int *x509_error, // NOLINT(readability-non-const-parameter)
                          int depth, const char *der, size_t der_size, char *reason,
                          size_t reason_size, void *opaque)
{
    (void)handle, (void)broker_id, (void)depth, (void)der, (void)der_size;
    if (*x509_error == X509_V_OK)
        return 1;
    kt_client *client = opaque;
    kt_address address;
    if (kt_address_parse(&address, broker, strlen(broker), 0))
        kt_health_note_certificate(&client->watch.health, &address, *x509_error);
    snprintf(reason, reason_size, "%s", X509_verify_cert_error_string(*x509_error));
    return 0;
}

static kt_status set_property(rd_kafka_conf_t *conf, const char *name, const char *value,
                              kt_error *err)
{
    char reason[256];
    if (rd_kafka_conf_set(conf, name, value, reason, sizeof reason) != RD_KAFKA_CONF_OK)
        return kt_fail(err, KT_ECONFIG, "%s: %s", name, reason);
    return KT_OK;
}

static bool verifies_certificates(const rd_kafka_conf_t *conf)
{
    char value[8] = "";
    size_t size = sizeof value;
    rd_kafka_conf_get(conf, "enable.ssl.certificate.verification", value, &size);
    return strcmp(value, "true") == 0;
}

/* librdkafka gets the addresses in our spelling, so that its log names them the same way. */
static kt_status set_brokers(const kt_client *client, rd_kafka_conf_t *conf, kt_error *err)
{
    kt_buffer list = {0};
    for (size_t i = 0; i < client->watch.bootstrap_count; i++)
        kt_buffer_printf(&list, "%s%s", i ? "," : "", client->watch.bootstrap[i].text);
    const char *text = kt_buffer_text(&list);
    kt_status status =
        list.failed ? kt_fail_nomem(err) : set_property(conf, "bootstrap.servers", text, err);
    kt_buffer_free(&list);
    return status;
}

static kt_status watch_connections(kt_client *client, rd_kafka_conf_t *conf, kt_error *err)
{
    static const char *const needed[][2] = {
        {"log_level", "7"},
        {"log.queue", "false"},
        {"log.thread.name", "false"},
        {"log.connection.close", "true"},
    };
    for (size_t i = 0; i < KT_COUNT(needed); i++) {
        kt_status status = set_property(conf, needed[i][0], needed[i][1], err);
        if (status != KT_OK)
            return status;
    }
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);

    if (client->settings->security.tls && verifies_certificates(conf))
        rd_kafka_conf_set_ssl_cert_verify_cb(conf, on_certificate);
    return KT_OK;
}

static kt_status complete_conf(kt_client *client, rd_kafka_conf_t *conf, kt_error *err)
{
    kt_status status = kt_watch_find_brokers(&client->watch, err);
    if (status == KT_OK)
        status = set_brokers(client, conf, err);
    if (status == KT_OK && client->settings->role == KT_ROLE_ADMIN)
        status = set_property(conf, "allow.auto.create.topics", "false", err);
    /* Or an open transaction would hide the end of a log. */
    if (status == KT_OK && client->settings->role == KT_ROLE_ADMIN)
        status = set_property(conf, "isolation.level", "read_uncommitted", err);
    return status == KT_OK ? watch_connections(client, conf, err) : status;
}

kt_status kt_client_open(const kt_settings *settings, kt_client_adjust_fn *adjust, void *context,
                         kt_client **out, kt_error *err)
{
    *out = NULL;
    kt_client *client = calloc(1, sizeof *client);
    if (!client)
        return kt_fail_nomem(err);
    client->settings = settings;
    kt_watch_init(&client->watch, settings);

    rd_kafka_conf_t *conf = NULL;
    kt_status status = kt_settings_to_rdkafka(settings, &conf, err);
    if (status != KT_OK)
        goto fail;
    if (adjust)
        adjust(conf, context);
    status = complete_conf(client, conf, err);
    if (status != KT_OK)
        goto fail;

    char reason[512];
    bool consumes = settings->role == KT_ROLE_CONSUMER;
    client->handle =
        rd_kafka_new(consumes ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!client->handle) {
        status = kt_fail(err, KT_ECONFIG, "cannot create the Kafka client: %s", reason);
        goto fail;
    }
    *out = client;
    return KT_OK;

fail:
    if (conf)
        rd_kafka_conf_destroy(conf);
    kt_client_close(client);
    return status;
}

void kt_client_close(kt_client *client)
{
    if (!client)
        return;
    if (client->handle)
        rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    kt_watch_destroy(&client->watch);
    free(client);
}

rd_kafka_t *kt_client_handle(const kt_client *client)
{
    return client->handle;
}

void kt_client_drain(kt_client *client)
{
    if (client->settings->role == KT_ROLE_ADMIN)
        rd_kafka_poll(client->handle, 0);
}
