#include "partitioner/rule.h"

/* About what a record's lengths and deltas add in a batch. It also makes empty records count. */
#define RECORD_OVERHEAD 8

static int32_t next_in_turn(kt_topic_cursor *cursor, const kt_topic_info *topic)
{
    uint32_t turn = cursor->turn++ & INT32_MAX;
    if (topic->available_count == 0)
        return (int32_t)turn % topic->partition_count;
    return topic->available[turn % (uint32_t)topic->available_count];
}

static int64_t batched_size(const kt_record *record)
{
    size_t size = RECORD_OVERHEAD + record->key.len + record->value.len;
    for (size_t i = 0; i < record->header_count; i++)
        size += strlen(record->headers[i].name) + record->headers[i].value.len;
    return (int64_t)size;
}

/* The count can shrink: a topic may be deleted and created again. */
static bool can_stay(const kt_topic_cursor *cursor, const kt_topic_info *topic)
{
    if (cursor->bytes_left <= 0 || cursor->stuck_to >= topic->partition_count)
        return false;
    return topic->partitions[cursor->stuck_to].leader >= 0 || topic->available_count == 0;
}

int32_t kt_rule_choose(const kt_rule *rule, kt_topic_cursor *cursor, const kt_record *record,
                       const kt_topic_info *topic)
{
    if (rule->hash_keys && record->key.data)
        return kt_partition_for_key(record->key, topic->partition_count);

    if (!cursor->started) {
        cursor->started = true;
        if (rule->random_start)
            cursor->turn = rule->seed + (uint32_t)kt_murmur2(topic->name, strlen(topic->name));
    }
    if (!rule->sticky)
        return next_in_turn(cursor, topic);

    if (!can_stay(cursor, topic)) {
        cursor->stuck_to = next_in_turn(cursor, topic);
        cursor->bytes_left = rule->run_bytes;
    }
    cursor->bytes_left -= batched_size(record);
    return cursor->stuck_to;
}
