/* Reading and changing the configuration of topics. */
#include "cluster/admin_topics.h"

#include "base/error.h"
#include "cluster/admin.h"
#include "cluster/diagnose.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    rd_kafka_ConfigResource_t **items;
    size_t count;
} resource_list;

static kt_config_source source_of(const rd_kafka_ConfigEntry_t *entry)
{
    switch (rd_kafka_ConfigEntry_source(entry)) {
    case RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG:
        return KT_SOURCE_TOPIC;
    case RD_KAFKA_CONFIG_SOURCE_DEFAULT_CONFIG:
        return KT_SOURCE_DEFAULT;
    case RD_KAFKA_CONFIG_SOURCE_UNKNOWN_CONFIG: /* before Kafka 1.1: a default, or an override */
        return rd_kafka_ConfigEntry_is_default(entry) == 1 ? KT_SOURCE_DEFAULT : KT_SOURCE_TOPIC;
    default:
        return KT_SOURCE_BROKER;
    }
}

static kt_status copy_config(const rd_kafka_ConfigResource_t *resource, kt_topic_config *config,
                             kt_error *err)
{
    config->status = kt_status_from_rdkafka(rd_kafka_ConfigResource_error(resource));
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (size_t i = 0; i < count; i++) {
        if (!kt_topic_config_add(config, rd_kafka_ConfigEntry_name(entries[i]),
                                 rd_kafka_ConfigEntry_value(entries[i]), source_of(entries[i]),
                                 rd_kafka_ConfigEntry_is_sensitive(entries[i]) == 1))
            return kt_fail_nomem(err);
    }
    return KT_OK;
}

/* librdkafka puts the results in the order of the request. */
static kt_status copy_configs(rd_kafka_event_t *reply, const char *const *topics, size_t count,
                              kt_topic_config *configs, kt_error *err)
{
    size_t replied = 0;
    const rd_kafka_ConfigResource_t **resources =
        rd_kafka_DescribeConfigs_result_resources(reply, &replied);
    kt_status status = KT_OK;
    for (size_t i = 0; i < count && status == KT_OK; i++) {
        if (i < replied && resources[i] &&
            strcmp(rd_kafka_ConfigResource_name(resources[i]), topics[i]) == 0)
            status = copy_config(resources[i], &configs[i], err);
        else
            status =
                kt_fail(err, KT_EBROKER, "the broker's reply leaves out topic '%s'", topics[i]);
    }
    for (size_t i = 0; i < count && status != KT_OK; i++)
        kt_topic_config_clear(&configs[i]);
    return status;
}

static void send_describe(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                          rd_kafka_queue_t *replies, void *arguments)
{
    resource_list *list = arguments;
    rd_kafka_DescribeConfigs(handle, list->items, list->count, options, replies);
}

/* `request` comes with its route and timeout. */
static kt_status describe(kt_client *client, kt_admin_request request, const char *const *topics,
                          size_t count, kt_topic_config *configs, kt_error *err)
{
    memset(configs, 0, count * sizeof *configs);
    resource_list list = {.items = calloc(count, sizeof(rd_kafka_ConfigResource_t *))};
    if (!list.items)
        return kt_fail_nomem(err);

    kt_status status = KT_OK;
    for (size_t i = 0; i < count && status == KT_OK; i++) {
        list.items[i] = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topics[i]);
        if (list.items[i])
            list.count++;
        else
            status = kt_fail(err, KT_EINVAL, "the topic name is empty");
    }
    request.operation = RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS;
    request.send = send_describe;
    request.arguments = &list;
    rd_kafka_event_t *reply = NULL;
    if (status == KT_OK)
        status = kt_admin_run(client, &request, &reply, err);
    if (status == KT_OK) {
        status = copy_configs(reply, topics, count, configs, err);
        rd_kafka_event_destroy(reply);
    }
    rd_kafka_ConfigResource_destroy_array(list.items, list.count);
    free(list.items);
    return status;
}

kt_status kt_admin_describe_configs(kt_client *client, const char *const *topics, size_t count,
                                    int timeout_ms, kt_topic_config *configs, kt_error *err)
{
    if (!count)
        return KT_OK;
    return describe(client, (kt_admin_request){.timeout_ms = timeout_ms}, topics, count, configs,
                    err);
}

static kt_status describe_one(kt_client *client, kt_admin_request request, const char *topic,
                              kt_topic_config *config, kt_error *err)
{
    kt_status status = describe(client, request, &topic, 1, config, err);
    if (status != KT_OK || config->status == KT_OK)
        return status;
    status = config->status;
    kt_topic_config_clear(config);
    return kt_fail(err, status, "cannot read the configuration of topic '%s': %s", topic,
                   status == KT_ENOTFOUND ? "it does not exist"
                   : status == KT_EDENIED ? "the cluster's ACLs do not allow DescribeConfigs"
                                          : kt_status_name(status));
}

kt_status kt_admin_describe_config_at(kt_client *client, int32_t broker_id, const char *topic,
                                      int timeout_ms, kt_topic_config *config, kt_error *err)
{
    kt_admin_request request = {
        .route = KT_ADMIN_TO_BROKER, .broker_id = broker_id, .timeout_ms = timeout_ms};
    return describe_one(client, request, topic, config, err);
}

#if RD_KAFKA_VERSION >= 0x02020000

#define ALTER_OPERATION RD_KAFKA_ADMIN_OP_INCREMENTALALTERCONFIGS
#define ALTER_CALL rd_kafka_IncrementalAlterConfigs
#define ALTER_RESULTS rd_kafka_IncrementalAlterConfigs_result_resources

static kt_status add_entry(rd_kafka_ConfigResource_t *resource, const char *name, const char *value,
                           kt_error *err)
{
    rd_kafka_error_t *error = rd_kafka_ConfigResource_add_incremental_config(
        resource, name,
        value ? RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET : RD_KAFKA_ALTER_CONFIG_OP_TYPE_DELETE, value);
    if (!error)
        return KT_OK;
    kt_fail(err, KT_EINVAL, "bad topic config '%s': %s", name, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return KT_EINVAL;
}

#else

/* This request resets every override that it does not list, which is also how one is removed. */
#define ALTER_OPERATION RD_KAFKA_ADMIN_OP_ALTERCONFIGS
#define ALTER_CALL rd_kafka_AlterConfigs
#define ALTER_RESULTS rd_kafka_AlterConfigs_result_resources
#define ALTER_REPLACES_ALL

static kt_status add_entry(rd_kafka_ConfigResource_t *resource, const char *name, const char *value,
                           kt_error *err)
{
    if (value && rd_kafka_ConfigResource_set_config(resource, name, value))
        return kt_fail(err, KT_EINVAL, "bad topic config '%s'", name);
    return KT_OK;
}

#endif

static bool mentions(const kt_config_change *changes, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(changes[i].name, name) == 0)
            return true;
    }
    return false;
}

#ifdef ALTER_REPLACES_ALL
static kt_status add_other_overrides(kt_client *client, rd_kafka_ConfigResource_t *resource,
                                     const kt_config_change *changes, size_t count, int timeout_ms,
                                     kt_error *err)
{
    kt_topic_config current;
    kt_status status = describe_one(client, (kt_admin_request){.timeout_ms = timeout_ms},
                                    rd_kafka_ConfigResource_name(resource), &current, err);
    for (size_t i = 0; i < current.count && status == KT_OK; i++) {
        const kt_topic_config_entry *entry = &current.entries[i];
        if (entry->source != KT_SOURCE_TOPIC || mentions(changes, count, entry->name))
            continue;
        if (entry->sensitive)
            status = kt_fail(err, KT_EUNSUPPORTED,
                             "the change would erase the secret override '%s'; set that again in "
                             "the same command, or build with librdkafka 2.2 or later",
                             entry->name);
        else
            status = add_entry(resource, entry->name, entry->value, err);
    }
    kt_topic_config_clear(&current);
    return status;
}
#endif

static void send_alter(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                       rd_kafka_queue_t *replies, void *arguments)
{
    rd_kafka_ConfigResource_t *resource = arguments;
    ALTER_CALL(handle, &resource, 1, options, replies);
}

static kt_status alter(kt_client *client, rd_kafka_ConfigResource_t *resource, int timeout_ms,
                       kt_error *err)
{
    kt_admin_request request = {.operation = ALTER_OPERATION,
                                .timeout_ms = timeout_ms,
                                .send = send_alter,
                                .arguments = resource};
    rd_kafka_event_t *reply;
    kt_status status = kt_admin_run(client, &request, &reply, err);
    if (status != KT_OK)
        return status;

    size_t count = 0;
    const rd_kafka_ConfigResource_t **results = ALTER_RESULTS(reply, &count);
    if (count != 1)
        status = kt_fail(err, KT_EBROKER, "the broker's reply leaves out topic '%s'",
                         rd_kafka_ConfigResource_name(resource));
    else
        status = kt_admin_outcome(rd_kafka_ConfigResource_error(results[0]),
                                  rd_kafka_ConfigResource_error_string(results[0]), err);
    rd_kafka_event_destroy(reply);
    return status;
}

kt_status kt_admin_alter_configs(kt_client *client, const char *topic,
                                 const kt_config_change *changes, size_t count, int timeout_ms,
                                 kt_error *err)
{
    rd_kafka_ConfigResource_t *resource =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    if (!resource)
        return kt_fail(err, KT_EINVAL, "the topic name is empty");

    kt_status status = KT_OK;
#ifdef ALTER_REPLACES_ALL
    status = add_other_overrides(client, resource, changes, count, timeout_ms, err);
#endif
    for (size_t i = 0; i < count && status == KT_OK; i++) {
        /* The last change to a name wins; a broker refuses to be given two. */
        if (!mentions(changes + i + 1, count - i - 1, changes[i].name))
            status = add_entry(resource, changes[i].name, changes[i].value, err);
    }
    if (status == KT_OK)
        status = alter(client, resource, timeout_ms, err);
    rd_kafka_ConfigResource_destroy(resource);
    return status;
}
