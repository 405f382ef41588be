#include "producer/rdkafka/batch_limit.h"

#include "base/text.h"
#include "cluster/admin_topics.h"

enum {
    JAVA_BATCH_SIZE = 16384, /* topics are set up to take this much, so it is not worth asking */
    ASK_TIMEOUT_MS = 500,    /* the topic's first send waits for the answer */
};

int64_t kt_batch_limit(kt_client *client, const kt_settings *settings, const kt_topology *topology,
                       const char *topic)
{
    int64_t limit = settings->producer.batch_size;
    const kt_topic_info *info = kt_topology_topic(topology, topic);
    if (limit <= JAVA_BATCH_SIZE || !info || !info->available_count)
        return limit;
    int32_t leader = info->partitions[info->available[0]].leader;
    kt_topic_config config = {0};
    if (kt_admin_describe_config_at(client, leader, topic, ASK_TIMEOUT_MS, &config, NULL) != KT_OK)
        return limit;
    const kt_topic_config_entry *entry = kt_topic_config_find(&config, "max.message.bytes");
    int64_t lower;
    if (entry && entry->value && kt_parse_int(kt_span_of(entry->value), 1, limit, &lower))
        limit = lower;
    kt_topic_config_clear(&config);
    return limit;
}
