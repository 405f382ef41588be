#include "broker/settings.h"

#include "base/error.h"
#include "broker/settings/parts.h"
#include "broker/topics/topic_configs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MEMBER(member) .offset = offsetof(kt_broker_settings, member)
#define NUMBER(property, member, text, least, most)                                                \
    {                                                                                              \
        .name = (property), .type = KT_PROP_INT, .fallback = (text), .min = (least),               \
        .max = (most), MEMBER(member)                                                              \
    }
#define SWITCH(property, member)                                                                   \
    {                                                                                              \
        .name = (property), .type = KT_PROP_BOOL, .fallback = "true", MEMBER(member)               \
    }

static const char *const sync_policies[] = {"always", "never", NULL};

/* Where two names share a member, the later wins. */
const kt_prop kt_broker_props[] = {
    NUMBER("broker.id", node_id, "1", -1, INT32_MAX),
    NUMBER("node.id", node_id, NULL, 0, INT32_MAX),
    {.name = "broker.rack", .type = KT_PROP_STRING, MEMBER(rack)},
    {.name = "zookeeper.connect", .type = KT_PROP_STRING, MEMBER(zookeeper_connect)},
    {.name = "kt.sync",
     .type = KT_PROP_ENUM,
     .fallback = "always",
     .choices = sync_policies,
     MEMBER(sync)},
    SWITCH("auto.create.topics.enable", auto_create_topics_enable),
    SWITCH("delete.topic.enable", delete_topic_enable),
    SWITCH("log.cleaner.enable", log_cleaner_enable),
    NUMBER("socket.request.max.bytes", socket_request_max_bytes, "104857600", 1, INT32_MAX),
    NUMBER("socket.send.buffer.bytes", socket_send_buffer_bytes, "-1", -1, INT32_MAX),
    NUMBER("socket.receive.buffer.bytes", socket_receive_buffer_bytes, "-1", -1, INT32_MAX),
    NUMBER("socket.listen.backlog.size", socket_listen_backlog_size, "1024", 1, INT32_MAX),
    NUMBER("queued.max.request.bytes", queued_max_request_bytes, "-1", -1, INT64_MAX),
    NUMBER("connections.max.idle.ms", connections_max_idle_ms, "600000", -1, INT64_MAX),
    NUMBER("max.connections", max_connections, "2147483647", 0, INT32_MAX),
    NUMBER("max.connections.per.ip", max_connections_per_ip, "2147483647", 0, INT32_MAX),
    NUMBER("fetch.max.bytes", fetch_max_bytes, "57671680", 1024, INT32_MAX),
    NUMBER("num.partitions", num_partitions, "1", 1, INT32_MAX),
    NUMBER("default.replication.factor", default_replication_factor, "1", 1, INT16_MAX),
    NUMBER("kt.max.partitions", max_partitions, "100000", 1, INT32_MAX),
    NUMBER("log.retention.check.interval.ms", log_retention_check_interval_ms, "300000", 1,
           INT64_MAX),
    NUMBER("log.cleaner.backoff.ms", log_cleaner_backoff_ms, "15000", 0, INT64_MAX),
    NUMBER("log.cleaner.dedupe.buffer.size", log_cleaner_dedupe_buffer_size, "134217728", 1,
           INT64_MAX),
    NUMBER("producer.id.expiration.ms", producer_id_expiration_ms, "86400000", 1, INT32_MAX),
    NUMBER("group.initial.rebalance.delay.ms", group_initial_rebalance_delay_ms, "3000", 0,
           INT32_MAX),
    NUMBER("group.min.session.timeout.ms", group_min_session_timeout_ms, "6000", 0, INT32_MAX),
    NUMBER("group.max.session.timeout.ms", group_max_session_timeout_ms, "1800000", 0, INT32_MAX),
    NUMBER("group.max.size", group_max_size, "2147483647", 1, INT32_MAX),
    NUMBER("offsets.retention.minutes", offsets_retention_minutes, "10080", 1, INT32_MAX),
    NUMBER("offsets.retention.check.interval.ms", offsets_retention_check_interval_ms, "600000", 1,
           INT64_MAX),
    NUMBER("offset.metadata.max.bytes", offset_metadata_max_bytes, "4096", 0, INT32_MAX),
    NUMBER("zookeeper.session.timeout.ms", zookeeper_session_timeout_ms, "18000", 1, INT32_MAX),
    {0},
};

static kt_status read_node_id(const kt_config *config, kt_broker_settings *settings, kt_error *err)
{
    kt_config_entry entry;
    int64_t broker_id;
    if (kt_config_find(config, "broker.id", &entry) &&
        kt_parse_int(kt_prop_uncommented(&entry, NULL), 0, INT32_MAX, &broker_id) &&
        broker_id != settings->node_id)
        return kt_entry_fail(
            err, &entry, "%" PRId64 " differs from node.id, which is %" PRId64 "; keep one of them",
            broker_id, settings->node_id);
    if (settings->node_id < 0) /* "choose one for me" */
        settings->node_id = 1;
    return KT_OK;
}

static kt_status read_data_dir(const kt_config *config, kt_broker_settings *settings, kt_error *err)
{
    kt_span folder = kt_span_of("kt-data");
    kt_config_entry entry;
    if (kt_config_find(config, "log.dirs", &entry) || kt_config_find(config, "log.dir", &entry)) {
        kt_span rest = kt_span_of(entry.value);
        kt_span second;
        if (!kt_list_next(&rest, ',', &folder))
            return kt_entry_fail(err, &entry, "it is empty; name the folder for the data");
        if (kt_list_next(&rest, ',', &second))
            return kt_entry_fail(err, &entry, "kt-broker keeps its data in one folder; name one");
        if (strstr(entry.value, " #") || strstr(entry.value, "\t#") || strstr(entry.value, " //"))
            return kt_entry_fail(err, &entry,
                                 "'%s' seems to end in a comment, which would be part of the "
                                 "folder's name; put it on a line of its own",
                                 KT_SHOW(entry.value));
    }
    settings->data_dir = kt_span_dup(folder);
    return settings->data_dir ? KT_OK : kt_fail_nomem(err);
}

static void drop_if_empty(char **text)
{
    if (*text && !**text) {
        free(*text);
        *text = NULL;
    }
}

static kt_status check_together(const kt_config *config, const kt_broker_settings *settings,
                                kt_error *err)
{
    if (settings->group_min_session_timeout_ms > settings->group_max_session_timeout_ms)
        return kt_fail(err, KT_ECONFIG,
                       "group.min.session.timeout.ms is above group.max.session.timeout.ms, so no "
                       "consumer could join a group");
    if (settings->num_partitions > settings->max_partitions)
        return kt_fail(err, KT_ECONFIG,
                       "num.partitions is above kt.max.partitions (%" PRId64
                       "); lower the one or raise the other",
                       settings->max_partitions);

    const kt_logger *logger = kt_config_logger(config);
    kt_config_entry entry;
    if (settings->default_replication_factor > 1 &&
        kt_config_find(config, "default.replication.factor", &entry))
        kt_entry_warn(logger, &entry,
                      "kt-broker is one node, so no topic can be created with this default; set it "
                      "to 1, or run Apache Kafka for replication");
    if (settings->topic_defaults.min_insync_replicas > 1 &&
        kt_config_find(config, "min.insync.replicas", &entry))
        kt_entry_warn(logger, &entry,
                      "kt-broker is one node, so no second replica is ever in sync; set it to 1, "
                      "or run Apache Kafka for replication");
    return KT_OK;
}

kt_status kt_broker_settings_load(const kt_config *config, kt_broker_settings *settings,
                                  kt_error *err)
{
    *settings = (kt_broker_settings){.given = kt_config_copy(config)};
    if (!settings->given)
        return kt_fail_nomem(err);

    kt_status status = kt_settings_read_listeners(config, settings, err);
    if (status == KT_OK)
        status = kt_settings_review_names(config, err);
    if (status == KT_OK)
        status = kt_props_parse(kt_broker_props, config, "", settings, err);
    if (status == KT_OK)
        status = read_node_id(config, settings, err);
    if (status == KT_OK)
        status = read_data_dir(config, settings, err);
    if (status == KT_OK)
        status = kt_topic_defaults_load(config, &settings->topic_defaults, err);
    if (status == KT_OK)
        status = check_together(config, settings, err);
    drop_if_empty(&settings->rack);
    drop_if_empty(&settings->zookeeper_connect);
    return status;
}

void kt_broker_settings_clear(kt_broker_settings *settings)
{
    kt_props_free(kt_broker_props, settings);
    kt_config_free(settings->given);
    free(settings->data_dir);
    *settings = (kt_broker_settings){0};
}
