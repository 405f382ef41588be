/* Rows that the property tables of the Kafka channel and sink share. */
#pragma once

#include "agent/sinks/kafka_record.h"

#include <stddef.h>

/* `at` is the offset of the kt_record_rules in the conf. */
/* clang-format off */
#define KT_KAFKA_PARTITION_ROWS(at)                                                                \
    {.name = "partitionIdHeader", .type = KT_PROP_STRING,                                          \
     .offset = (at) + offsetof(kt_record_rules, partition_header),                                 \
     .help = "The header that holds the partition."},                                              \
    {.name = "defaultPartitionId", .type = KT_PROP_INT, .fallback = "-1",                          \
     .min = -1, .max = INT32_MAX, .offset = (at) + offsetof(kt_record_rules, default_partition),   \
     .help = "The partition of events without that header; -1 leaves it to the partitioner."}
/* clang-format on */
