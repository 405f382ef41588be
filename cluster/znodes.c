#include "cluster/znodes.h"

#include "base/error.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int32_t kt_znode_number(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    if (!digits || digits > 10 || name[digits])
        return -1;
    long long number = strtoll(name, NULL, 10);
    return number <= INT32_MAX ? (int32_t)number : -1;
}

static json_t *load_object(const char *json, size_t len, kt_error *err)
{
    json_t *root = json_loadb(len ? json : "", len, 0, NULL);
    if (json_is_object(root))
        return root;
    json_decref(root);
    kt_fail(err, KT_ECORRUPT, "it does not hold a JSON object");
    return NULL;
}

static kt_status bad_field(const char *field, kt_error *err)
{
    return kt_fail(err, KT_ECORRUPT, "its \"%s\" field is missing or malformed", field);
}

static bool is_int32(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= INT32_MIN &&
           json_integer_value(value) <= INT32_MAX;
}

static kt_status read_ids(const json_t *array, const char *field, int32_t **ids, size_t *count,
                          kt_error *err)
{
    if (!json_is_array(array) || *ids)
        return bad_field(field, err);
    *ids = calloc(json_array_size(array) + 1, sizeof **ids);
    if (!*ids)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *id = json_array_get(array, i);
        if (!is_int32(id))
            return bad_field(field, err);
        (*ids)[(*count)++] = (int32_t)json_integer_value(id);
    }
    return KT_OK;
}

/* An endpoint begins with its listener's name, which before version 4 is also its protocol. */
static const char *protocol_of(const json_t *broker, const char *endpoint)
{
    static const char *const protocols[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"};
    char listener[256];
    snprintf(listener, sizeof listener, "%.*s", (int)strcspn(endpoint, ":"), endpoint);
    const char *mapped = json_string_value(
        json_object_get(json_object_get(broker, "listener_security_protocol_map"), listener));
    for (size_t i = 0; i < KT_COUNT(protocols); i++) {
        if (strcasecmp(mapped ? mapped : listener, protocols[i]) == 0)
            return protocols[i];
    }
    return "unknown";
}

static kt_status no_listener(const char *protocol, const char *offered, kt_error *err)
{
    return kt_fail(err, KT_ENOTFOUND, "it has no %s listener, only %s", protocol, offered);
}

static kt_status read_endpoints(const json_t *broker, const json_t *endpoints, const char *protocol,
                                kt_address *out, kt_error *err)
{
    char offered[96] = "";
    for (size_t i = 0; i < json_array_size(endpoints); i++) {
        const char *endpoint = json_string_value(json_array_get(endpoints, i));
        if (!endpoint)
            return bad_field("endpoints", err);
        const char *spoken = protocol_of(broker, endpoint);
        if (!protocol || strcasecmp(spoken, protocol) == 0)
            return kt_address_parse(out, endpoint, strlen(endpoint), 0)
                       ? KT_OK
                       : bad_field("endpoints", err);
        size_t used = strlen(offered);
        snprintf(offered + used, sizeof offered - used, "%s%s", used ? ", " : "", spoken);
    }
    return no_listener(protocol, offered, err);
}

static kt_status read_host_and_port(const json_t *broker, const char *protocol, kt_address *out,
                                    kt_error *err)
{
    const char *host = json_string_value(json_object_get(broker, "host"));
    json_int_t port = json_integer_value(json_object_get(broker, "port"));
    if (!host || !kt_address_set(out, host, strlen(host), port))
        return bad_field(host ? "host\" or \"port" : "host", err);
    if (protocol && strcasecmp(protocol, "PLAINTEXT") != 0)
        return no_listener(protocol, "PLAINTEXT", err);
    return KT_OK;
}

kt_status kt_znode_read_broker(const char *json, size_t len, const char *protocol, kt_address *out,
                               kt_error *err)
{
    json_t *broker = load_object(json, len, err);
    if (!broker)
        return KT_ECORRUPT;
    const json_t *endpoints = json_object_get(broker, "endpoints");
    kt_status status = json_array_size(endpoints)
                           ? read_endpoints(broker, endpoints, protocol, out, err)
                           : read_host_and_port(broker, protocol, out, err);
    json_decref(broker);
    return status;
}

static kt_status read_partitions(json_t *partitions, kt_topic_info *topic, kt_error *err)
{
    size_t count = json_object_size(partitions);
    if (!json_is_object(partitions) || count > INT32_MAX)
        return bad_field("partitions", err);
    topic->partitions = calloc(count + 1, sizeof *topic->partitions);
    if (!topic->partitions)
        return kt_fail_nomem(err);
    topic->partition_count = (int32_t)count;

    for (void *at = json_object_iter(partitions); at; at = json_object_iter_next(partitions, at)) {
        int32_t number = kt_znode_number(json_object_iter_key(at));
        if (number < 0 || number >= topic->partition_count)
            return bad_field("partitions", err);
        kt_partition_info *partition = &topic->partitions[number];
        partition->leader = -1;
        kt_status status = read_ids(json_object_iter_value(at), "partitions", &partition->replicas,
                                    &partition->replica_count, err);
        if (status != KT_OK)
            return status;
    }
    return KT_OK;
}

kt_status kt_znode_read_topic(const char *json, size_t len, kt_topic_info *topic, kt_error *err)
{
    json_t *root = load_object(json, len, err);
    if (!root)
        return KT_ECORRUPT;
    kt_status status = read_partitions(json_object_get(root, "partitions"), topic, err);
    json_decref(root);
    return status;
}

kt_status kt_znode_read_state(const char *json, size_t len, kt_partition_info *partition,
                              kt_error *err)
{
    json_t *state = load_object(json, len, err);
    if (!state)
        return KT_ECORRUPT;
    const json_t *leader = json_object_get(state, "leader");
    kt_status status = is_int32(leader) ? read_ids(json_object_get(state, "isr"), "isr",
                                                   &partition->isr, &partition->isr_count, err)
                                        : bad_field("leader", err);
    if (status == KT_OK)
        partition->leader =
            json_integer_value(leader) < 0 ? -1 : (int32_t)json_integer_value(leader);
    json_decref(state);
    return status;
}

static kt_status read_overrides(json_t *overrides, kt_topic_config *config, kt_error *err)
{
    if (!json_is_object(overrides))
        return bad_field("config", err);
    for (void *at = json_object_iter(overrides); at; at = json_object_iter_next(overrides, at)) {
        const char *value = json_string_value(json_object_iter_value(at));
        if (!value)
            return bad_field("config", err);
        if (!kt_topic_config_add(config, json_object_iter_key(at), value, KT_SOURCE_TOPIC, false))
            return kt_fail_nomem(err);
    }
    return KT_OK;
}

kt_status kt_znode_read_config(const char *json, size_t len, kt_topic_config *config, kt_error *err)
{
    json_t *root = load_object(json, len, err);
    if (!root)
        return KT_ECORRUPT;
    kt_status status = read_overrides(json_object_get(root, "config"), config, err);
    json_decref(root);
    return status;
}
