#include "agent/kafka/subscription.h"

#include "base/error.h"
#include "cluster/client.h"
#include "cluster/zookeeper.h"

#include <inttypes.h>
#include <stdlib.h>

/* Before Kafka 0.9, a group kept its offsets in ZooKeeper. */
static kt_status adopt_old_offsets(const kt_subscription *subscription, kt_zookeeper *session,
                                   kt_consumer *consumer, const kt_topic_info *topic, kt_error *err)
{
    kt_buffer path = {0}, data = {0};
    kt_status rc = KT_OK;
    for (int32_t id = 0; rc == KT_OK && id < topic->partition_count; id++) {
        kt_buffer_clear(&path);
        kt_buffer_printf(&path, "/consumers/%s/offsets/%s/%" PRId32,
                         subscription->settings->consumer.group_id, topic->name, id);
        int64_t offset;
        rc = path.failed ? kt_fail_nomem(err)
                         : kt_zookeeper_get(session, kt_buffer_text(&path), &data, err);
        if (rc == KT_ENOTFOUND)
            rc = KT_OK;
        else if (rc == KT_OK && kt_parse_int((kt_span){data.data, data.len}, 0, INT64_MAX, &offset))
            kt_consumer_start_at(consumer, topic->name, id, offset);
        else if (rc == KT_OK)
            rc = kt_fail(err, KT_ECORRUPT, "%s holds no offset", path.data);
    }
    kt_buffer_free(&path);
    kt_buffer_free(&data);
    return rc;
}

static kt_status migrate(const kt_subscription *subscription, kt_consumer *consumer,
                         const kt_topic_info *const *topics, size_t count, kt_error *err)
{
    const kt_kafka_client_conf *client = subscription->client;
    if (!client->migrate_offsets || !client->zookeeper || !*client->zookeeper ||
        subscription->pattern || count == 0)
        return KT_OK;
    kt_zookeeper *session = NULL;
    kt_status rc = kt_zookeeper_open(client->zookeeper, KT_ZOOKEEPER_TIMEOUT_MS,
                                     &subscription->settings->logger, &session, err);
    for (size_t i = 0; rc == KT_OK && i < count; i++)
        rc = adopt_old_offsets(subscription, session, consumer, topics[i], err);
    kt_zookeeper_close(session);
    if (rc == KT_OK)
        return KT_OK;
    return kt_wrap(err, rc, "cannot look for old offsets, as migrateZookeeperOffsets asks");
}

static bool is_wanted(const kt_subscription *subscription, const char *topic)
{
    if (subscription->pattern) {
        bool internal =
            strcmp(topic, "__consumer_offsets") == 0 || strcmp(topic, "__transaction_state") == 0;
        return !(internal && subscription->settings->consumer.exclude_internal_topics) &&
               kt_regex_matches(subscription->pattern, topic, false,
                                &subscription->settings->logger);
    }
    kt_span rest = kt_span_of(subscription->topics), name;
    while (kt_list_next(&rest, ',', &name))
        if (kt_span_is(name, topic))
            return true;
    return false;
}

static void find_missing(const kt_subscription *subscription, const kt_topic_info *const *found,
                         size_t count, kt_error *missing)
{
    missing->code = KT_OK;
    if (subscription->pattern) {
        if (count == 0)
            kt_fail(missing, KT_ENOTFOUND, "no topic matches kafka.topics.regex");
        return;
    }
    kt_span rest = kt_span_of(subscription->topics), name;
    while (kt_list_next(&rest, ',', &name)) {
        size_t i = 0;
        while (i < count && !kt_span_is(name, found[i]->name))
            i++;
        if (i == count)
            kt_fail(missing, KT_ENOTFOUND, "topic '%s' does not exist, or may not be read",
                    kt_show(name).text);
    }
}

kt_status kt_subscription_renew(const kt_subscription *subscription, kt_consumer *consumer,
                                bool first, kt_error *missing, kt_error *err)
{
    bool one = !subscription->pattern && !strchr(subscription->topics, ',');
    kt_topology topology;
    kt_status rc = kt_consumer_describe(consumer, one ? subscription->topics : NULL,
                                        KT_REACH_TIMEOUT_MS, &topology, err);
    if (rc != KT_OK && !first) { /* those that it has are still worth reading */
        kt_fail(missing, rc, "cannot look for new topics: %s", err->message);
        return KT_OK;
    }
    if (rc != KT_OK)
        return rc;
    const kt_topic_info **found = calloc(topology.topic_count + 1, sizeof(kt_topic_info *));
    size_t count = 0;
    for (size_t i = 0; found && i < topology.topic_count; i++) {
        const kt_topic_info *topic = &topology.topics[i];
        if (topic->partition_count > 0 && is_wanted(subscription, topic->name))
            found[count++] = topic;
    }
    find_missing(subscription, found, count, missing);
    rc = found ? kt_consumer_add(consumer, found, count, err) : kt_fail_nomem(err);
    if (rc == KT_OK && first)
        rc = migrate(subscription, consumer, found, count, err);
    free((void *)found);
    kt_topology_clear(&topology);
    return rc;
}
