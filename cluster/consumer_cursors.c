/* The table of partitions that a consumer knows. */
#include "cluster/consumer_state.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cluster/diagnose.h"

/* Where the topic is, or belongs. */
static size_t locate(const kt_consumer *consumer, const char *name, bool *found)
{
    size_t low = 0;
    size_t high = consumer->topic_count;
    *found = false;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(name, rd_kafka_topic_name(consumer->topics[middle].handle));
        if (order == 0) {
            *found = true;
            return middle;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

kt_cursor *kt_cursor_find(const kt_consumer *consumer, const char *topic, int32_t partition)
{
    bool found;
    size_t at = locate(consumer, topic, &found);
    if (!found || partition < 0 || (size_t)partition >= consumer->topics[at].count)
        return NULL;
    return &consumer->topics[at].cursors[partition];
}

kt_cursor *kt_cursor_next(const kt_consumer *consumer, kt_cursor_walk *walk)
{
    for (; walk->topic < consumer->topic_count; walk->topic++, walk->partition = 0)
        if (walk->partition < consumer->topics[walk->topic].count)
            return &consumer->topics[walk->topic].cursors[walk->partition++];
    return NULL;
}

static kt_status insert_topic(kt_consumer *consumer, size_t at, const char *name, kt_error *err)
{
    if (!kt_array_reserve(&consumer->topics, &consumer->topic_capacity, consumer->topic_count + 1,
                          sizeof *consumer->topics))
        return kt_fail_nomem(err);
    rd_kafka_topic_t *handle = rd_kafka_topic_new(consumer->handle, name, NULL);
    if (!handle)
        return kt_wrap(err, kt_client_fail(consumer->client, rd_kafka_last_error(), err),
                       "topic '%s'", name);
    memmove(&consumer->topics[at + 1], &consumer->topics[at],
            (consumer->topic_count++ - at) * sizeof *consumer->topics);
    consumer->topics[at] = (kt_consumer_topic){.handle = handle};
    return KT_OK;
}

kt_status kt_cursor_obtain(kt_consumer *consumer, const char *topic, int32_t partition,
                           kt_cursor **out, kt_error *err)
{
    bool found;
    size_t at = locate(consumer, topic, &found);
    kt_status rc = found ? KT_OK : insert_topic(consumer, at, topic, err);
    if (rc != KT_OK)
        return rc;

    kt_consumer_topic *entry = &consumer->topics[at];
    size_t needed = (size_t)partition + 1;
    if (!kt_array_reserve(&entry->cursors, &entry->capacity, needed, sizeof *entry->cursors))
        return kt_fail_nomem(err);
    for (; entry->count < needed; entry->count++)
        entry->cursors[entry->count] = (kt_cursor){
            .name = rd_kafka_topic_name(entry->handle),
            .topic = entry->handle,
            .id = (int32_t)entry->count,
            .stop = consumer->options.stop.kind == KT_AT_DEFAULT ? KT_NO_STOP : 0,
            .position = KT_NO_OFFSET,
            .committed = KT_NO_OFFSET,
        };
    *out = &entry->cursors[partition];
    return KT_OK;
}

void kt_cursors_free(kt_consumer *consumer)
{
    for (size_t i = 0; i < consumer->topic_count; i++) {
        rd_kafka_topic_destroy(consumer->topics[i].handle);
        free(consumer->topics[i].cursors);
    }
    free(consumer->topics);
}

rd_kafka_topic_partition_list_t *kt_cursor_list(const kt_cursor *cursor)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, cursor->name, cursor->id)->offset = cursor->position;
    return list;
}
