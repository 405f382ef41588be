/*
 * kt-produce's way from bytes to records. The first three bytes choose the rules. Whatever the size
 * of the reads, the lines must be those that a naive splitter finds in the decoded text.
 */
#include "base/buffer.h"
#include "base/error.h"
#include "tests/fuzz/require.h"
#include "tools/produce/decoder.h"
#include "tools/produce/line_reader.h"
#include "tools/produce/text_parser.h"

#include <stdlib.h>

typedef struct {
    const uint8_t *data;
    size_t left;
    size_t step;
    kt_decoder decoder;
    kt_buffer decoded;
} fuzz_input;

static kt_status read_raw(void *context, char *buffer, size_t room, size_t *len, kt_error *err)
{
    (void)err;
    fuzz_input *input = context;
    *len = input->left < input->step ? input->left : input->step;
    *len = *len < room ? *len : room;
    memcpy(buffer, input->data, *len);
    input->data += *len;
    input->left -= *len;
    return KT_OK;
}

static kt_status read_decoded(void *context, char *buffer, size_t room, size_t *len, kt_error *err)
{
    fuzz_input *input = context;
    kt_stream stream = kt_decoder_stream(&input->decoder);
    kt_status rc = stream.read(stream.context, buffer, room, len, err);
    if (rc == KT_OK)
        kt_buffer_append(&input->decoded, buffer, *len);
    return rc;
}

/* Both splitters render a line end as a byte that they drop from the lines themselves. */
static void render(kt_buffer *out, const char *text, size_t len, bool ends_line)
{
    for (size_t i = 0; i < len; i++)
        kt_buffer_putc(out, text[i] ? text[i] : (char)'0');
    if (ends_line)
        kt_buffer_putc(out, '\0');
}

static size_t line_end_len(const char *at, size_t left, kt_bytes delimiter)
{
    if (delimiter.len)
        return left >= delimiter.len && !memcmp(at, delimiter.data, delimiter.len) ? delimiter.len
                                                                                   : 0;
    if (left >= 2 && !memcmp(at, "\r\n", 2))
        return 2;
    return *at == '\r' || *at == '\n';
}

static void split_naively(const kt_buffer *text, kt_bytes delimiter, kt_buffer *out)
{
    for (size_t at = 0; at < text->len;) {
        size_t end = line_end_len(text->data + at, text->len - at, delimiter);
        render(out, text->data + at, end ? 0 : 1, end || at + 1 == text->len);
        at += end ? end : 1;
    }
}

static kt_config *choose_properties(uint8_t bits)
{
    static const char *const choices[][2] = {
        {"parse.key", "true"},       {"parse.headers", "true"}, {"ignore.error", "true"},
        {"null.marker", "-"},        {"key.separator", "::"},   {"headers.separator", "[,;] *"},
        {"headers.delimiter", "<>"},
    };
    kt_config *properties = kt_config_new();
    for (size_t i = 0; i < KT_COUNT(choices); i++) {
        if (bits >> i & 1)
            require(kt_config_set(properties, choices[i][0], choices[i][1], NULL) == KT_OK);
    }
    return properties;
}

static void parse_line(kt_parser *parser, kt_block *block, kt_bytes line)
{
    kt_record record = {0};
    kt_error err;
    if (parser->parse(parser, line, block, &record, &err) != KT_OK)
        return;
    size_t len = record.key.len + record.value.len;
    for (size_t i = 0; i < record.header_count; i++)
        len += strlen(record.headers[i].name) + record.headers[i].value.len;
    require(len <= line.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const delimiters[] = {"", "\n", "aa", "aba"};
    if (size < 3)
        return 0;
    kt_config *properties = choose_properties(data[0]);
    kt_parser *parser;
    require(kt_text_parser_open(properties, &parser, NULL) == KT_OK);
    fuzz_input input = {.data = data + 3, .left = size - 3, .step = 1U + data[1]};
    input.decoder.source = (kt_stream){read_raw, &input};
    kt_line_reader reader = {
        .source = {read_decoded, &input},
        .rules = {kt_text(delimiters[data[2] & 3]), data[2] >> 2,
                  KT_STREAM_MIN_READ + data[1] / 2U},
    };

    kt_buffer found = {0};
    kt_buffer expected = {0};
    kt_block *block;
    while (kt_line_reader_next(&reader, &block, NULL) == KT_OK && block) {
        for (size_t i = 0; i < block->line_count; i++) {
            kt_bytes line = kt_block_text(block, i);
            parse_line(parser, block, line);
            render(&found, line.data, line.len, !kt_block_lacks_end(block, i));
        }
        kt_block_free(block);
    }
    split_naively(&input.decoded, reader.rules.delimiter, &expected);
    require(kt_line_reader_finished(&reader) ? found.len == expected.len
                                             : found.len <= expected.len);
    require(found.len == 0 || memcmp(found.data, expected.data, found.len) == 0);

    kt_buffer_free(&found);
    kt_buffer_free(&expected);
    kt_buffer_free(&input.decoded);
    kt_line_reader_clear(&reader);
    kt_decoder_clear(&input.decoder);
    parser->free(parser);
    kt_config_free(properties);
    return 0;
}
