/* Any bytes as each kind of znode. What is accepted must be usable. */
#include "cluster/znodes.h"

#include <stdlib.h>
#include <string.h>

static void read_broker(const char *json, size_t len, const char *protocol)
{
    kt_address address;
    kt_address again;
    kt_error err;
    if (kt_znode_read_broker(json, len, protocol, &address, &err) != KT_OK)
        return;
    if (!kt_address_parse(&again, address.text, strlen(address.text), 0) ||
        strcmp(again.text, address.text) != 0)
        abort();
}

static void read_topic(const char *json, size_t len)
{
    kt_topology topology = {.topics = calloc(1, sizeof(kt_topic_info)), .topic_count = 1};
    kt_topic_info *topic = topology.topics;
    if (!topic)
        return;
    if (kt_znode_read_topic(json, len, topic, NULL) == KT_OK) {
        for (int32_t i = 0; i < topic->partition_count; i++) {
            if (!topic->partitions[i].replicas)
                abort();
        }
    }
    kt_topology_clear(&topology);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *json = (const char *)data;
    read_broker(json, size, NULL);
    read_broker(json, size, "SASL_SSL");
    read_topic(json, size);

    kt_partition_info partition = {0};
    if (kt_znode_read_state(json, size, &partition, NULL) == KT_OK && partition.leader < -1)
        abort();
    free(partition.isr);

    kt_topic_config config = {0};
    if (kt_znode_read_config(json, size, &config, NULL) == KT_OK &&
        kt_topic_config_min_isr(&config) < 0)
        abort();
    kt_topic_config_clear(&config);
    return 0;
}
