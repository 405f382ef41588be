#include "agent/sources/http/json_events.h"

#include "agent/sources/http/json_tokens.h"
#include "base/error.h"

#include <string.h>

enum {
    MAX_HEADERS = 1000, /* of one event; each is compared with those before it */
    MAX_DEPTH = 64,     /* of a member that is skipped */
};

typedef struct {
    kt_json_text in;
    kt_chunk *chunk;
    kt_buffer word;
    kt_buffer headers; /* the current event's kt_event_headers */
    bool out_of_memory;
} reading;

static bool keep(reading *r, const kt_buffer *bytes, kt_span *kept)
{
    *kept = kt_chunk_copy(r->chunk, bytes->len ? bytes->data : "", bytes->len);
    r->out_of_memory |= bytes->failed || !kept->at;
    return !r->out_of_memory || kt_json_refuse(&r->in, "out of memory");
}

static bool take_string(reading *r, kt_span *string)
{
    return kt_json_take_scalar(&r->in, &r->word) && keep(r, &r->word, string);
}

/* Moves to the next item of an array or object; false at its end, and after a problem. */
static bool has_item(reading *r, const char *close, bool first)
{
    if (kt_json_take(&r->in, close))
        return false;
    if (!first && !kt_json_take(&r->in, ",;"))
        return kt_json_refuse(&r->in, *close == ']' ? "expected , or ]" : "expected , or }");
    return !r->in.problem;
}

/* Leaves the name in `word`. */
static bool has_member(reading *r, bool first)
{
    if (!has_item(r, "}", first) || !kt_json_take_scalar(&r->in, &r->word))
        return false;
    if (!kt_json_take(&r->in, "="))
        return kt_json_take(&r->in, ":") || kt_json_refuse(&r->in, "expected :");
    (void)kt_json_take(&r->in, ">");
    return true;
}

static void skip_value(reading *r, int depth) /* NOLINT(misc-no-recursion): MAX_DEPTH bounds it */
{
    if (depth > MAX_DEPTH) {
        (void)kt_json_refuse(&r->in, "values are nested more than 64 deep");
    } else if (kt_json_take(&r->in, "{")) {
        for (bool first = true; has_member(r, first); first = false)
            skip_value(r, depth + 1);
    } else if (kt_json_take(&r->in, "[")) {
        for (bool first = true; has_item(r, "]", first); first = false)
            skip_value(r, depth + 1);
    } else {
        (void)kt_json_take_scalar(&r->in, &r->word);
    }
}

static bool may_add_header(reading *r, kt_span name)
{
    const kt_event_header *headers = (const void *)r->headers.data;
    size_t count = r->headers.len / sizeof *headers;
    for (size_t i = 0; i < count; i++) {
        if (headers[i].name.len == name.len && memcmp(headers[i].name.at, name.at, name.len) == 0)
            return kt_json_refuse(&r->in, "a header is given twice");
    }
    return count < MAX_HEADERS || kt_json_refuse(&r->in, "an event has over 1000 headers");
}

static void read_headers(reading *r)
{
    r->headers.len = 0;
    if (kt_json_take_null(&r->in))
        return;
    if (!kt_json_take(&r->in, "{"))
        (void)kt_json_refuse(&r->in, "headers must be an object");
    for (bool first = true; has_member(r, first); first = false) {
        kt_event_header header;
        if (keep(r, &r->word, &header.name) && !kt_json_take_null(&r->in) &&
            may_add_header(r, header.name) && take_string(r, &header.value))
            kt_buffer_append(&r->headers, &header, sizeof header);
    }
}

static void add_event(reading *r, kt_span body)
{
    kt_event event = {.body = body, .header_count = r->headers.len / sizeof(kt_event_header)};
    void *headers = r->headers.len ? kt_chunk_alloc(r->chunk, r->headers.len) : NULL;
    if (headers)
        event.headers = memcpy(headers, r->headers.data, r->headers.len);
    if (r->headers.failed || (r->headers.len && !headers) || !kt_chunk_add(r->chunk, event)) {
        r->out_of_memory = true;
        (void)kt_json_refuse(&r->in, "out of memory");
    }
}

static void read_event(reading *r)
{
    kt_span body = kt_span_of("");
    r->headers.len = 0;
    if (!kt_json_take(&r->in, "{"))
        (void)kt_json_refuse(&r->in, "each event must be an object");
    for (bool first = true; has_member(r, first); first = false) {
        kt_span name = {r->word.data, r->word.len};
        if (kt_span_is(name, "headers"))
            read_headers(r);
        else if (!kt_span_is(name, "body"))
            skip_value(r, 0);
        else if (kt_json_take_null(&r->in))
            body = kt_span_of("");
        else
            (void)take_string(r, &body);
    }
    if (!r->in.problem)
        add_event(r, body);
}

kt_status kt_json_events_read(kt_span text, size_t most, kt_chunk *chunk, kt_error *err)
{
    reading r = {.in = {.at = text.at, .end = text.at + text.len}, .chunk = chunk};
    if (text.len >= 3 && memcmp(text.at, "\xEF\xBB\xBF", 3) == 0)
        r.in.at += 3;
    if (!kt_json_take(&r.in, "["))
        (void)kt_json_refuse(&r.in, "expected an array of events, as in [{\"body\": \"text\"}]");
    for (bool first = true; kt_chunk_count(chunk) <= most && has_item(&r, "]", first);
         first = false)
        read_event(&r);
    if (kt_json_peek(&r.in) >= 0)
        (void)kt_json_refuse(&r.in, "text follows the array");
    bool out_of_memory = r.out_of_memory || r.word.failed;
    kt_buffer_free(&r.word);
    kt_buffer_free(&r.headers);
    if (out_of_memory)
        return kt_fail_nomem(err);
    if (kt_chunk_count(chunk) > most)
        return kt_fail(err, KT_ETOOLARGE,
                       "the request has more than %zu events; send fewer at a time", most);
    if (r.in.problem)
        return kt_fail(err, KT_EINVAL, "invalid JSON at byte %td: %s", r.in.at - text.at,
                       r.in.problem);
    return KT_OK;
}
