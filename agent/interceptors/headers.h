/* Changing the headers of an event, whose array may be shared and so is replaced. */
#pragma once

#include "agent/event.h"

bool kt_header_is_named(const kt_event_header *header, kt_span name);

/* Adds it, or replaces the one of its name. The array has room. Returns the new count. */
size_t kt_headers_assign(kt_event_header *headers, size_t count, kt_event_header header);

/* A copy of the event's headers with room for `extra` more. NULL when out of memory. */
kt_event_header *kt_headers_copy(kt_chunk *chunk, const kt_event *event, size_t extra);

/* Name and value are the chunk's memory, or static. False when out of memory, or either is NULL. */
bool kt_headers_put(kt_chunk *chunk, kt_event *event, kt_span name, kt_span value);

/* Gives every event of the chunk the same header. Events that shared their headers still do. */
kt_status kt_headers_stamp(kt_chunk *chunk, const char *name, const char *value,
                           bool preserve_existing, kt_error *err);
