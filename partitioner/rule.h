/* The built-in ways to choose a partition. */
#pragma once

#include "partitioner/chooser.h"

typedef struct {
    bool hash_keys;
    bool random_start; /* so that short-lived producers do not all favour partition 0 */
    bool sticky;
    uint32_t seed;
    int64_t run_bytes; /* how much a sticky rule gives a partition before it moves on */
} kt_rule;

int32_t kt_rule_choose(const kt_rule *rule, kt_topic_cursor *cursor, const kt_record *record,
                       const kt_topic_info *topic);
size_t kt_rule_choose_run(const kt_rule *rule, kt_topic_cursor *cursor, kt_record_run run,
                          const kt_topic_info *topic);
