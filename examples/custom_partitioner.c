/*
 * Registers a partitioner that keeps the last partition for keys that start with "vip-", sends one
 * record for each key, and prints where it went.
 *
 *   custom_partitioner localhost:9092 orders vip-ada bob carol
 */
#include <kt/kt.h>

#include <stdio.h>

static kt_status choose(void *state, const kt_record *record, const kt_cluster *cluster,
                        int32_t *partition, kt_error *err)
{
    const char *prefix = (const char *)state;
    int32_t last = kt_cluster_partition_count(cluster) - 1;
    if (last < 1)
        return kt_fail(err, KT_EINVAL, "topic %s needs at least two partitions", record->topic);
    if (!record->key.data)
        return kt_fail(err, KT_EINVAL, "every record needs a key");

    if (record->key.len >= strlen(prefix) && memcmp(record->key.data, prefix, strlen(prefix)) == 0)
        *partition = last;
    else
        *partition = kt_partition_for_key(record->key, last);
    return KT_OK;
}

static kt_status open_producer(const char *servers, kt_producer **producer, kt_error *err)
{
    static char prefix[] = "vip-";
    kt_partitioner vip;
    memset(&vip, 0, sizeof vip);
    vip.size = sizeof vip;
    vip.context = prefix;
    vip.partition = choose;

    kt_config *config = kt_config_new();
    if (!config)
        return kt_fail(err, KT_ENOMEM, "out of memory");
    kt_status rc = kt_config_register_partitioner(config, "vip", &vip, err);
    if (rc == KT_OK)
        rc = kt_config_set(config, "partitioner.class", "vip", err);
    if (rc == KT_OK)
        rc = kt_config_set(config, "bootstrap.servers", servers, err);
    if (rc == KT_OK)
        rc = kt_producer_open(config, producer, err);
    kt_config_free(config);
    return rc;
}

static kt_status send_order(kt_producer *producer, const char *topic, const char *key,
                            kt_error *err)
{
    kt_record record;
    memset(&record, 0, sizeof record);
    record.topic = topic;
    record.key = kt_text(key);
    record.value = kt_text("an order");

    kt_report report;
    kt_status rc =
        kt_producer_send_sync(producer, &record, sizeof record, &report, sizeof report, err);
    if (rc == KT_OK)
        printf("%s: partition %d\n", key, (int)report.partition);
    return rc;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fprintf(stderr, "usage: %s SERVERS TOPIC KEY...\n", argv[0]);
        return 2;
    }
    kt_error err;
    kt_producer *producer = NULL;
    kt_status rc = open_producer(argv[1], &producer, &err);
    for (int i = 3; i < argc && rc == KT_OK; i++)
        rc = send_order(producer, argv[2], argv[i], &err);
    kt_producer_free(producer);

    if (rc != KT_OK)
        fprintf(stderr, "%s\n", err.message);
    return rc != KT_OK;
}
