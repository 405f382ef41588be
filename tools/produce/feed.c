#include "tools/produce/feed.h"

#include "base/error.h"
#include "tools/produce/decoder.h"
#include "tools/produce/input.h"

#include <inttypes.h>

enum {
    READ_SIZE = 128 * 1024
};

/* Drops the block's lines that come before line `first`. */
static void skip_to_line(kt_block *block, int64_t first)
{
    if (block->first.line >= first)
        return;
    uint64_t before = (uint64_t)(first - block->first.line);
    size_t skipped = before < block->line_count ? (size_t)before : block->line_count;
    block->line_count -= skipped;
    memmove(block->lines, block->lines + skipped, block->line_count * sizeof *block->lines);
    block->first.line += (int64_t)skipped;
    block->continues_line = false;
}

static kt_status feed_lines(kt_line_sender *sender, kt_line_reader *reader, int64_t first,
                            kt_error *err)
{
    for (;;) {
        if (sender->halted)
            kt_line_reader_stop(reader);
        kt_block *block = NULL;
        kt_status rc = kt_line_reader_next(reader, &block, err);
        if (!block)
            return rc == KT_ECLOSED ? KT_OK : rc;
        skip_to_line(block, first);
        if (block->line_count > 0)
            kt_line_sender_send(sender, block);
        else
            kt_block_free(block);
    }
}

/* Sends one input from `*at` on, and leaves there the first line not read, or nowhere. */
static kt_status feed_input(kt_line_sender *sender, const char *path, kt_line_place *at,
                            kt_error *err)
{
    kt_input input;
    kt_status rc = kt_input_open(&input, path, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "%s", at->input);

    kt_bytes delimiter = kt_produce_delimiter(sender->options);
    kt_decoder decoder = {.source = kt_input_stream(&input),
                          .nul_ends_lines = memchr(delimiter.data, '\0', delimiter.len) != NULL};
    kt_line_reader reader = {
        .source = sender->options->raw ? decoder.source : kt_decoder_stream(&decoder),
        .rules = {delimiter, sender->max_line_len, READ_SIZE},
        .next = {at->input, 1},
    };
    rc = feed_lines(sender, &reader, at->line, err);
    if (rc != KT_OK)
        kt_wrap(err, rc, "line %" PRId64 " of %s", reader.next.line, at->input);

    if (!kt_line_reader_finished(&reader)) {
        at->line = reader.next.line > at->line ? reader.next.line : at->line;
    } else {
        if (reader.next.line < at->line)
            rc = kt_fail(err, KT_EINVAL, "--from-line is %" PRId64 ", but %s ends at line %" PRId64,
                         at->line, at->input, reader.next.line - 1);
        *at = (kt_line_place){0};
    }
    kt_line_reader_clear(&reader);
    kt_decoder_clear(&decoder);
    kt_input_close(&input);
    return rc;
}

kt_status kt_feed(kt_line_sender *sender, kt_line_place *unread, kt_error *err)
{
    const kt_produce_options *options = sender->options;
    kt_status rc = KT_OK;
    *unread = (kt_line_place){0};
    for (size_t i = 0; i < options->inputs.count && rc == KT_OK && !unread->input; i++) {
        const char *path = options->inputs.items[i];
        *unread = (kt_line_place){kt_input_name(path), i == 0 ? options->from_line : 1};
        if (!sender->halted)
            rc = feed_input(sender, path, unread, err);
    }
    return rc;
}
