/* The lenient reader never crashes, and reads the bodies of strict JSON as jansson does. */
#include "agent/sources/http/json_handler.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_EVENTS = 50
};

static bool has_body(const json_t *entry, kt_span body)
{
    const json_t *text = json_object_get(entry, "body");
    return !json_is_string(text) || (json_string_length(text) == body.len &&
                                     memcmp(json_string_value(text), body.at, body.len) == 0);
}

static void compare_with_jansson(kt_span text, const kt_chunk *chunk)
{
    json_t *strict = json_loadb(text.at, text.len, JSON_ALLOW_NUL, NULL);
    if (strict && json_array_size(strict) != kt_chunk_count(chunk))
        abort();
    for (size_t i = 0; i < json_array_size(strict); i++) {
        if (!has_body(json_array_get(strict, i), kt_chunk_events(chunk)[i].body))
            abort();
    }
    json_decref(strict);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *line_end = size ? memchr(data, '\n', size) : NULL;
    if (!line_end)
        return 0;
    kt_span content_type = {(const char *)data, (size_t)(line_end - (const char *)data)};
    kt_span body = {line_end + 1, size - content_type.len - 1};
    kt_chunk *chunk = kt_chunk_new(0, 0);
    kt_status rc = kt_json_handle(content_type, body, MOST_EVENTS, chunk, NULL);
    if (rc == KT_ENOMEM || (rc == KT_ETOOLARGE) != (kt_chunk_count(chunk) > MOST_EVENTS))
        abort();
    if (rc == KT_OK && content_type.len == 0)
        compare_with_jansson(body, chunk);
    kt_chunk_done(chunk);
    return 0;
}
