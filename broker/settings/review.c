/* What becomes of each property that the broker does not act on. */
#include "base/error.h"
#include "broker/settings/parts.h"
#include "broker/topics/topic_configs.h"

#include <stdio.h>
#include <string.h>

enum {
    LINE_BYTES = 700
}; /* of names in one log line */

/* Beside kt_broker_props and the topic configs' synonyms. */
static const char *const other_names[] = {"listeners",
                                          "advertised.listeners",
                                          "listener.security.protocol.map",
                                          "controller.listener.names",
                                          "log.dirs",
                                          "log.dir",
                                          NULL};

/* Names that people write, and that spelling alone would not lead to the right one. */
static const struct {
    const char *written, *meant;
} mistakes[] = {
    {"replica.max.bytes", "message.max.bytes"},
    {"max.request.size", "message.max.bytes"},
    {"port", "listeners"},
    {"host.name", "listeners"},
    {"advertised.host.name", "advertised.listeners"},
    {"advertised.port", "advertised.listeners"},
    {"data.dir", "log.dirs"},
    {"log.retention.days", "log.retention.hours"},
};

/* A property with one of these words in its name is about security. */
static const char *const security_words[] = {
    "ssl",        "tls",       "sasl",       "jaas",     "acl",        "acls",   "security",
    "authorizer", "principal", "delegation", "keystore", "truststore", "reauth", NULL};
static const char *const security_names[] = {"authorizer.class.name",
                                             "super.users",
                                             "create.topic.policy.class.name",
                                             "alter.config.policy.class.name",
                                             "ssl.client.auth",
                                             "ssl.keystore.location",
                                             "sasl.enabled.mechanisms",
                                             "security.inter.broker.protocol",
                                             "listener.security.protocol.map",
                                             NULL};

/* The values with which a security setting asks for none. */
static const struct {
    const char *name, *value;
} harmless[] = {
    {"security.inter.broker.protocol", "PLAINTEXT"},
    {"security.protocol", "PLAINTEXT"},
    {"ssl.client.auth", "none"},
    {"allow.everyone.if.no.acl.found", "true"},
    {"connections.max.reauth.ms", "0"},
    {"zookeeper.set.acl", "false"},
    {"zookeeper.ssl.client.enable", "false"},
};

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static const kt_topic_prop *defaulted_by(const char *name)
{
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        const kt_synonym *synonyms = kt_topic_props[i].synonyms;
        for (size_t n = 0; n < KT_MAX_SYNONYMS && synonyms[n].name; n++) {
            if (strcmp(synonyms[n].name, name) == 0)
                return &kt_topic_props[i];
        }
    }
    return NULL;
}

static bool has_effect(const char *name)
{
    const kt_topic_prop *prop = defaulted_by(name);
    return (prop && !prop->inert) || kt_props_find(kt_broker_props, name) ||
           is_among(name, other_names);
}

static bool is_inert(const char *name)
{
    for (const char *const *prefix = kt_inert_prefixes; *prefix; prefix++) {
        if (kt_starts_with(name, *prefix))
            return true;
    }
    return defaulted_by(name) || is_among(name, kt_inert_names);
}

static bool has_security_word(const char *name)
{
    while (*name) {
        kt_span word = {name, strcspn(name, "._-")};
        for (const char *const *known = security_words; *known; known++) {
            if (kt_span_is_nocase(word, *known))
                return true;
        }
        name += word.len + (name[word.len] != '\0');
    }
    return false;
}

static bool asks_for_security(const kt_config_entry *entry)
{
    kt_span value = kt_prop_uncommented(entry, NULL);
    if (!kt_trim(kt_span_of(entry->value)).len)
        return false;
    for (size_t i = 0; i < KT_COUNT(harmless); i++) {
        if (strcmp(entry->name, harmless[i].name) == 0)
            return !kt_span_is_nocase(value, harmless[i].value);
    }
    /* A misspelt one still shows what its author wanted. */
    return has_security_word(entry->name) ||
           (!is_inert(entry->name) && kt_suggest(entry->name, security_names));
}

static const char *likely_name(const char *name)
{
    for (size_t i = 0; i < KT_COUNT(mistakes); i++) {
        if (strcmp(name, mistakes[i].written) == 0)
            return mistakes[i].meant;
    }
    kt_suggestion near = {.typed = name};
    for (size_t i = 0; i < KT_TOPIC_PROP_COUNT; i++) {
        const kt_synonym *synonyms = kt_topic_props[i].synonyms;
        if (strcmp(name, kt_topic_props[i].name) == 0)
            return synonyms[0].name;
        for (size_t n = 0; n < KT_MAX_SYNONYMS && synonyms[n].name; n++)
            kt_suggest_offer(&near, synonyms[n].name);
    }
    for (const kt_prop *prop = kt_broker_props; prop->name; prop++)
        kt_suggest_offer(&near, prop->name);
    for (const char *const *other = other_names; *other; other++)
        kt_suggest_offer(&near, *other);
    for (const char *const *inert = kt_inert_names; *inert; inert++)
        kt_suggest_offer(&near, *inert);
    return near.best;
}

/* Kafka starts with unknown names, so a file that serves it must serve here. Ours are strict. */
static kt_status report_unknown(const kt_config_entry *entry, const kt_logger *logger,
                                kt_error *err)
{
    char hint[128] = "";
    const char *likely = likely_name(entry->name);
    if (likely)
        snprintf(hint, sizeof hint, "; did you mean %s?", likely);
    if (kt_starts_with(entry->name, "kt."))
        return kt_entry_fail(err, entry, "kt-broker has no such setting%s", hint);
    kt_entry_warn(logger, entry, "ignored, as neither kt-broker nor Kafka has such a setting%s",
                  hint);
    return KT_OK;
}

static void flush_inert(kt_buffer *names, const kt_logger *logger)
{
    if (names->len)
        kt_log(logger, KT_LOG_INFO, "these settings have no effect in kt-broker: %s",
               kt_buffer_text(names));
    kt_buffer_clear(names);
}

kt_status kt_settings_review_names(const kt_config *config, kt_error *err)
{
    const kt_logger *logger = kt_config_logger(config);
    kt_buffer inert = {0};
    kt_status status = KT_OK;
    kt_config_entry entry;
    for (size_t i = 0; status == KT_OK && kt_config_entry_at(config, i, &entry); i++) {
        if (has_effect(entry.name))
            continue;
        if (asks_for_security(&entry))
            status = kt_entry_fail(err, &entry,
                                   "this asks for security, and kt-broker has no TLS, SASL, ACLs "
                                   "or policies; remove it to run without, or use Apache Kafka");
        else if (is_inert(entry.name) || has_security_word(entry.name))
            kt_buffer_printf(&inert, "%s%s", inert.len ? ", " : "", KT_SHOW(entry.name));
        else
            status = report_unknown(&entry, logger, err);
        if (inert.len > LINE_BYTES)
            flush_inert(&inert, logger);
    }
    if (status == KT_OK)
        flush_inert(&inert, logger);
    kt_buffer_free(&inert);
    return status;
}
