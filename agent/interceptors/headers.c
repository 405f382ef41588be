#include "agent/interceptors/headers.h"

#include "base/error.h"

#include <string.h>

bool kt_header_is_named(const kt_event_header *header, kt_span name)
{
    return header->name.len == name.len &&
           (name.len == 0 || memcmp(header->name.at, name.at, name.len) == 0);
}

size_t kt_headers_assign(kt_event_header *headers, size_t count, kt_event_header header)
{
    size_t place = 0;
    while (place < count && !kt_header_is_named(&headers[place], header.name))
        place++;
    headers[place] = header;
    return count + (place == count);
}

kt_event_header *kt_headers_copy(kt_chunk *chunk, const kt_event *event, size_t extra)
{
    kt_event_header *copy = kt_chunk_alloc(chunk, (event->header_count + extra) * sizeof *copy);
    if (copy && event->header_count > 0)
        memcpy(copy, event->headers, event->header_count * sizeof *copy);
    return copy;
}

bool kt_headers_put(kt_chunk *chunk, kt_event *event, kt_span name, kt_span value)
{
    kt_event_header *headers = name.at && value.at ? kt_headers_copy(chunk, event, 1) : NULL;
    if (!headers)
        return false;
    event->headers = headers;
    event->header_count =
        kt_headers_assign(headers, event->header_count, (kt_event_header){name, value});
    return true;
}

kt_status kt_headers_stamp(kt_chunk *chunk, const char *name, const char *value,
                           bool preserve_existing, kt_error *err)
{
    kt_span own_name = kt_chunk_copy(chunk, name, strlen(name));
    kt_span own_value = kt_chunk_copy(chunk, value, strlen(value));
    kt_event *events = kt_chunk_edit(chunk);
    kt_event previous = {0}; /* as it came */
    for (size_t i = 0, count = kt_chunk_count(chunk); i < count; i++) {
        kt_event *event = &events[i];
        if (i > 0 && event->headers == previous.headers &&
            event->header_count == previous.header_count) {
            event->headers = events[i - 1].headers;
            event->header_count = events[i - 1].header_count;
            continue;
        }
        previous = *event;
        if (preserve_existing && kt_event_header_value(event, name))
            continue;
        if (!kt_headers_put(chunk, event, own_name, own_value))
            return kt_fail_nomem(err);
    }
    return KT_OK;
}
