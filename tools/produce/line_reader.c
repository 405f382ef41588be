#include "tools/produce/line_reader.h"

#include "base/error.h"

#include <stdlib.h>

/* Searching a span at a time keeps a file with only CRs from being scanned once a line for LF. */
enum {
    SEARCH_SPAN = 256
};

static const char *find_cr_or_lf(const char *at, const char *end)
{
    while (at < end) {
        size_t span = end - at < SEARCH_SPAN ? (size_t)(end - at) : SEARCH_SPAN;
        const char *lf = memchr(at, '\n', span);
        const char *cr = memchr(at, '\r', lf ? (size_t)(lf - at) : span);
        if (cr || lf)
            return cr ? cr : lf;
        at += span;
    }
    return NULL;
}

static const char *find_line_end(kt_bytes delimiter, const char *at, const char *end)
{
    if (delimiter.len == 0)
        return find_cr_or_lf(at, end);
    return memmem(at, (size_t)(end - at), delimiter.data, delimiter.len);
}

static void add_line(kt_block *block, size_t start, size_t end)
{
    block->lines[block->line_count++] =
        (kt_line){.start = (uint32_t)start, .len = (uint32_t)(end - start)};
}

/* The usual block has no CR, and then needs one search a line. Returns where the rest begins. */
static size_t split_at_lf(kt_block *block, size_t from)
{
    const char *data = block->data, *end = data + block->len, *lf;
    size_t start = 0;
    while (block->line_count < KT_BLOCK_MAX_LINES &&
           (lf = memchr(data + from, '\n', (size_t)(end - data) - from))) {
        add_line(block, start, (size_t)(lf - data));
        start = from = (size_t)(lf - data) + 1;
    }
    return start;
}

/* Lists the pending block's whole lines. Returns where the rest begins. */
static size_t split(kt_line_reader *reader)
{
    kt_block *block = reader->pending;
    kt_bytes delimiter = reader->rules.delimiter;
    size_t end_len = delimiter.len ? delimiter.len : 1;
    size_t start = 0;
    size_t from = reader->searched;
    reader->searched = 0;
    if (delimiter.len == 0 && !reader->after_cr &&
        !memchr(block->data + from, '\r', block->len - from)) {
        start = split_at_lf(block, from);
        from = start > from ? start : from;
    }

    while (start < block->len && block->line_count < KT_BLOCK_MAX_LINES) {
        if (reader->after_cr && block->data[start] == '\n')
            from = ++start;
        reader->after_cr = false;
        const char *end = find_line_end(delimiter, block->data + from, block->data + block->len);
        if (!end) {
            size_t rest = block->len - start;
            reader->searched = rest < end_len ? 0 : rest - (end_len - 1);
            break;
        }
        add_line(block, start, (size_t)(end - block->data));
        reader->after_cr = delimiter.len == 0 && *end == '\r';
        start = from = (size_t)(end - block->data) + end_len;
    }
    return start;
}

/* Gives up the pending block, and carries the bytes from `rest` on into a new one. */
static kt_status hand_out(kt_line_reader *reader, size_t rest, kt_block **out, kt_error *err)
{
    kt_block *block = reader->pending;
    size_t carried = block->len - rest;
    reader->pending = kt_block_new(carried + reader->rules.read_size);
    if (!reader->pending) {
        kt_block_free(block);
        return kt_fail_nomem(err);
    }
    memcpy(reader->pending->data, block->data + rest, carried);
    reader->pending->len = carried;

    block->first = reader->next;
    block->continues_line = reader->inside_line;
    reader->inside_line = block->cuts_line;
    reader->next.line += (int64_t)block->line_count - block->cuts_line;
    *out = block;
    return KT_OK;
}

static kt_status read_more(kt_line_reader *reader, kt_error *err)
{
    kt_block *block = reader->pending;
    size_t room = reader->rules.read_size;
    if (block->capacity - block->len < room) {
        size_t capacity = block->len + block->len / 4 + room;
        char *data = realloc(block->data, capacity);
        if (!data)
            return kt_fail_nomem(err);
        block->data = data;
        block->capacity = capacity;
    }
    size_t len = 0;
    kt_status rc =
        reader->source.read(reader->source.context, block->data + block->len, room, &len, err);
    if (rc != KT_OK)
        return rc;
    block->len += len;
    reader->at_end = len == 0;
    return KT_OK;
}

static kt_status next_block(kt_line_reader *reader, kt_block **out, kt_error *err)
{
    kt_block *block = reader->pending;
    for (;;) {
        size_t rest = split(reader);
        if (block->line_count > 0)
            return hand_out(reader, rest, out, err);
        if (rest > 0) { /* only the LF of a CRLF was consumed */
            block->len -= rest;
            memmove(block->data, block->data + rest, block->len);
        }
        if (reader->at_end && (block->len > 0 || reader->inside_line)) {
            add_line(block, 0, block->len);
            reader->searched = 0;
            return hand_out(reader, block->len, out, err);
        }
        if (reader->at_end || reader->stopped)
            return KT_OK;
        if (reader->searched > reader->rules.max_line_len) {
            rest = reader->searched;
            add_line(block, 0, rest);
            block->cuts_line = true;
            reader->searched = 0;
            return hand_out(reader, rest, out, err);
        }
        kt_status rc = read_more(reader, err);
        if (rc != KT_OK)
            return rc;
    }
}

kt_status kt_line_reader_next(kt_line_reader *reader, kt_block **out, kt_error *err)
{
    *out = NULL;
    if (!reader->pending && reader->stopped)
        return KT_OK;
    if (!reader->pending)
        reader->pending = kt_block_new(reader->rules.read_size);
    kt_status rc = reader->pending ? next_block(reader, out, err) : kt_fail_nomem(err);
    if (rc != KT_OK)
        reader->stopped = true;
    return rc;
}

void kt_line_reader_stop(kt_line_reader *reader)
{
    reader->stopped = true;
}

bool kt_line_reader_finished(const kt_line_reader *reader)
{
    return reader->at_end && reader->pending && reader->pending->len == 0;
}

void kt_line_reader_clear(kt_line_reader *reader)
{
    kt_block_free(reader->pending);
    reader->pending = NULL;
}
