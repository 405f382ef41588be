/* listeners and advertised.listeners, less the controller's, which one node has no use for. */
#include "base/error.h"
#include "broker/settings/parts.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char name[sizeof((kt_listener_settings){0}).name];
    char host[sizeof((kt_listener_settings){0}).host];
    int32_t port;
} endpoint;

/* Copies the text if it fits, and holds only letters, digits and `punctuation`. */
static bool copy_word(char *to, size_t size, kt_span text, const char *punctuation)
{
    if (text.len >= size)
        return false;
    for (size_t i = 0; i < text.len; i++) {
        if (!isalnum((unsigned char)text.at[i]) && !strchr(punctuation, text.at[i]))
            return false;
    }
    memcpy(to, text.at, text.len);
    to[text.len] = '\0';
    return true;
}

static kt_status parse_endpoint(const kt_config_entry *entry, kt_span text, endpoint *out,
                                kt_error *err)
{
    const char *end = text.at + text.len;
    const char *scheme_end = memmem(text.at, text.len, "://", 3);
    const char *colon = memrchr(text.at, ':', text.len);
    if (scheme_end && scheme_end > text.at && colon > scheme_end) {
        kt_span name = {text.at, (size_t)(scheme_end - text.at)};
        kt_span host = {scheme_end + 3, (size_t)(colon - scheme_end - 3)};
        if (host.len >= 2 && host.at[0] == '[' && host.at[host.len - 1] == ']')
            host = (kt_span){host.at + 1, host.len - 2};
        int64_t port;
        if (copy_word(out->name, sizeof out->name, name, "_-") &&
            copy_word(out->host, sizeof out->host, host, "._-:%") &&
            kt_parse_int((kt_span){colon + 1, (size_t)(end - colon - 1)}, 0, UINT16_MAX, &port)) {
            out->port = (int32_t)port;
            for (char *letter = out->name; *letter; letter++)
                *letter = (char)toupper((unsigned char)*letter);
            return KT_OK;
        }
    }
    return kt_entry_fail(
        err, entry, "'%s' is not a listener; write NAME://host:port, as in " KT_DEFAULT_LISTENERS,
        kt_show(text).text);
}

/* A comment follows a blank, which tells it from the "//" in a listener. */
static kt_span list_in(const kt_config_entry *entry, const kt_logger *logger)
{
    const char *text = entry->value;
    for (size_t i = 1; text[0] && text[i]; i++) {
        if (isblank((unsigned char)text[i - 1]) &&
            (text[i] == '#' || kt_starts_with(text + i, "//"))) {
            kt_prop_warn_comment(entry, logger);
            return (kt_span){text, i};
        }
    }
    return kt_span_of(text);
}

static kt_span list_named(const kt_config *config, const char *name)
{
    kt_config_entry entry;
    return kt_config_find(config, name, &entry) ? list_in(&entry, NULL) : kt_span_of("");
}

static bool is_controller(const kt_config *config, const char *name)
{
    kt_span rest = list_named(config, "controller.listener.names");
    for (kt_span item; kt_list_next(&rest, ',', &item);) {
        if (kt_span_is_nocase(item, name))
            return true;
    }
    return false;
}

static kt_status check_plaintext(const kt_config *config, const kt_config_entry *entry,
                                 const char *name, kt_error *err)
{
    kt_span protocol = kt_span_of(name);
    kt_span rest = list_named(config, "listener.security.protocol.map");
    for (kt_span pair, key; kt_list_next(&rest, ',', &pair);) {
        if (kt_list_next(&pair, ':', &key) && kt_span_is_nocase(key, name))
            protocol = kt_trim(pair);
    }
    if (kt_span_is_nocase(protocol, "PLAINTEXT"))
        return KT_OK;
    if (kt_span_is_nocase(protocol, "SSL") || kt_span_is_nocase(protocol, "SASL_SSL") ||
        kt_span_is_nocase(protocol, "SASL_PLAINTEXT"))
        return kt_entry_fail(err, entry,
                             "listener %s asks for %.*s, and kt-broker has no TLS or SASL; make it "
                             "PLAINTEXT to run without, or use Apache Kafka",
                             name, KT_SPAN_ARGS(protocol));
    return kt_entry_fail(err, entry,
                         "listener %s has no known security protocol; add %s:PLAINTEXT to "
                         "listener.security.protocol.map",
                         name, name);
}

static kt_listener_settings *find(kt_broker_settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->listener_count; i++) {
        if (strcmp(settings->listeners[i].name, name) == 0)
            return &settings->listeners[i];
    }
    return NULL;
}

typedef kt_status endpoint_fn(const kt_config *config, const kt_config_entry *entry,
                              const endpoint *at, kt_broker_settings *settings, kt_error *err);

static kt_status add_listener(const kt_config *config, const kt_config_entry *entry,
                              const endpoint *at, kt_broker_settings *settings, kt_error *err)
{
    if (find(settings, at->name))
        return kt_entry_fail(err, entry, "two listeners are named %s; give each its own name",
                             at->name);
    if (settings->listener_count == KT_MAX_LISTENERS)
        return kt_entry_fail(err, entry, "there are more than %d listeners", KT_MAX_LISTENERS);
    if (!at->host[0])
        kt_log(kt_config_logger(config), KT_LOG_INFO,
               "listener %s names no address, so only this machine can connect; write "
               "%s://0.0.0.0:%d to let others in",
               at->name, at->name, at->port);

    kt_listener_settings *listener = &settings->listeners[settings->listener_count++];
    snprintf(listener->name, sizeof listener->name, "%s", at->name);
    snprintf(listener->host, sizeof listener->host, "%s", at->host[0] ? at->host : "127.0.0.1");
    listener->port = at->port;
    return KT_OK;
}

static kt_status advertise(const kt_config *config, const kt_config_entry *entry,
                           const endpoint *at, kt_broker_settings *settings, kt_error *err)
{
    kt_listener_settings *listener = find(settings, at->name);
    if (!listener)
        return kt_entry_fail(err, entry, "there is no listener named %s; add it to listeners",
                             at->name);
    if (strcmp(at->host, "0.0.0.0") == 0 || strcmp(at->host, "::") == 0)
        return kt_entry_fail(err, entry,
                             "clients cannot connect to %s; write a name or address by which they "
                             "reach this machine",
                             at->host);
    snprintf(listener->advertised_host, sizeof listener->advertised_host, "%s", at->host);
    if (listener->port == 0 && at->port != 0)
        kt_entry_warn(kt_config_logger(config), entry,
                      "listener %s picks a free port, so that port is advertised instead of %d",
                      at->name, at->port);
    else
        listener->advertised_port = at->port;
    return KT_OK;
}

static kt_status each_endpoint(const kt_config *config, const kt_config_entry *entry,
                               endpoint_fn *take, kt_broker_settings *settings, kt_error *err)
{
    kt_span rest = list_in(entry, kt_config_logger(config));
    kt_status status = KT_OK;
    for (kt_span item; status == KT_OK && kt_list_next(&rest, ',', &item);) {
        endpoint at = {0};
        status = parse_endpoint(entry, item, &at, err);
        if (status != KT_OK || is_controller(config, at.name))
            continue;
        status = check_plaintext(config, entry, at.name, err);
        if (status == KT_OK)
            status = take(config, entry, &at, settings, err);
    }
    return status;
}

kt_status kt_settings_read_listeners(const kt_config *config, kt_broker_settings *settings,
                                     kt_error *err)
{
    kt_config_entry entry;
    if (!kt_config_find(config, "listeners", &entry))
        entry = (kt_config_entry){.name = "listeners", .value = KT_DEFAULT_LISTENERS};
    kt_status status = each_endpoint(config, &entry, add_listener, settings, err);
    if (status == KT_OK && !settings->listener_count)
        return kt_entry_fail(
            err, &entry, "there is no listener for clients; add one such as " KT_DEFAULT_LISTENERS);
    if (status == KT_OK && kt_config_find(config, "advertised.listeners", &entry))
        status = each_endpoint(config, &entry, advertise, settings, err);
    return status;
}
