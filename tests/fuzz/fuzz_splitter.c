/* However a stream arrives, its lines are those that a byte-by-byte reading gives. */
#include "agent/sources/stream/splitter.h"

#include <stdlib.h>
#include <string.h>

/* Both readings are written out with an LF after each line. */
static void read_by_byte(const kt_splitter *rules, kt_span text, kt_buffer *out)
{
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.at[i];
        if (rules->cr_ends_line && byte == '\n' && i > 0 && text.at[i - 1] == '\r')
            continue;
        bool ends = byte == '\n' || (rules->cr_ends_line && byte == '\r');
        if (ends || len == rules->max_bytes) {
            kt_buffer_putc(out, '\n');
            len = 0;
        }
        if (!ends) {
            kt_buffer_putc(out, byte);
            len++;
        }
    }
    if (len > 0)
        kt_buffer_putc(out, '\n');
}

static void write_lines(kt_chunk *lines, kt_buffer *out)
{
    for (size_t i = 0; i < kt_chunk_count(lines); i++) {
        kt_span body = kt_chunk_events(lines)[i].body;
        if (memchr(body.at, '\n', body.len))
            abort();
        kt_buffer_append(out, body.at, body.len);
        kt_buffer_putc(out, '\n');
    }
    kt_chunk_done(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    kt_splitter splitter = {.max_bytes = data[0] / 8 + 1U, .cr_ends_line = data[0] & 1};
    size_t step = data[1] + 1U;
    kt_span text = {(const char *)data + 2, size - 2};

    kt_buffer expected = {0}, got = {0};
    read_by_byte(&splitter, text, &expected);
    for (size_t at = 0; at < text.len; at += step) {
        kt_span piece = {text.at + at, text.len - at < step ? text.len - at : step};
        write_lines(kt_splitter_feed(&splitter, piece), &got);
        if (splitter.tail.len > splitter.max_bytes)
            abort();
    }
    write_lines(kt_splitter_finish(&splitter), &got);
    if (got.len != expected.len || (got.len > 0 && memcmp(got.data, expected.data, got.len) != 0))
        abort();
    kt_buffer_free(&splitter.tail);
    kt_buffer_free(&expected);
    kt_buffer_free(&got);
    return 0;
}
