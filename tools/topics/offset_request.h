/* What --offsets asks for: which partitions, and at what time. Errors are usage errors. */
#pragma once

#include "tools/common/topic_pattern.h"

typedef struct {
    kt_topic_pattern *topics; /* NULL for every topic */
    int64_t first;
    int64_t end; /* excluded */
} kt_partition_range;

/* Starts zeroed, and then selects every partition. */
typedef struct {
    kt_partition_range *ranges;
    size_t count;
    size_t capacity;
} kt_partition_filter;

/* "0,1,4-6" */
kt_status kt_partition_filter_add_numbers(kt_partition_filter *filter, const char *text,
                                          kt_error *err);

/* "first:0,log-.*:1-3,:5,other" */
kt_status kt_partition_filter_add_topics(kt_partition_filter *filter, const char *text,
                                         kt_error *err);

kt_status kt_partition_filter_match(const kt_partition_filter *filter, const char *topic,
                                    int32_t partition, bool *matches, kt_error *err);
void kt_partition_filter_clear(kt_partition_filter *filter);

/* The `time` of a kt_offset_query; the latest for NULL. */
kt_status kt_offset_time_parse(const char *text, int64_t *time, kt_error *err);
