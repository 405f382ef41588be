/*
 * librdkafka's other names for what kt resolves itself. Passed through, they would change the
 * engine behind libkt's back: acks=0 with offsets reported, or a second bound on memory.
 */
#include "base/error.h"
#include "cluster/settings/resolver.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TOPIC_PREFIX "topic."

static const struct {
    const char *name;
    const char *java_name;
    unsigned roles;
} aliases[] = {
    {"metadata.broker.list", "bootstrap.servers", KT_ROLE_ANY},
    {"sasl.mechanisms", "sasl.mechanism", KT_ROLE_ANY},
    {"ssl.ca.pem", "ssl.truststore.certificates", KT_ROLE_ANY},
    {"topic.metadata.refresh.interval.ms", "metadata.max.age.ms", KT_ROLE_ANY},
    {"compression.codec", "compression.type", KT_ROLE_PRODUCER},
    {"max.in.flight", "max.in.flight.requests.per.connection", KT_ROLE_PRODUCER},
    {"message.max.bytes", "max.request.size", KT_ROLE_PRODUCER},
    {"message.send.max.retries", "retries", KT_ROLE_PRODUCER},
    {"message.timeout.ms", "delivery.timeout.ms", KT_ROLE_PRODUCER},
    {"queue.buffering.max.kbytes", "buffer.memory", KT_ROLE_PRODUCER},
    {"queue.buffering.max.ms", "linger.ms", KT_ROLE_PRODUCER},
    {"request.required.acks", "acks", KT_ROLE_PRODUCER},
    {"auto.commit.enable", "enable.auto.commit", KT_ROLE_CONSUMER},
};

const char *kt_alias_name_at(size_t index)
{
    return index < KT_COUNT(aliases) ? aliases[index].name : NULL;
}

/* librdkafka also takes each of its per-topic properties with a prefix, as in topic.acks. */
static const char *without_topic_prefix(const kt_resolver *r, const char *name)
{
    if (!kt_starts_with(name, TOPIC_PREFIX))
        return name;
    const char *bare = name + strlen(TOPIC_PREFIX);
    return kt_rdkafka_knows(r->probe, name) && kt_rdkafka_knows(r->probe, bare) ? bare : name;
}

static const char *java_name_of(const char *name, kt_role role)
{
    for (size_t i = 0; i < KT_COUNT(aliases); i++)
        if ((aliases[i].roles & role) && strcmp(aliases[i].name, name) == 0)
            return aliases[i].java_name;
    return name;
}

/* Two aliases count differently: one in KiB, and one with 0 for "never". */
static kt_status convert(kt_resolver *r, const char *alias, kt_config_entry *entry, char *text,
                         size_t size, kt_error *err)
{
    bool is_kbytes = strcmp(alias, "queue.buffering.max.kbytes") == 0;
    bool is_timeout = strcmp(alias, "message.timeout.ms") == 0;
    if (!is_kbytes && !is_timeout)
        return KT_OK;
    int64_t value;
    const kt_prop number = {.type = KT_PROP_INT, .min = is_kbytes ? 1 : 0, .max = INT32_MAX};
    kt_status rc = kt_prop_parse(&number, entry, &r->settings->logger, &value, err);
    if (rc != KT_OK)
        return rc;
    snprintf(text, size, "%" PRId64, is_kbytes ? value * 1024 : value ? value : INT32_MAX);
    entry->value = text;
    r->has_message_timeout |= is_timeout;
    return KT_OK;
}

static kt_status rename_entry(kt_resolver *r, kt_config_entry entry, kt_error *err)
{
    const char *alias = without_topic_prefix(r, entry.name);
    const char *name = java_name_of(alias, r->settings->role);
    if (name == entry.name)
        return KT_OK;
    kt_config_set(r->given, entry.name, NULL, NULL);
    if (kt_resolver_has(r, name)) {
        kt_entry_warn(&r->settings->logger, &entry, "ignored, because %s is set too", name);
        return KT_OK;
    }
    char number[24], origin[512];
    kt_status rc = convert(r, alias, &entry, number, sizeof number, err);
    snprintf(origin, sizeof origin, "%s%s%s", entry.origin ? entry.origin : "",
             entry.origin ? ": " : "", entry.name);
    return rc == KT_OK ? kt_config_set_from(r->given, name, entry.value, origin, err) : rc;
}

kt_status kt_resolve_aliases(kt_resolver *r, const kt_config *config, kt_error *err)
{
    kt_status rc = KT_OK;
    kt_config_entry entry;
    for (size_t i = 0; rc == KT_OK && kt_config_entry_at(config, i, &entry); i++)
        rc = rename_entry(r, entry, err);
    return rc;
}
