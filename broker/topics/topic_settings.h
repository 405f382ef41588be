/* The settings in force for one topic: its overrides over the broker's defaults. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    KT_CLEANUP_DELETE = 1,
    KT_CLEANUP_COMPACT = 2
};

/* The codecs have the numbers that they have in a batch's attributes. */
typedef enum {
    KT_TOPIC_UNCOMPRESSED,
    KT_TOPIC_GZIP,
    KT_TOPIC_SNAPPY,
    KT_TOPIC_LZ4,
    KT_TOPIC_ZSTD,
    KT_TOPIC_PRODUCER_CODEC /* batches stay as they were sent */
} kt_topic_compression;

typedef enum {
    KT_TOPIC_CREATE_TIME,
    KT_TOPIC_LOG_APPEND_TIME
} kt_topic_timestamp_type;

/* Each member is named after its topic config. INT64_MAX is "never". */
typedef struct {
    int cleanup_policy; /* KT_CLEANUP_ bits */
    kt_topic_compression compression_type;
    kt_topic_timestamp_type message_timestamp_type;
    int64_t message_timestamp_before_max_ms;
    int64_t message_timestamp_after_max_ms;
    int64_t max_message_bytes;
    int64_t min_insync_replicas; /* as in Kafka, capped by the number of replicas: 1 */

    int64_t segment_bytes;
    int64_t segment_ms;
    int64_t segment_index_bytes;
    int64_t index_interval_bytes;
    int64_t flush_messages;
    int64_t flush_ms;

    int64_t retention_ms;    /* negative for ever */
    int64_t retention_bytes; /* negative for no limit */

    double min_cleanable_dirty_ratio;
    int64_t delete_retention_ms;
    int64_t min_compaction_lag_ms;
    int64_t max_compaction_lag_ms;
} kt_topic_settings;
