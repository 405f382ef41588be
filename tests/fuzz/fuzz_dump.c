/* A line of a dump. An accepted line gives no more than it holds. */
#include "tests/fuzz/require.h"
#include "tools/produce/dump_parser.h"

#include <stdlib.h>

static void check_record(const kt_record *record, kt_replay_rules rules, size_t line_len)
{
    size_t len = record->key.len + record->value.len;
    for (size_t i = 0; i < record->header_count; i++)
        len += strlen(record->headers[i].name) + record->headers[i].value.len;
    require(len < line_len);
    require(!(record->flags & KT_RECORD_TIMESTAMP) ||
            record->timestamp_ms >= (rules.can_write_time_zero ? 0 : 1));
    require(record->partition >= 0);
}

static void try_line(kt_replay_rules rules, kt_bytes line)
{
    kt_parser *parser = NULL;
    kt_block *block = kt_block_new(1);
    require(block && kt_dump_parser_open(rules, &parser, NULL) == KT_OK);
    kt_record record = {0};
    kt_error err;
    if (parser->parse(parser, line, block, &record, &err) == KT_OK)
        check_record(&record, rules, line.len);
    parser->free(parser);
    kt_block_free(block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    kt_replay_rules rules = {size % 2, (kt_timestamp_rule)(size % 3), size % 5 < 2};
    try_line(rules, (kt_bytes){data, size});
    return 0;
}
