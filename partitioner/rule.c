#include "partitioner/rule.h"

/* About what a record's lengths and deltas add in a batch. It also makes empty records count. */
#define RECORD_OVERHEAD 8

/* Turns count modulo 2^31, as Java's do, which leaves this bit to mark a start as worked out. */
#define START_KNOWN 0x80000000u

static uint32_t start_of(const kt_rule *rule, kt_topic_cursor *cursor, const kt_topic_info *topic)
{
    if (!rule->random_start)
        return 0;
    uint32_t start = atomic_load_explicit(&cursor->start, memory_order_relaxed);
    if (!start) { /* threads that race here agree */
        start = (rule->seed + (uint32_t)kt_murmur2(topic->name, strlen(topic->name))) | START_KNOWN;
        atomic_store_explicit(&cursor->start, start, memory_order_relaxed);
    }
    return start;
}

/* The partitions that take turns: those with a leader, or else all. */
typedef struct {
    const int32_t *partitions; /* NULL for all */
    kt_divisor count;
    uint32_t start;
} rota;

static inline rota rota_of(const kt_rule *rule, kt_topic_cursor *cursor, const kt_topic_info *topic)
{
    uint32_t led = (uint32_t)topic->available_count;
    return (rota){
        .partitions = led ? topic->available : NULL,
        .count = kt_divisor_of(&cursor->for_turns, led ? led : (uint32_t)topic->partition_count),
        .start = start_of(rule, cursor, topic),
    };
}

static int32_t partition_at(rota order, uint32_t turn)
{
    uint32_t place = kt_remainder(order.start + turn, order.count);
    return order.partitions ? order.partitions[place] : (int32_t)place;
}

static int32_t partition_of_key(kt_topic_cursor *cursor, kt_bytes key, const kt_topic_info *topic)
{
    uint32_t hash = (uint32_t)kt_murmur2(key.data, key.len);
    return (int32_t)kt_remainder(
        hash, kt_divisor_of(&cursor->for_keys, (uint32_t)topic->partition_count));
}

static uint32_t take_turns(kt_topic_cursor *cursor, size_t count)
{
    return atomic_fetch_add_explicit(&cursor->turn, (uint32_t)count, memory_order_relaxed);
}

static inline uint64_t batched_size(const kt_record *record)
{
    uint64_t size = RECORD_OVERHEAD + record->key.len + record->value.len;
    for (size_t i = 0; i < record->header_count; i++)
        size += strlen(record->headers[i].name) + record->headers[i].value.len;
    return size;
}

static uint32_t turn_of(uint64_t stint)
{
    return (uint32_t)(stint >> 32);
}

/* The sticky rule's stint once it has had that record; batch.size is below 2^31. */
static inline uint64_t stint_after(const kt_rule *rule, uint64_t stint, const kt_record *record)
{
    uint64_t size = batched_size(record);
    if ((stint & UINT32_MAX) + size < (uint64_t)rule->run_bytes)
        return stint + size;
    return (uint64_t)(turn_of(stint) + 1) << 32;
}

static bool move_stint(kt_topic_cursor *cursor, uint64_t *from, uint64_t to)
{
    return atomic_compare_exchange_weak_explicit(&cursor->stint, from, to, memory_order_relaxed,
                                                 memory_order_relaxed);
}

static bool is_hashed(const kt_rule *rule, const kt_record *record)
{
    return rule->hash_keys && record->key.data;
}

int32_t kt_rule_choose(const kt_rule *rule, kt_topic_cursor *cursor, const kt_record *record,
                       const kt_topic_info *topic)
{
    if (is_hashed(rule, record))
        return partition_of_key(cursor, record->key, topic);
    if (topic->partition_count == 1) /* spares threads the shared cursor */
        return 0;
    rota order = rota_of(rule, cursor, topic);
    if (!rule->sticky)
        return partition_at(order, take_turns(cursor, 1));

    uint64_t stint = atomic_load_explicit(&cursor->stint, memory_order_relaxed);
    while (!move_stint(cursor, &stint, stint_after(rule, stint, record)))
        continue;
    return partition_at(order, turn_of(stint));
}

static kt_record *record_at(kt_record_run run, size_t index)
{
    return (kt_record *)(void *)((char *)run.first + index * run.stride);
}

static bool needs_turn(const kt_rule *rule, const kt_record *record)
{
    return !(record->flags & KT_RECORD_PARTITION) && !is_hashed(rule, record);
}

static void deal_in_turn(const kt_rule *rule, rota order, uint32_t turn, kt_record_run run)
{
    for (size_t i = 0; i < run.count; i++) {
        kt_record *record = record_at(run, i);
        if (needs_turn(rule, record))
            record->partition = partition_at(order, turn++);
    }
}

/* Returns the stint that it ends in. */
static uint64_t deal_in_stints(const kt_rule *rule, rota order, uint64_t stint, kt_record_run run)
{
    for (size_t i = 0; i < run.count; i++) {
        kt_record *record = record_at(run, i);
        if (!needs_turn(rule, record))
            continue;
        record->partition = partition_at(order, turn_of(stint));
        stint = stint_after(rule, stint, record);
    }
    return stint;
}

size_t kt_rule_choose_run(const kt_rule *rule, kt_topic_cursor *cursor, kt_record_run run,
                          const kt_topic_info *topic)
{
    size_t turns = 0;
    for (size_t i = 0; i < run.count; i++) {
        kt_record *record = record_at(run, i);
        if (needs_turn(rule, record))
            turns++;
        else if (!(record->flags & KT_RECORD_PARTITION))
            record->partition = partition_of_key(cursor, record->key, topic);
        else if (record->partition >= topic->partition_count)
            run.count = i;
    }
    if (!turns)
        return run.count;

    rota order = rota_of(rule, cursor, topic);
    if (rule->sticky) {
        uint64_t stint = atomic_load_explicit(&cursor->stint, memory_order_relaxed);
        while (!move_stint(cursor, &stint, deal_in_stints(rule, order, stint, run)))
            continue;
    } else {
        deal_in_turn(rule, order, take_turns(cursor, turns), run);
    }
    return run.count;
}
