/* The table of topic configs, with Kafka 4's defaults. */
#include "broker/topics/topic_configs.h"

#define NEVER "9223372036854775807"
#define MEMBER(name) .offset = offsetof(kt_topic_settings, name)

enum { MINUTE_MS = 60 * 1000, HOUR_MS = 60 * MINUTE_MS };

/* Each in the order of its constants in topic_settings.h. */
static const char *const policies[] = {"delete", "compact", NULL};
static const char *const codecs[] = {"uncompressed", "gzip", "snappy", "lz4", "zstd", "producer", NULL};
static const char *const timestamp_types[] = {"CreateTime", "LogAppendTime", NULL};

const kt_topic_prop kt_topic_props[KT_TOPIC_PROP_COUNT] = {
    {.name = "cleanup.policy", .type = KT_VALUE_LIST, .fallback = "delete", .choices = policies, MEMBER(cleanup_policy), .synonyms = {{"log.cleanup.policy", 0}}},
    {.name = "compression.gzip.level", .type = KT_VALUE_INT, .fallback = "-1", .min = -1, .inert = true, .synonyms = {{"compression.gzip.level", 0}}},
    {.name = "compression.lz4.level", .type = KT_VALUE_INT, .fallback = "9", .min = 1, .inert = true, .synonyms = {{"compression.lz4.level", 0}}},
    {.name = "compression.type", .type = KT_VALUE_STRING, .fallback = "producer", .choices = codecs, MEMBER(compression_type), .synonyms = {{"compression.type", 0}}},
    {.name = "compression.zstd.level", .type = KT_VALUE_INT, .fallback = "3", .min = -131072, .inert = true, .synonyms = {{"compression.zstd.level", 0}}},
    {.name = "delete.retention.ms", .type = KT_VALUE_LONG, .fallback = "86400000", MEMBER(delete_retention_ms), .synonyms = {{"log.cleaner.delete.retention.ms", 0}}},
    {.name = "file.delete.delay.ms", .type = KT_VALUE_LONG, .fallback = "60000", .inert = true, .synonyms = {{"log.segment.delete.delay.ms", 0}}},
    {.name = "flush.messages", .type = KT_VALUE_LONG, .fallback = NEVER, .min = 1, MEMBER(flush_messages), .synonyms = {{"log.flush.interval.messages", 0}}},
    {.name = "flush.ms", .type = KT_VALUE_LONG, .fallback = NEVER, MEMBER(flush_ms), .synonyms = {{"log.flush.interval.ms", 0}}},
    {.name = "follower.replication.throttled.replicas", .type = KT_VALUE_LIST, .fallback = "", .inert = true},
    {.name = "index.interval.bytes", .type = KT_VALUE_INT, .fallback = "4096", MEMBER(index_interval_bytes), .synonyms = {{"log.index.interval.bytes", 0}}},
    {.name = "leader.replication.throttled.replicas", .type = KT_VALUE_LIST, .fallback = "", .inert = true},
    {.name = "local.retention.bytes", .type = KT_VALUE_LONG, .fallback = "-2", .min = -2, .inert = true, .synonyms = {{"log.local.retention.bytes", 0}}},
    {.name = "local.retention.ms", .type = KT_VALUE_LONG, .fallback = "-2", .min = -2, .inert = true, .synonyms = {{"log.local.retention.ms", 0}}},
    {.name = "max.compaction.lag.ms", .type = KT_VALUE_LONG, .fallback = NEVER, .min = 1, MEMBER(max_compaction_lag_ms), .synonyms = {{"log.cleaner.max.compaction.lag.ms", 0}}},
    {.name = "max.message.bytes", .type = KT_VALUE_INT, .fallback = "1048588", MEMBER(max_message_bytes), .synonyms = {{"message.max.bytes", 0}}},
    {.name = "message.timestamp.after.max.ms", .type = KT_VALUE_LONG, .fallback = "3600000", MEMBER(message_timestamp_after_max_ms), .synonyms = {{"log.message.timestamp.after.max.ms", 0}}},
    {.name = "message.timestamp.before.max.ms", .type = KT_VALUE_LONG, .fallback = NEVER, MEMBER(message_timestamp_before_max_ms), .synonyms = {{"log.message.timestamp.before.max.ms", 0}}},
    {.name = "message.timestamp.type", .type = KT_VALUE_STRING, .fallback = "CreateTime", .choices = timestamp_types, MEMBER(message_timestamp_type), .synonyms = {{"log.message.timestamp.type", 0}}},
    {.name = "min.cleanable.dirty.ratio", .type = KT_VALUE_DOUBLE, .fallback = "0.5", MEMBER(min_cleanable_dirty_ratio), .synonyms = {{"log.cleaner.min.cleanable.ratio", 0}}},
    {.name = "min.compaction.lag.ms", .type = KT_VALUE_LONG, .fallback = "0", MEMBER(min_compaction_lag_ms), .synonyms = {{"log.cleaner.min.compaction.lag.ms", 0}}},
    {.name = "min.insync.replicas", .type = KT_VALUE_INT, .fallback = "1", .min = 1, MEMBER(min_insync_replicas), .synonyms = {{"min.insync.replicas", 0}}},
    {.name = "preallocate", .type = KT_VALUE_BOOLEAN, .fallback = "false", .inert = true, .synonyms = {{"log.preallocate", 0}}},
    {.name = "remote.log.copy.disable", .type = KT_VALUE_BOOLEAN, .fallback = "false", .inert = true},
    {.name = "remote.log.delete.on.disable", .type = KT_VALUE_BOOLEAN, .fallback = "false", .inert = true},
    {.name = "remote.storage.enable", .type = KT_VALUE_BOOLEAN, .fallback = "false", .inert = true},
    {.name = "retention.bytes", .type = KT_VALUE_LONG, .fallback = "-1", .min = INT64_MIN, MEMBER(retention_bytes), .synonyms = {{"log.retention.bytes", 0}}},
    {.name = "retention.ms", .type = KT_VALUE_LONG, .fallback = "604800000", .min = -1, MEMBER(retention_ms), .synonyms = {{"log.retention.ms", 0}, {"log.retention.minutes", MINUTE_MS}, {"log.retention.hours", HOUR_MS}}},
    {.name = "segment.bytes", .type = KT_VALUE_INT, .fallback = "1073741824", .min = 14, MEMBER(segment_bytes), .synonyms = {{"log.segment.bytes", 0}}},
    {.name = "segment.index.bytes", .type = KT_VALUE_INT, .fallback = "10485760", .min = 4, MEMBER(segment_index_bytes), .synonyms = {{"log.index.size.max.bytes", 0}}},
    {.name = "segment.jitter.ms", .type = KT_VALUE_LONG, .fallback = "0", .inert = true, .synonyms = {{"log.roll.jitter.ms", 0}, {"log.roll.jitter.hours", HOUR_MS}}},
    {.name = "segment.ms", .type = KT_VALUE_LONG, .fallback = "604800000", .min = 1, MEMBER(segment_ms), .synonyms = {{"log.roll.ms", 0}, {"log.roll.hours", HOUR_MS}}},
    {.name = "unclean.leader.election.enable", .type = KT_VALUE_BOOLEAN, .fallback = "false", .inert = true, .synonyms = {{"unclean.leader.election.enable", 0}}},
};
