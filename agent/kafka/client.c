#include "agent/kafka/client.h"

#include "agent/kafka/global_stores.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_LINGER_MS = 1
};

static const char *prefix_of(kt_role role)
{
    return role == KT_ROLE_PRODUCER ? KT_PRODUCER_PREFIX : KT_CONSUMER_PREFIX;
}

/* Each origin is the property's name in the agent's file, which so begins any message about it. */
static kt_status set_given(kt_config *config, kt_role role, const char *name, const char *value,
                           kt_error *err)
{
    char origin[256];
    (void)snprintf(origin, sizeof origin, "%s%s", prefix_of(role), name);
    return value ? kt_config_set_from(config, name, value, origin, err) : KT_OK;
}

static kt_status set_family(kt_config *config, kt_role role, const kt_prop_family *family,
                            kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < family->count; i++)
        rc = set_given(config, role, family->items[i].name, family->items[i].value, err);
    return rc;
}

static kt_status configure_producer(const kt_kafka_client_conf *conf, kt_config *config,
                                    kt_error *err)
{
    kt_status rc = set_given(config, KT_ROLE_PRODUCER, "acks", conf->acks, err);
    /* As Flume's Kafka client: records without a key fill one partition's batch at a time. */
    if (rc == KT_OK)
        rc = kt_config_set(config, "partitioner.class", "sticky", err);
    return rc == KT_OK ? set_family(config, KT_ROLE_PRODUCER, &conf->producer, err) : rc;
}

static kt_status configure_consumer(const kt_kafka_client_conf *conf, kt_config *config,
                                    kt_error *err)
{
    const kt_role role = KT_ROLE_CONSUMER;
    const char *group = *conf->group ? conf->group : KT_DEFAULT_GROUP;
    kt_status rc;
    /* A stop waits for the request under way, and a failed one is tried again anyway. */
    if ((rc = kt_config_set(config, "default.api.timeout.ms", "10000", err)) != KT_OK ||
        (rc = set_given(config, role, "group.id", group, err)) != KT_OK ||
        (rc = set_given(config, role, "auto.offset.reset", conf->offset_reset, err)) != KT_OK ||
        (rc = set_family(config, role, &conf->consumer, err)) != KT_OK)
        return rc;
    /* To cluster/consumer.h, false means never to commit, and true to commit only what is safe. */
    return kt_config_set(config, "enable.auto.commit", "true", err);
}

kt_status kt_kafka_client_configure(const kt_kafka_client_conf *conf, kt_role role,
                                    kt_config *config, kt_error *err)
{
    kt_status rc = role == KT_ROLE_PRODUCER ? configure_producer(conf, config, err)
                                            : configure_consumer(conf, config, err);
    if (rc != KT_OK)
        return rc;
    if (!conf->servers)
        return kt_config_set_from(config, "zookeeper.connect", conf->zookeeper, "zookeeperConnect",
                                  err);
    return kt_config_set_from(config, "bootstrap.servers", conf->servers, "kafka.bootstrap.servers",
                              err);
}

/* Naming a plugin puts off the search for unknown properties, which only a loaded one may read. */
static kt_status forget_builtin(kt_config *config, const char *property, kt_error *err)
{
    const char *names = kt_config_get(config, property);
    if (!names || strchr(names, '/') || strstr(names, ".so"))
        return KT_OK;
    return kt_config_set(config, property, "", err);
}

/* Splits "ORIGIN: name: text" into the origin, or "" if it is none of ours, and the text. */
static const char *split_origin(const char *message, kt_shown *origin)
{
    const char *end = kt_starts_with(message, "kafka.") ? strstr(message, ": ") : NULL;
    const char *text = end ? strstr(end + 2, ": ") : NULL;
    *origin = kt_show((kt_span){message, text ? (size_t)(end - message) : 0});
    return text ? text + 2 : message;
}

static void relay_warning(void *review, kt_log_level level, const char *message)
{
    (void)level;
    kt_shown origin;
    const char *text = split_origin(message, &origin);
    kt_review_warn(review, *origin.text ? origin.text : NULL, "%s", text);
}

static bool drop_property(kt_prop_family *family, const char *name)
{
    for (size_t i = 0; i < family->count; i++) {
        kt_prop_pair *pair = &family->items[i];
        if (strcmp(pair->name, name) == 0) {
            free(pair->name);
            free(pair->value);
            memmove(pair, pair + 1, (--family->count - i) * sizeof *pair);
            return true;
        }
    }
    return false;
}

static kt_status try_client(const kt_kafka_client_conf *conf, kt_role role, kt_review *warnings,
                            kt_error *err)
{
    kt_settings *settings = NULL;
    kt_config *config = kt_config_new();
    if (!config)
        return kt_fail_nomem(err);
    if (warnings)
        kt_config_set_log(config, KT_LOG_WARNING, relay_warning, warnings);
    kt_status rc = kt_kafka_client_configure(conf, role, config, err);
    if (rc == KT_OK && role == KT_ROLE_PRODUCER &&
        (rc = forget_builtin(config, "partitioner.class", err)) == KT_OK)
        rc = forget_builtin(config, "interceptor.classes", err);
    if (rc == KT_OK)
        rc = kt_settings_resolve(config, role, &settings, err);
    kt_settings_free(settings);
    kt_config_free(config);
    return rc;
}

/* The library refuses a misspelt name, which in an agent's file is only a warning. */
void kt_kafka_client_check(kt_review *review, kt_kafka_client_conf *conf, kt_role role)
{
    const char *prefix = prefix_of(role);
    kt_prop_family *family = role == KT_ROLE_PRODUCER ? &conf->producer : &conf->consumer;
    kt_error err;
    if (kt_kafka_add_global_stores(family, kt_review_definitions(review), &err) != KT_OK)
        kt_review_fault(review, NULL, "%s", err.message);
    while (try_client(conf, role, NULL, &err) != KT_OK) {
        kt_shown origin;
        const char *text = split_origin(err.message, &origin);
        if (!kt_starts_with(text, "unknown property") || !kt_starts_with(origin.text, prefix) ||
            !drop_property(family, origin.text + strlen(prefix))) {
            kt_review_fault(review, *origin.text ? origin.text : NULL, "%s", text);
            return;
        }
        kt_review_warn(review, origin.text, "%s", text);
    }
    (void)try_client(conf, role, review, NULL);
    if (role == KT_ROLE_PRODUCER && strcmp(conf->acks, "0") == 0)
        kt_review_warn(review, KT_PRODUCER_PREFIX "acks",
                       "with 0, events that Kafka never gets are lost unnoticed; use 1 or all");
}

static kt_status lower(kt_config *config, const char *name, int64_t value, int64_t most,
                       kt_error *err)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, value < most ? value : most);
    return kt_config_set(config, name, text, err);
}

/* Flume flushes after each batch, so a long linger.ms holds nothing back there; nor may it here. */
kt_status kt_kafka_open_producer(const kt_kafka_client_conf *conf, const kt_logger *logger,
                                 kt_producer **out, int64_t *max_block_ms, kt_error *err)
{
    kt_settings *settings = NULL;
    kt_config *config = kt_config_new();
    if (!config)
        return kt_fail_nomem(err);
    kt_status rc = kt_kafka_client_configure(conf, KT_ROLE_PRODUCER, config, err);
    if (rc == KT_OK)
        rc = kt_settings_resolve(config, KT_ROLE_PRODUCER, &settings, err);
    if (rc == KT_OK) {
        *max_block_ms = settings->producer.max_block_ms;
        rc = lower(config, "max.block.ms", KT_SEND_STEP_MS, KT_SEND_STEP_MS, err);
    }
    if (rc == KT_OK)
        rc = lower(config, "linger.ms", settings->producer.linger_ms, MAX_LINGER_MS, err);
    if (rc == KT_OK) {
        kt_config_set_log(config, logger->level, logger->write, logger->context);
        rc = kt_producer_open(config, out, err);
    }
    kt_settings_free(settings);
    kt_config_free(config);
    return rc;
}
