#include "agent/sources/syslog/events.h"

#include <string.h>

enum {
    MAX_HEADERS = 9,
    MAX_NUMBER_BYTES = 20,
    SEVERITIES = 8,
};

typedef struct {
    kt_chunk *chunk;
    kt_event_header headers[MAX_HEADERS];
    size_t count;
    bool failed;
} draft;

unsigned kt_syslog_kept_fields(const char *value)
{
    kt_span whole = kt_span_of(value);
    if (kt_span_is_nocase(whole, "all") || kt_span_is_nocase(whole, "true"))
        return KT_KEEP_ALL;
    return (strcasestr(value, "priority") ? KT_KEEP_PRIORITY : 0U) |
           (strcasestr(value, "version") ? KT_KEEP_VERSION : 0U) |
           (strcasestr(value, "timestamp") ? KT_KEEP_TIMESTAMP : 0U) |
           (strcasestr(value, "hostname") ? KT_KEEP_HOSTNAME : 0U);
}

static kt_span copy(draft *event, kt_span text)
{
    kt_span copied = kt_chunk_copy(event->chunk, text.at, text.len);
    event->failed |= !copied.at;
    return copied;
}

/* Both must last as long as the chunk. An empty value is left out. */
static void add(draft *event, const char *name, kt_span value)
{
    if (value.len > 0)
        event->headers[event->count++] = (kt_event_header){kt_span_of(name), value};
}

static void add_number(draft *event, const char *name, int64_t number)
{
    char digits[MAX_NUMBER_BYTES];
    char *end = digits + sizeof digits;
    char *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--at = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        *--at = '-';
    add(event, name, copy(event, (kt_span){at, (size_t)(end - at)}));
}

/* The user names these, perhaps as one of ours, which it then replaces. */
static void add_sender(draft *event, const char *name, const char *value)
{
    if (!name || event->failed)
        return;
    size_t at = 0;
    while (at < event->count && !kt_span_is(event->headers[at].name, name))
        at++;
    event->count += at == event->count;
    event->headers[at].name = copy(event, kt_span_of(name));
    event->headers[at].value = copy(event, kt_span_of(value));
}

static char *put_field(char *out, kt_span field)
{
    out = field.len > 0 ? mempcpy(out, field.at, field.len) : mempcpy(out, "-", 1);
    *out = ' ';
    return out + 1;
}

static kt_span text_with_kept_fields(draft *event, unsigned keep, kt_span message,
                                     const kt_syslog_header *header)
{
    char *body = kt_chunk_alloc(event->chunk, message.len + 1); /* a version gains a space */
    if (!body) {
        event->failed = true;
        return message;
    }
    char *out = body;
    if (keep & KT_KEEP_PRIORITY)
        out = mempcpy(out, message.at, header->priority.len + 2);
    if ((keep & KT_KEEP_VERSION) && header->version.len > 0)
        out = put_field(out, header->version);
    if (keep & KT_KEEP_TIMESTAMP)
        out = put_field(out, header->stamp);
    if (keep & KT_KEEP_HOSTNAME)
        out = put_field(out, header->host);
    out = mempcpy(out, header->text.at, header->text.len);
    return (kt_span){body, (size_t)(out - body)};
}

/* Returns the body: as in Flume, the whole message if it has no header or nothing else is left. */
static kt_span add_parsed(kt_syslog_reader *reader, draft *event, kt_span message)
{
    kt_syslog_header header;
    if (!kt_syslog_header_parse(message, &header))
        return message;
    add(event, "priority", header.priority);
    add(event, "version", header.version);
    int64_t epoch_ms;
    if (kt_syslog_time(&reader->calendar, header.stamp, &epoch_ms))
        add_number(event, "timestamp", epoch_ms);
    add(event, "host", header.host);
    if (reader->keep & KT_KEEP_ALL)
        return message;
    kt_span body =
        reader->keep ? text_with_kept_fields(event, reader->keep, message, &header) : header.text;
    return body.len > 0 ? body : message;
}

bool kt_syslog_add(kt_syslog_reader *reader, kt_chunk *chunk, kt_span message,
                   const kt_syslog_sender *sender)
{
    draft event = {.chunk = chunk};
    message = copy(&event, message);
    if (event.failed)
        return false;
    int priority = kt_syslog_priority(message);
    add_number(&event, "Facility", priority < 0 ? 0 : priority / SEVERITIES);
    add_number(&event, "Severity", priority < 0 ? 0 : priority % SEVERITIES);
    kt_span body = add_parsed(reader, &event, message);
    if (priority < 0) {
        reader->invalid++;
        add(&event, "flume.syslog.status", kt_span_of("Invalid"));
    } else if (message.len == reader->max_size) {
        reader->incomplete++;
        add(&event, "flume.syslog.status", kt_span_of("Incomplete"));
    }
    add_sender(&event, reader->address_header, sender->address);
    add_sender(&event, reader->name_header, sender->name);

    size_t size = event.count * sizeof *event.headers;
    void *headers = event.failed ? NULL : kt_chunk_alloc(chunk, size);
    return headers &&
           kt_chunk_add(chunk, (kt_event){body, memcpy(headers, event.headers, size), event.count});
}
