#include "tools/topics/offset_request.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cluster/offsets.h"
#include "tools/common/moment.h"

#include <stdlib.h>
#include <string.h>

/* N, N-M, N- or -M; nothing at all is every partition. */
static bool parse_range(kt_span text, kt_partition_range *range)
{
    const char *dash = memchr(text.at, '-', text.len);
    kt_span low = {text.at, dash ? (size_t)(dash - text.at) : text.len};
    if (low.len > 0 && !kt_parse_int(low, 0, INT32_MAX, &range->first))
        return false;
    if (!dash) {
        range->end = low.len > 0 ? range->first + 1 : range->end;
        return true;
    }
    kt_span high = {dash + 1, text.len - low.len - 1};
    return high.len > 0 ? kt_parse_int(high, range->first + 1, INT32_MAX, &range->end)
                        : low.len > 0;
}

static kt_status add_range(kt_partition_filter *filter, kt_span topics, kt_span numbers,
                           kt_error *err)
{
    if (!kt_array_reserve(&filter->ranges, &filter->capacity, filter->count + 1,
                          sizeof *filter->ranges))
        return kt_fail_nomem(err);
    kt_partition_range *range = &filter->ranges[filter->count++];
    *range = (kt_partition_range){.end = INT64_MAX};
    if (!parse_range(numbers, range))
        return kt_fail(err, KT_EINVAL,
                       "'%s' is neither a partition nor a range such as 1-3, which means 1 and 2",
                       kt_show(numbers).text);
    if (topics.len == 0)
        return KT_OK;
    char *pattern = kt_span_dup(topics);
    kt_status rc =
        pattern ? kt_topic_pattern_compile(pattern, &range->topics, err) : kt_fail_nomem(err);
    free(pattern);
    return rc;
}

static kt_status check_not_empty(const kt_partition_filter *filter, kt_status rc, kt_error *err)
{
    return rc == KT_OK && filter->count == 0 ? kt_fail(err, KT_EINVAL, "the list is empty") : rc;
}

kt_status kt_partition_filter_add_numbers(kt_partition_filter *filter, const char *text,
                                          kt_error *err)
{
    kt_status rc = KT_OK;
    kt_span rest = kt_span_of(text);
    for (kt_span item; rc == KT_OK && kt_list_next(&rest, ',', &item);)
        rc = add_range(filter, kt_span_of(""), item, err);
    return check_not_empty(filter, rc, err);
}

kt_status kt_partition_filter_add_topics(kt_partition_filter *filter, const char *text,
                                         kt_error *err)
{
    kt_status rc = KT_OK;
    kt_span rest = kt_span_of(text);
    for (kt_span item; rc == KT_OK && kt_list_next(&rest, ',', &item);) {
        const char *colon = memchr(item.at, ':', item.len);
        kt_span topics = {item.at, colon ? (size_t)(colon - item.at) : item.len};
        kt_span numbers = colon ? (kt_span){colon + 1, item.len - topics.len - 1} : kt_span_of("");
        rc = add_range(filter, topics, numbers, err);
    }
    return check_not_empty(filter, rc, err);
}

kt_status kt_partition_filter_match(const kt_partition_filter *filter, const char *topic,
                                    int32_t partition, bool *matches, kt_error *err)
{
    kt_status rc = KT_OK;
    *matches = filter->count == 0;
    for (size_t i = 0; rc == KT_OK && !*matches && i < filter->count; i++) {
        const kt_partition_range *range = &filter->ranges[i];
        *matches = partition >= range->first && partition < range->end;
        if (*matches && range->topics)
            rc = kt_topic_pattern_match(range->topics, topic, matches, err);
    }
    return rc;
}

void kt_partition_filter_clear(kt_partition_filter *filter)
{
    for (size_t i = 0; i < filter->count; i++)
        kt_topic_pattern_free(filter->ranges[i].topics);
    free(filter->ranges);
    *filter = (kt_partition_filter){0};
}

kt_status kt_offset_time_parse(const char *text, int64_t *time, kt_error *err)
{
    /* Each also goes by its position, counted down from -1. */
    static const char *const names[] = {"latest",        "earliest",
                                        "max-timestamp", "earliest-local",
                                        "latest-tiered", "earliest-pending-upload"};
    *time = KT_TIME_LATEST;
    if (!text)
        return KT_OK;
    int64_t number = 0;
    bool is_number = kt_parse_int(kt_span_of(text), INT64_MIN, -1, &number);
    for (size_t i = 0; i < KT_COUNT(names); i++) {
        *time = -1 - (int64_t)i;
        if (is_number ? number != *time : strcmp(text, names[i]) != 0)
            continue;
        if (*time < KT_TIME_MAX_TIMESTAMP)
            return kt_fail(err, KT_EINVAL,
                           "the client library cannot ask for %s; use earliest or latest",
                           names[i]);
        return KT_OK;
    }
    return kt_moment_parse(text, KT_ZONE_LOCAL, kt_epoch_ms(), time, err);
}
