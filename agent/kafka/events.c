#include "agent/kafka/events.h"

#include "agent/avro/datum.h"
#include "base/error.h"

#include <inttypes.h>
#include <string.h>

enum {
    OWN_HEADERS = 6,    /* timestamp, topic, partition, offset, key, and the mark */
    ORIGIN_BYTES = 240, /* a guess at what they take */
};

typedef struct {
    const kt_event_rules *rules;
    kt_chunk *chunk;
    kt_avro_decoder decoder;
    kt_undecodable *undecodable;
    bool out_of_memory;

    /* Copies in the chunk, which its events share. */
    kt_span topic_header;
    kt_span *mapped_names;
    const char *topic;
    kt_span topic_copy;

    /* The event being made. */
    kt_event_header *headers;
    size_t header_count;
} maker;

static kt_span keep(maker *m, const void *data, size_t len)
{
    kt_span copy = kt_chunk_copy(m->chunk, data, len);
    m->out_of_memory |= !copy.at;
    return copy.at ? copy : kt_span_of("");
}

static kt_span keep_text(maker *m, const char *text)
{
    return keep(m, text, strlen(text));
}

/* Three of these a record would make snprintf most of the source's work. */
static kt_span keep_number(maker *m, int64_t number)
{
    char text[24];
    char *end = text + sizeof text, *at = end;
    uint64_t left = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--at = (char)('0' + left % 10);
    while ((left /= 10) > 0);
    if (number < 0)
        *--at = '-';
    return keep(m, at, (size_t)(end - at));
}

static kt_event_header *find_header(const maker *m, kt_span name)
{
    for (size_t i = 0; i < m->header_count; i++) {
        kt_event_header *header = &m->headers[i];
        if (header->name.len == name.len && memcmp(header->name.at, name.at, name.len) == 0)
            return header;
    }
    return NULL;
}

static void set_header(maker *m, kt_span name, kt_span value)
{
    kt_event_header *header = find_header(m, name);
    *(header ? header : &m->headers[m->header_count++]) = (kt_event_header){name, value};
}

static void default_header(maker *m, kt_span name, kt_span value)
{
    if (!find_header(m, name))
        m->headers[m->header_count++] = (kt_event_header){name, value};
}

/* On failure `event` is as it was. Bytes left over mean that it only looked like an event. */
static kt_status decode(maker *m, kt_event *event, kt_error *err)
{
    kt_reader reader = kt_reader_of(event->body.at, event->body.len);
    kt_avro_decode_event(&m->decoder, &reader);
    if (reader.left > 0)
        kt_reader_fail(&reader, "the body", "has more bytes after it");
    if (!reader.failed) {
        *event = m->decoder.last;
        return KT_OK;
    }
    m->decoder.last_encoded = (kt_span){0};
    return kt_fail(err, KT_ECORRUPT, "the value is not a Flume event: %s %s", reader.failed,
                   reader.reason);
}

/* Of a record's headers with one name the last counts. */
static kt_status map_headers(maker *m, const kt_consumed *record, kt_error *err)
{
    const kt_prop_family *names = &m->rules->headers;
    kt_header header;
    kt_status rc;
    for (size_t at = 0; (rc = kt_consumed_header(record, at, &header, err)) == KT_OK; at++)
        for (size_t i = 0; i < names->count; i++)
            if (strcmp(header.name, names->items[i].value) == 0)
                set_header(m, m->mapped_names[i], keep(m, header.value.data, header.value.len));
    return rc == KT_ENOTFOUND ? KT_OK : kt_wrap(err, rc, "the headers cannot be read");
}

static void add_origin(maker *m, const kt_consumed *record)
{
    if (record->topic != m->topic) {
        m->topic = record->topic;
        m->topic_copy = keep_text(m, record->topic);
    }
    default_header(m, kt_span_of("timestamp"), keep_number(m, record->timestamp_ms));
    if (m->rules->add_topic)
        default_header(m, m->topic_header, m->topic_copy);
    default_header(m, kt_span_of("partition"), keep_number(m, record->partition));
    default_header(m, kt_span_of("offset"), keep_number(m, record->offset));
}

static void mark(maker *m, const kt_consumed *record, const kt_error *fault)
{
    set_header(m, kt_span_of(KT_UNDECODABLE_HEADER), keep_text(m, fault->message));
    m->undecodable->count++;
    kt_fail(&m->undecodable->latest, fault->code, "%s-%" PRId32 " at offset %" PRId64 ": %s",
            record->topic, record->partition, record->offset, fault->message);
}

/* Gives the event headers of its own, beginning with those that it has. */
static void extend_headers(maker *m, const kt_consumed *record, kt_event *event, bool faulty,
                           kt_error *fault)
{
    const kt_event_rules *rules = m->rules;
    size_t most = event->header_count + rules->headers.count + OWN_HEADERS;
    if (!(m->headers = kt_chunk_alloc(m->chunk, most * sizeof *m->headers))) {
        m->out_of_memory = true;
        return;
    }
    for (m->header_count = 0; m->header_count < event->header_count; m->header_count++)
        m->headers[m->header_count] = event->headers[m->header_count];
    if (rules->headers.count > 0 && map_headers(m, record, faulty ? NULL : fault) != KT_OK)
        faulty = true;
    if (rules->add_origin)
        add_origin(m, record);
    if (record->key.data)
        set_header(m, kt_span_of("key"), keep(m, record->key.data, record->key.len));
    if (faulty)
        mark(m, record, fault);
    event->headers = m->headers;
    event->header_count = m->header_count;
}

static void add_event(maker *m, const kt_consumed *record)
{
    const kt_event_rules *rules = m->rules;
    kt_event event = {.body = keep(m, record->value.data, record->value.len)};
    kt_error fault;
    bool faulty = rules->flume_format && decode(m, &event, &fault) != KT_OK;
    if (faulty || record->key.data || rules->add_origin || rules->headers.count > 0)
        extend_headers(m, record, &event, faulty, &fault);
    m->out_of_memory |= !kt_chunk_add(m->chunk, event);
}

static void keep_names(maker *m)
{
    const kt_prop_family *names = &m->rules->headers;
    if (m->rules->add_topic)
        m->topic_header = keep_text(m, m->rules->topic_header);
    m->mapped_names = kt_chunk_alloc(m->chunk, names->count * sizeof *m->mapped_names);
    m->out_of_memory |= !m->mapped_names;
    for (size_t i = 0; m->mapped_names && i < names->count; i++)
        m->mapped_names[i] = keep_text(m, names->items[i].name);
}

kt_chunk *kt_events_make(const kt_event_rules *rules, const kt_consumed_batch *batch,
                         kt_undecodable *undecodable)
{
    size_t bytes = ORIGIN_BYTES + (rules->add_origin ? batch->count * ORIGIN_BYTES : 0);
    for (size_t i = 0; i < batch->count; i++)
        bytes += batch->records[i].key.len + batch->records[i].value.len;
    kt_chunk *chunk = kt_chunk_new(batch->count, bytes);
    if (!chunk)
        return NULL;
    maker m = {.rules = rules, .chunk = chunk, .decoder.chunk = chunk, .undecodable = undecodable};
    keep_names(&m);
    for (size_t i = 0; i < batch->count && !m.out_of_memory; i++)
        add_event(&m, &batch->records[i]);
    if (!m.out_of_memory)
        return chunk;
    kt_chunk_abandon(chunk);
    return NULL;
}
