/* Asking where the logs of many partitions begin and end, and which offset a time falls on. */
#pragma once

#include "cluster/client.h"

/* Values of `time` besides epoch milliseconds. The numbers are Kafka's. */
#define KT_TIME_LATEST (-1) /* the offset that the next record will get */
#define KT_TIME_EARLIEST (-2)
#define KT_TIME_MAX_TIMESTAMP (-3) /* the record with the highest timestamp */

typedef struct {
    const char *topic; /* borrowed */
    int32_t partition;
    int64_t time; /* epoch ms asks for the first record that is at least so recent */

    /* The answer. */
    kt_status status;   /* KT_ENOTFOUND for a topic or partition that does not exist */
    const char *reason; /* a static phrase, such as "it has no leader"; NULL with KT_OK */
    int64_t offset;     /* -1 after a failure, and with KT_OK if no record fits `time` */
} kt_offset_query;

/*
 * Answers every query, with one request to each leader. A partition may appear more than once. One
 * that has no leader, or whose leader fails or is silent for `timeout_ms`, costs only its own
 * answer: the result is KT_OK unless the cluster as a whole cannot be asked, and then every query
 * has failed too.
 *
 * The latest offset follows the client's isolation.level. An admin client sees the high watermark.
 */
kt_status kt_offsets_list(kt_client *client, kt_offset_query *queries, size_t count, int timeout_ms,
                          kt_error *err);
