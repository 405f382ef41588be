/* The names that no step owns: those with a rule, librdkafka's own, and the unknown. */
#include "base/error.h"
#include "cluster/settings/resolver.h"
#include "cluster/settings/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const kt_prop *const tables[] = {kt_connection_props, kt_tls_props, kt_sasl_props,
                                        kt_producer_props, kt_consumer_props};

const char *kt_settings_name_at(size_t index)
{
    for (size_t i = 0; i < KT_COUNT(tables); i++)
        for (const kt_prop *prop = tables[i]; prop->name; prop++)
            if (index-- == 0)
                return prop->name;
    for (size_t i = 0; kt_tuning_name_at(i); i++)
        if (index-- == 0)
            return kt_tuning_name_at(i);
    for (size_t i = 0; kt_rule_at(i); i++)
        if (index-- == 0)
            return kt_rule_at(i)->name;
    return kt_alias_name_at(index);
}

/* By a step of any role: another role's names are left alone. */
static bool is_owned(const char *name)
{
    for (size_t i = 0; i < KT_COUNT(tables); i++)
        if (kt_props_find(tables[i], name))
            return true;
    for (size_t i = 0; kt_tuning_name_at(i); i++)
        if (strcmp(kt_tuning_name_at(i), name) == 0)
            return true;
    return false;
}

static const kt_setting_rule *find_rule(const char *name)
{
    for (size_t i = 0; kt_rule_at(i); i++)
        if (strcmp(kt_rule_at(i)->name, name) == 0)
            return kt_rule_at(i);
    return NULL;
}

static bool is_for_plugin(const char *name)
{
    return kt_starts_with(name, "kt.interceptor.") || kt_starts_with(name, "kt.plugin.");
}

static bool is_known(rd_kafka_conf_t *probe, const char *name)
{
    return is_owned(name) || find_rule(name) || is_for_plugin(name) ||
           kt_rdkafka_knows(probe, name);
}

/* librdkafka lists its names only as a manual, where each starts a line. From malloc, or NULL. */
static char *rdkafka_manual(void)
{
    char *text = NULL;
    size_t len;
    FILE *stream = open_memstream(&text, &len);
    if (!stream)
        return NULL;
    rd_kafka_conf_properties_show(stream);
    fclose(stream);
    return text;
}

/* The manual's second column says whom a name is for: C, P or both. */
static bool is_only_for_consumers(const char *name)
{
    char *manual = rdkafka_manual();
    bool found = false;
    for (char *rest = manual; rest && !found;) {
        char *line = strsep(&rest, "\n");
        kt_span first = kt_trim(kt_span_of(strsep(&line, "|")));
        found = line && kt_span_is(first, name) &&
                kt_span_is(kt_trim(kt_span_of(strsep(&line, "|"))), "C");
    }
    free(manual);
    return found;
}

/* Empty when there is none. */
static kt_shown nearest_name(const char *typed)
{
    kt_suggestion nearest = {.typed = typed};
    for (size_t i = 0; kt_settings_name_at(i); i++)
        kt_suggest_offer(&nearest, kt_settings_name_at(i));
    char *manual = rdkafka_manual();
    for (char *rest = manual; rest;) {
        char *line = strsep(&rest, "\n");
        const char *name = strsep(&line, " ");
        if (strchr(name, '.'))
            kt_suggest_offer(&nearest, name);
    }
    kt_shown shown = kt_show(kt_span_of(nearest.best ? nearest.best : ""));
    free(manual);
    return shown;
}

/* A line of a key or password whose backslash was forgotten. Its "name" must not be shown. */
static bool is_stray_line(const kt_config_entry *entry)
{
    return !strchr(entry->name, '.') && strspn(entry->value, "= \t") == strlen(entry->value);
}

static kt_status report_unknown(const kt_logger *logger, const kt_config_entry *entry,
                                bool may_fail, kt_error *err)
{
    kt_shown nearest = nearest_name(entry->name);
    if (*nearest.text && may_fail)
        return kt_entry_fail(err, entry, "unknown property; did you mean %s?", nearest.text);
    if (*nearest.text)
        kt_entry_warn(logger, entry, "unknown property, ignored; did you mean %s?", nearest.text);
    else if (is_stray_line(entry))
        kt_log(logger, KT_LOG_WARNING,
               "%s: ignored a name without a value; to continue a line, end it with a backslash",
               entry->origin ? entry->origin : "properties");
    else
        kt_entry_warn(logger, entry, "unknown property, ignored");
    return KT_OK;
}

/* librdkafka reads "10MB" as 10 and "010" as 8, so its numbers and booleans are parsed here. */
static kt_status pass_through(kt_resolver *r, const kt_config_entry *entry, kt_error *err)
{
    char current[32] = "";
    size_t size = sizeof current;
    rd_kafka_conf_t *fresh = rd_kafka_conf_new();
    rd_kafka_conf_set_default_topic_conf(fresh, rd_kafka_topic_conf_new());
    rd_kafka_conf_get(fresh, entry->name, current, &size);
    rd_kafka_conf_destroy(fresh);

    const kt_logger *logger = &r->settings->logger;
    int64_t number;
    bool flag;
    if (kt_parse_int(kt_span_of(current), INT32_MIN, INT32_MAX, &number)) {
        const kt_prop prop = {.type = KT_PROP_INT, .min = -1, .max = INT32_MAX};
        kt_status rc = kt_prop_parse(&prop, entry, logger, &number, err);
        kt_resolver_put_int(r, entry->name, number, prop.min, prop.max);
        return rc;
    }
    bool is_flag = kt_parse_bool(kt_span_of(current), &flag);
    char *value = kt_span_dup(is_flag ? kt_prop_uncommented(entry, logger)
                                      : kt_trim(kt_span_of(entry->value)));
    if (!value)
        return kt_fail_nomem(err);
    kt_resolver_put(r, entry->name, *value ? value : NULL);
    explicit_bzero(value, strlen(value)); /* it may be sasl.password */
    free(value);
    return KT_OK;
}

/* Of librdkafka's own names. transport/ itself refuses the ssl.* ones that it cannot honour. */
static bool direct_engine_reads(const char *name)
{
    static const char *const names[] = {"enable.ssl.certificate.verification", "sasl.username",
                                        "sasl.password", "socket.send.buffer.bytes",
                                        "socket.receive.buffer.bytes"};
    for (size_t i = 0; i < KT_COUNT(names); i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return kt_starts_with(name, "ssl.");
}

static kt_status resolve_rdkafka_name(kt_resolver *r, const kt_config_entry *entry, kt_error *err)
{
    const kt_settings *settings = r->settings;
    if (settings->producer.engine != KT_ENGINE_DIRECT || direct_engine_reads(entry->name))
        return pass_through(r, entry, err);
    if (!kt_trim(kt_span_of(entry->value)).len || is_only_for_consumers(entry->name))
        return KT_OK;
    if (strcmp(entry->name, "compression.level") == 0)
        return kt_entry_fail(err, entry,
                             "kt.engine=direct takes Java's names for it, such as "
                             "compression.zstd.level");
    return kt_entry_fail(err, entry,
                         "only librdkafka has this property, and kt.engine is direct; remove it, "
                         "or set kt.engine=librdkafka");
}

static bool is_tolerated(const kt_setting_rule *rule, kt_span value)
{
    kt_shown text = kt_show(value);
    kt_span rest = kt_span_of(rule->tolerated ? rule->tolerated : ""), item;
    while (kt_list_next(&rest, ',', &item))
        if (kt_span_is_nocase(item, text.text))
            return true;
    return value.len == 0;
}

static kt_status apply_rule(kt_resolver *r, const kt_setting_rule *rule,
                            const kt_config_entry *entry, kt_error *err)
{
    const kt_logger *logger = &r->settings->logger;
    switch (rule->roles & r->settings->role ? rule->action : KT_RULE_IGNORE) {
    case KT_RULE_REFUSE:
        if (!is_tolerated(rule, kt_prop_uncommented(entry, rule->tolerated ? logger : NULL)))
            return kt_entry_fail(err, entry, "%s", rule->reason);
        break;
    case KT_RULE_WARN:
        kt_entry_warn(logger, entry, "ignored; %s", rule->reason);
        break;
    case KT_RULE_WHERE_KNOWN:
        if (r->settings->producer.engine != KT_ENGINE_DIRECT &&
            kt_rdkafka_knows(r->probe, entry->name))
            return pass_through(r, entry, err);
        break;
    case KT_RULE_IGNORE:
        break;
    }
    return KT_OK;
}

static bool has_plugins(const kt_settings *settings)
{
    return settings->producer.partitioner_class || settings->producer.interceptor_classes;
}

static kt_status resolve_entry(kt_resolver *r, const kt_config_entry *entry, kt_error *err)
{
    if (is_owned(entry->name) || is_for_plugin(entry->name))
        return KT_OK;
    const kt_setting_rule *rule = find_rule(entry->name);
    if (rule)
        return apply_rule(r, rule, entry, err);
    if (kt_rdkafka_knows(r->probe, entry->name))
        return resolve_rdkafka_name(r, entry, err);
    if (has_plugins(r->settings))
        return KT_OK; /* until kt_settings_check_unread */
    /* Other roles cannot ask the plugins in a producer's file what they would read. */
    bool may_be_a_plugins =
        r->settings->role != KT_ROLE_PRODUCER &&
        (kt_resolver_has(r, "partitioner.class") || kt_resolver_has(r, "interceptor.classes"));
    return report_unknown(&r->settings->logger, entry, !may_be_a_plugins, err);
}

kt_status kt_resolve_rest(kt_resolver *r, kt_error *err)
{
    kt_status rc = KT_OK;
    kt_config_entry entry;
    for (size_t i = 0; rc == KT_OK && kt_config_entry_at(r->given, i, &entry); i++)
        rc = resolve_entry(r, &entry, err);
    return rc;
}

kt_status kt_settings_check_unread(const kt_settings *settings, const kt_config *config,
                                   kt_error *err)
{
    if (!has_plugins(settings))
        return KT_OK;
    rd_kafka_conf_t *probe = rd_kafka_conf_new();
    kt_status rc = KT_OK;
    kt_config_entry entry;
    for (size_t i = 0; rc == KT_OK && kt_config_entry_at(config, i, &entry); i++)
        if (!entry.was_read && !is_known(probe, entry.name))
            rc = report_unknown(&settings->logger, &entry, true, err);
    rd_kafka_conf_destroy(probe);
    return rc;
}
