#include "agent/sources/stream/splitter.h"

#include <string.h>

static const char *find(const char *at, const char *end, char byte)
{
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

static bool ends_no_line(const kt_splitter *splitter, kt_span bytes)
{
    return splitter->tail.len + bytes.len <= splitter->max_bytes &&
           !memchr(bytes.at, '\n', bytes.len) &&
           !(splitter->cr_ends_line && memchr(bytes.at, '\r', bytes.len));
}

static bool add_line(kt_chunk *chunk, const char *at, const char *end)
{
    return kt_chunk_add(chunk, (kt_event){.body = {at, (size_t)(end - at)}});
}

/* Returns the start of the unfinished line, or NULL when out of memory. */
static const char *add_lines(kt_splitter *splitter, kt_chunk *chunk, const char *at,
                             const char *end)
{
    const char *lf = find(at, end, '\n');
    const char *cr = splitter->cr_ends_line ? find(at, end, '\r') : end;
    for (;;) {
        const char *stop = cr < lf ? cr : lf;
        for (; (size_t)(stop - at) > splitter->max_bytes; at += splitter->max_bytes) {
            if (!add_line(chunk, at, at + splitter->max_bytes))
                return NULL;
            splitter->cuts++;
        }
        if (stop == end)
            return at;
        if (!add_line(chunk, at, stop))
            return NULL;
        at = stop + 1;
        if (stop == cr) {
            splitter->after_cr = at == end;
            at += at < end && *at == '\n';
            cr = find(at, end, '\r');
        }
        if (lf < at)
            lf = find(at, end, '\n');
    }
}

static bool split_into(kt_splitter *splitter, kt_span bytes, kt_chunk *chunk)
{
    kt_buffer *tail = &splitter->tail;
    size_t len = tail->len + bytes.len;
    char *text = kt_chunk_alloc(chunk, len);
    if (!text)
        return false;
    if (tail->len > 0)
        memcpy(text, tail->data, tail->len);
    memcpy(text + tail->len, bytes.at, bytes.len);

    const char *rest = add_lines(splitter, chunk, text, text + len);
    kt_buffer_clear(tail);
    if (rest)
        kt_buffer_append(tail, rest, (size_t)(text + len - rest));
    return rest != NULL;
}

kt_chunk *kt_splitter_feed(kt_splitter *splitter, kt_span bytes)
{
    kt_chunk *chunk = kt_chunk_new(0, 0);
    if (!chunk || bytes.len == 0)
        return chunk;
    if (splitter->after_cr && bytes.at[0] == '\n')
        bytes = (kt_span){bytes.at + 1, bytes.len - 1};
    splitter->after_cr = false;

    bool ok = true;
    if (ends_no_line(splitter, bytes))
        kt_buffer_append(&splitter->tail, bytes.at, bytes.len);
    else
        ok = split_into(splitter, bytes, chunk);
    if (ok && !splitter->tail.failed)
        return chunk;
    kt_chunk_abandon(chunk);
    return NULL;
}

kt_chunk *kt_splitter_finish(kt_splitter *splitter)
{
    splitter->after_cr = false;
    return kt_splitter_feed(splitter, kt_span_of(splitter->tail.len > 0 ? "\n" : ""));
}
