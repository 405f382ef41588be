#include "agent/sinks/kafka_record.h"

#include "agent/avro/datum.h"
#include "agent/escapes.h"
#include "base/error.h"
#include "base/topology.h"

enum {
    MEMORY_HINT = 16384
};

kt_status kt_record_maker_init(kt_record_maker *maker, kt_error *err)
{
    kt_status rc = kt_escapes_bind_host(maker->rules->topic, &maker->topic, err);
    maker->topic_varies = kt_escapes_present(kt_buffer_text(&maker->topic));
    return rc;
}

void kt_record_maker_free(kt_record_maker *maker)
{
    kt_buffer_free(&maker->topic);
    kt_buffer_free(&maker->scratch);
}

/* Empty is not null to Kafka. */
static kt_bytes bytes_of(kt_span span)
{
    return (kt_bytes){span.at ? span.at : "", span.len};
}

static const kt_span *header_value(const kt_event *event, const char *name)
{
    return name && event->header_count ? kt_event_header_value(event, name) : NULL;
}

static void *allocate(kt_chunk **memory, size_t size)
{
    if (!*memory)
        *memory = kt_chunk_new(0, MEMORY_HINT);
    return *memory ? kt_chunk_alloc(*memory, size) : NULL;
}

/* With a terminator. NULL when out of memory. */
static const char *keep_scratch(kt_record_maker *maker, kt_chunk **memory)
{
    const char *text = kt_buffer_text(&maker->scratch);
    char *copy = maker->scratch.failed ? NULL : allocate(memory, maker->scratch.len + 1);
    return copy ? memcpy(copy, text, maker->scratch.len + 1) : NULL;
}

static kt_status set_value(const kt_record_rules *rules, const kt_event *event, kt_chunk **memory,
                           kt_record *record, kt_error *err)
{
    record->value = bytes_of(event->body);
    if (!rules->flume_format)
        return KT_OK;
    size_t size = kt_avro_event_size(event);
    uint8_t *datum = allocate(memory, size);
    if (!datum)
        return kt_fail_nomem(err);
    (void)kt_avro_event_write(datum, event);
    record->value = (kt_bytes){datum, size};
    return KT_OK;
}

static kt_status set_headers(const kt_prop_family *names, const kt_event *event, kt_chunk **memory,
                             kt_record *record, kt_error *err)
{
    if (names->count == 0)
        return KT_OK;
    kt_header *headers = allocate(memory, names->count * sizeof *headers);
    if (!headers)
        return kt_fail_nomem(err);
    record->headers = headers;
    record->header_size = sizeof *headers;
    for (size_t i = 0; i < names->count; i++) {
        const kt_span *value = header_value(event, names->items[i].name);
        if (value)
            headers[record->header_count++] = (kt_header){names->items[i].value, bytes_of(*value)};
    }
    return KT_OK;
}

static kt_status set_topic(kt_record_maker *maker, const kt_event *event, kt_chunk **memory,
                           kt_record *record, kt_error *err)
{
    const kt_record_rules *rules = maker->rules;
    const kt_span *named = rules->allow_override ? header_value(event, rules->topic_header) : NULL;
    if (!named && !maker->topic_varies)
        return KT_OK;
    kt_status rc = KT_OK;
    kt_buffer_clear(&maker->scratch);
    if (named)
        kt_buffer_append(&maker->scratch, named->at, named->len);
    else if ((rc = kt_escapes_expand(maker->topic.data, event, &maker->scratch, err)) != KT_OK)
        return rc;
    if (!(record->topic = keep_scratch(maker, memory)))
        return kt_fail_nomem(err);
    if (strlen(record->topic) != maker->scratch.len)
        return kt_fail(err, KT_EINVAL, "the topic's name has a NUL byte");
    return kt_topic_name_check(record->topic, err);
}

static kt_status set_partition(const kt_record_rules *rules, const kt_event *event,
                               kt_record *record, kt_error *err)
{
    int64_t partition = rules->default_partition;
    const kt_span *named = header_value(event, rules->partition_header);
    if (named && !kt_parse_int(*named, 0, INT32_MAX, &partition))
        return kt_fail(err, KT_EINVAL, "header %s is \"%s\", not a partition number",
                       rules->partition_header, kt_show(*named).text);
    if (partition >= 0) {
        record->partition = (int32_t)partition;
        record->flags |= KT_RECORD_PARTITION;
    }
    return KT_OK;
}

kt_status kt_record_make(kt_record_maker *maker, const kt_event *event, kt_chunk **memory,
                         kt_record *record, kt_error *err)
{
    const kt_record_rules *rules = maker->rules;
    *record = (kt_record){.topic = maker->topic.data};
    const kt_span *key = header_value(event, "key");
    if (key)
        record->key = bytes_of(*key);
    /* As in Flume, a timestamp that is no number gives way to the time of sending. */
    const kt_span *stamp = header_value(event, rules->timestamp_header);
    if (stamp && kt_parse_int(*stamp, 0, INT64_MAX, &record->timestamp_ms))
        record->flags |= KT_RECORD_TIMESTAMP;

    kt_status rc = set_value(rules, event, memory, record, err);
    if (rc == KT_OK)
        rc = set_headers(&rules->headers, event, memory, record, err);
    if (rc == KT_OK)
        rc = set_topic(maker, event, memory, record, err);
    return rc == KT_OK ? set_partition(rules, event, record, err) : rc;
}
