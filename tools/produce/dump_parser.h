/* The lines that kt-consume --json writes: see docs/dump.md. */
#pragma once

#include "tools/produce/parser.h"

typedef enum {
    KT_TIMESTAMPS_KEEP,
    KT_TIMESTAMPS_KEEP_OR_NOW,
    KT_TIMESTAMPS_NOW,
} kt_timestamp_rule;

typedef struct {
    bool keep_partitions;
    kt_timestamp_rule timestamps;
    bool can_write_time_zero; /* librdkafka takes 0 for "now" */
} kt_replay_rules;

/* The parser refuses a line rather than send anything but what it says. */
kt_status kt_dump_parser_open(kt_replay_rules rules, kt_parser **out, kt_error *err);

/* The longest line that a record of this many bytes can need. */
size_t kt_dump_max_line_len(size_t record_size);
