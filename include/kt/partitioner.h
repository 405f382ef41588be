/* Custom partitioners, and the key hash that the built-in ones share with Java. */
#ifndef KT_PARTITIONER_H
#define KT_PARTITIONER_H

#include <kt/config.h>
#include <kt/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Kafka's murmur2, equal to Java's Utils.murmur2. */
KT_API int32_t kt_murmur2(const void *data, size_t len);

/* (murmur2(key) & 0x7fffffff) % partition_count; -1 for a null key or a count below 1. */
KT_API int32_t kt_partition_for_key(kt_bytes key, int32_t partition_count);

/* The brokers and the record's topic as last seen. Valid during the call that is given it. */
typedef struct kt_cluster kt_cluster;

KT_API int32_t kt_cluster_partition_count(const kt_cluster *cluster);

/* A broker id; -1 when the partition has no leader, or does not exist. */
KT_API int32_t kt_cluster_leader(const kt_cluster *cluster, int32_t partition);

/* The partitions that have a leader, ascending. */
KT_API const int32_t *kt_cluster_available(const kt_cluster *cluster, size_t *count);

/* Broker ids. */
KT_API const int32_t *kt_cluster_replicas(const kt_cluster *cluster, int32_t partition,
                                          size_t *count);
KT_API const int32_t *kt_cluster_isr(const kt_cluster *cluster, int32_t partition, size_t *count);

/* The host of the index-th live broker, or NULL past the last. `id` and `port` are optional. */
KT_API const char *kt_cluster_broker(const kt_cluster *cluster, size_t index, int32_t *id,
                                     int32_t *port);

typedef struct kt_partitioner {
    size_t size;   /* sizeof(kt_partitioner) */
    void *context; /* passed to configure; without configure it is the state */

    /* Optional; once a producer. `config` holds every property, and lives until close returns. */
    kt_status (*configure)(void *context, const kt_config *config, void **state, kt_error *err);

    /*
     * Once for each record that names no partition, after the interceptors, on the sending threads,
     * several at once. A failure, or a partition that does not exist, fails the send.
     */
    kt_status (*partition)(void *state, const kt_record *record, const kt_cluster *cluster,
                           int32_t *partition, kt_error *err);

    /* Optional; once, unless configure failed. */
    void (*close)(void *state);
} kt_partitioner;

/* Makes `name` a value of partitioner.class in this config. Copies the name and the struct. */
KT_API kt_status kt_config_register_partitioner(kt_config *config, const char *name,
                                                const kt_partitioner *partitioner, kt_error *err);

#ifdef __cplusplus
}
#endif

#endif
