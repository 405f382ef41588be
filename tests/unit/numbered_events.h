/* Events whose every byte follows from their number, so that a test can check what it takes. */
#pragma once

#include "agent/event.h"
#include "expect.h"

#include <stdio.h>
#include <stdlib.h>

/* The body is the number, a NUL and up to 199 more bytes. Neighbours often have equal headers. */
static inline kt_event numbered_event(kt_chunk *chunk, int number)
{
    char text[256];
    size_t len = (size_t)snprintf(text, sizeof text, "%d", number) + 1;
    for (int i = 0; i < number % 200 * 37 % 200; i++)
        text[len++] = (char)(number + i);
    kt_event event = {.body = kt_chunk_copy(chunk, text, len),
                      .header_count = (size_t)number / 2 % 3};
    kt_event_header *headers = kt_chunk_alloc(chunk, 2 * sizeof *headers);
    len = (size_t)snprintf(text, sizeof text, "%d", number / 3);
    headers[0] = (kt_event_header){kt_span_of("third"), kt_chunk_copy(chunk, text, len)};
    headers[1] = (kt_event_header){kt_span_of(""), kt_span_of("")};
    event.headers = headers;
    return event;
}

static inline kt_chunk *numbered_chunk(int first, int count)
{
    kt_chunk *chunk = kt_chunk_new((size_t)count, 0);
    for (int i = 0; i < count; i++)
        assert_true(kt_chunk_add(chunk, numbered_event(chunk, first + i)));
    return chunk;
}

static inline void expect_same_span(kt_span actual, kt_span expected)
{
    assert_int_equal(actual.len, expected.len);
    assert_int_equal(memcmp(actual.at, expected.at, actual.len), 0);
}

/* Fails unless the event is intact. */
static inline int number_of(const kt_event *event)
{
    assert_non_null(memchr(event->body.at, '\0', event->body.len));
    int number = (int)strtol(event->body.at, NULL, 10);
    kt_chunk *chunk = kt_chunk_new(0, 0);
    kt_event expected = numbered_event(chunk, number);
    expect_same_span(event->body, expected.body);
    assert_int_equal(event->header_count, expected.header_count);
    for (size_t i = 0; i < expected.header_count; i++) {
        expect_same_span(event->headers[i].name, expected.headers[i].name);
        expect_same_span(event->headers[i].value, expected.headers[i].value);
    }
    kt_chunk_done(chunk);
    return number;
}

/* The numbers as runs, such as "0-4 9"; valid until the next call. */
static inline const char *runs_of(const kt_event *events, size_t count)
{
    static char text[512];
    int len = 0;
    *text = '\0';
    for (size_t i = 0; i < count && len < 400;) {
        int first = number_of(&events[i]), last = first;
        while (++i < count && number_of(&events[i]) == last + 1)
            last++;
        len += snprintf(text + len, 32, "%s%d", len ? " " : "", first);
        if (last > first)
            len += snprintf(text + len, 32, "-%d", last);
    }
    return text;
}
